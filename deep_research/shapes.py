"""The data that moves through a run, and what the model is asked to reply with."""

import re
import unicodedata
from typing import Annotated, Literal, NamedTuple

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field


def printable(text: str) -> str:
    """Blank out what could drive a terminal, reorder a line or fail to encode."""
    return re.sub("[\0-\b\v-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]", " ", text)


def letters(text: str, keep: str = "") -> str:
    """What is left to compare without case, accents, spacing, punctuation or markup."""
    return re.sub(rf"[^\w{keep}]|_", "", unicodedata.normalize("NFKD", text).casefold())


Text = Annotated[str, BeforeValidator(lambda it: "" if it is None else printable(str(it)).strip())]


class Brief(BaseModel, extra="forbid", validate_assignment=True):
    """What the user asked for. It is the first line of the journal."""

    version: Literal[1] = 1  # of the journal's format
    question: Text = Field(default="", min_length=1, max_length=4000)
    details: Text = ""  # the answers to the clarifying questions
    breadth: int = Field(default=4, ge=1, le=20)
    depth: int = Field(default=2, ge=1, le=6)
    mode: str = Field(default="report", pattern="^(report|answer)$")
    use: list[str] = []
    # The caps count per invocation, so the journal leaves them out.
    max_seconds: float = Field(default=1e9, gt=0, exclude=True)
    max_tokens: int = Field(default=10**15, gt=0, exclude=True)


class Page(BaseModel):
    """What a source found, or one passage of it."""

    url: Text
    title: Annotated[Text, AfterValidator(lambda it: it if 0 < len(it) <= 300 else "Untitled")]
    text: str
    position: int = 0  # of a passage, in its page


class Reply(BaseModel, json_schema_extra={"additionalProperties": False}):
    """A schema that strict servers accept: closed, and with every field required.

    The classes below have no docstrings, because pydantic would send those to the model.
    """


class Questions(Reply):
    questions: list[Text]


class Query(Reply):
    query: Text
    goal: Text


class Plan(Reply):
    sections: list[Text]
    queries: list[Query]


class Note(Reply):
    quote: Text  # first, so that the claim is written from the quote and not the other way round
    claim: Text
    section: Annotated[int, BeforeValidator(lambda number: number or 1)]


class Notes(Reply):
    learnings: list[Note]
    follow_ups: list[Query]


class Opening(Reply):
    conclusion: Text
    answer: Text  # and so the title
    notes_heading: Text
    sources_heading: Text


class Learning(Note, frozen=True):  # type: ignore[misc]
    """A note whose quote was found on this page, and is now in the page's own words."""

    url: Text
    title: Text


class Step(BaseModel):
    """The outcome of one plan, search or reading: a line of the journal."""

    key: str = ""
    seconds: float = 0
    tokens: int = 0
    sections: list[Text] = []
    queries: list[Query] = []
    passages: list[Page] = []
    learnings: list[Learning] = []


class Report(NamedTuple):
    """What a run returns."""

    markdown: str
    answer: str  # in as few words as will do
    learnings: list[Learning]
    usage: dict[str, int]  # searches, tokens, and learnings kept and dropped
    missing: dict[str, str]  # the steps that failed, and why; empty if it is complete
