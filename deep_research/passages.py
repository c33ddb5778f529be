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

    chosen = with_context(matching + unread, passages)
    return fit(chosen, budget, text=text_of)


def matches(passage: Passage, query: Query) -> bool:
    passage_terms = terms(passage.text)
    return any(term in passage_terms for term in terms(query.query))


def with_context(wanted: list[Passage], passages: list[Passage]) -> list[Passage]:
    """Put each passage after its page's opening and, in a table, after the header."""
    by_place = {(passage.url, passage.position): passage for passage in passages}
    by_text: dict[str, Passage] = {}  # so that no text is sent twice
    for passage in wanted:
        opening = by_place[passage.url, 0]
        header = by_place[passage.url, passage.header]  # outside a table, the opening
        for needed in (opening, header, passage):
            if needed.text not in by_text:
                by_text[needed.text] = needed
    return list(by_text.values())


def assemble(passages: list[Passage], budget: float) -> list[Page]:
    """Put passages back into their pages, in reading order, and mark the gaps."""
    # The budget shrinks if the model finds a prompt too long, so it is applied again.
    fitting = fit(passages, budget, text=text_of)
    pages: dict[str, Page] = {}
    last_position: dict[str, int] = {}
    for passage in sorted(fitting, key=lambda passage: passage.position):
        url = passage.url
        if url not in pages:
            pages[url] = Page(url=url, title=passage.title, date=passage.date, text="")
        elif passage.position > last_position[url] + 1:
            pages[url].text += GAP
        pages[url].text += passage.text
        last_position[url] = passage.position
    return list(pages.values())


def text_of(passage: Passage) -> str:
    return passage.text
