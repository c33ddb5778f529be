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
OVERFLOW = r"(?i)context.(length|size|window|limit)|too (long|large)|maximum number of tokens"
NO_SCHEMA = r"^HTTP 4(00|22)|response_format|json_schema|^empty reply"
# Some servers leave out the opening tag. A tag in code or in a JSON reply is content.
THOUGHTS = r"(?s)^(?!\s*\{).*?(?<!`)</(think|thinking|thought)>|^\s*<think.*"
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
    for brace in reversed(list(re.finditer("{", text))):
        with suppress(ValueError):
            return shape.model_validate(json.JSONDecoder().raw_decode(text, brace.start())[0])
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
    if re.search(OVERFLOW, str(failure)):
        # Sized from this prompt, so calls that overflow together shrink the context only once.
        run.settings.context = min(run.settings.context, count_tokens(system + user) * 3 // 4)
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
    read = usage.get("prompt_tokens") or count_tokens(sent)
    tokens = read + (usage.get("completion_tokens") or count_tokens(text))
    run.usage["tokens"] += tokens
    run.spent[asyncio.current_task()] += tokens
    # Ollama cuts a long prompt without a word. Tokenizers differ, but not by this much.
    if 500 < read < 0.65 * min(count_tokens(sent), len(sent) / 4):
        run.settings.context = min(run.settings.context, read)
        raise Failure(f"the prompt was too long: only {read} tokens were read (see CONTEXT_SIZE)")
    text = re.sub(THOUGHTS, "", text).strip()
    if (cut := choice.get("finish_reason") == "length") or not text:
        raise Failure("the reply was cut off at the length limit" if cut else "empty reply")
    return run.mask(printable(text))
