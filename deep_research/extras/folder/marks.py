"""One way, for every format, to write raised text, struck-out text and comments."""

import re

# Readers put this on both sides of raised text. Unicode reserves it for a program's
# own use, so no document holds it.
RAISED = "\ufdd0"
RAISED_TEXT = re.compile(f"{RAISED}(.*?){RAISED}", re.DOTALL)
LINK = re.compile(r"\[([^][]*)\]\(#\)")
STRUCK_OUT = "[struck out: "  # then the text, then ]
COMMENT = "[Comment"
ONE_WORD = re.compile(r"[-−–+]?\w+")


def comment(author: str, text: str) -> str:
    """A reviewer's doubt must not read as the document's own statement."""
    label = f"{COMMENT} by {author}" if author else COMMENT
    return f" {label}: {' '.join(text.split())}] "


def with_carets(text: str) -> str:
    """Write raised text as in 10^4 and 2^(n+1), so that 10⁴ never becomes 104."""
    # An editor may store one exponent as several pieces: a minus, then a digit.
    joined = text.replace(RAISED + RAISED, "")
    return RAISED_TEXT.sub(caret, joined).replace(RAISED, "")


def caret(match: re.Match[str]) -> str:
    raised = LINK.sub(r"\1", match[1]).strip()
    if not raised or raised[0] in "[(":  # brackets set it apart already
        return match[1]
    space = " " if match[1][-1].isspace() else ""
    following = space or match.string[match.end() : match.end() + 1]
    if ONE_WORD.fullmatch(raised) and not following.isalnum():
        return f"^{raised}{space}"
    return f"^({raised}){space}"
