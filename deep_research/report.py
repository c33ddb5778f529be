"""Put the report together: the draft with its labels made links, then the sources.

Text from a model or a page may hold live Markdown, so all of it goes through `tame()`,
which keeps the formatting, or `plain()`, which keeps none.
"""

from .shapes import Draft, Learning, Report
from .support.front_matter import fixed_words, front_matter
from .support.links import deep_link, site
from .support.markdown import cited_labels, plain, tame
from .support.run import Run


def compose(run: Run, draft: Draft, learnings: list[Learning]) -> Report:
    labels = [label for label in cited_labels(draft.body) if label in draft.shown]
    cited = [draft.shown[label] for label in labels]
    # List what the writer never saw, or everything if it cited nothing.
    weighed = set(draft.shown.values()) if cited else set()
    listed = [learning for learning in learnings if learning not in weighed]

    pages = group_by_page(cited + listed)
    sources = [learning for page in pages for learning in page]
    number_of = {learning: number for number, learning in enumerate(sources, start=1)}
    links = {label: f"[[{number_of[draft.shown[label]]}]]" for label in labels}

    words = fixed_words(run)
    blocks = [front_matter(run, draft), tame(draft.body, links)]
    if listed:
        blocks.append(f"## {words['findings']}")
        for learning in listed:
            blocks.append(f"- {plain(learning.claim)} [[{number_of[learning]}]]")
    blocks.append(f"## {words['sources']}")
    blocks += [source_entry(page, number_of) for page in pages]
    # These lines give each [[3]] its address. A Markdown viewer does not show them.
    for learning, number in number_of.items():
        blocks.append(f"[{number}]: {deep_link(learning, run.report_folder)}")

    markdown = "\n\n".join(block for block in blocks if block) + "\n"
    left_out = [learning for learning in learnings if learning not in number_of]
    run.usage["kept"] = len(learnings)
    return Report(
        markdown, draft.title, sources + left_out, run.usage, run.missing, draft.found
    )


def group_by_page(learnings: list[Learning]) -> list[list[Learning]]:
    pages: dict[tuple[str, str], list[Learning]] = {}
    for learning in learnings:
        pages.setdefault((learning.url, learning.title), []).append(learning)
    return list(pages.values())


def source_entry(learnings: list[Learning], number_of: dict[Learning, int]) -> str:
    """One page's title, site and date, with its numbered quotes below."""
    first = learnings[0]
    title = f"**[{plain(first.title)}][{number_of[first]}]**"
    about = [plain(fact) for fact in (site(first.url), first.date) if fact]
    lines = [" · ".join([title, *about]), ""]
    for learning in learnings:
        lines.append(f"- [[{number_of[learning]}]] “{plain(learning.quote)}”")
    return "\n".join(lines)
