"""--use secure=secrets.env keeps that file's values from the model, web and journal.

They go out as [SECURE:name], and come back only in MCP tool arguments and in the
report's text.
"""

import html
import html.entities
import json
import re
import unicodedata
from io import StringIO
from pathlib import Path

from dotenv.parser import Binding, parse_stream

from ..shapes import Learning, Report
from ..support.markdown import plain
from ..support.run import Run
from ..support.text import LETTER

# It is escaped in a report's prose, and bare in its code.
PLACEHOLDER = re.compile(r"(?P<escaped>\\?)\[SECURE:(?P<name>[\w\\]+?)\\?\]")
LOOKALIKES = ["'’‘ʼ`´′", '"“”„″', "-‐‑‒–—−"]
LINK_END = r"\]\([^)\n]{0,999}\)"
MARKUP = (
    rf"[*_`~\[\u00ad\u200b]|</?[a-z][^<>]{{0,200}}>|{LINK_END}"  # as in **Night**jar
)
BETWEEN_LETTERS = f"(?:{MARKUP}){{0,6}}?"
BETWEEN_WORDS = rf"(?:[\s+>‐‑–—-]|\\_|%20|&nbsp;|\\[nrt]|{MARKUP}){{1,40}}"
SHORT_WORD = 7  # letters; one no longer than this turns up inside others by chance
# Not between two letters, unless a capital starts there (myAnn) or an escape ends.
WORD_EDGE = (
    rf"(?:(?<!{LETTER})|(?!{LETTER})|(?-i:(?<=[a-z])(?=[A-Z]))|(?<=%..)|(?<=\\[nrt]))"
)


def setup(run: Run, argument: str) -> None:
    secrets = read(Path(argument or "secrets.env").expanduser())
    names = sorted(
        secrets, key=lambda name: -len(secrets[name])
    )  # one may hold another
    patterns = {name: spellings(secrets[name]) for name in names}
    placeholders = " ".join(f"[SECURE:{name}]" for name in names)
    if any(pattern.search(placeholders) for pattern in patterns.values()):
        raise ValueError("a value is part of a name, so it cannot be hidden")
    mask = run.mask
    unmask = run.unmask
    write = run.write

    def hide(text: str) -> str:
        text = mask(text)
        for name, pattern in patterns.items():
            text = pattern.sub(f"[SECURE:{name}]", text)
        return text

    def value_of(placeholder: re.Match[str]) -> str:
        name = placeholder["name"].replace("\\", "")
        if name not in secrets:
            return placeholder[0]
        return plain(secrets[name]) if placeholder["escaped"] else secrets[name]

    def reveal(text: str) -> str:
        return PLACEHOLDER.sub(value_of, text)

    def reveal_learning(learning: Learning) -> Learning:
        texts = learning.model_dump(include={"quote", "claim", "title"})
        return learning.model_copy(update={name: reveal(texts[name]) for name in texts})

    async def write_in_clear(learnings: list[Learning]) -> Report:
        # A link's brackets are percent-encoded by now, so no address gets a secret.
        report = await write(learnings)
        return report._replace(
            markdown=reveal(report.markdown),
            answer=reveal(report.answer),
            learnings=[reveal_learning(learning) for learning in report.learnings],
        )

    run.mask = hide
    run.unmask = lambda text: reveal(unmask(text))
    run.write = write_in_clear


def read(path: Path) -> dict[str, str]:
    """Strictly, since a line that was skipped would be a secret that is not hidden."""
    try:
        text = path.read_text("utf-8-sig")
    except UnicodeError:
        raise ValueError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    secrets: dict[str, str] = {}
    for line in parse_stream(StringIO(text)):
        if not (line.error or line.key):
            continue  # blank, or a comment
        name = line.key or ""
        where = f"line {line.original.line} of {path}"
        value = (line.value or "").strip().strip("“”‘’")
        if not re.fullmatch(r"\w+", name) or len(value) < 3 or name in secrets:
            raise ValueError(
                f"{where} must be a new NAME=value of 3 characters or more"
            )
        secrets[name] = value
        tail = text_after_hash(line)
        if tail:  # a comment, or the rest of the value? Hide it both ways.
            secrets[f"{name}_in_full"] = f"{value} {tail}"
    if not secrets:
        raise ValueError(f"{path} declares no secrets")
    return secrets


def text_after_hash(line: Binding) -> str:
    """The "#99" of an unquoted `hunter2 #99`, which dotenv takes for a comment."""
    written = line.original.string.partition("=")[2].strip()
    if written.startswith(("'", '"')):
        return ""
    return written.removeprefix(line.value or "").strip()


def spellings(value: str) -> re.Pattern[str]:
    """A value as it is, and as people, Markdown, URLs, JSON or HTML would write it."""
    value = unicodedata.normalize("NFC", value)
    words = []
    for word in value.split():
        words.append(BETWEEN_LETTERS.join(forms_of(character) for character in word))
    pattern = BETWEEN_WORDS.join(words)
    if value.isalpha() and len(value) <= SHORT_WORD:
        pattern = f"{WORD_EDGE}{pattern}{WORD_EDGE}"
    return re.compile(pattern, re.IGNORECASE)


def forms_of(character: str) -> str:
    forms = set()
    alike = next((group for group in LOOKALIKES if character in group), character)
    for twin in {*alike, character.swapcase()[0]}:
        for typed in (twin, unicodedata.normalize("NFD", twin)):
            forms.add(typed)
            forms.add("".join(f"%{byte:02X}" for byte in typed.encode()))
            forms.add(json.dumps(typed)[1:-1])
        forms.update([html.escape(twin), f"&#{ord(twin)};", f"&#x{ord(twin):x};"])
        if twin == "'":
            forms.update(["&apos;", "&#039;"])
        if ord(twin) in html.entities.codepoint2name:
            forms.add(f"&{html.entities.codepoint2name[ord(twin)]};")
        if not twin.isalnum():
            forms.add(f"\\{twin}")
    longest_first = sorted(forms, key=len, reverse=True)
    return f"(?:{'|'.join(re.escape(form) for form in longest_first)})"
