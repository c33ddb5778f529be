"""Ask for the brief, and have the plan approved."""

import asyncio
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from pydantic import BaseModel

from ..failures import Failure
from ..model import ask
from ..shapes import Plan
from ..support.journal import FIRST_PLAN
from ..support.run import Run
from ..support.schema import Reply, Text, explain
from ..support.text import one_line
from .arguments import refuse_file_name
from .display import Display


class Questions(Reply):
    questions: list[Text]


def at_a_terminal() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


def read_line(display: Display, prompt: str) -> str:
    prompt = f"{one_line(prompt)}: "
    if not at_a_terminal():
        display.screen.print(prompt, end="")
        return input().strip()
    # Imported here, as only the interview needs it. Unlike `input()`, it edits a line
    # when stdout is redirected too, and takes a paste of several lines as one answer.
    from prompt_toolkit import PromptSession
    from prompt_toolkit.output import create_output

    session: PromptSession[str] = PromptSession(output=create_output(sys.stderr))
    return session.prompt(prompt, in_thread=True).strip()


def interview(run: Run, display: Display) -> None:
    """If piped lines run out, or the model has no questions, go on without."""
    brief = run.brief

    def ask_for(name: str, prompt: str, tidy: Callable[[str], str] = str.lower) -> None:
        while True:
            try:
                typed = tidy(read_line(display, prompt))
                setattr(brief, name, typed or getattr(brief, name))
                return
            except ValueError as error:
                display.show("failed", explain(error))

    def topic(typed: str) -> str:
        if not typed:
            raise ValueError("Type a question, or press Ctrl-C to leave.")
        refuse_file_name(typed)
        return typed

    try:
        ask_for("question", "Topic to research", topic)
    except EOFError:
        raise ValueError("No topic was given.") from None
    with suppress(EOFError, Failure):
        ask_for("breadth", f"Breadth, 1 to 20 ({brief.breadth})")
        ask_for("depth", f"Depth, 1 to 6 ({brief.depth})")
        ask_for("mode", f"Report or answer ({brief.mode})")
        if brief.mode == "report":
            run.tell("clarifying", "Looking for what to ask you first…")
            reply = asyncio.run(run.retry(lambda: ask(run, "clarify", Questions)))
            for question in reply.questions[:3]:
                answer = read_line(display, f"{question} Your answer")
                brief.details += f"\n{question} {answer}"


def show_plan(run: Run, display: Display, may_correct: bool) -> None:
    """Have the first searches seen before they are paid for."""

    def accept(key: str, plan: BaseModel) -> bool:
        if not (key == FIRST_PLAN and isinstance(plan, Plan) and plan.queries):
            return True
        numbered = enumerate(plan.queries, start=1)
        lines = [f"{number}. {query.query}" for number, query in numbered]
        for line in lines:
            run.tell("planned", line)
        correction = ask_for_correction(run, display, lines) if may_correct else ""
        if correction:
            run.brief.details += (
                f"\nThese searches were proposed: {'; '.join(lines)}"
                f"\nThe client replied: {correction}"
            )
            run.journal.save_brief(run.masked_brief())
        return not correction

    run.accept = accept


def ask_for_correction(run: Run, display: Display, plan: list[str]) -> str:
    asked = time.monotonic()
    with display.paused():
        if display.quiet:  # which has not shown the plan
            display.screen.print("\n".join(one_line(line) for line in plan))
        try:
            return read_line(display, "Enter starts these, or type a correction")
        except EOFError:
            raise KeyboardInterrupt from None
        finally:
            run.started += time.monotonic() - asked  # --max-seconds is for research
