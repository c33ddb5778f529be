"""The algorithm: plan, search, read, and go deeper with half the breadth.

Everything that costs money goes through `run.step(key, shape, work)`. It returns the
step's result from the journal if it is there. Otherwise it awaits `work()`, with
retries and within the user's caps on time and tokens, and records the result. If the
step fails, it notes why and returns None.

Read shapes.py beside this file: it defines Branch, Reading and the other data.
"""

import math
from functools import partial

from .model import ask
from .passages import assemble, first_that_fit, reading_budget, select
from .quotes import check_note
from .shapes import Branch, Learning, Notes, Passage, Plan, Query, Reading, Search
from .support.pages import format_pages
from .support.run import Run
from .support.tasks import side_by_side
from .support.text import unique
from .support.tokens import lines_that_fit


async def research(
    run: Run, breadth: int, depth: int, parent: Branch
) -> list[Learning]:
    """Return all that is learnt below `parent`, which is empty at the root."""
    queries = parent.follow_ups
    if not queries:  # at the root, or if the last reading proposed none
        queries = await plan(run, breadth, parent)
    next_breadth = math.ceil(breadth / 2)
    follow_up_count = follow_ups_to_ask_for(run, next_breadth, depth)

    async def follow(query: Query) -> list[Learning]:
        reading = await investigate(run, query, follow_up_count, parent)
        if reading is None:  # it failed, and --resume can pick it up
            return []
        if depth == 1:
            return reading.learnings
        known = reading.learnings + parent.learnings
        branch = Branch(query=query.query, learnings=known, follow_ups=reading.queries)
        learnt_below = await research(run, next_breadth, depth - 1, branch)
        return reading.learnings + learnt_below

    branches = await side_by_side(follow(query) for query in queries)
    return [learning for learnings in branches for learning in learnings]


def follow_ups_to_ask_for(run: Run, next_breadth: int, depth: int) -> int:
    """A reading also proposes the next level's queries, which saves a planning call."""
    if depth == 1:
        return 0  # there is no next level
    if len(run.sources) > 1:
        # One reading sees only one source. Given no follow-ups, `research()` calls
        # `plan()`, which sees what all the sources gave.
        return 0
    return next_breadth


async def plan(run: Run, count: int, parent: Branch) -> list[Query]:
    """Ask the model for up to `count` queries that have not been tried."""

    async def ask_planner() -> Plan:
        fields = background(run, parent, budget=reading_budget(run) / 2)
        reply = await ask(run, "plan", Plan, count=count, **fields)
        reply.queries = run.journal.without_tried(reply.queries)[:count]
        return reply

    planned = await run.step(f"plan {parent.query}", Plan, ask_planner)
    return planned.queries if planned else []


async def investigate(
    run: Run, query: Query, follow_up_count: int, parent: Branch
) -> Reading | None:
    """Put a query to every source, and merge what is read. None if all of them fail."""
    results = await side_by_side(
        visit(run, source, query, follow_up_count, parent) for source in run.sources
    )
    readings = [reading for reading in results if reading is not None]
    if not readings:
        return None
    merged = Reading()
    for reading in readings:
        merged.learnings += reading.learnings
        merged.queries += reading.queries
    return merged


async def visit(
    run: Run, source: str, query: Query, follow_up_count: int, parent: Branch
) -> Reading | None:
    """Search, then read. They are two steps, so a failed reading keeps its pages."""
    name = f"{source}: {query.query}"
    do_search = partial(search, run, source, query)
    found = await run.step(f"search {name}", Search, do_search)
    if found is None:
        return None
    if not found.passages:
        run.tell("searched", f"✓ {name} · nothing to read")
        return Reading()

    do_read = partial(read, run, query, found.passages, follow_up_count, parent)
    reading = await run.step(f"read {name}", Reading, do_read)
    if reading is not None:
        run.tell("searched", f"✓ {name} · {len(reading.learnings)} learnt")
    return reading


async def search(run: Run, source: str, query: Query) -> Search:
    pages = await run.call_source(source, query.query)
    seen_texts = run.journal.passage_texts
    passages = select(pages, query, reading_budget(run), seen_texts)
    return Search(passages=passages)


async def read(
    run: Run,
    query: Query,
    passages: list[Passage],
    follow_up_count: int,
    parent: Branch,
) -> Reading:
    """One model call gives both the notes and the follow-ups."""
    # If the prompt proves too long, `run.step` calls this again with a smaller budget.
    budget = reading_budget(run)
    pages = assemble(first_that_fit(passages, budget))
    fields = background(run, parent, budget=budget / 10)
    fields.update(query=query.query, goal=query.goal, pages=format_pages(pages))
    most_notes = min(12, int(budget / 600))  # in a small window, more would be cut off
    notes = await ask(
        run, "read", Notes, count=follow_up_count, most_notes=most_notes, **fields
    )

    follow_ups = run.journal.without_tried(notes.follow_ups)
    reading = Reading(queries=follow_ups[:follow_up_count])
    for note in notes.learnings:
        learning = check_note(note, pages)
        if learning:
            reading.learnings.append(learning)
        else:
            reading.dropped.append(note)
    return reading


def background(run: Run, parent: Branch, budget: float) -> dict[str, str]:
    """Where the research stands, for a prompt. Each list is cut to `budget` tokens."""
    # This branch's learnings lead the list, so that they survive the cut.
    learnings = [*parent.learnings, *run.journal.learnings]
    claims = unique(f"- {learning.claim}" for learning in learnings)
    tried = [f"- {query}" for query in run.journal.queries]
    return {
        "known": lines_that_fit(claims, budget),
        "tried": lines_that_fit(tried, budget),
        "where": ", ".join(run.sources),
    }
