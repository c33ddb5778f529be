"""The top of a report: its title, what it answers, its key, and what it lacks."""

import re
import tomllib
from datetime import date
from functools import cache
from pathlib import Path

from ..shapes import Draft, Plan
from .journal import FIRST_PLAN
from .markdown import plain
from .run import Run
from .text import one_line, shorten, unique

LONGEST_TITLE = 120  # characters
LONGEST_QUESTION = 600
MOST_NAMED = 12  # in a notice


def language_of(run: Run) -> str:
    """The code of the language that the plan chose for the report."""
    plan = run.journal.find(FIRST_PLAN, Plan)
    code = re.match(r"[a-z]{2}\b", plan.language.lower()) if plan else None
    return code[0] if code else "en"


@cache
def languages() -> dict[str, dict[str, str]]:
    return tomllib.loads(Path(__file__).with_name("words.toml").read_text("utf-8"))


def fixed_words(run: Run) -> dict[str, str]:
    return languages().get(language_of(run), languages()["en"])


def front_matter(run: Run, draft: Draft) -> str:
    words = fixed_words(run)
    question = one_line(run.brief.question)
    title = draft.title or shorten(question, LONGEST_TITLE)
    models = unique([run.settings.model, run.settings.writer()])
    about = [str(date.today()), plain(" + ".join(models))]
    if draft.body:
        about.append(words["key"])
    if "†" in draft.body:
        about[-1] += f" {words['dagger']}"
    blocks = [
        "# " + re.sub(r"#$", r"\\#", plain(title)),  # a last # would be read as markup
        f"**{words['question']}** {plain(shorten(question, LONGEST_QUESTION))}",
        f"*{' · '.join(about)}*",
        notice(run, words),
    ]
    return "\n\n".join(block for block in blocks if block)


def notice(run: Run, words: dict[str, str]) -> str:
    """One, however many steps failed: each cause once, with the steps that it cost."""
    lines = []
    if run.missing:
        lines.append(f"**{words['partial']}**")
        lines += by_cause(run.missing, MOST_NAMED)
    if run.unread:
        lines.append(f"**{words['unread']}**")
        lines += by_cause(run.unread, 4 * MOST_NAMED)
    return "\n>\n".join(f"> {line}" for line in lines)


def by_cause(causes: dict[str, str], most: int) -> list[str]:
    groups: dict[str, list[str]] = {}
    for name, cause in causes.items():
        groups.setdefault(cause, []).append(name)
    lines = []
    for cause, names in groups.items():
        named = "; ".join(f"“{name}”" for name in names[:most])
        more = f" (+{len(names) - most})" if len(names) > most else ""
        lines.append("- " + plain(f"{named}{more} — {cause}"))
    return lines
