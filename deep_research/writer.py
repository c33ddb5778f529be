"""One model call sees every learning, and writes the whole report."""

from functools import partial

from .failures import Failure
from .model import ask, ask_text, fill
from .report import compose
from .shapes import Answer, Draft, Learning, Report
from .support.labels import without_labels
from .support.links import site
from .support.markdown import split_headline
from .support.run import Run
from .support.text import sentence_keys
from .support.tokens import how_many_fit


async def write(run: Run, learnings: list[Learning]) -> Report:
    learnings = merge_same_quotes(without_copies(learnings))
    if run.brief.mode == "answer":
        do_draft = partial(draft_answer, run, learnings)
    else:
        do_draft = partial(draft_report, run, learnings)
    # `run.attempt` is `run.step` without the journal, so a resumed run writes afresh.
    # With `writing=True` it uses WRITER_MODEL, and ignores the caps on time and tokens.
    draft = await run.attempt("write", do_draft, writing=True)
    if draft is None:  # the learnings are paid for, so they are listed all the same
        draft = Draft(title="", body="", by_label={})
    return compose(run, draft, learnings)


async def draft_report(run: Run, learnings: list[Learning]) -> Draft:
    by_label = give_labels(run, learnings)
    # A small model misremembers, so its prompt forbids facts of its own.
    is_small = run.settings.model_is_small()
    rule = fill(run, "no-knowledge" if is_small else "knowledge")
    words = min(2000, int(run.room() / 5))  # in a small window, more would be cut off
    text = await ask_text(
        run, "write", learnings=listing(by_label), knowledge=rule, words=words
    )
    title, body = split_headline(text)
    return Draft(title=title, body=body, by_label=by_label)


async def draft_answer(run: Run, learnings: list[Learning]) -> Draft:
    by_label = give_labels(run, learnings)
    reply = await ask(run, "answer", Answer, learnings=listing(by_label))
    answer = without_labels(reply.answer)
    if not answer:
        raise Failure("the answer was empty")
    return Draft(
        title=answer, body=reply.conclusion, by_label=by_label, found=reply.found
    )


def without_copies(learnings: list[Learning]) -> list[Learning]:
    """A sentence that three sites copied is one piece of evidence, not three."""
    first_page_with: dict[str, str] = {}  # a sentence, and that page's address
    originals = []
    for learning in learnings:
        sentences = sentence_keys(learning.quote)
        for sentence in sentences:
            if sentence not in first_page_with:
                first_page_with[sentence] = learning.url
        first_pages = {first_page_with[sentence] for sentence in sentences}
        if learning.url in first_pages:  # at least one sentence is this page's own
            originals.append(learning)
    return originals


def merge_same_quotes(learnings: list[Learning]) -> list[Learning]:
    """Two claims from one quote make one source, with both claims."""
    by_quote: dict[str, Learning] = {}
    for learning in learnings:
        earlier = by_quote.get(learning.quote)
        if earlier is None:
            by_quote[learning.quote] = learning
        elif learning.claim not in earlier.claim:  # skip a claim that is only repeated
            both = f"{earlier.claim} {learning.claim}"
            by_quote[learning.quote] = earlier.model_copy(update={"claim": both})
    return list(by_quote.values())


def give_labels(run: Run, learnings: list[Learning]) -> dict[int, Learning]:
    """Label the learnings for the writer: all of them, or as many as fit a prompt."""
    descriptions = [describe(learning) for learning in learnings]
    if how_many_fit(descriptions, run.room()) < len(learnings):
        # Take one from each search in turn, so that no search is crowded out.
        in_turns = run.journal.round_robin(learnings)
        descriptions = [describe(learning) for learning in in_turns]
        learnings = in_turns[: how_many_fit(descriptions, run.room())]
    return dict(enumerate(learnings, start=1))


def listing(by_label: dict[int, Learning]) -> str:
    lines = [f"[L{label}] {describe(by_label[label])}" for label in by_label]
    return "\n".join(lines)


def describe(learning: Learning) -> str:
    """A learning as the writer sees it."""
    page = f"{learning.title}, {site(learning.url)} {learning.date}"
    return f"{learning.claim}\n“{learning.quote}”\nFrom: {page}\n"
