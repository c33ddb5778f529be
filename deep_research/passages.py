"""Choose what the model reads. Most of the saving in tokens is made here."""

from collections import defaultdict

from .ranking import rank
from .shapes import Page, Passage, Query
from .support.pages import GAP, split
from .support.run import Run
from .support.text import count_terms
from .support.tokens import how_many_fit

READING_TOKENS = 17_000
PASSAGE_BYTES = 800


def reading_budget(run: Run) -> float:
    """Tokens of page text for one reading: fewer if a prompt has less room."""
    return min(READING_TOKENS, run.room())


def select(
    pages: list[Page], query: Query, budget: float, seen_texts: set[str]
) -> list[Passage]:
    """The passages worth reading, best first, up to `budget` tokens."""
    passages_of = {page.url: split(page, PASSAGE_BYTES) for page in pages}
    passages = [passage for url in passages_of for passage in passages_of[url]]
    ranked = rank(passages, query)
    second_look = worth_a_second_look(ranked, query, budget / 3)

    wanted = []
    for passage in ranked:
        if passage.text not in seen_texts or passage in second_look:
            wanted += with_context(passage, passages_of[passage.url])
    return first_that_fit(without_repeats(wanted), budget)


def worth_a_second_look(
    ranked: list[Passage], query: Query, budget: float
) -> list[Passage]:
    """The best matches. They are read even if another search has had them read."""
    query_terms = set(count_terms(query.query))
    matches = []
    for passage in first_that_fit(ranked, budget):
        # Bonuses alone can rank a passage high, so check that it really matches.
        if any(term in query_terms for term in count_terms(passage.text)):
            matches.append(passage)
    return matches


def with_context(passage: Passage, whole_page: list[Passage]) -> list[Passage]:
    """A page's opening says what it is, and a table's header what its cells mean."""
    opening = whole_page[0]
    if passage.header_position is None:
        return [opening, passage]
    return [opening, whole_page[passage.header_position], passage]


def without_repeats(passages: list[Passage]) -> list[Passage]:
    """Keep only the first passage with each text."""
    by_text: dict[str, Passage] = {}
    for passage in passages:
        if passage.text not in by_text:
            by_text[passage.text] = passage
    return list(by_text.values())


def assemble(passages: list[Passage]) -> list[Page]:
    """Put passages back into their pages."""
    by_url: dict[str, list[Passage]] = defaultdict(list)
    for passage in passages:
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


def first_that_fit(passages: list[Passage], budget: float) -> list[Passage]:
    count = how_many_fit([passage.text for passage in passages], budget)
    return passages[:count]
