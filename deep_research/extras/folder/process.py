"""Start the reader's process, talk to it, and end it."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections import deque
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from .messages import Ending, Section

# With -P and our own sys.path, it imports just what this process would, and not a
# csv.py that happens to be in the working folder.
COMMAND = [sys.executable, "-P", "-m", f"{__package__}.reader"]
MESSAGE: TypeAdapter[Section | Ending] = TypeAdapter(Section | Ending)
LINE_LIMIT = 30_000_000  # bytes; more than a section needs


async def start(paths: Iterable[Path]) -> Process:
    process = await asyncio.create_subprocess_exec(
        *COMMAND,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        limit=LINE_LIMIT,
    )
    # All at once, so that it converts one file while we index the one before.
    assert process.stdin
    names = [os.fspath(path) for path in paths]
    process.stdin.write(json.dumps(names).encode() + b"\n")
    return process


class Reader:
    """Reads the files in order, one for each call of `read_next()`."""

    def __init__(self, paths: list[Path]):
        self.waiting = deque(paths)
        self.process: Process | None = None

    async def read_next(self, keep: Callable[[Section], None]) -> Ending:
        if self.process is None:
            self.process = await start(self.waiting)
        self.waiting.popleft()
        assert self.process.stdout
        async for line in self.process.stdout:
            if not line.endswith(b"\n"):
                break
            message = MESSAGE.validate_json(line)
            if isinstance(message, Ending):
                return message
            keep(message)
            await asyncio.sleep(0)  # lines that are waiting would not let others run
        await self.close()
        return Ending(fault="the converter crashed on it")

    async def close(self) -> None:
        process, self.process = self.process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate()
