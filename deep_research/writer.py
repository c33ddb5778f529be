"""One model call sees every learning, and writes the whole report."""

from functools import partial

from .failures import Failure
from .model import ask, ask_text, fill
from .report import compose
from .shapes import Answer, Draft, Learning, Report
from .support.links import site
from .support.markdown import split_headline
from .support.run import Run
from .support.text import sentence_keys
from .support.tokens import fit


async def write(run: Run, learnings: list[Learning]) -> Report:
    learnings = without_copies(learnings)
    if run.brief.mode == "answer":
        do_draft = partial(draft_answer, run, learnings)
    else:
        do_draft = partial(draft_report, run, learnings)
    # `run.attempt` is `run.step` without the journal, so a resumed run writes afresh.
    # With `writing=True` it uses WRITER_MODEL, and ignores the caps on time and tokens.
    draft = await run.attempt("write", do_draft, writing=True)
    if draft is None:  # the learnings are paid for, so they are listed all the same
        draft = Draft(title="", body="", shown={})
    return compose(run, draft, learnings)


async def draft_report(run: Run, learnings: list[Learning]) -> Draft:
    shown = choose(run, learnings)
    # A small model misremembers, so its prompt forbids facts of its own.
    prompt = "no-knowledge" if run.settings.model_is_small() else "knowledge"
    knowledge = fill(run, prompt)
    text = await ask_text(run, "write", learnings=listing(shown), knowledge=knowledge)
    title, body = split_headline(text)
    return Draft(title=title, body=body, shown=shown)


async def draft_answer(run: Run, learnings: list[Learning]) -> Draft:
    shown = choose(run, learnings)
    reply = await ask(run, "answer", Answer, learnings=listing(shown))
    if not reply.answer:
        raise Failure("the answer was empty")
    return Draft(
        title=reply.answer, body=reply.conclusion, shown=shown, found=reply.found
    )


def without_copies(learnings: list[Learning]) -> list[Learning]:
    """A sentence that three sites copied is one piece of evidence, not three."""
    seen: set[str] = set()
    originals = []
    for learning in learnings:
        sentences = sentence_keys(learning.quote)
        if not sentences.issubset(seen):
            originals.append(learning)
        seen.update(sentences)
    return originals


def choose(run: Run, learnings: list[Learning]) -> dict[int, Learning]:
    """Number as many learnings as fit in a prompt."""
    # Take one from each search in turn, so that no search is crowded out.
    in_turns = run.journal.round_robin(learnings)
    fitting = set(fit(in_turns, run.room(), text=describe))
    # The writer gets them in their first order, which keeps each topic together.
    shown = [learning for learning in learnings if learning in fitting]
    return dict(enumerate(shown, start=1))


def listing(shown: dict[int, Learning]) -> str:
    lines = [f"[L{number}] {describe(learning)}" for number, learning in shown.items()]
    return "\n".join(lines)


def describe(learning: Learning) -> str:
    """A learning as the writer sees it."""
    page = f"{learning.title}, {site(learning.url)} {learning.date}"
    return f"{learning.claim}\n“{learning.quote}”\nFrom: {page}\n"
