"""Choose what the model reads. Most of the saving in tokens is made here."""

from collections import defaultdict

from .ranking import rank
from .shapes import Page, Passage, Query
from .support.pages import GAP, split
from .support.run import Run
from .support.text import count_terms
from .support.tokens import fit

READING_TOKENS = 17_000
PASSAGE_BYTES = 800


def reading_budget(run: Run) -> float:
    """Tokens of page text for one reading: fewer if a prompt has less room."""
    return min(READING_TOKENS, run.room())


def select(
    pages: list[Page], query: Query, budget: float, seen: set[str]
) -> list[Passage]:
    """The passages worth reading, best first. `seen` has the texts read before."""
    passages = [passage for page in pages for passage in split(page, PASSAGE_BYTES)]
    ranked = rank(passages, query)

    # Most of the budget goes to unread passages. But an earlier reading had another
    # goal, so the very best are read even if seen, provided they match the query.
    very_best = fit(ranked, budget / 3, text=text_of)
    matching = [passage for passage in very_best if matches(passage, query)]
    unread = [passage for passage in ranked if passage.text not in seen]

    wanted = with_context(matching + unread, passages)
    return fit(without_repeats(wanted), budget, text=text_of)


def matches(passage: Passage, query: Query) -> bool:
    passage_terms = count_terms(passage.text)
    return any(term in passage_terms for term in count_terms(query.query))


def with_context(wanted: list[Passage], passages: list[Passage]) -> list[Passage]:
    """Before each passage put its page's opening and, in a table, the header row."""
    by_place = {(passage.url, passage.position): passage for passage in passages}
    result = []
    for passage in wanted:
        result.append(by_place[passage.url, 0])
        if passage.header_position is not None:
            result.append(by_place[passage.url, passage.header_position])
        result.append(passage)
    return result


def without_repeats(passages: list[Passage]) -> list[Passage]:
    """Keep only the first passage with each text."""
    by_text: dict[str, Passage] = {}
    for passage in passages:
        if passage.text not in by_text:
            by_text[passage.text] = passage
    return list(by_text.values())


def assemble(passages: list[Passage], budget: float) -> list[Page]:
    """Put passages back into their pages."""
    # The budget shrinks if the model finds a prompt too long, so it is applied again.
    by_url: dict[str, list[Passage]] = defaultdict(list)
    for passage in fit(passages, budget, text=text_of):
        by_url[passage.url].append(passage)
    return [join(same_page) for same_page in by_url.values()]


def join(passages: list[Passage]) -> Page:
    """One page's passages in reading order, with a mark where some are left out."""
    first, *rest = sorted(passages, key=lambda passage: passage.position)
    text = first.text
    previous = first
    for passage in rest:
        if passage.position > previous.position + 1:
            text += GAP
        text += passage.text
        previous = passage
    return Page(url=first.url, title=first.title, date=first.date, text=text)


def text_of(passage: Passage) -> str:
    return passage.text
