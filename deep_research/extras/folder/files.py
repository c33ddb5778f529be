"""Find the documents in a folder."""

import os
from collections.abc import Callable, Iterator
from pathlib import Path

SIZE_LIMIT_MB = 100
SIZE_LIMIT = SIZE_LIMIT_MB * 1_000_000
HIDDEN = (".", "~$")  # Office keeps a ~$ file beside each open document


def walk(root: Path, on_error: Callable[[OSError], None]) -> Iterator[Path]:
    """Every visible file, in a fixed order. A linked folder is entered once."""
    if not root.is_dir():
        yield root
        return
    entered = set()
    for folder, below, names in os.walk(root, onerror=on_error, followlinks=True):
        real = os.path.realpath(folder)
        if real in entered:
            below.clear()
            continue
        entered.add(real)
        below[:] = visible(below)
        for name in visible(names):
            yield Path(folder, name)


def visible(names: list[str]) -> list[str]:
    return sorted(name for name in names if not name.startswith(HIDDEN))


def read_bytes(path: Path) -> bytes:
    if path.stat().st_size > SIZE_LIMIT:
        raise ValueError(f"it is larger than {SIZE_LIMIT_MB} MB")
    if not path.is_file():  # reading a pipe would wait for ever
        raise ValueError("it is not an ordinary file")
    return path.read_bytes()
