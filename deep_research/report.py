"""Put the report together: the draft with its labels made links, then the sources.

Text from a model or a page may hold live Markdown, so all of it goes through `tame()`,
which keeps the formatting, or `plain()`, which keeps none.
"""

from .shapes import Draft, Learning, Report
from .support.front_matter import fixed_words, front_matter
from .support.links import deep_link, site
from .support.markdown import cite, cited_labels, link_to_citation, plain, tame
from .support.run import Run


def compose(run: Run, draft: Draft, learnings: list[Learning]) -> Report:
    cited = cited_in(draft)
    appendix = appendix_for(draft, cited, learnings)
    groups = group_by_page(cited + appendix)
    numbered = [learning for group in groups for learning in group]
    # The reader sees these numbers in place of the writer's labels.
    number_of = {learning: number for number, learning in enumerate(numbered, start=1)}

    words = fixed_words(run)  # "Sources" and so on, in the report's language
    blocks = [front_matter(run, draft), cited_body(draft, number_of)]
    if appendix:
        blocks.append(f"## {words['findings']}")
        for learning in appendix:
            blocks.append(f"- {plain(learning.claim)} {cite(number_of[learning])}")
    blocks.append(f"## {words['sources']}")
    for group in groups:
        blocks.append(source_entry(group, number_of))
    # Markdown's link definitions give each number its address. They are not shown.
    for learning, number in number_of.items():
        blocks.append(f"[{number}]: {deep_link(learning, run.report_folder)}")

    not_in_report = [learning for learning in learnings if learning not in number_of]
    run.usage["kept"] = len(learnings)
    return Report(
        markdown="\n\n".join(block for block in blocks if block) + "\n",
        answer=draft.title,
        learnings=numbered + not_in_report,
        usage=run.usage,
        missing=run.missing,
        found=draft.found,
    )


def cited_in(draft: Draft) -> list[Learning]:
    """In the order that a reader meets them. A label that is made up cites nothing."""
    labels = cited_labels(draft.body)
    return [draft.by_label[label] for label in labels if label in draft.by_label]


def cited_body(draft: Draft, number_of: dict[Learning, int]) -> str:
    """The draft made safe, with each label replaced by a citation."""
    citations = {}
    for label, learning in draft.by_label.items():
        if learning in number_of:
            citations[label] = cite(number_of[learning])
    return tame(draft.body, citations)


def appendix_for(
    draft: Draft, cited: list[Learning], learnings: list[Learning]
) -> list[Learning]:
    """The learnings to list after the draft, because no writer weighed them."""
    if not cited:  # the writer failed
        return learnings
    shown_to_writer = set(draft.by_label.values())
    return [learning for learning in learnings if learning not in shown_to_writer]


def group_by_page(learnings: list[Learning]) -> list[list[Learning]]:
    groups: dict[tuple[str, str], list[Learning]] = {}
    for learning in learnings:
        groups.setdefault((learning.url, learning.title), []).append(learning)
    return list(groups.values())


def source_entry(learnings: list[Learning], number_of: dict[Learning, int]) -> str:
    """One page's title, site and date, with its numbered quotes below."""
    first = learnings[0]
    title_link = link_to_citation(plain(first.title), number_of[first])
    heading = f"**{title_link}**"
    for detail in (site(first.url), first.date):
        if detail:
            heading += f" · {plain(detail)}"
    lines = [heading, ""]
    for learning in learnings:
        lines.append(f"- {cite(number_of[learning])} “{plain(learning.quote)}”")
    return "\n".join(lines)
