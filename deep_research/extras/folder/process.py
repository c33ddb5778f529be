"""Start the reader's process, talk to it, and end it."""

import asyncio
import json
import os
import sys
from asyncio.subprocess import DEVNULL, PIPE, Process
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from pydantic import TypeAdapter

from .messages import Ending, Section

# With -P and our own sys.path, it imports just what this process would, and not a
# csv.py that happens to be in the working folder.
COMMAND = [sys.executable, "-P", "-m", f"{__package__}.reader"]
MESSAGE: TypeAdapter[Section | Ending] = TypeAdapter(Section | Ending)
LINE_LIMIT = 100_000_000  # bytes; far more than a section needs


async def start() -> Process:
    return await asyncio.create_subprocess_exec(
        *COMMAND,
        env=os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)},
        stdin=PIPE,
        stdout=PIPE,
        stderr=DEVNULL,
        limit=LINE_LIMIT,
    )


class Reader:
    def __init__(self) -> None:
        self.process: Process | None = None

    async def read(self, path: Path, keep: Callable[[Section], None]) -> Ending:
        if self.process is None:
            self.process = await start()
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(json.dumps(os.fspath(path)).encode() + b"\n")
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
