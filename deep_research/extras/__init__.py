"""Extensions. Each is one file with a `setup(run, argument)` that replaces or wraps a seam.

This file loads those named by --use. A run without --use imports nothing from this folder.
"""

import runpy
from importlib import import_module
from pathlib import Path
from string import Template

from ..run import PROMPTS, Run

EVERYWHERE = {"question", "details", "today"}  # placeholders that every prompt may use
NAMES = [path.stem for path in sorted(Path(__file__).parent.glob("[!_]*.py"))]
NAMES.remove("serve")  # a program of its own


def load(run: Run) -> None:
    for use in run.brief.use:
        name, _, argument = use.partition("=")
        if not (name.endswith(".py") or name in NAMES):
            raise ValueError(f"--use takes FILE.py or one of {', '.join(NAMES)}; not {name!r}.")
        try:
            if name.endswith(".py"):
                runpy.run_path(name)["setup"](run, argument)
            else:
                import_module(f"{__name__}.{name}").setup(run, argument)
        except Exception as error:
            if isinstance(error, ImportError) and name in NAMES:
                raise ValueError(how_to_install(name, error)) from error
            cause = str(error) if isinstance(error, ValueError | OSError) else repr(error)
            raise ValueError(f"--use {name}: {run.tidy(cause)}") from error
    if not run.sources:
        raise ValueError("There is nothing to search. Add a source with --use.")
    check_prompts(run.prompts)


def how_to_install(extra: str, error: ImportError) -> str:
    return (
        f"The {extra} extension needs {error.name}. In the project's folder, "
        f'run: pip install ".[{extra}]" (or: uv sync --extra {extra})'
    )


def check_prompts(prompts: dict[str, str]) -> None:
    """Catch a typo now, or it would reach the model as it is and quietly spoil the research."""
    for name, text in prompts.items():
        if name not in PROMPTS:
            raise ValueError(f"There is no prompt {name!r}, only {', '.join(sorted(PROMPTS))}.")
        allowed = EVERYWHERE | set(Template(PROMPTS[name]).get_identifiers())
        if unknown := set(Template(text).get_identifiers()) - allowed:
            raise ValueError(
                f"The {name} prompt has an unknown placeholder, ${min(unknown)}. "
                f"It can use ${', $'.join(sorted(allowed))}, and $$ for a dollar sign."
            )
