"""--use urls=URL,URL fetches those pages, and reads them beside the searches."""

import asyncio
import re
from functools import partial

from ..passages import reading_budget, select
from ..research import read
from ..shapes import Branch, Learning, Page, Query, Reading, Search
from ..support.firecrawl import scrape
from ..support.links import host, is_web
from ..support.run import Run, Source
from ..support.tasks import side_by_side
from ..support.text import shorten, unique

SEPARATOR = re.compile(r",\s*(?=https?://)")  # an address may have commas of its own


def setup(run: Run, argument: str) -> None:
    urls = unique(SEPARATOR.split(argument.strip(" ,")))
    for url in urls:
        if not (is_web(url) and host(url)):
            raise ValueError(f"{url!r} is not an address that starts with https://")
    explore = run.explore

    async def explore_and_read(
        breadth: int, depth: int, root: Branch
    ) -> list[Learning]:
        # Nothing is paid for until the plan is approved, which the first search shows.
        approved = asyncio.Event()
        for name, source in run.sources.items():
            run.sources[name] = partial(signal_and_search, approved, source)

        async def explore_and_signal() -> list[Learning]:
            learnings = await explore(breadth, depth, root)
            approved.set()  # a resumed run may have no search left to make
            return learnings

        visits = [visit(run, url, root, approved) for url in urls]
        results = await side_by_side([*visits, explore_and_signal()])
        return [learning for learnings in results for learning in learnings]

    run.explore = explore_and_read


async def signal_and_search(
    signal: asyncio.Event, source: Source, query: str
) -> list[Page]:
    signal.set()
    return await source(query)


async def visit(
    run: Run, url: str, root: Branch, approved: asyncio.Event
) -> list[Learning]:
    await approved.wait()
    query = Query(
        query=shorten(run.mask(run.brief.question), 500),
        goal="Note what this page, which the client chose, says on the question.",
    )

    async def fetch() -> Search:
        pages = await run.fetch("urls", partial(scrape, run, url))
        return Search(
            passages=select(pages, query, reading_budget(run), seen_texts=set())
        )

    found = await run.step(f"search url: {url}", Search, fetch)
    if found is None:
        return []
    reading_it = partial(read, run, query, found.passages, 0, root)
    reading = await run.step(f"read url: {url}", Reading, reading_it)
    if reading is None:
        return []
    run.tell("fetched", f"✓ {url} · {len(reading.learnings)} learnt")
    return reading.learnings
