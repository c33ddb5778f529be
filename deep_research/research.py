"""The algorithm: plan, search, read, and go deeper with half the breadth."""

from asyncio import gather

from . import citations, model, passages
from .run import Run
from .shapes import Learning, Notes, Page, Plan, Query, Step, letters

# Firecrawl bills a PDF by the page, and has no cap of its own.
SCRAPE = {"formats": ["markdown"], "parsers": [{"type": "pdf", "maxPages": 20}]}


async def research(run: Run, breadth: int, depth: int, parent: Step) -> list[Learning]:
    """Return all that is learnt from here down.

    `parent` is the branch so far: its last query as the key, all its learnings, and the queries
    that it proposes. At the root it is empty.
    """
    narrower = (breadth + 1) // 2 if depth > 1 else 0

    async def plan() -> Step:
        reply = await model.ask(run, "plan", Plan, count=breadth, **background(run, parent))
        return Step(sections=reply.sections, queries=fresh(run, reply.queries)[:breadth])

    async def branch(query: Query) -> list[Learning]:
        visits = (visit(run, source, query, narrower, parent) for source in run.sources)
        done = [reading for reading in await gather(*visits) if reading]
        learnt = [learning for reading in done for learning in reading.learnings]
        if not (done and narrower):  # a leaf, or a failure that --resume can pick up
            return learnt
        here = Step(key=query.query, queries=done[0].queries, learnings=learnt + parent.learnings)
        return learnt + await research(run, narrower, depth - 1, here)

    # Plan only with no fresh queries in hand: at the root, or where a branch goes in circles.
    # If the plan only repeats itself too, there are no branches, and that is the end.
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
    from firecrawl.v2 import AsyncFirecrawlClient as Client  # here, as it takes a second to import

    sdk = model.reuse(Client, api_key=run.settings.web_key, api_url=run.settings.web_url)
    # Plain JSON, because sdk.search() throws away all five paid results if one of them is odd.
    body = {"query": run.mask(query)[:500], "limit": 5, "scrapeOptions": SCRAPE}
    reply = await sdk.async_http_client.post("/v2/search", body, retries=1)
    results = reply.raise_for_status().json()["data"].get("web") or []
    found = [(it.get("metadata") or {}) | it for it in results if it.get("markdown")]
    good = [it for it in found if it.get("url") and str(it.get("statusCode"))[:1] not in ("4", "5")]
    return [Page(url=it["url"], title=it.get("title"), text=it["markdown"]) for it in good]


def fresh(run: Run, queries: list[Query]) -> list[Query]:
    """Those that nothing has proposed yet, however they are spelt. C, C# and C++ do differ."""
    unique = {letters(query.query, keep="+#"): query for query in queries}
    return [query for key, query in unique.items() if key and key not in run.seen]


def background(run: Run, parent: Step) -> dict[str, str]:
    """Where the research stands, newest first and cut to fit."""
    known = [f"- {learning.claim}" for learning in parent.learnings]
    tried = [f"- {it.query}" for step in reversed(run.steps.values()) for it in step.queries]
    # The root's plan, which follows no query, is the one that names the report's sections.
    outline = [f"{n}. {it}" for n, it in enumerate(run.steps.get("plan ", parent).sections, 1)]
    lists = {"known": known[:20], "tried": tried[:20], "outline": outline, "where": [*run.sources]}
    return {k: "\n".join(passages.fit(v, run.settings.budget() / 10)) for k, v in lists.items()}
