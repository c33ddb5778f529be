"""--use local[=MODEL] runs the model on this machine, in an embedded llama.cpp server.

MODEL is a GGUF file, OWNER/REPO/FILE.gguf on Hugging Face, or tiny. Small models loop in open
lists and paraphrase their quotes, so llama.cpp is given a grammar under which they cannot.
"""

import re
import secrets
from asyncio import Semaphore
from functools import cache
from pathlib import Path
from typing import Any

import xllamacpp
from huggingface_hub import hf_hub_download

from ..passages import bm25, terms
from ..run import Run
from ..shapes import Query

DEFAULT = "unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"
KEY = secrets.token_hex()  # any web page can reach loopback, but none knows this


def setup(run: Run, argument: str) -> None:
    settings, chat, tiny = run.settings, run.chat, argument == "tiny"
    if "context" not in settings.model_fields_set:  # reading is what takes the time on a CPU
        settings.context = 2048 if tiny else 12_288
    if "timeout" not in settings.model_fields_set:
        settings.timeout = 1800
    run.progress("loading", run.tidy(f"Loading {argument or DEFAULT}"))
    server = serve(find(argument or DEFAULT), settings.context + 2048)  # and room for the reply
    settings.endpoint, settings.key, settings.model = f"{server.listening_address}/v1", KEY, "local"
    run.slots["model"] = Semaphore(1)  # calls queue here, where no timeout is running

    async def constrained(request: dict[str, Any]) -> Any:
        prompt = request["messages"][-1]["content"]
        request |= {"temperature": 0.3, "chat_template_kwargs": {"enable_thinking": False}}
        if tiny:  # by the end of a prompt it has forgotten the start
            request["messages"][-1]["content"] += f"\nThe question: {run.brief.question}"
        if "response_format" in request:
            schema = request["response_format"]["json_schema"]["schema"]
            quotes = sentences(prompt)
            if tiny:  # it chooses badly, so offer it only the sentences that fit best
                asked = Query(query=run.brief.question, goal="")
                best = bm25([terms(quote) for quote in quotes], asked).most_common(2)
                quotes = [quotes[i] for i, _ in best] or quotes
            bound(schema, quotes, tiny)
        elif tiny:  # left to itself, it neither cites nor stops
            numbers = re.findall(r"(?m)^\[(\d+)\]", prompt)[:6]
            cited = " ".join(rf'[A-Z] [^\n\[.]{{30,200}} "." " [{n}] "' for n in numbers)
            request["grammar"] = rf'root ::= "## " [^\n]{{5,60}} "\n\n" {cited}'
        return await chat(request | {"max_tokens": 2048})

    run.chat = constrained


def find(model: str) -> str:
    if model == "tiny":
        from ._tiny import tiny_model

        return tiny_model()
    if (path := Path(model).expanduser()).is_file():
        return str(path)
    if named := re.fullmatch(r"(\w[\w.-]*/[\w.-]+)/(.+\.gguf)", model):
        return hf_hub_download(named[1], named[2])
    raise ValueError(f"{model!r} is not tiny, a GGUF file or OWNER/REPO/FILE.gguf on Hugging Face")


@cache  # which also keeps the server alive
def serve(path: str, context: int) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path, params.n_ctx, params.n_parallel = path, context, 1
    params.hostnames, params.port, params.api_keys = ["127.0.0.1"], 0, [KEY]
    params.verbosity, params.ui = 0, False
    try:
        return xllamacpp.Server(params)
    except RuntimeError:
        raise ValueError(f"llama.cpp cannot load {path}") from None


def sentences(prompt: str) -> list[str]:
    """Those on the pages of a reading, without each page's title and address."""
    text = "\n\n".join(re.findall(r"(?s)<page>.*?\n\n(.*?)</page>", prompt))
    pieces = re.split(r"(?<=[.!?])\s+|(?<=[。！？])|\n\s*\n|\[…\]|\n(?=\s*[|*#-])", text)
    return sorted({" ".join(it.split()) for it in pieces if 40 < len(it.encode()) < 600})


def bound(schema: dict[str, Any], quotes: list[str], tiny: bool) -> None:
    choices = {"quote": quotes}
    if tiny:  # it cannot translate a heading, and it plans one query unless it must plan more
        choices |= {"notes_heading": ["Further findings"], "sources_heading": ["Sources"]}
        schema["properties"].get("queries", {})["minItems"] = 3
        schema["properties"].get("learnings", {})["minItems"] = 1
    for shape in schema, *schema.get("$defs", {}).values():
        for name, field in shape["properties"].items():
            if choices.get(name):
                field["enum"] = choices[name]
            elif field.get("type") == "string":
                field["maxLength"] = 200 if tiny else 1500
            elif field.get("type") == "array":
                field["maxItems"] = 3 if tiny else 8 if name == "learnings" else 20
                field["items"] |= {"maxLength": 100} if "type" in field["items"] else {}
