"""Put the report together: the draft with its labels made links, then the sources.

Text from a model or a page may hold live Markdown, so all of it goes through `tame()`,
which keeps the formatting, or `plain()`, which keeps none.
"""

from .shapes import Draft, Learning, Report
from .support.front_matter import fixed_words, front_matter
from .support.links import deep_link, site
from .support.markdown import cite, cited_labels, plain, tame
from .support.run import Run


def compose(run: Run, draft: Draft, learnings: list[Learning]) -> Report:
    # A label that the writer made up cites nothing.
    labels = [label for label in cited_labels(draft.body) if label in draft.shown]
    cited = [draft.shown[label] for label in labels]
    if cited:  # list only those that did not fit in the writer's prompt
        shown = set(draft.shown.values())
        listed = [learning for learning in learnings if learning not in shown]
    else:  # the writer failed, so list them all
        listed = learnings

    # The reader sees new numbers, which run page by page through the sources.
    pages = group_by_page(cited + listed)
    sources = [learning for page in pages for learning in page]
    number_of = {learning: number for number, learning in enumerate(sources, start=1)}
    number_of_label = {label: number_of[draft.shown[label]] for label in labels}

    words = fixed_words(run)  # "Sources" and so on, in the report's language
    blocks = [front_matter(run, draft), tame(draft.body, number_of_label)]
    if listed:
        blocks.append(f"## {words['findings']}")
        for learning in listed:
            blocks.append(f"- {plain(learning.claim)} {cite(number_of[learning])}")
    blocks.append(f"## {words['sources']}")
    for page in pages:
        blocks.append(source_entry(page, number_of))
    # Markdown's link definitions give each number its address. They are not shown.
    for learning, number in number_of.items():
        blocks.append(f"[{number}]: {deep_link(learning, run.report_folder)}")

    left_out = [learning for learning in learnings if learning not in number_of]
    run.usage["kept"] = len(learnings)
    return Report(
        markdown="\n\n".join(block for block in blocks if block) + "\n",
        answer=draft.title,
        learnings=sources + left_out,
        usage=run.usage,
        missing=run.missing,
        found=draft.found,
    )


def group_by_page(learnings: list[Learning]) -> list[list[Learning]]:
    pages: dict[tuple[str, str], list[Learning]] = {}
    for learning in learnings:
        pages.setdefault((learning.url, learning.title), []).append(learning)
    return list(pages.values())


def source_entry(learnings: list[Learning], number_of: dict[Learning, int]) -> str:
    """One page's title, site and date, with its numbered quotes below."""
    first = learnings[0]
    title_link = f"[{plain(first.title)}][{number_of[first]}]"  # to its first quote
    heading = f"**{title_link}**"
    for detail in (site(first.url), first.date):
        if detail:
            heading += f" · {plain(detail)}"
    lines = [heading, ""]
    for learning in learnings:
        lines.append(f"- {cite(number_of[learning])} “{plain(learning.quote)}”")
    return "\n".join(lines)
