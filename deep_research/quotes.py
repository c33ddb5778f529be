"""Check a note against the pages. The model never types a URL: its quote finds one.

A quote matches if it has the page's words, figures and signs, whatever their case,
spacing and punctuation. That shows the words are there, not that the claim follows.
"""

import re

from .shapes import Learning, Note, Page
from .support.pages import without_markup
from .support.text import Span, numbers, occurrences, whole_sentences

ELLIPSIS = re.compile(r"…|\.\.\.")  # stands between the excerpts of a quote
SHORTEST_QUOTE = 15  # bytes; less than three short words proves nothing
SHORT_GAP = 80  # characters


def check_note(note: Note, pages: list[Page]) -> Learning | None:
    """The note with its page, and its quote as the page has it. None if invented."""
    pieces = [piece.strip("[] \n") for piece in ELLIPSIS.split(note.quote)]
    excerpts = [piece for piece in pieces if re.search(r"\w", piece)]
    if len("".join(excerpts).encode()) < SHORTEST_QUOTE:
        return None

    exact = [page for page in pages if all(text in page.text for text in excerpts)]
    for page in exact + pages:
        spans = locate(excerpts, page.text)
        if spans:
            fields = note.model_dump()
            fields["quote"] = quote_in_full(spans, page.text)
            if not note.claim or invents_a_number(note.claim, page):
                fields["claim"] = fields["quote"]
            return Learning(**fields, url=page.url, title=page.title, date=page.date)
    return None


def locate(excerpts: list[str], text: str) -> list[Span]:
    """Where each excerpt stands in the text. Empty unless all of them do."""
    spans = []
    previous_end = 0
    for excerpt in excerpts:
        found = occurrences(excerpt, text)
        if not found:
            return []
        # Words can stand twice on a page: prefer those after the previous excerpt.
        later = [span for span in found if span.start >= previous_end]
        span = (later or found)[0]
        spans.append(span)
        previous_end = span.end
    return spans


def quote_in_full(spans: list[Span], text: str) -> str:
    """Show whole sentences, and the words of a short gap, so no "not" is hidden."""
    sentences = sorted(whole_sentences(span, text) for span in spans)
    stretches = [sentences[0]]
    for sentence in sentences[1:]:
        last = stretches[-1]
        if sentence.start - last.end <= SHORT_GAP:
            stretches[-1] = Span(last.start, max(last.end, sentence.end))
        else:
            stretches.append(sentence)
    return " […] ".join(without_markup(text[start:end]) for start, end in stretches)


def invents_a_number(claim: str, page: Page) -> bool:
    on_page = numbers(f"{page.title}\n{page.date}\n{page.text}")
    return not numbers(claim).issubset(on_page)
