"""One run: its seams, its journal, and the gate that every paid step goes through.

An extension replaces or wraps a seam. Limits, timeouts, retries and the journal sit outside the
seams, so a new model or source inherits them.

Steps are keyed by their query, which is unique in a run. So resuming needs no logic of its own:
the same research runs again and finds its steps already done.
"""

import time
from asyncio import Semaphore, current_task, sleep, timeout, timeout_at
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from .failures import ADVICE, Failure, diagnose
from .settings import load_settings
from .shapes import Brief, Learning, Page, Report, Step, letters, printable

T = TypeVar("T")
Work = Callable[[], Awaitable[T]]
PROMPTS = {p.stem: p.read_text("utf-8") for p in Path(__file__).parent.glob("prompts/*.md")}


class Run:
    # The seams, filled in by prepare().
    chat: Callable[[dict[str, Any]], Awaitable[Any]]  # an OpenAI request body -> the reply's body
    sources: dict[str, Callable[[str], Awaitable[list[Page]]]]  # by name: a query -> pages
    explore: Callable[[int, int, Step], Awaitable[list[Learning]]]  # the whole of research()
    write: Callable[[list[Learning]], Awaitable[Report]]
    mask: Callable[[str], str] = str  # hides secrets in text that enters or leaves
    unmask: Callable[[str], str] = str

    def __init__(self, brief: Brief, journal: Path | None, progress: Callable[[str, str], None]):
        self.brief, self.journal, self.progress = brief, journal, progress
        self.settings, self.prompts, self.started = load_settings(), dict(PROMPTS), 0.0
        # One limit a service for the whole tree. The model's is only there to stop a stampede.
        self.slots = defaultdict(lambda: Semaphore(self.settings.concurrency), model=Semaphore(32))
        self.usage: Counter[str] = Counter()
        self.spent: Counter[object] = Counter()  # tokens by task, as steps run side by side
        self.steps: dict[str, Step] = {}  # those that are done
        self.seen: set[str] = set()  # their queries and passages, not to be paid for twice
        self.missing: dict[str, str] = {}  # the steps that failed, and why
        self.stopped: dict[str, Failure] = {}  # the services that nothing more will work on

    def resume(self, journal: Path) -> None:
        """Take up a journal. It is only data: the extensions are those that the user named now."""
        first, *lines = journal.read_text("utf-8-sig", errors="replace").split("\n")
        saved = Brief.model_validate_json(first)
        given = self.brief.model_dump(exclude_unset=True, exclude={"use"})
        agrees = all(self.mask(str(given[name])) == str(getattr(saved, name)) for name in given)
        if not (saved.question and agrees and {*saved.use} <= {*map(self.mask, self.brief.use)}):
            raise ValueError(f"To resume, change no topic or option, and give --use {saved.use}.")
        self.brief = self.brief.model_copy(update=saved.model_dump(exclude={"use"}))
        for line in lines:
            with suppress(ValueError):  # a line torn by a crash: that step is done again
                self.remember(Step.model_validate_json(line))

    def remember(self, step: Step) -> None:
        self.steps[step.key] = step
        self.seen |= {letters(query.query, keep="+#") for query in step.queries}
        self.seen |= {passage.text for passage in step.passages}

    async def step(self, key: str, service: str, work: Work[Step]) -> Step | None:
        """Look a research step up in the journal, or do it within the caps and record it."""
        started = time.monotonic()
        self.started = self.started or started  # --max-seconds counts from the first step
        if key not in self.steps and (step := await self.attempt(key, service, work, cap=True)):
            step.key, step.seconds = key, round(time.monotonic() - started, 2)
            step.tokens = self.spent.pop(current_task(), 0)
            self.remember(step)  # nothing has run since the work ended, so what was new still is
            if self.journal:
                with self.journal.open("a", encoding="utf-8") as file:
                    # The line break comes first, so that a step is never glued to a torn line.
                    file.write("\n" + step.model_dump_json(exclude_unset=True))
        return self.steps.get(key)

    async def attempt(self, key: str, service: str, work: Work[T], cap: bool = False) -> T | None:
        """Do some work, or note that it is missing: a failure costs only its own step."""
        deadline = self.started + self.brief.max_seconds if cap else None
        try:
            async with timeout_at(deadline), self.slots[service]:
                if not (cap and self.usage["tokens"] >= self.brief.max_tokens):
                    return await self.retry(service, work)
            self.missing[key] = "The --max-tokens cap was reached."
        except TimeoutError:
            self.missing[key] = "The --max-seconds cap was reached."
        except Failure as failure:
            self.missing[key] = f"{service}: {self.tidy(failure)}. {ADVICE.get(service, '')}"
        self.progress("failed", f"✗ {self.tidy(key)}")
        return None

    async def retry(self, service: str, work: Work[T]) -> T:
        """Try three times, or up to eight while the service is only asking us to wait."""
        tries = strikes = 0
        while service not in self.stopped:
            try:
                async with timeout(self.settings.timeout):
                    return await work()
            except Exception as error:  # SDKs, hooks and garbled replies can raise anything
                failure = diagnose(error)
            wait = 2**tries if failure.wait is None else failure.wait
            tries += 1
            strikes += failure.wait is None and "429" not in str(failure)
            if failure.hopeless:
                self.stopped[service] = failure
            if failure.hopeless or tries == 8 or strikes == 3:
                raise failure
            self.progress("retry", f"↻ {service}, again in {wait:.0f} s: {self.tidy(failure)}")
            await sleep(wait)
        raise self.stopped[service]

    def tidy(self, text: object) -> str:
        """One short line that is safe to show. Some servers echo the key in their errors."""
        for key in filter(None, [self.settings.key, self.settings.web_key]):
            text = str(text).replace(key, "[key]")
        return " ".join(printable(self.mask(str(text))).split())[:300]
