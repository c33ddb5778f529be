"""Make a run for each request."""

import asyncio
import sys

from ...api import prepare
from ...support.brief import LARGE_TREE, Brief
from ...support.run import Run


class Runs:
    def __init__(self, use: list[str]):
        self.use = use
        # Preparing one now shows bad settings at once. All runs share its limits.
        self.slots = prepare(Brief(use=use), None).slots

    async def start(self, brief: Brief) -> Run:
        brief.use = self.use
        run = await asyncio.to_thread(prepare, brief, None, log)
        if run.most_searches() > LARGE_TREE:
            raise ValueError(
                f"That is up to {run.most_searches():,} searches, "
                f"and one request may make {LARGE_TREE:,}."
            )
        run.slots = self.slots
        run.services.clear()  # any made so far would have slots of their own
        return run


def log(kind: str, line: str) -> None:
    if kind != "status":
        print(line, file=sys.stderr)
