"""The data that moves through a run.

A `Reply` is a shape that the model is asked to fill in. `Text` is a string with no
control characters.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from pydantic import BaseModel

from .support.schema import Reply, Text, Title


class Query(Reply):
    query: Text = ""
    goal: Text = ""


class Plan(Reply):
    language: Text = ""  # of the report, as a code such as "de"
    queries: list[Query]


class Page(BaseModel):
    """What a source finds."""

    url: Text
    title: Title
    text: str
    date: Text = ""


class Passage(Page):
    """A piece of a page."""

    position: int = 0  # among the passages of its page
    header_position: int | None = None  # in a table: where its header row is


class Search(BaseModel):
    passages: list[Passage] = []  # those worth reading, best first


class Note(Reply):
    """The model writes fields in order, so it picks a quote before it makes a claim."""

    quote: Text = ""
    claim: Text = ""


class Notes(Reply):
    learnings: list[Note] = []
    follow_ups: list[Query] = []


class Learning(Note, frozen=True):  # type: ignore[misc]
    """A note whose quote was found on this page. It is frozen, to go in sets."""

    url: Text
    title: Text
    date: Text = ""


class Reading(BaseModel):
    """Notes, once they are checked."""

    learnings: list[Learning] = []
    dropped: list[Note] = []
    queries: list[Query] = []  # the follow-ups


@dataclass
class Branch:
    """A path from the root of the tree to one search."""

    query: str = ""  # the last on the path
    learnings: list[Learning] = field(default_factory=list)  # all along the path
    follow_ups: list[Query] = field(default_factory=list)


class Answer(Reply):
    conclusion: Text
    found: bool = True
    answer: Text


class Draft(NamedTuple):
    """What the writer wrote. It was given learnings labelled [L1], [L2]… to cite."""

    title: str
    body: str
    by_label: dict[int, Learning]  # those learnings: [L3] is by_label[3]
    found: bool | None = None


class Report(NamedTuple):
    """What a run returns."""

    markdown: str
    answer: str  # the bare answer, or a report's headline
    learnings: list[Learning]  # those cited as [1], [2]… and then the rest
    usage: dict[str, int]
    missing: dict[str, str]  # the steps that failed, and why
    found: bool | None = None  # in answer mode: did the evidence give an answer?
