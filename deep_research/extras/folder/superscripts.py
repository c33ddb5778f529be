"""One way to write raised text in every format, so that 10⁴ never becomes 104."""

import re

# Readers put this on both sides of raised text. Unicode reserves it for a program's
# own use, so no document holds it.
MARK = "\ufdd0"
MARKED = re.compile(f"{MARK}(.*?){MARK}", re.DOTALL)
LINK = re.compile(r"\[([^][]*)\]\(#\)")
ONE_WORD = re.compile(r"[-−–+]?\w+")


def with_carets(text: str) -> str:
    """Write marked text as in 10^4 and 2^(n+1)."""
    # An editor may store one exponent as several pieces: a minus, then a digit.
    joined = text.replace(MARK + MARK, "")
    return MARKED.sub(caret, joined).replace(MARK, "")


def caret(match: re.Match[str]) -> str:
    raised = LINK.sub(r"\1", match[1]).strip()
    if not raised or raised[0] in "[(":  # brackets set it apart already
        return match[1]
    space = " " if match[1][-1].isspace() else ""
    following = space or match.string[match.end() : match.end() + 1]
    if ONE_WORD.fullmatch(raised) and not following.isalnum():
        return f"^{raised}{space}"
    return f"^({raised}){space}"
