"""What a finished run saves and prints. Stdout gets the result and nothing else."""

import json
import re
import sys
import time
from argparse import Namespace
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.markdown import Markdown

from ..shapes import Report
from ..support.journal import CannotSave
from ..support.prices import dollars
from ..support.run import Run
from .display import discard_output
from .files import claim_report, save
from .web_page import web_page

OPENING_LINES = 25  # of Markdown


def save_report(run: Run, report: Report, output: Path | None, journal: Path) -> Path:
    if output:
        is_page = output.suffix.lower() in (".html", ".htm")
        save(web_page(run, report) if is_page else report.markdown, output)
        return output
    try:
        path = claim_report(run.brief.mode, journal)
    except OSError as error:
        raise CannotSave(f"Cannot write the report: {error}") from error
    try:
        save(report.markdown, path)
    except CannotSave:
        path.unlink()
        raise
    return path


def print_result(
    run: Run, report: Report, path: Path | None, options: Namespace
) -> None:
    """`path` is None if the report could not be saved; then this is its only copy."""
    if options.json:
        print_json(run, report, path)
    elif run.brief.mode == "answer" and path:
        write_out(f"{report.answer}\n" if report.answer else "")
    elif not (sys.stdout.isatty() and path):
        write_out(report.markdown)
    elif not options.quiet:
        Console().print(Markdown(opening(report.markdown)))


def print_json(run: Run, report: Report, path: Path | None, **more: Any) -> None:
    result = {
        "answer": report.answer,
        "found": report.found,
        "markdown": report.markdown,
        "learnings": [learning.model_dump() for learning in report.learnings],
        "missing": report.missing,
        "unread": run.unread,
        "report_path": str(path) if path else None,
        "journal_path": str(run.journal.path),
        "usage": {**report.usage, "dollars": cost(run)},
    }
    write_out(json.dumps(result | more, ensure_ascii=False) + "\n")


def write_out(text: str) -> None:
    try:
        sys.stdout.flush()
        sys.stdout.buffer.write(text.encode(errors="replace"))  # whatever the code page
        sys.stdout.buffer.flush()
    except OSError as error:
        discard_output(sys.stdout)
        if not isinstance(error, BrokenPipeError):
            raise CannotSave(f"Cannot write to stdout: {error}") from error


def opening(markdown: str) -> str:
    """The title and the answer, without the sections and sources that follow."""
    shown: list[str] = []
    for block in markdown.split("\n\n"):
        has_answer = len(shown) > 3  # the title, the question and the date come first
        is_long = "\n\n".join(shown).count("\n") > OPENING_LINES
        if is_long or (has_answer and block.startswith("## ")):
            break
        shown.append(block)
    return re.sub(r"\[(\[\d+\])\]", r"\1", "\n\n".join(shown))  # [[3]] has no link here


def cost(run: Run) -> float | None:
    return dollars(run.bills, run.settings.model_url())


def closing_line(run: Run, path: Path) -> str:
    usage = run.usage
    parts = [f"{time.monotonic() - run.started:.0f} s", f"{usage['searches']} searches"]
    if usage["credits"]:
        parts.append(f"{usage['credits']} credits")
    price = cost(run)
    parts.append(f"{usage['tokens']:,} tokens" + (f" (${price:.3f})" if price else ""))
    parts.append(f"{usage['kept']} learnings kept, {usage['dropped']} dropped")
    return " · ".join([*parts, str(path)])
