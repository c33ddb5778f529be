"""Wire up a run, and see it through."""

from functools import partial
from pathlib import Path
from typing import Any

from .failures import Failure
from .research import research
from .shapes import Branch, Report
from .support.brief import Brief
from .support.openai import openai_chat
from .support.run import Progress, Run, be_silent
from .support.start import check_ready, why_no_evidence
from .web import search_web
from .writer import write


async def deep_research(
    question: str, journal: Path | None = None, **options: Any
) -> Report:
    """`options` are a Brief's fields. A journal that exists is resumed."""
    run = prepare(Brief(question=question, **options), journal)
    return await complete(run)


def prepare(brief: Brief, journal: Path | None, progress: Progress = be_silent) -> Run:
    """All that can be refused is refused here, before anything is spent."""
    run = Run(brief, journal, progress)
    # The run calls these four through its attributes, so that an extension can
    # replace or wrap them. Each already has `run` as its first argument.
    run.chat = partial(openai_chat, run)
    run.sources = {"web": partial(search_web, run)}
    run.explore = partial(research, run)
    run.write = partial(write, run)
    if brief.use:
        from .extras.loader import load_extensions  # a plain run imports no extras

        load_extensions(run)
    check_ready(run)
    return run


async def complete(run: Run) -> Report:
    run.begin()
    earlier = run.journal.inherited()  # empty unless this follows up another run
    root = Branch(learnings=earlier)
    learnt = await run.explore(run.brief.breadth, run.brief.depth, root)  # research()
    learnings = learnt + earlier
    if not learnings:
        raise Failure(why_no_evidence(run))
    run.tell("writing", f"Writing up {len(learnings)} learnings")
    return await run.write(learnings)
