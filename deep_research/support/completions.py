"""Read a chat completion, and see through a 200 that is not what it seems."""

import re
from typing import Any

from pydantic import BaseModel, ValidationError

from .replies import Fault, Refused, error_inside
from .schema import Text, explain
from .text import printable

# Servers have their own words for why a reply ended early.
BROKEN_OFF = ("error", "abort", "network_error", "insufficient_system_resource")
FILTERED = ("content_filter", "refusal", "safety", "sensitive", "recitation")
OUT_OF_ROOM = ("length", "model_length", "max_tokens", "model_context_window_exceeded")
THOUGHTS_END = re.compile(r"</(?:think|thinking|thought)>")
REMARK = r"[^\n#`~\[]{0,200}"  # such as "Here is the report:"
FENCED = r"(?P<fence>```+|~~~+)(?P<language>markdown|md)? *\n(?P<text>.*)\n(?P=fence)"
WHOLE_FENCE = re.compile(rf"{REMARK}\s*{FENCED}\s*{REMARK}", re.DOTALL | re.IGNORECASE)


class CutOff(Refused):
    """The reply ended at the server's output cap, or at the end of the window."""


class Empty(Fault):
    """Some servers give no text when they are sent a schema."""


class Message(BaseModel):
    content: str | list[dict[str, Any]] | None = None
    refusal: Text = ""


class Choice(BaseModel):
    message: Message | None = None
    finish_reason: Text = ""
    error: Any = None


class PromptDetails(BaseModel):
    cached_tokens: int | None = None


class Usage(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None
    total_tokens: int | None = None
    prompt_tokens_details: PromptDetails | None = None
    cost: Any = None  # OpenRouter gives dollars

    def written(self) -> int:
        """With the thinking, which Gemini counts only in the total."""
        rest = (self.total_tokens or 0) - (self.prompt_tokens or 0)
        return max(self.completion_tokens or 0, rest)


class Completion(BaseModel):
    choices: list[Choice] | None = None
    usage: Usage | None = None
    error: Any = None


def parse_completion(reply: object) -> tuple[Choice, Usage]:
    if not isinstance(reply, dict):
        raise TypeError(f"run.chat must return a dict, not {type(reply).__name__}")
    try:
        completion = Completion.model_validate(reply)
    except ValidationError as error:
        raise Fault(f"the reply was malformed ({explain(error)})", "address") from None
    if not completion.choices:
        raise error_inside(completion.error or reply)
    return completion.choices[0], completion.usage or Usage()


def text_of(content: str | list[dict[str, Any]] | None) -> str:
    if isinstance(content, list):
        return "".join(str(part.get("text") or "") for part in content)
    return content or ""


def raw_text(choice: Choice) -> str:
    text = text_of(choice.message.content) if choice.message else ""
    return printable(text.replace("\r\n", "\n")).strip()


def whole_text(choice: Choice) -> str:
    """The reply's text, if the model finished it."""
    reason = choice.finish_reason.lower()
    if choice.error or reason in BROKEN_OFF:
        raise error_inside(choice.error or f"the reply broke off ({reason})")
    if choice.message and choice.message.refusal:
        raise Refused(f"it refused: {choice.message.refusal}")
    if reason.startswith(FILTERED):
        raise Refused("a content filter stopped the reply")
    if reason in OUT_OF_ROOM:
        raise CutOff("the reply was cut off at the model's length limit")
    text = without_fence(without_thoughts(raw_text(choice)))
    if not text:
        raise Empty("the reply was empty")
    return text


def without_thoughts(text: str) -> str:
    """Thoughts may lack their opening tag, or never end."""
    if not text.startswith(("{", "#", "`")):
        text = THOUGHTS_END.split(text, maxsplit=1)[-1].strip()
    return "" if text.startswith("<think") else text


def without_fence(text: str) -> str:
    fenced = WHOLE_FENCE.fullmatch(text)
    if not fenced:
        return text
    inside = fenced["text"].strip()
    # Without the language's name it may be code, or two blocks with prose between.
    is_a_draft = "[L" in inside and (inside[0] == "#" or fenced["fence"] not in inside)
    return inside if fenced["language"] or is_a_draft else text
