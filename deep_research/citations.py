"""Citations that can be checked, in Markdown that is safe to open.

The model never types a URL. It gives a quote, and code finds the page; later it cites [n], and
code makes the link. A found quote shows that the words are there, not that the claim follows.
"""

import re
from collections.abc import Callable
from urllib.parse import quote

from .passages import GAP
from .shapes import Learning, Note, Page, letters

# All that Markdown could bring to life. What is not code or a citation gets escaped, so that no
# renderer can find code or a link where this pattern did not. Its alternatives, in order:
#   a fenced block, up to its closing fence or the end of the text;
#   code between backticks, on one line;
#   a citation, such as [3], [^3] or [3, 4];
#   a bare web or mail address;
#   a character that could start a link, an image, a tag, an entity, an escape or other code;
#   emphasis.
LIVE = r"""(?aimx)^(?P<pad>[ \t]*)(?:[-*+][ ]|\d\.[ ])?(?P<fence>`{3,}+|~{3,}+)
        (?P<block>[^`\n]*\n(?s:.*?))(?:^[ \t]*(?P=fence)[`~]*[ \t]*$|\Z)
    | (?P<code>(?<!`)(?P<ticks>`{1,9})(?!`).+?(?<!`)(?P=ticks)(?!`))
    | \\?\[\^?(?P<cited>\d{1,5}(?:[,;，、–-][ ]?\d{1,5})*)\\?\]
    | (?P<address>(?:[a-z]{0,6}://|www\.|[\w.+-]{0,64}@(?=\S))(?:[\w/#%&=?:@.~+-]*[\w/])?)
    | [][`<] | \\(?![*_|$]) | !(?=\\?\[) | &(?=\#?\w+;) | ~(?=~~)
    | (?P<emphasis>[*~] | \b_+ | (?<!_)_++\b)"""


def check_quote(note: Note, pages: list[Page]) -> Learning | None:
    """Find a note's quote, however it was spaced, cased or punctuated, and keep the original."""
    wanted, symbols = letters(note.quote), len(re.split(r"\w", note.quote)[-1])
    # Take whole words, or "5 million" could be quoted from "-25 million"; and if the note ends in
    # symbols, such as "and `@@`", take as many. Chinese has no spaces, so it is not extended.
    before, after = r"[^!-{}~À-ӿ−€£]", rf"(?:\W{{{symbols}}}(?<=\S)(?!\w))?[!-{{}}~À-ӿ。]*"
    for page, text in ((it, piece) for it in pages for piece in it.text.split(GAP)):
        # Under 15 bytes (three short words, five Chinese characters), a quote proves nothing.
        if len(wanted.encode()) >= 15 and (at := letters(text).find(wanted)) >= 0:
            span = [i for i, it in enumerate(text) for _ in letters(it)][at : at + len(wanted)]
            start = span[0] - len(re.split(before, text[: span[0]])[-1])
            end = span[-1] + 1 + len(re.findall(after, text[span[-1] + 1 :])[0])
            return Learning.model_validate(dict(note) | dict(page) | {"quote": text[start:end]})
    return None


def tame(markdown: str, cite: Callable[[int], str] | None = None) -> str:
    """Keep headings, lists, tables, emphasis and code; make links, images and HTML plain text.

    Nothing is deleted, since the text on either side could then join up into something live.
    Without `cite` the text is someone's own words, so [1] and * stand for themselves too.
    """
    # Every line above, and paragraph below, what could be the |---| row of a table.
    tables = "".join(re.findall(r"(?m)^.*\n[ \t>|:-]+$(?:\n.+)*", markdown))

    def escape(match: re.Match[str]) -> str:
        if fence := match["fence"]:  # moved to the margin, where it is code whatever precedes it
            return f"{fence}{match['block'].rstrip()}\n{fence}".replace("\n" + match["pad"], "\n")
        if code := match["code"]:  # in a table, a bare | would end the cell and the code with it
            return re.sub(r"(?<!\\)\|", r"\\|", code) if code in tables else code
        if match["address"]:  # GitHub links a bare address, but not one in code
            return f" `{match[0]}` "
        if cite and match["cited"]:
            return "".join(cite(int(n)) for n in re.findall(r"\d+", match[0]))
        return match[0] if cite and match["emphasis"] else re.sub(r"(\W|_)", r"\\\1", match[0])

    return re.sub(LIVE, escape, markdown)


def plain(text: str) -> str:
    """Text on one line, showing as it was written."""
    return tame(" ".join(text.split()))


def deep_link(learning: Learning) -> str:
    """The page's address, with a text fragment that scrolls to the quote's first words."""
    # A browser matches rendered text, and not across a line or a table cell.
    words = re.split(r"[\n|]", re.sub(r"^\W+|[*`]|\b_|_\b", "", learning.quote))[0].split()
    fragment = quote(" ".join(words[:8]), safe="").replace("-", "%2D")
    # Any other scheme than the web's loses its colon, and so becomes a harmless path.
    safe = "%/:?&=+,;@" if re.match("https?://", learning.url) else "%/"
    return f"{quote(learning.url.partition('#')[0], safe)}#:~:text={fragment}"
