"""Fill in a prompt from prompts/, and ask the model."""

import json
from datetime import date
from string import Template
from typing import Any, TypeVar

from .support.chat import converse
from .support.run import Run
from .support.schema import Reply, parse_reply

Shape = TypeVar("Shape", bound=Reply)


async def ask(run: Run, prompt_name: str, shape: type[Shape], **fields: Any) -> Shape:
    """Ask for an object. `fields` are the values of the prompt's $placeholders."""
    schema = shape.model_json_schema()
    request = fill(run, prompt_name, **fields)
    # Some servers never show the model a request's schema, so the prompt has it too.
    request += fill(run, "json", schema=json.dumps(schema))
    reply = await converse(run, fill(run, "system"), request, schema)
    return parse_reply(reply, shape)


async def ask_text(run: Run, prompt_name: str, **fields: Any) -> str:
    return await converse(run, fill(run, "system"), fill(run, prompt_name, **fields))


def fill(run: Run, prompt_name: str, **fields: Any) -> str:
    return Template(run.prompts[prompt_name]).safe_substitute(
        fields,
        question=run.brief.question,
        details=run.brief.details,
        today=date.today(),
    )
