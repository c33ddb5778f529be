"""One run: its state, and the gate that every paid step goes through.

An extension replaces or wraps a seam. Caps, timeouts, retries and the journal sit
outside the seams, so a new model or source inherits them.
"""

import asyncio
import time
from collections import Counter
from collections.abc import Awaitable, Callable
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from ..failures import Failure, GiveUp
from ..shapes import Branch, Learning, Page, Report
from .brief import Brief, tree_size
from .habits import Trial
from .journal import Journal
from .pages import clean
from .prices import Bill
from .service import Service, settings_behind, with_retries
from .settings import load_settings
from .tasks import Result, Work
from .text import one_line, shorten
from .tokens import count_tokens

Shape = TypeVar("Shape", bound=BaseModel)
Progress = Callable[[str, str], None]
Source = Callable[[str], Awaitable[list[Page]]]

PROMPTS = {
    path.stem: path.read_text("utf-8")
    for path in (Path(__file__).parents[1] / "prompts").glob("*.md")
}
COUNTS = ("searches", "credits", "tokens", "tokens_in", "tokens_out", "kept", "dropped")
MODEL_CONCURRENCY = 32  # only there to stop a stampede
MATERIAL_SHARE = 0.6  # of the window; the instructions and the reply take the rest
LEAST_ROOM = 500  # tokens; with less, a reading would see next to nothing
TOKEN_CAP = "The --max-tokens cap was reached."


@dataclass
class Attempt:
    """What the tries of one step have in common."""

    writing: bool = False  # the writer has a model of its own, and no caps
    tokens: int = 0
    trial: Trial = field(default_factory=Trial)


# Steps run side by side, and each task sees its own value.
current_attempt: ContextVar[Attempt] = ContextVar("current_attempt")


def be_silent(kind: str, line: str) -> None:
    """The default for `progress`."""


