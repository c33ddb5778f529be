"""Research a topic, and write a report whose citations can be checked."""

import asyncio
import shlex
import sys
from argparse import SUPPRESS, ArgumentParser
from contextlib import suppress
from functools import partial
from pathlib import Path

from rich import console, markdown, progress, prompt, text

from . import Run, complete, failures, model, prepare, shapes

screen = console.Console(stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True)
columns = progress.SpinnerColumn(), progress.BarColumn(), progress.TimeElapsedColumn()
bar = progress.Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal)

parser = ArgumentParser("deep-research", description=__doc__, argument_default=SUPPRESS)
option = parser.add_argument
option("question", nargs="?", metavar="TOPIC", help="up to 4000 characters; asked for if absent")
option("--breadth", metavar="N", help="searches at the first level, 1-20 (default 4)")
option("--depth", metavar="N", help="levels, each half as broad, 1-6 (default 2)")
option("--answer", dest="mode", action="store_const", const="answer", help="answer briefly")
option("--use", action="append", metavar="EXTENSION", help="NAME[=ARGUMENT] or FILE.py")
option("--resume", type=Path, metavar="JOURNAL", help="finish the run that this journal records")
option("--max-seconds", metavar="N", help="stop exploring after this long, and write up")
option("--max-tokens", metavar="N", help="stop exploring after this many, and write up")


def main() -> int:
    """Exit codes: 0 complete, 1 failed, 2 bad usage, 3 partial, 130 interrupted."""
    options, run = vars(parser.parse_args()), None
    try:
        journal = options.pop("resume", None)
        run = prepare(shapes.Brief(**options), journal, show)
        if not (run.brief.question or journal):
            interview(run, run.brief)
        code = watch(run)
    except KeyboardInterrupt:
        code = 130
    except (ValueError, OSError, EOFError, failures.Failure) as error:
        show("failed", explain(error))
        code = 1 if run and run.journal else 2  # the journal is opened once all is in order
    if run and run.journal and (run.missing or code == 130):
        command = ["--resume", str(run.journal), *(f"--use={use}" for use in run.brief.use)]
        show("resume", f"To finish: deep-research {shlex.join(command)}")
    return code


def interview(run: Run, brief: shapes.Brief) -> None:
    """Ask for the brief. If piped lines run out, or the model has no questions, go on without."""
    ask = partial(prompt.Prompt.ask, console=screen, show_choices=False, case_sensitive=False)
    while not (topic := ask("Topic to research")):
        show("retry", "Type a question, or press Ctrl-C to leave.")
    brief.question, numbers = topic, [str(n) for n in range(1, 21)]
    with suppress(EOFError, failures.Failure):
        brief.breadth = int(ask("Breadth, 1 to 20", default=str(brief.breadth), choices=numbers))
        brief.depth = int(ask("Depth, 1 to 6", default=str(brief.depth), choices=numbers[:6]))
        brief.mode = ask("Report or answer", default=brief.mode, choices=["report", "answer"])
        if brief.mode == "report":
            show("clarifying", "Looking for what to ask you first…")
            asking = run.retry("model", lambda: model.ask(run, "clarify", shapes.Questions))
            for question in asyncio.run(asking).questions[:3]:
                brief.details += f"\n{question} {ask(text.Text(f'{question} Your answer'))}"


def watch(run: Run) -> int:
    """Do the research under a progress bar. Stdout gets the result and nothing else."""
    journal = run.journal = run.journal or claim(Path(f"{run.brief.mode}.jsonl"))
    most = most_searches(run.brief.breadth, run.brief.depth) * len(run.sources)
    run.progress("start", f"At most {most} searches")
    with bar:
        bar.add_task("research", total=most + 1)  # the last stretch is the writing
        report = asyncio.run(complete(run))
    file = claim(journal.with_suffix(".md"), journal)
    file.write_text(report.markdown, "utf-8")
    output = report.markdown if run.brief.mode == "report" else report.answer + "\n"
    if run.brief.mode == "report" and sys.stdout.isatty():
        console.Console().print(markdown.Markdown(output))
    else:
        sys.stdout.buffer.write(output.encode())  # UTF-8, whatever the console's code page
    for cause in set(run.missing.values()):
        show("failed", cause)
    usage = "{searches} searches · {tokens:,} tokens · {kept} learnings kept, {dropped} dropped"
    show("done", f"{bar.tasks[0].elapsed:.0f} s · {usage.format_map(run.usage)} · {file}")
    return 3 if run.missing else 0


def claim(first: Path, journal: Path | None = None, n: int = 1) -> Path:
    """Create report.md, or report-2.md and so on: the first name that no other run has."""
    path = first.with_stem(f"{first.stem}-{n}") if n > 1 else first
    twins = {path.with_suffix(".md"), path.with_suffix(".jsonl")} - {journal}
    with suppress(FileExistsError):
        if not any(twin.exists() for twin in twins):
            path.touch(exist_ok=False)
            return path
    return claim(first, journal, n + 1)


def show(kind: str, line: str) -> None:
    """The progress callback. `screen` takes no markup, so a line stays the text that it is."""
    screen.print(line, style={"searched": "", "retry": "yellow", "failed": "red"}.get(kind, "bold"))
    if kind == "searched":
        bar.advance(bar.task_ids[0])


def explain(error: Exception) -> str:
    """One line. Of pydantic's errors, the first, and without the value, which may be a key."""
    first = error.errors()[0] if hasattr(error, "errors") else None
    return f"{(first['loc'] or ['journal'])[0]}: {first['msg']}" if first else str(error)


def most_searches(breadth: int, depth: int) -> int:
    return breadth * (1 + most_searches((breadth + 1) // 2, depth - 1)) if depth else 0


if __name__ == "__main__":
    sys.exit(main())
