"""Load the extensions that --use names. A run without --use imports none of this."""

import runpy
from importlib import import_module
from string import Template

from ..support.run import PROMPTS, Run

NAMES = [
    "folder",
    "local",
    "mcp",
    "reflect",
    "secure",
    "since",
    "sites",
    "skills",
    "urls",
    "web",
]
EVERYWHERE = {"question", "details", "today"}  # placeholders that every prompt may use


def load_extensions(run: Run) -> None:
    for use in run.brief.use:
        name, _, argument = use.partition("=")
        if not (name.endswith(".py") or name in NAMES):
            choices = ", ".join(NAMES)
            raise ValueError(f"--use takes FILE.py or one of {choices}; not {name!r}.")
        try:
            load(run, name, argument)
        except (ValueError, OSError) as error:  # any other is a bug, with a traceback
            raise ValueError(f"--use {name}: {run.tidy(error)}") from error
    if not run.sources:
        raise ValueError("There is nothing to search. Add a source with --use.")
    if run.search_options and "web" not in run.sources:
        raise ValueError("sites and since limit the web search. Add --use web.")
    check_prompts(run.prompts)


def load(run: Run, name: str, argument: str) -> None:
    if name.endswith(".py"):
        setup = runpy.run_path(name).get("setup")
        if setup is None:
            raise ValueError("it has no function setup(run, argument)")
        setup(run, argument)
        return
    try:
        import_module(f"{__package__}.{name}").setup(run, argument)
    except ImportError as error:
        raise ValueError(how_to_install(name, error)) from error


def how_to_install(extra: str, error: ImportError) -> str:
    return (
        f"The {extra} extension needs {error.name}. In the project's folder, "
        f'run: pip install ".[{extra}]" (or: uv sync --extra {extra})'
    )


def check_prompts(prompts: dict[str, str]) -> None:
    """Catch a typo now, or it would reach the model and quietly spoil the research."""
    for name, text in prompts.items():
        if name not in PROMPTS:
            names = ", ".join(sorted(PROMPTS))
            raise ValueError(f"There is no prompt {name!r}, only {names}.")
        allowed = EVERYWHERE | placeholders(PROMPTS[name])
        unknown = placeholders(text) - allowed
        if unknown:
            raise ValueError(
                f"The {name} prompt has an unknown placeholder, ${min(unknown)}. "
                f"It can use ${', $'.join(sorted(allowed))}, and $$ for a dollar sign."
            )


def placeholders(prompt: str) -> set[str]:
    return set(Template(prompt).get_identifiers())