class Run:
    # The seams. `prepare()` fills in those that have no default.
    chat: Callable[[dict[str, Any]], Awaitable[Any]]
    sources: dict[str, Source]
    explore: Callable[[int, int, Branch], Awaitable[list[Learning]]]
    write: Callable[[list[Learning]], Awaitable[Report]]
    mask: Callable[[str], str] = str  # hides secrets in text that enters or leaves
    unmask: Callable[[str], str] = str

    def __init__(self, brief: Brief, journal: Path | None, progress: Progress):
        self.brief = brief
        self.journal = Journal(journal)
        self.progress = progress
        self.settings = load_settings()
        self.prompts = dict(PROMPTS)
        self.search_options: dict[str, Any] = {}  # added to each Firecrawl search
        self.report_folder = Path()  # where links to local files start from
        # The command line sets these two, to have a plan approved and to show writing.
        self.accept: Callable[[str, BaseModel], bool] = lambda key, result: True
        self.show_draft: Callable[[str], None] | None = None

        self.slots = {"model": asyncio.Semaphore(MODEL_CONCURRENCY)}
        self.services: dict[str, Service] = {}
        self.usage = Counter(dict.fromkeys(COUNTS, 0))
        self.bills: list[Bill] = []
        self.missing: dict[str, str] = {}  # the steps that failed, and why
        self.unread: dict[str, str] = {}  # the documents that could not be read
        self.started = time.monotonic()
        self.tokens_under_way = 0
        self.out_of_tokens = False

    def begin(self) -> None:
        self.started = time.monotonic()
        self.usage["dropped"] = self.journal.dropped()
        self.journal.save_brief(self.masked_brief())

    async def step(
        self, key: str, shape: type[Shape], work: Work[Shape]
    ) -> Shape | None:
        """Look a step up in the journal, or attempt it and record it."""
        key = self.mask(key)

        async def work_and_record() -> Shape:
            started = time.monotonic()
            result = await work()
            # With no await in between, what `work` found to be new still is.
            seconds = round(time.monotonic() - started, 2)
            self.journal.record(key, result, seconds, current_attempt.get().tokens)
            self.usage["dropped"] += len(self.journal.lines[key].dropped)
            return result

        if key in self.journal.lines:
            return self.journal.find(key, shape)
        while True:
            result = await self.attempt(key, work_and_record)
            if result is None or self.accept(key, result):
                return result
            self.journal.forget(key)

    async def attempt(
        self, key: str, work: Work[Result], writing: bool = False
    ) -> Result | None:
        """Do some work, or note that it is missing: a failure costs only its step."""
        seconds_left = None
        if self.brief.max_seconds and not writing:
            seconds_left = self.started + self.brief.max_seconds - time.monotonic()
        cause = "The --max-seconds cap was reached."
        deadline = asyncio.timeout(seconds_left)
        try:
            if seconds_left is None or seconds_left > 0:
                async with deadline:
                    return await self.retry(work, writing)
        except TimeoutError:
            if not deadline.expired():
                raise
        except Failure as failure:
            cause = self.tidy(failure, length=600)
        self.missing[self.tidy(key)] = cause
        self.tell("failed", f"✗ {key}")
        return None

    async def retry(self, work: Work[Result], writing: bool = False) -> Result:
        def announce(failure: Failure, seconds: float) -> None:
            self.tell("retry", f"↻ again in {seconds:.0f} s: {failure}")

        outer = current_attempt.set(Attempt(writing))
        try:
            return await with_retries(work, announce)
        finally:
            current_attempt.reset(outer)

    async def call_source(self, source: str, query: str) -> list[Page]:
        return await self.fetch(source, lambda: self.sources[source](query))

    async def fetch(self, source: str, request: Work[list[Page]]) -> list[Page]:
        """Where pages enter. None is paid for that the model could not then read."""

        async def request_if_readable() -> list[Page]:
            self.model().check_open()
            if self.out_of_tokens:
                raise GiveUp(TOKEN_CAP)
            return await request()

        pages = await self.service(source).call(request_if_readable)
        self.usage["searches"] += 1
        admitted = []
        for page in pages:
            fields = page.model_dump() | {"text": clean(page.text)}
            masked = {name: self.mask(fields[name]) for name in Page.model_fields}
            admitted.append(Page(**masked))
        return admitted

    def service(self, name: str) -> Service:
        """Made on first use, so that it has the settings as extensions left them."""
        if name not in self.services:
            server = "model" if name == "writer" else name
            slots = asyncio.Semaphore(self.settings.concurrency)
            self.services[name] = Service(
                name,
                self.slots.setdefault(server, slots),
                self.settings.timeout,
                settings_behind(name, self.settings),
            )
        return self.services[name]

    def model(self) -> Service:
        """The one that the step under way asks."""
        has_own = self.settings.writer() != self.settings.model
        writing = current_attempt.get(Attempt()).writing
        return self.service("writer" if writing and has_own else "model")

    def window(self) -> int:
        """The model's context in tokens, as far as it is known."""
        habits = current_attempt.get(Attempt()).trial.on(self.model().habits)
        return min(self.settings.context, habits.window or self.settings.context)

    def room(self) -> float:
        """How many tokens of pages or learnings one prompt can hold."""
        question = count_tokens(self.brief.question + self.brief.details)
        return MATERIAL_SHARE * (self.window() - question)

    def most_searches(self) -> int:
        return tree_size(self.brief.breadth, self.brief.depth) * len(self.sources)

    def masked_brief(self) -> Brief:
        masked = {
            "question": self.mask(self.brief.question),
            "details": self.mask(self.brief.details),
            "use": [self.mask(use) for use in self.brief.use],
        }
        return self.brief.model_copy(update=masked)

    def tell(self, kind: str, message: object) -> None:
        self.progress(kind, self.tidy(message))

    def tidy(self, message: object, length: int = 300) -> str:
        """One line that is safe to show. Some servers echo the key in their errors."""
        text = self.mask(str(message))
        for key in (self.settings.key, self.settings.web_key):
            if len(key) >= 8:  # a shorter one is a stand-in, such as "none"
                text = text.replace(key, "[key]")
        return shorten(one_line(text), length)
