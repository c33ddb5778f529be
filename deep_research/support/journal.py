"""The steps that are done, in memory and in a file of one JSON object a line.

Steps are keyed by their query, which is unique in a run. So resuming needs no logic
of its own: the same research runs again, and finds its steps here.
"""

from collections import deque
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from ..shapes import Learning, Note, Passage, Query
from .brief import Brief
from .text import unique, words

Shape = TypeVar("Shape", bound=BaseModel)
FIRST_PLAN = "plan "
INHERITED = "earlier research"


class Line(BaseModel, extra="allow"):
    """A step as it is stored: the fields of its result, after the first four."""

    key: str
    seconds: float = 0
    tokens: int = 0
    forgotten: bool = False
    queries: list[Query] = []
    passages: list[Passage] = []
    learnings: list[Learning] = []
    dropped: list[Note] = []


class Journal:
    def __init__(self, path: Path | None):
        self.path = path
        self.saved_brief = ""  # the last one in the file, as JSON
        self.index([])

    def index(self, lines: list[Line]) -> None:
        self.lines: dict[str, Line] = {}
        self.queries: deque[str] = deque()  # newest first
        self.learnings: deque[Learning] = deque()  # newest first
        self.query_keys: set[str] = set()
        self.passage_texts: set[str] = set()
        for line in lines:
            self.remember(line)

    def remember(self, line: Line) -> None:
        self.lines[line.key] = line
        self.queries.extendleft(query.query for query in line.queries)
        self.learnings.extendleft(reversed(line.learnings))
        self.query_keys.update(query_key(query) for query in line.queries)
        self.passage_texts.update(passage.text for passage in line.passages)

    def forget(self, key: str) -> None:
        """Have a step done again, also by a run that resumes this one."""
        self.append("\n" + dump(Line(key=key, forgotten=True)))
        self.index([line for line in self.lines.values() if line.key != key])

    def load(self, path: Path) -> Brief:
        try:
            first, *rest = path.read_text("utf-8-sig", errors="replace").split("\n")
        except OSError as error:
            raise ValueError(f"Cannot read {path}: {error.strerror}.") from None
        brief = parse(first, Brief)
        if not (brief and brief.question):
            raise ValueError(f"{path} is not a journal that this version can read.")
        lines = {}
        for text in rest:  # a line that a crash tore is neither, and is done again
            line = parse(text, Line)
            if line:
                lines[line.key] = line
            elif '"question"' in text:
                brief = parse(text, Brief) or brief
        self.index([line for line in lines.values() if not line.forgotten])
        self.saved_brief = brief.model_dump_json()
        return brief

    def save_brief(self, brief: Brief) -> None:
        """Begin the file, or add to it a brief that has changed."""
        text = brief.model_dump_json()
        if not self.saved_brief:
            steps = [dump(line) for line in self.lines.values()]
            self.append("\n".join([text, *steps]))
        elif text != self.saved_brief:
            self.append("\n" + text)
        self.saved_brief = text

    def record(self, key: str, result: BaseModel, seconds: float, tokens: int) -> None:
        fields: dict[str, Any] = dict(result)
        line = Line(key=key, seconds=seconds, tokens=tokens, **fields)
        self.remember(line)
        # The line break comes first, so that a step is never glued to a torn line.
        self.append("\n" + dump(line))

    def append(self, text: str) -> None:
        if self.path:
            try:
                with self.path.open("a", encoding="utf-8") as file:
                    file.write(text)
            except OSError as error:
                raise CannotSave(f"Cannot write {self.path}: {error}") from error

    def find(self, key: str, shape: type[Shape]) -> Shape | None:
        if key not in self.lines:
            return None
        return shape.model_validate(dict(self.lines[key]))

    def without_tried(self, queries: list[Query]) -> list[Query]:
        """Those that nothing has proposed yet, however they are spelt."""
        by_key = {query_key(query): query for query in queries}
        return [by_key[key] for key in by_key if key and key not in self.query_keys]

    def round_robin(self, learnings: list[Learning]) -> list[Learning]:
        """Each reading's first learning, earliest reading first; then each second…"""
        turn = {}
        for age, line in enumerate(self.lines.values()):
            for place, learning in enumerate(line.learnings):
                turn[learning] = (place, age)
        return sorted(learnings, key=lambda learning: turn.get(learning, (0, 0)))

    def inherit(self, earlier: "Journal") -> None:
        """Start from another run's learnings, and from the searches that gave them."""
        for line in earlier.lines.values():
            if line.key.startswith(INHERITED):
                queries = line.queries
            elif line.key.startswith("read "):
                queries = [Query(query=line.key.partition(": ")[2])]
            else:
                continue
            key = f"{INHERITED} {len(self.lines) + 1}"
            self.remember(Line(key=key, queries=queries, learnings=line.learnings))

    def inherited(self) -> list[Learning]:
        learnings = [it for line in self.of_kind(INHERITED) for it in line.learnings]
        return self.round_robin(learnings)

    def of_kind(self, kind: str) -> list[Line]:
        return [line for line in self.lines.values() if line.key.startswith(f"{kind} ")]

    def dropped(self) -> int:
        return sum(len(line.dropped) for line in self.lines.values())

    def urls(self) -> list[str]:
        """Of the pages that were chosen for reading."""
        urls = [page.url for line in self.lines.values() for page in line.passages]
        return unique(urls)


class CannotSave(OSError):
    """A file could not be written. To go on would be to pay for work and lose it."""


def parse(text: str, shape: type[Shape]) -> Shape | None:
    try:
        return shape.model_validate_json(text)
    except ValidationError:
        return None


def dump(line: Line) -> str:
    return line.model_dump_json(exclude_defaults=True)


def query_key(query: Query) -> str:
    return " ".join(words(query.query))
