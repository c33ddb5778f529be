"""Count tokens, and cut lists to a number of them."""

from contextlib import suppress

import tiktoken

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


def how_many_fit(texts: list[str], budget: float) -> int:
    """How many of the texts, from the first on, a budget of tokens holds."""
    for count, text in enumerate(texts):
        budget -= count_tokens(text)
        if budget < 0:
            return count
    return len(texts)


def lines_that_fit(lines: list[str], budget: float) -> str:
    return "\n".join(lines[: how_many_fit(lines, budget)])
