"""Where the report and the journal go."""

import os
import re
from itertools import count
from pathlib import Path

from ..support.journal import CannotSave

NOT_WRITTEN = (".pdf", ".doc", ".docx", ".odt")


def check_output(path: Path) -> None:
    """Refuse now what would otherwise fail when the research is paid for."""
    if path.suffix.lower() == ".jsonl":
        raise ValueError(f"-o {path}: that is the name of a journal, not of a report.")
    if path.suffix.lower() in NOT_WRITTEN:
        raise ValueError(f"-o {path}: a report is written as Markdown or .html.")
    if str(path) == "-" or (path.exists() and not path.is_file()):
        raise ValueError(f"-o {path}: give the name of a file.")


def claim_journal(mode: str, output: Path | None) -> Path:
    if output:
        return claim(output.with_suffix(".jsonl"))
    return claim(Path(f"{mode}.jsonl"), twin=".md")


def claim_report(mode: str, journal: Path) -> Path:
    """Named after its journal: report-2.md, or answer-2.md if the mode has changed."""
    stem = re.sub(r"^(report|answer)(?=(-\d+)?$)", mode, journal.stem)
    return claim(journal.with_name(f"{stem}.md"), twin=".jsonl", own=journal)


def claim(first: Path, twin: str = "", own: Path | None = None) -> Path:
    """Create report.md, or report-2.md and so on: the first that no other run has."""
    for number in count(1):
        path = first if number == 1 else first.with_stem(f"{first.stem}-{number}")
        if twin and path.with_suffix(twin) != own and path.with_suffix(twin).exists():
            continue
        try:
            path.touch(exist_ok=False)
            break
        except FileExistsError:
            continue
    return path


def save(text: str, path: Path) -> None:
    """All or nothing, so that a full disk leaves no report that is cut short."""
    target = path.resolve()
    unfinished = target.with_name(f".{target.name}.{os.getpid()}")
    try:
        unfinished.write_text(text, "utf-8")
        if target.exists():
            unfinished.chmod(target.stat().st_mode)
        unfinished.replace(target)
    except OSError as error:
        raise CannotSave(f"Cannot write {path}: {error}") from error
    finally:
        unfinished.unlink(missing_ok=True)
