"""Progress, on stderr. It takes no markup, so a line stays the text that it is."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO

from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn
from rich.text import Text

from ..support.text import printable

STYLES = {"searched": "", "planned": "", "retry": "yellow", "failed": "red"}
ERRORS = ("failed", "resume")  # the kinds that --quiet still shows
DRAFT_LINES = 12


class Screen(Console):
    def on_broken_pipe(self) -> None:
        """Go on unseen. The default is to exit, which would lose the report."""
        self.quiet = True
        discard_output(self.file)


class Display:
    def __init__(self, quiet: bool):
        self.quiet = quiet
        self.screen = Screen(
            stderr=True, markup=False, emoji=False, highlight=False, soft_wrap=True
        )
        self.is_live = self.screen.is_terminal and not quiet
        columns = SpinnerColumn(), BarColumn(), TimeElapsedColumn()
        self.bar = Progress(*columns, console=self.screen)
        self.task = self.bar.add_task("research", total=None)
        self.status = ""
        self.draft = ""
        self.live: Live | None = None

    def show(self, kind: str, line: str) -> None:
        """The run's `progress`."""
        if kind == "status":
            self.status = line
        elif kind in ERRORS or not self.quiet:
            self.screen.print(printable(line), style=STYLES.get(kind, "bold"))
        if kind == "searched":
            self.status = ""
            self.bar.advance(self.task)

    def show_draft(self, text: str) -> None:
        self.draft = text

    def start(self, searches: int) -> None:
        self.bar.reset(self.task, total=searches + 1)  # the last stretch is the writing
        self.resume()

    def resume(self) -> None:
        if self.is_live:
            self.live = Live(
                get_renderable=self.render,
                console=self.screen,
                transient=True,
                redirect_stdout=False,
            )
            self.live.start()

    def stop(self) -> None:
        if self.live:
            self.live.stop()
            self.live = None

    @contextmanager
    def paused(self) -> Iterator[None]:
        self.stop()
        yield
        self.bar.reset(self.task)  # the time that it shows is the research's
        self.resume()

    def render(self) -> RenderableType:
        passing = Text(printable(self.draft[-3000:] or self.status), style="dim")
        lines = list(passing.wrap(self.screen, self.screen.width)) if passing else []
        most = min(DRAFT_LINES, self.screen.height - 2)
        return Group(*lines[-most:], self.bar)


def discard_output(stream: IO[str]) -> None:
    """Its reader has left. Without this, Python's last flush would fail as it exits."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
