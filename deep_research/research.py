"""The algorithm: plan, search, read, and go deeper with half the breadth."""

from asyncio import gather

from . import citations, model, passages
from .run import Run
from .shapes import Learning, Notes, Page, Plan, Query, Step, letters

# Firecrawl bills a PDF by the page, and has no cap of its own.
SCRAPE = {"formats": ["markdown"], "parsers": [{"type": "pdf", "max_pages": 20}]}


async def research(run: Run, breadth: int, depth: int, parent: Step) -> list[Learning]:
    """Follow up `parent`, which holds what its branch has learnt, and what it proposes next."""
    narrower = (breadth + 1) // 2 if depth > 1 else 0

    async def plan() -> Step:
        reply = await model.ask(run, "plan", Plan, count=breadth, **background(run, parent))
        return Step(sections=reply.sections, queries=fresh(run, reply.queries)[:breadth])

    async def branch(query: Query) -> list[Learning]:
        visits = (visit(run, source, query, narrower, parent) for source in run.sources)
        done = [reading for reading in await gather(*visits) if reading]
        learnt = [learning for reading in done for learning in reading.learnings]
        if not (done and narrower):
            return learnt
        here = Step(key=query.query, queries=done[0].queries, learnings=learnt + parent.learnings)
        return learnt + await research(run, narrower, depth - 1, here)

    planned = parent if parent.queries else await run.step(f"plan {parent.key}", "model", plan)
    branches = await gather(*map(branch, planned.queries)) if planned else []
    return [learning for learnt in branches for learning in learnt]


async def visit(run: Run, source: str, query: Query, count: int, parent: Step) -> Step | None:
    """Search one source and read what it finds: two steps, so a failed reading keeps its pages."""
    # The reading also proposes `count` follow-ups, which saves a call. With several sources, no one
    # reading sees enough for that, and the next level plans instead.
    count = count if len(run.sources) == 1 else 0

    async def search() -> Step:
        found = await run.sources[source](query.query)
        pages = [Page.model_validate({k: run.mask(str(v)) for k, v in page}) for page in found]
        run.usage["searches"] += 1
        return Step(passages=passages.select(pages, query, run.settings.budget(), run.seen))

    async def read(chosen: list[Page]) -> Step:
        pages = passages.assemble(chosen, run.settings.budget())
        # A page is data, between tags that its own text cannot close.
        texts = (f"{p.title}\n{p.url[:200]}\n\n{p.text}".replace("</", "< /") for p in pages)
        fields = background(run, parent) | {"pages": "".join(f"<page>{it}</page>" for it in texts)}
        notes = await model.ask(run, "read", Notes, count=count, **fields, **dict(query))
        kept = [it for note in notes.learnings if (it := citations.check_quote(note, pages))]
        run.usage["dropped"] += len(notes.learnings) - len(kept)
        return Step(learnings=kept, queries=fresh(run, notes.follow_ups)[:count])

    name = run.mask(f"{source}: {query.query}")
    step = found = await run.step(f"search {name}", source, search)
    if found and found.passages:
        step = await run.step(f"read {name}", "model", lambda: read(found.passages))
    if step:
        run.progress("searched", f"✓ {run.tidy(name)} · {len(step.learnings)} learnt")
    return step


async def search_web(run: Run, query: str) -> list[Page]:
    """The default source. Results that were not scraped, and error pages, are not evidence."""
    from firecrawl import AsyncFirecrawl  # here, so that the first request need not wait

    url = run.settings.web_url.rstrip("/").removesuffix("/v2")
    client = model.reuse(AsyncFirecrawl, api_key=run.settings.web_key, api_url=url, max_retries=1)
    found = await client.search(run.mask(query)[:500], limit=5, scrape_options=SCRAPE)
    scraped = [(it.metadata, it.markdown) for it in found.web or [] if getattr(it, "markdown", "")]
    good = [(m, text) for m, text in scraped if m and m.source_url and (m.status_code or 200) < 400]
    return [Page(url=m.url or m.source_url, title=m.title, text=text) for m, text in good]


def fresh(run: Run, queries: list[Query]) -> list[Query]:
    """Those that nothing has proposed yet, however they are spelt."""
    unique = {letters(query.query): query for query in queries}
    return [query for key, query in unique.items() if key and key not in run.seen]


def background(run: Run, parent: Step) -> dict[str, str]:
    """Where the research stands, newest first and cut to fit."""
    known = [f"- {learning.claim}" for learning in parent.learnings]
    tried = [f"- {it.query}" for step in reversed(run.steps.values()) for it in step.queries]
    outline = [f"{n}. {it}" for n, it in enumerate(run.steps.get("plan ", parent).sections, 1)]
    lists = {"known": known[:20], "tried": tried[:20], "outline": outline}
    return {k: "\n".join(passages.fit(v, run.settings.budget() / 10)) for k, v in lists.items()}
