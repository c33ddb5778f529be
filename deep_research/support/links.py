"""Addresses: their sites, and links that open a page at a quote."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from urllib.parse import quote, unquote, urlsplit

from ..shapes import Learning

FRAGMENT_WORDS = 8
# A browser matches within one table cell or block, and in plain text within one line.
PIECE_BREAK = re.compile(r"[\n|•]|\[…\]|\S*://\S*")


def is_web(url: str) -> bool:
    return url.lower().startswith(("http://", "https://"))


def host(url: str) -> str:
    try:
        return (urlsplit(url).hostname or "").rstrip(".")
    except ValueError:
        return ""


def site(url: str) -> str:
    """Empty for a local file."""
    return host(url).removeprefix("www.") if is_web(url) else ""


def on_sites(url: str, sites: Iterable[str]) -> bool:
    return any(f".{host(url)}".endswith(f".{site}") for site in sites)


def deep_link(learning: Learning, report_folder: Path) -> str:
    address, _, fragment = learning.url.partition("#")
    if is_web(address):
        address = quote(address, safe="%/:?&=+,;@")
    else:  # any other scheme loses its colon, and so becomes a harmless path
        address = quote(seen_from(report_folder, address), safe="%/")
    fragment = quote(fragment.partition(":~:")[0], safe="%/?&=!+,;")
    if re.fullmatch(r"page=\d+", fragment):  # a PDF viewer goes by pages alone
        return f"{address}#{fragment}"
    return f"{address}#{fragment}:~:text={text_fragment(learning.quote)}"


def seen_from(folder: Path, address: str) -> str:
    """A quoted path from the working folder, as one from the report's folder."""
    if not address or address.startswith("/") or folder == Path():
        return address
    path = unquote(address, errors="surrogateescape")
    return quote(os.fsencode(Path(os.path.relpath(path, folder.resolve())).as_posix()))


def text_fragment(quotation: str) -> str:
    longest = max(PIECE_BREAK.split(quotation), key=len)
    start = " ".join(longest.split()[:FRAGMENT_WORDS])
    return quote(start, safe="").replace("-", "%2D")
