"""What must be true before a run starts, and what to say if it comes to nothing."""

import shlex
from pathlib import Path
from threading import Thread

from . import tokens
from .brief import Brief
from .journal import Journal
from .run import LEAST_ROOM, Run
from .text import unique


def check_ready(run: Run) -> None:
    """Take up the journals that the run names, or raise ValueError and say why not."""
    path = run.journal.path
    if path and (path.exists() or not run.brief.question):
        resume(run, path)
    elif run.brief.from_journal:
        follow_up(run, run.brief.from_journal)
    if not (run.settings.key or run.settings.endpoint):
        raise ValueError(
            "No model is set. Put OPENAI_API_KEY in .env, or try --use local."
        )
    if run.room() < LEAST_ROOM:
        raise ValueError("The question leaves no room for pages: raise CONTEXT_SIZE.")
    Thread(target=tokens.load_vocabulary, daemon=True).start()


def resume(run: Run, path: Path) -> None:
    saved = run.journal.load(path)
    require_extensions(run, saved, path)
    given = run.masked_brief().model_dump(include=run.brief.model_fields_set)
    for name in ("question", "details", "breadth"):
        recorded = getattr(saved, name)
        # A follow-up and a corrected plan add to the details that were given.
        extended = name == "details" and recorded.startswith(given.get(name, ""))
        if given.get(name, recorded) != recorded and not extended:
            raise ValueError(
                f"{path} has {name} {recorded!r}, not {given[name]!r}. Resuming "
                f"cannot change that; to build on its research, use --from {path}."
            )
    if given.get("depth", saved.depth) < saved.depth:
        raise ValueError(
            f"{path} has depth {saved.depth}, not {given['depth']}. "
            "Resuming can only go deeper."
        )
    run.brief.question = saved.question
    run.brief.details = saved.details
    run.brief.breadth = saved.breadth
    run.brief.depth = given.get("depth", saved.depth)
    run.brief.mode = given.get("mode", saved.mode)


def follow_up(run: Run, path: Path) -> None:
    earlier = Journal(None)
    saved = earlier.load(path)
    require_extensions(run, saved, path)
    run.journal.inherit(earlier)
    run.brief.details += (
        f"\nThis follows research on an earlier question:\n{saved.question}"
        f"\n{saved.details}"
    )


def require_extensions(run: Run, saved: Brief, path: Path) -> None:
    """A journal is only data, so it loads none; but a private run must stay private."""
    named = run.masked_brief().use
    lacking = [f"--use {shlex.quote(use)}" for use in saved.use if use not in named]
    if lacking:
        raise ValueError(f"{path} was made with {' '.join(lacking)}. Give that again.")


def why_no_evidence(run: Run) -> str:
    causes = " ".join(unique(run.missing.values()))
    searches = run.journal.of_kind("search")
    readings = run.journal.of_kind("read")
    if causes and not readings:
        return f"The research could not be done. {causes}"
    searched = "; ".join(line.key.removeprefix("search ") for line in searches[:12])
    summary = (
        f"No evidence was found. Searches: {len(searches)} ({searched or 'none'}). "
        f"Pages read: {len(run.journal.urls())}. "
        f"Notes dropped as their quote was not on a page: {run.journal.dropped()}."
    )
    return f"{summary} Not everything was done. {causes}" if causes else summary
