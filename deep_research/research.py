"""The algorithm: plan, search, read, and go deeper with half the breadth.

Everything that costs money goes through `run.step(key, shape, work)`. It returns
the step's result from the journal if it is there; otherwise it awaits `work()`, with
retries, and records the result. If the step fails, it notes why and returns None.
"""

import math
from functools import partial

from .model import ask
from .passages import assemble, reading_budget, select
from .quotes import check_note
from .shapes import Branch, Learning, Notes, Passage, Plan, Query, Reading, Search
from .support.pages import tagged
from .support.run import Run
from .support.tasks import side_by_side
from .support.tokens import fit


async def research(
    run: Run, breadth: int, depth: int, parent: Branch
) -> list[Learning]:
    """Return all that is learnt below `parent`, which is empty at the root."""
    queries = parent.follow_ups or await run.plan(breadth, parent)
    next_breadth = math.ceil(breadth / 2) if depth > 1 else 0

    async def follow(query: Query) -> list[Learning]:
        reading = await investigate(run, query, next_breadth, parent)
        if reading is None:
            return []
        if depth == 1:
            return reading.learnings
        known = reading.learnings + parent.learnings
        branch = Branch(query.query, known, follow_ups=reading.queries)
        return reading.learnings + await research(run, next_breadth, depth - 1, branch)

    branches = await side_by_side(follow(query) for query in queries)
    return [learning for learnings in branches for learning in learnings]


async def plan(run: Run, count: int, parent: Branch) -> list[Query]:
    """Ask for `count` queries: at the root, or where a reading proposed none."""

    async def ask_planner() -> Plan:
        fields = background(run, parent, budget=reading_budget(run) / 2)
        reply = await ask(run, "plan", Plan, count=count, **fields)
        reply.queries = run.journal.new_queries(reply.queries)[:count]
        return reply

    planned = await run.step(f"plan {parent.query}", Plan, ask_planner)
    return planned.queries if planned else []


async def investigate(
    run: Run, query: Query, count: int, parent: Branch
) -> Reading | None:
    """Put a query to every source, and propose `count` follow-ups."""
    if len(run.sources) > 1:
        count = 0  # no one reading sees enough, so the next level plans its own
    visits = [visit(run, source, query, count, parent) for source in run.sources]
    readings = [reading for reading in await side_by_side(visits) if reading]
    if not readings:
        return None
    merged = Reading()
    for reading in readings:
        merged.learnings += reading.learnings
        merged.queries += reading.queries
    return merged


async def visit(
    run: Run, source: str, query: Query, count: int, parent: Branch
) -> Reading | None:
    """Search, then read. They are two steps, so a failed reading keeps its pages."""
    name = f"{source}: {query.query}"
    searching = partial(search, run, source, query)
    found = await run.step(f"search {name}", Search, searching)
    if found is None:
        return None
    reading: Reading | None = Reading()
    if found.passages:
        reading_them = partial(read, run, query, found.passages, count, parent)
        reading = await run.step(f"read {name}", Reading, reading_them)
    if reading:
        run.tell("searched", f"✓ {name} · {len(reading.learnings)} learnt")
    return reading


async def search(run: Run, source: str, query: Query) -> Search:
    pages = await run.search(source, query.query)
    passages = select(pages, query, reading_budget(run), seen=run.journal.passages)
    return Search(passages=passages)


async def read(
    run: Run, query: Query, passages: list[Passage], count: int, parent: Branch
) -> Reading:
    """One model call gives both the notes and the follow-ups."""
    budget = reading_budget(run)
    pages = assemble(passages, budget)
    fields = background(run, parent, budget=budget / 10)
    fields.update(query=query.query, goal=query.goal, pages=tagged(pages))
    notes = await ask(run, "read", Notes, count=count, **fields)

    reading = Reading(queries=run.journal.new_queries(notes.follow_ups)[:count])
    for note in notes.learnings:
        learning = check_note(note, pages)
        if learning:
            reading.learnings.append(learning)
        else:
            reading.dropped.append(note)
    return reading


def background(run: Run, parent: Branch, budget: float) -> dict[str, str]:
    """Where the research stands, for a prompt. Each list is cut to `budget` tokens."""
    others = [known for known in run.journal.learnings if known not in parent.learnings]
    claims = [f"- {learning.claim}" for learning in parent.learnings + others]
    tried = [f"- {query}" for query in run.journal.queries]
    return {
        "known": "\n".join(fit(claims, budget)),
        "tried": "\n".join(fit(tried, budget)),
        "where": ", ".join(run.sources),
    }
