"""A small research agent: `await deep_research("a question")` returns a cited report."""

from functools import partial
from pathlib import Path
from threading import Thread
from typing import Any

from . import failures, model, passages, report, research
from .run import Run as Run
from .shapes import Brief, Report, Step


async def deep_research(question: str, journal: Path | None = None, **options: Any) -> Report:
    """Research a question. `options` are a Brief's fields. A journal that exists is resumed."""
    return await complete(prepare(Brief(question=question, **options), journal))


def prepare(brief: Brief, journal: Path | None, progress: Any = lambda kind, line: None) -> Run:
    """Wire up a run. All that can be refused is refused here, before anything is spent."""
    run = Run(brief, journal, progress)
    run.chat, run.write = partial(model.openai_chat, run), partial(report.write, run)
    run.sources = {"web": partial(research.search_web, run)}
    run.explore = partial(research.research, run)
    if brief.use:
        from .extras import load

        load(run)
    if journal and (journal.exists() or not brief.question):
        run.resume(journal)
    if not (run.settings.key or run.settings.endpoint):
        raise ValueError("No model is set. Put OPENAI_API_KEY in .env, or try --use local.")
    Thread(target=passages.load_vocabulary, daemon=True).start()
    return run


async def complete(run: Run) -> Report:
    """Explore, then write. With no evidence there is no report, only a Failure that says why."""
    if run.journal and not run.steps:
        run.journal.write_text(run.mask(run.brief.model_dump_json()), "utf-8")
    if learnings := await run.explore(run.brief.breadth, run.brief.depth, Step()):
        run.progress("writing", f"Writing up {len(learnings)} learnings")
        return await run.write(learnings)
    raise failures.Failure(" ".join(["No evidence was found.", *set(run.missing.values())]))
