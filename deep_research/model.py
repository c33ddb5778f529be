"""Ask any OpenAI-compatible model. Servers differ, so the run adapts to what this one does."""

import asyncio
import json
import re
from contextlib import suppress
from datetime import date
from functools import cache
from string import Template
from typing import Any, TypeVar

from .failures import Failure, diagnose
from .passages import count_tokens
from .run import Run
from .shapes import Reply, printable

R = TypeVar("R", bound=Reply)
OVERFLOW = r"context.(length|size|window|limit)|(is|was) too long|too large|number of tokens"
NO_SCHEMA = r"^HTTP 4(00|22)|response_format|json_schema|^empty reply"
# Thoughts, which may lack their opening or closing tag, and a fence around a whole Markdown reply.
WRAPPING = r"(?s)^(?:(?!\s*[{#`]).*?</th(?:ink|ought)\w*>|\s*<think.*)?\s*(?:```markdown(.*)```$)?"
reuse = cache(lambda sdk, **options: sdk(**options))  # a new client costs 40 ms, for TLS


async def openai_chat(run: Run, request: dict[str, Any]) -> Any:
    from openai import AsyncOpenAI  # here, so that --help and the first question need not wait

    key, url = run.settings.key or "none", run.settings.endpoint or "https://api.openai.com/v1"
    # Masked again here, at the very edge, for what extensions have added on the way.
    request["messages"] = [m | {"content": run.mask(m["content"])} for m in request["messages"]]
    client = reuse(AsyncOpenAI, api_key=key, base_url=url, max_retries=0, timeout=None)
    close: Any = {"headers": {"connection": "close"}}  # no idle socket ties it to an event loop
    return await client.post("/chat/completions", body=request, cast_to=object, options=close)


async def ask(run: Run, prompt: str, shape: type[R], **fields: object) -> R:
    """The reply as an object: the last JSON in it that has the right shape."""
    text = await ask_text(run, prompt, shape.model_json_schema(), **fields)
    for at in reversed([brace.start() for brace in re.finditer("{", text)]):
        with suppress(ValueError):
            return shape.model_validate(json.JSONDecoder(strict=False).raw_decode(text, at)[0])
    raise Failure("the reply was not the JSON that was asked for")


async def ask_text(run: Run, prompt: str, schema: object = None, **fields: object) -> str:
    """Fill in a prompt and send it, once. A retry builds it again, to fit what is known by then."""
    fields |= dict(run.brief, today=date.today(), schema=json.dumps(schema))
    # The schema goes in the prompt as well: some servers ignore it, or do not show it to the model.
    texts = run.prompts["system"], run.prompts[prompt] + (run.prompts["json"] if schema else "")
    system, user = (run.mask(Template(text).safe_substitute(fields)) for text in texts)
    messages = [{"role": "system", "content": system}, {"role": "user", "content": user}]
    request: dict[str, Any] = {"model": run.settings.model or "gpt-6-luna", "messages": messages}
    if schema and run.settings.structured:
        strict = {"name": prompt, "schema": schema, "strict": True}
        request["response_format"] = {"type": "json_schema", "json_schema": strict}
    try:
        return unpack(run, await run.chat(request), system + user)
    except Exception as error:
        failure = diagnose(error)
    # Two faults can be cured, for the rest of the run. A wait of 0 means: just try again.
    if re.search(OVERFLOW, str(failure), re.I) and (size := count_tokens(system + user)) > 1500:
        # A prompt any smaller has no pages to shed. The new size is taken from this prompt,
        # so calls that overflow together shrink the context only once.
        run.settings.context = min(run.settings.context, size * 3 // 4)
        failure.wait = 0
    elif "response_format" in request and re.search(NO_SCHEMA, str(failure)):
        run.settings.structured, failure.wait = False, 0
    raise failure


def unpack(run: Run, reply: Any, sent: str) -> str:
    """Count a reply's tokens and take its text, unless the 200 that it came with was untrue."""
    choice, usage = (reply.get("choices") or [{}])[0], reply.get("usage") or {}
    if not choice or choice.get("finish_reason") == "error":
        raise Failure(json.dumps(choice.get("error", reply)))
    text = choice["message"].get("content") or ""
    text = text if isinstance(text, str) else "".join(part.get("text", "") for part in text)
    text = re.sub(WRAPPING, r"\1", text.strip()).strip()
    read = usage.get("prompt_tokens") or count_tokens(sent)
    tokens = read + (usage.get("completion_tokens") or count_tokens(text))
    run.usage["tokens"] += tokens
    run.spent[asyncio.current_task()] += tokens
    # Ollama cuts a long prompt without a word. Tokenizers differ, but not by this much.
    if 500 < read < 0.65 * min(count_tokens(sent), len(sent) / 4):
        run.settings.context = min(run.settings.context, read)
        raise Failure(f"the prompt was too long: only {read} tokens were read (see CONTEXT_SIZE)")
    if (cut := choice.get("finish_reason") == "length") or not text:
        # A short reply to a long prompt was cut off by the context, and so counts as an overflow.
        limit = "context limit" if tokens - read < read / 2 - 1000 else "output limit"
        raise Failure(f"the reply was cut off at the {limit}" if cut else "empty reply")
    return run.mask(printable(text))
