"""--use secure=secrets.env keeps the values in that file from the model, the web and the journal.

They go out as [SECURE:name], and come back only in MCP tool arguments and the report's text.
"""

import html
import json
import re
from io import StringIO
from pathlib import Path

from dotenv.parser import parse_stream

from ..citations import plain
from ..run import Run
from ..shapes import Brief, Learning, Report

PLACEHOLDER = r"(\\?)\[SECURE:([\w\\]+?)\\?\]"  # escaped in a report's prose, bare in its code


def setup(run: Run, argument: str) -> None:
    secrets = read(Path(argument or "secrets.env").expanduser())
    names = sorted(secrets, key=lambda name: -len(secrets[name]))  # one may contain another
    pattern = re.compile("|".join(f"({spellings(secrets[name])})" for name in names), re.I)
    if pattern.search(Brief().model_dump_json() + "".join(f"[SECURE:{name}]" for name in names)):
        raise ValueError("a value is part of a name, or too common a word to hide")
    mask, unmask, write = run.mask, run.unmask, run.write

    def hide(found: re.Match[str]) -> str:
        return f"[SECURE:{names[(found.lastindex or 1) - 1]}]"

    def reveal(found: re.Match[str]) -> str:
        if (value := secrets.get(found[2].replace("\\", ""))) is None:
            return found[0]
        return plain(value) if found[1] else value

    async def write_in_clear(learnings: list[Learning]) -> Report:
        # A link's brackets are percent-encoded by now, so no secret is restored into an address.
        report = await write(learnings)
        markdown, answer = (
            re.sub(PLACEHOLDER, reveal, it) for it in (report.markdown, report.answer)
        )
        return report._replace(markdown=markdown, answer=answer)

    run.mask = lambda text: pattern.sub(hide, mask(text))
    run.unmask = lambda text: re.sub(PLACEHOLDER, reveal, unmask(text))
    run.write = write_in_clear


def read(path: Path) -> dict[str, str]:
    """Strictly, since a line that was skipped or expanded would be a secret that is not hidden."""
    secrets = {}
    for line in parse_stream(StringIO(path.read_text("utf-8-sig"))):
        if line.error or line.key:
            name, value = line.key or "", (line.value or "").strip().strip("“”‘’")
            if not re.fullmatch(r"\w+", name) or len(value) < 3 or name in secrets:
                where = f"line {line.original.line} of {path}"
                raise ValueError(f"{where} must be a new NAME=value of three characters or more")
            secrets[name] = value
    if not secrets:
        raise ValueError(f"{path} declares no secrets")
    return secrets


def spellings(value: str) -> str:
    """A pattern for a value as it is, and as Markdown, URLs, JSON or HTML would write it."""

    def one(character: str) -> str:
        encoded = "".join(f"%{byte:02X}" for byte in character.encode())
        forms = {character, encoded, json.dumps(character)[1:-1], html.escape(character)}
        forms |= set() if character.isalnum() else {f"\\{character}"}
        return f"(?:{'|'.join(map(re.escape, sorted(forms, key=len, reverse=True)))})"

    between_words = r"(?:[\s*_+\[-]|%20|\\[nrt]|\]\([^)\n]{0,999}\)){1,40}"  # links too
    return between_words.join("".join(map(one, word)) for word in value.split())
