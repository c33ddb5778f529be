"""--use folder=PATH researches your own files in place of the web."""

import asyncio
import os
from functools import partial
from pathlib import Path

from ...failures import Failure
from ...shapes import Branch, Learning, Page
from ...support.run import Run
from .files import walk
from .formats import READABLE, UNREADABLE, explain
from .index import Index
from .process import Reader


def setup(run: Run, argument: str) -> None:
    root = Path(argument).expanduser()
    if not (argument and root.exists()):
        raise ValueError(f"{argument!r} is not a folder or a file")
    paths = walk(root, on_error=lambda error: None)  # indexing will report these
    if not any(path.suffix.lower() in READABLE for path in paths):
        kinds = " ".join(sorted(READABLE))
        raise ValueError(f"{root} holds no file of a kind that can be read: {kinds}")

    name = f"folder {root}" if "folder" in run.sources else "folder"
    index = Index()
    explore = run.explore

    async def search(query: str) -> list[Page]:
        return index.search(query)

    # Indexing comes before the plan, so that an unreadable folder costs nothing.
    async def index_and_explore(
        breadth: int, depth: int, top: Branch
    ) -> list[Learning]:
        index_all = partial(fill, run, index, root)
        if await run.attempt(f"index {root}", index_all) is None:  # out of time
            return []
        if not index.documents:
            raise Failure(f"Nothing in {root} could be read.")
        return await explore(breadth, depth, top)

    # What is learnt from private files shapes the next queries, so those must not go
    # to the web.
    if "web" not in run.brief.use:
        run.sources.pop("web", None)
    run.sources[name] = search
    run.explore = index_and_explore


async def fill(run: Run, index: Index, root: Path) -> Index:
    paths = await find_documents(run, root)
    reader = Reader(paths)
    try:
        for count, path in enumerate(paths, 1):
            name = path.relative_to(root).as_posix() if path != root else path.name
            run.tell("status", f"Reading {count} of {len(paths)}: {name}")
            ending = await reader.read_next(partial(index.add, path, name))
            if ending.fault:
                note_unread(run, str(path), ending.fault)
            if ending.is_report:
                line = f"Skipped {path}: it is one of this program's reports"
                run.tell("skipped", line)
    finally:
        await reader.close()
        run.tell("status", "")
    return index


async def find_documents(run: Run, root: Path) -> list[Path]:
    def on_error(error: OSError) -> None:
        note_unread(run, error.filename, explain(error))

    documents = []
    others = []
    for path in walk(root, on_error):
        # A link that leads nowhere may have been a whole folder.
        if path.suffix.lower() in READABLE | UNREADABLE or not os.path.exists(path):
            documents.append(path)
        else:
            others.append(path.name)
        await asyncio.sleep(0)  # a large tree takes a while to list
    if others:
        line = f"Skipped {len(others)} files of other kinds: {', '.join(others[:50])}"
        run.tell("skipped", line)
    return documents


def note_unread(run: Run, name: str, cause: str) -> None:
    run.unread[run.tidy(name)] = run.tidy(cause)
    run.tell("skipped", f"Not read, {name}: {cause}")
