"""Count tokens, and cut lists to a number of them."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import tiktoken

Item = TypeVar("Item")
vocabulary: tiktoken.Encoding | None = None


def load_vocabulary() -> None:
    """This may download, with no timeout. So call it in a thread, and do not wait."""
    global vocabulary
    with suppress(Exception):  # offline, the estimate below will do
        vocabulary = tiktoken.get_encoding("o200k_base")


def count_tokens(text: str) -> int:
    if vocabulary:
        return len(vocabulary.encode_ordinary(text))
    return len(text.encode()) // 4


def fit(
    items: list[Item], budget: float, text: Callable[[Item], str] = str
) -> list[Item]:
    """As many of the first items as the budget of tokens holds."""
    for count, item in enumerate(items):
        budget -= count_tokens(text(item))
        if budget < 0:
            return items[:count]
    return items
