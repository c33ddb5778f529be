"""Write the report: its opening and its sections side by side, then the sources that they cite."""

from asyncio import gather
from collections.abc import Iterator
from functools import partial

from . import model, passages, research
from .citations import deep_link, plain, tame
from .run import Run
from .shapes import Learning, Opening, Report, Step

Part = dict[int, Learning]  # learnings, by the numbers that a writer cites


async def write(run: Run, learnings: list[Learning]) -> Report:
    """A call that fails leaves its learnings uncited, and compose() then lists them."""
    every = dict(enumerate(dict.fromkeys(sorted(learnings, key=lambda it: it.section)), 1))
    # An answer has no sections, and a dozen learnings make just one.
    parts = [] if run.brief.mode == "answer" else [every] if len(every) <= 12 else [*divide(every)]

    async def conclude() -> dict[str, str]:
        return dict(await model.ask(run, run.brief.mode, Opening, **evidence(run, every)))

    async def draft(part: Part) -> tuple[str, Part]:
        return await model.ask_text(run, "section", **evidence(run, part)), part

    drafts = gather(*(run.attempt(f"write {min(it)}", "model", partial(draft, it)) for it in parts))
    opening = await run.attempt("write the conclusion", "model", conclude) or {}
    return compose(run, every, opening, list(filter(None, await drafts)))


def divide(every: Part) -> Iterator[Part]:
    """A part for each section, split if it is so long that a writer would only list it."""
    for section in sorted({it.section for it in every.values()}):
        items = [(n, it) for n, it in every.items() if it.section == section]
        # As few parts of at most 25 as will do, and of even size.
        size = len(items) // (len(items) // 25 + 1) + 1
        yield from (dict(items[at : at + size]) for at in range(0, len(items), size))


def evidence(run: Run, part: Part) -> dict[str, str]:
    """The learnings as a writer sees them, shortened evenly if there are too many."""
    lines = [f"[{n}] {it.claim}\n“{it.quote}” ({it.title})\n" for n, it in part.items()]
    share = (room := run.settings.context * 0.6) / passages.count_tokens("".join(lines))
    lines = passages.fit([line[: max(100, int(len(line) * share))] for line in lines], room)
    return research.background(run, Step()) | {"learnings": "\n".join(lines)}


def compose(run: Run, every: Part, top: dict[str, str], drafts: list[tuple[str, Part]]) -> Report:
    """Put the report together. All text from a model or a page passes tame() or plain()."""
    order: dict[Learning, int] = {}  # the sources, numbered as the reader meets them

    def cite(shown: Part, n: int) -> str:
        return f"[[{order.setdefault(shown[n], len(order) + 1)}]]" if n in shown else r"\[?\]"

    blocks = [f"# {plain(top.get('answer', run.brief.question))}"]
    blocks += [tame(top.get("conclusion", ""), partial(cite, every))]
    blocks += [f"> **Partial**, without {plain(f'{k}. {why}')}" for k, why in run.missing.items()]
    blocks += [tame(text, partial(cite, part)) for text, part in drafts]
    # What no prose cites is listed, so that a weak or failed writer loses nothing.
    rest = [f"- {plain(it.claim)} {cite(every, n)}" for n, it in every.items() if it not in order]
    blocks += [f"## {plain(top.get('notes_heading', 'Findings'))}", "\n".join(rest)] if rest else []
    blocks += [f"## {plain(top.get('sources_heading', 'Sources'))}"]
    blocks += [f"{n}. [{plain(it.title)}][{n}]: “{plain(it.quote)}”" for it, n in order.items()]
    # Each address stands once, as the definition that both [[n]] and [title][n] link to.
    blocks += ["".join(f"[{n}]: {deep_link(it)}\n" for it, n in order.items())]
    markdown, run.usage["kept"] = "\n\n".join(filter(None, blocks)), len(order)
    return Report(markdown, top.get("answer", ""), list(order), run.usage, run.missing)
