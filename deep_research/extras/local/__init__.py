"""--use local[=MODEL] runs the model on this machine, in an embedded llama.cpp server.

MODEL is a GGUF file, OWNER/REPO/FILE.gguf on Hugging Face, or tiny.
"""

import re
import secrets
from asyncio import Semaphore
from functools import cache
from pathlib import Path
from typing import Any

import xllamacpp
from huggingface_hub import hf_hub_download

from ...support.run import Run
from .grammar import constrain, constrain_tiny

DEFAULT = "unsloth/Qwen3.5-4B-GGUF/Qwen3.5-4B-Q4_K_M.gguf"
KEY = secrets.token_hex()  # any web page can reach loopback, but none knows this
REPLY_TOKENS = 4096
ON_THE_HUB = re.compile(r"(?P<repository>\w[\w.-]*/[\w.-]+)/(?P<file>.+\.gguf)")


def setup(run: Run, argument: str) -> None:
    model = argument or DEFAULT
    is_tiny = model == "tiny"
    settings = run.settings
    if "context" not in settings.model_fields_set:  # on a CPU, reading takes the time
        settings.context = 2048 if is_tiny else 12_288
    if "timeout" not in settings.model_fields_set:
        settings.timeout = 1800
    run.tell("loading", f"Loading {model}")
    server = serve(find(model), settings.context + REPLY_TOKENS)
    settings.endpoint = f"{server.listening_address}/v1"
    settings.key = KEY
    settings.model = Path(model).stem
    settings.writer_model = ""
    settings.effort = ""
    run.prompts["knowledge"] = run.prompts["no-knowledge"]  # whatever its window
    if is_tiny:  # it would only repeat long instructions back
        for path in Path(__file__).parent.glob("tiny_prompts/*.md"):
            run.prompts[path.stem] = path.read_text("utf-8")
    run.slots["model"] = Semaphore(1)  # calls queue here, where no timeout is running
    chat = run.chat

    async def constrained_chat(request: dict[str, Any]) -> Any:
        request["temperature"] = 0.3
        request["chat_template_kwargs"] = {"enable_thinking": False}
        request.setdefault("max_tokens", REPLY_TOKENS)
        constrain(request)
        if is_tiny:
            constrain_tiny(request, run.brief.question)
        return await chat(request)

    run.chat = constrained_chat


def find(model: str) -> str:
    if model == "tiny":
        from .tiny import tiny_model  # here, as only converting it needs numpy

        return tiny_model()
    path = Path(model).expanduser()
    if path.is_file():
        return str(path)
    named = ON_THE_HUB.fullmatch(model)
    if not named:
        raise ValueError(f"{model!r} is not tiny, a GGUF file or OWNER/REPO/FILE.gguf")
    return hf_hub_download(named["repository"], named["file"])


@cache  # which also keeps the server alive
def serve(path: str, context: int) -> Any:
    params = xllamacpp.CommonParams()
    params.model.path = path
    params.n_ctx = context
    params.n_parallel = 1
    params.hostnames = ["127.0.0.1"]
    params.port = 0
    params.api_keys = [KEY]
    params.verbosity = 0
    params.ui = False
    try:
        return xllamacpp.Server(params)
    except RuntimeError:
        raise ValueError(f"llama.cpp cannot load {path}") from None
