"""From the arguments to the exit code."""

import asyncio
import os
import shlex
import shutil
import signal
import sys
import traceback
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from ..api import complete, prepare
from ..failures import Failure
from ..shapes import Report
from ..support.brief import LARGE_TREE
from ..support.journal import CannotSave
from ..support.run import Run
from ..support.schema import explain
from ..support.text import unique
from .arguments import brief_from, make_parser
from .display import Display
from .files import check_output, claim_journal
from .interview import at_a_terminal, interview, read_line, show_plan
from .results import closing_line, print_json, print_result, save_report

COMPLETE = 0
FAILED = 1
BAD_USAGE = 2
PARTIAL = 3
INTERRUPTED = 130
TERMINATED = 143


class Terminated(KeyboardInterrupt):
    """SIGTERM. As a KeyboardInterrupt, it unwinds the event loop in the same way."""


def terminate(number: int, frame: object) -> None:
    raise Terminated


def code_for(interruption: KeyboardInterrupt) -> int:
    return TERMINATED if isinstance(interruption, Terminated) else INTERRUPTED


def main(arguments: list[str] | None = None) -> int:
    options = make_parser().parse_args(arguments)
    display = Display(options.quiet)
    signal.signal(signal.SIGTERM, terminate)
    try:
        run, journal = set_up(options, display)
    except (ValueError, OSError) as error:
        display.show("failed", explain(error))
        return BAD_USAGE
    except KeyboardInterrupt as interruption:
        return code_for(interruption)

    try:
        code = research(run, journal, options, display)
    except KeyboardInterrupt as interruption:
        code = code_for(interruption)
    except CannotSave as error:
        display.show("failed", str(error))
        code = FAILED
    except Failure as failure:
        explain_failure(str(failure), run, options, display)
        if not run.missing:  # there is nothing left to do
            return FAILED
        code = FAILED
    except Exception:  # a bug, here or in a hook: show where, and lose nothing
        explain_failure(run.mask(traceback.format_exc()), run, options, display)
        code = FAILED
    if code != COMPLETE and run.journal.saved_brief:
        display.show("resume", f"To finish: {resume_command(run, journal, options)}")
    return code


def explain_failure(cause: str, run: Run, options: Namespace, display: Display) -> None:
    display.show("failed", cause.rstrip())
    if options.json:
        nothing = Report("", "", [], run.usage, run.missing, found=False)
        print_json(run, nothing, None, error=cause)


def set_up(options: Namespace, display: Display) -> tuple[Run, Path]:
    brief = brief_from(options)
    if options.output:
        check_output(options.output)
    run = prepare(brief, options.resume, display.show)
    is_interview = not brief.question
    if is_interview:
        interview(run, display)
    confirm_size(run, display)
    show_plan(run, display, may_correct=is_interview and at_a_terminal())
    if display.is_live and brief.mode == "report":
        run.show_draft = display.show_draft

    if options.output:
        options.output.parent.mkdir(parents=True, exist_ok=True)
    journal = options.resume or claim_journal(brief.mode, options.output)
    run.journal.path = journal
    run.report_folder = (options.output or journal).parent
    return run, journal


def confirm_size(run: Run, display: Display) -> None:
    searches = run.most_searches() - len(run.journal.of_kind("search"))
    if searches <= LARGE_TREE or run.brief.max_seconds or run.brief.max_tokens:
        return
    warning = f"That is up to {searches:,} searches."
    with suppress(EOFError):
        answer = read_line(display, f"{warning} Go on? (no)") if at_a_terminal() else ""
        if answer.lower() in ("y", "yes"):
            return
    raise ValueError(
        f"{warning} Make it smaller, or set --max-tokens or --max-seconds."
    )


def research(run: Run, journal: Path, options: Namespace, display: Display) -> int:
    run.tell("start", f"At most {run.most_searches()} searches")
    display.start(run.most_searches())
    try:
        report = asyncio.run(complete(run))
    finally:
        display.stop()
    path = None
    try:
        path = save_report(run, report, options.output, journal)
    finally:
        print_result(run, report, path, options)
    for cause in unique(report.missing.values()):
        display.show("failed", cause)
    display.show("done", closing_line(run, path))
    return PARTIAL if report.missing else COMPLETE


def resume_command(run: Run, journal: Path, options: Namespace) -> str:
    if "UV_RUN_RECURSION_DEPTH" in os.environ:
        words = ["uv", "run", "deep-research"]
    elif shutil.which("deep-research"):
        words = ["deep-research"]
    else:
        words = [sys.executable, "-m", "deep_research"]
    words += ["--resume", str(journal)]
    words += [f"--use={use}" for use in run.brief.use]
    if options.output:
        words += ["-o", str(options.output)]
    if run.most_searches() > LARGE_TREE:  # which does not start without its caps
        for cap in ("seconds", "tokens"):
            amount = getattr(options, f"max_{cap}")
            words += [f"--max-{cap}={amount}"] if amount else []
    return shlex.join(words)
