"""Check a note against the pages. The model never types a URL: its quote finds one.

A quote matches if it has the page's words, figures and signs, whatever their case,
spacing and punctuation. That shows the words are there, not that the claim follows.
"""

import re

from .shapes import Learning, Note, Page
from .support.numbers import has_other_numbers
from .support.pages import without_markup
from .support.text import (
    Span,
    count_terms,
    has_verbatim,
    occurrences,
    widen_to_sentences,
)

ELLIPSIS = re.compile(r"…|\.\.\.")
SHORTEST_QUOTE = 15  # bytes; less than three short words proves nothing
SHORT_GAP = 80  # characters


def check_note(note: Note, pages: list[Page]) -> Learning | None:
    """The note with its page, and its quote as the page has it. None if invented."""
    excerpts = split_quote(note.quote)
    if len("".join(excerpts).encode()) < SHORTEST_QUOTE:
        return None

    for page in likeliest_first(pages, excerpts, note.claim):
        spans = locate(excerpts, page.text)
        if spans:
            return make_learning(note, quote_in_full(spans, page.text), page)
    return None


def split_quote(quote: str) -> list[str]:
    """The model may join excerpts of a page, as in "Status: Final […] It is so"."""
    pieces = [piece.strip("[] \n") for piece in ELLIPSIS.split(quote)]
    return [piece for piece in pieces if any(char.isalnum() for char in piece)]


def likeliest_first(pages: list[Page], excerpts: list[str], claim: str) -> list[Page]:
    """Several pages may match. Prefer an exact match, then a title like the claim."""
    claim_terms = set(count_terms(claim))

    def likelihood(page: Page) -> tuple[bool, int]:
        is_exact = has_verbatim(page.text, excerpts)
        shared_terms = claim_terms.intersection(count_terms(page.title))
        return is_exact, len(shared_terms)

    return sorted(pages, key=likelihood, reverse=True)


def locate(excerpts: list[str], text: str) -> list[Span]:
    """Where each excerpt starts and ends in the text. Empty unless all of them do."""
    spans = []
    previous_end = 0
    for excerpt in excerpts:
        found = occurrences(excerpt, text)
        if not found:
            return []
        # Words can stand twice on a page: prefer those after the previous excerpt.
        later = [span for span in found if span.start >= previous_end]
        span = later[0] if later else found[0]
        spans.append(span)
        previous_end = span.end
    return spans


def quote_in_full(spans: list[Span], text: str) -> str:
    """Show whole sentences, and the words of a short gap, so no "not" is hidden."""
    wider_spans = [widen_to_sentences(span, text) for span in spans]
    wider_spans.sort(key=lambda span: span.start)
    stretches = [wider_spans[0]]
    for span in wider_spans[1:]:
        last = stretches[-1]
        if span.start - last.end <= SHORT_GAP:
            # They overlap or nearly meet, so show them as one stretch.
            stretches[-1] = Span(last.start, max(last.end, span.end))
        else:
            stretches.append(span)
    return " […] ".join(without_markup(text[start:end]) for start, end in stretches)


def make_learning(note: Note, quote: str, page: Page) -> Learning:
    fields = note.model_dump()
    fields.update(quote=quote, url=page.url, title=page.title, date=page.date)
    whole_page = f"{page.title}\n{page.date}\n{page.text}"
    if not note.claim or has_other_numbers(note.claim, than=whole_page):
        fields["claim"] = quote  # the claim cannot be trusted, but the quote can
    return Learning(**fields)
