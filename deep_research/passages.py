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
    passages_of = {page.url: split(page, PASSAGE_BYTES) for page in pages}
    passages = [passage for url in passages_of for passage in passages_of[url]]
    ranked = rank(passages, query)
    very_best = fit(ranked, budget / 3, text=text_of)

    def is_worth_reading(passage: Passage) -> bool:
        if passage.text not in seen:
            return True
        # It was read before, but with another goal. If it suits this one, read again.
        return passage in very_best and matches(passage, query)

    wanted = []
    for passage in ranked:
        if is_worth_reading(passage):
            wanted += with_context(passage, passages_of[passage.url])
    return fit(without_repeats(wanted), budget, text=text_of)


def matches(passage: Passage, query: Query) -> bool:
    passage_terms = count_terms(passage.text)
    return any(term in passage_terms for term in count_terms(query.query))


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
