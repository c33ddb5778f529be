"""--use web keeps the web as a source beside a folder. --use web=off takes it away."""

from ..support.run import Run


def setup(run: Run, argument: str) -> None:
    # The web is there from the start, and a folder leaves it if it is named.
    if argument == "off":
        run.sources.pop("web", None)
    elif argument:
        raise ValueError("the only argument is off")
