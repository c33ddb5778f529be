"""Choose what the model reads. Most of the saving in tokens is made here."""

from .ranking import rank
from .shapes import Page, Passage, Query
from .support.pages import GAP, split
from .support.run import Run
from .support.text import terms
from .support.tokens import fit

READING_TOKENS = 17_000
PASSAGE_BYTES = 800


def reading_budget(run: Run) -> float:
    """Tokens of page text for one reading: fewer if the model's window is small."""
    return min(READING_TOKENS, run.room())


def select(
    pages: list[Page], query: Query, budget: float, seen: set[str]
) -> list[Passage]:
    """The passages worth reading, best first. `seen` has the texts read before."""
    passages = [passage for page in pages for passage in split(page, PASSAGE_BYTES)]
    ranked = rank(passages, query)

    # An earlier reading had another goal, so the best matches are worth a second look.
    best = fit(ranked, budget / 3, text=text_of)
    query_terms = set(terms(query.query))
    matching = [passage for passage in best if query_terms & set(terms(passage.text))]
    unread = [passage for passage in ranked if passage.text not in seen]

    # A page's opening says what it is, and a table's header what the cells mean.
    by_place = {(passage.url, passage.position): passage for passage in passages}
    chosen: dict[str, Passage] = {}  # by text, so that copies are read once
    for passage in matching + unread:
        opening = by_place[passage.url, 0]
        header = by_place[passage.url, passage.header]
        for needed in (opening, header, passage):
            chosen.setdefault(needed.text, needed)
    return fit(list(chosen.values()), budget, text=text_of)


def assemble(passages: list[Passage], budget: float) -> list[Page]:
    """Put the passages that fit back into their pages, in reading order."""
    fitting = fit(passages, budget, text=text_of)
    places = {(passage.url, passage.position) for passage in fitting}
    pages: dict[str, Page] = {}
    for passage in sorted(fitting, key=lambda passage: passage.position):
        blank = Page(url=passage.url, title=passage.title, date=passage.date, text="")
        page = pages.setdefault(passage.url, blank)
        if passage.position > 0 and (passage.url, passage.position - 1) not in places:
            page.text += GAP
        page.text += passage.text
    return list(pages.values())


def text_of(passage: Passage) -> str:
    return passage.text
