"""Run coroutines together."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

Result = TypeVar("Result")
Work = Callable[[], Awaitable[Result]]


async def side_by_side(jobs: Iterable[Awaitable[Result]]) -> list[Result]:
    """Like `asyncio.gather`, but if one job raises, the others stop spending."""
    tasks = [asyncio.ensure_future(job) for job in jobs]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
