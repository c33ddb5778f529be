"""One service: how many calls it takes at once, and when to ask it again."""

import asyncio
from asyncio import sleep
from collections.abc import Callable
from contextlib import nullcontext
from time import monotonic

from ..failures import Failure, GiveUp, ShutOut, TryAgain
from .habits import Habits
from .replies import Busy, Crowded, Fault, Refused, TooLong, diagnose
from .settings import Settings
from .tasks import Result, Work

MOST_TRIES = 8  # waits that double from one second come to two minutes
MOST_FAULTS = 3


class Service:
    def __init__(
        self,
        name: str,
        slots: asyncio.Semaphore,
        timeout: float,
        settings: dict[str, str],
    ):
        self.name = name
        self.slots = slots
        self.timeout = timeout
        self.settings = settings  # for each thing that can be at fault, its setting
        self.habits = Habits()
        self.shut_out: ShutOut | None = None
        self.paused_until = 0.0
        self.single_file: asyncio.Lock | None = None
        self.calls_begun = 0
        self.calls_ended = 0

    def check_open(self) -> None:
        if self.shut_out:
            raise GiveUp(str(self.shut_out))

    async def call(self, request: Work[Result]) -> Result:
        """Make one request when its turn comes. What goes wrong becomes a Failure."""
        async with self.slots, self.single_file or nullcontext():
            pause = self.paused_until - monotonic()
            if pause > 0:
                await sleep(pause)
            self.check_open()
            ended_before = self.calls_ended
            self.calls_begun += 1
            try:
                async with asyncio.timeout(self.timeout):
                    return await request()
            except Exception as error:
                failure = diagnose(error)
                if failure is None:
                    raise  # a bug, which no retry would cure
                was_alone = self.calls_begun - ended_before == 1
                raise self.react_to(failure, was_alone) from None
            finally:
                self.calls_ended += 1

    def react_to(self, failure: Failure, was_alone: bool) -> Failure:
        if isinstance(failure, Crowded):
            if was_alone:
                failure = TooLong(failure.words, "context")
            else:
                self.single_file = self.single_file or asyncio.Lock()
        if isinstance(failure, Fault):
            if failure.service:  # another's, met inside this call
                return failure
            failure.setting = failure.setting or self.settings.get(failure.blame, "")
            if failure.status in (403, 404) and not failure.setting:
                failure = Refused(failure.words)  # to a user's source, about one page
            failure.service = self.name
        if isinstance(failure, Busy) and failure.wait:
            self.paused_until = monotonic() + failure.wait
        if isinstance(failure, ShutOut):
            self.shut_out = failure
        return failure


def settings_behind(service: str, settings: Settings) -> dict[str, str]:
    names = {"timeout": "REQUEST_TIMEOUT"}
    if service in ("model", "writer"):
        model = "WRITER_MODEL" if service == "writer" else "OPENAI_MODEL"
        key = "FIREWORKS_API_KEY" if settings.uses_fireworks() else "OPENAI_API_KEY"
        names["key"] = key
        names["account"] = f"the account behind {key}"
        names["address"] = "OPENAI_BASE_URL"
        names["name"] = f"{model} and OPENAI_BASE_URL"
        names["context"] = "CONTEXT_SIZE"
        names["effort"] = "REASONING_EFFORT"
    return names


async def with_retries(
    work: Work[Result], announce: Callable[[Failure, float], None]
) -> Result:
    tries = 0
    faults = 0
    while True:
        try:
            return await work()
        except GiveUp:
            raise
        except Failure as failure:
            seconds: float = 2**tries
            tries += 1
            if not isinstance(failure, TryAgain):
                faults += 1
            if tries == MOST_TRIES or faults == MOST_FAULTS:
                raise
            if isinstance(failure, Busy) and failure.wait is not None:
                seconds = failure.wait
            announce(failure, seconds)
        await sleep(seconds)
