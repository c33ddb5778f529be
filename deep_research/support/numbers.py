"""Compare the numbers in two texts, where 1,200.50 is the same as 1.200,5."""

import re
from functools import lru_cache

from .text import MINUS

DIGITS = r"(?:(?<![\w.])\.)?\d+(?:[.,·]\d+|[ \u00a0\u202f]\d{3}\b)*"
NUMBER = re.compile(f"(?P<minus>{MINUS})?(?P<digits>{DIGITS})")
NAME = re.compile(r"\b[A-Z]\d+")  # B12 or Q3
THOUSANDS = re.compile(r"(?<=\d)(?<!\b0)[.,\s](?=\d{3}\b)")


def has_other_numbers(text: str, than: str) -> bool:
    claimed = {value(number) for number in NUMBER.finditer(NAME.sub("", text))}
    return not claimed.issubset(values_in(than))


@lru_cache(maxsize=16)  # each claim of a reading is compared with the same pages
def values_in(text: str) -> set[str]:
    """Also without their signs, and the parts of a date or a version."""
    values = set()
    for number in NUMBER.finditer(text):
        values.add(value(number))
        values.add(value(number).removeprefix("-"))
        parts = re.split(r"\D", number["digits"])
        if len(parts) > 2 or " " in number["digits"]:
            values.update(decimal(part) for part in parts)
            values.add(decimal(".".join(parts[:2])))
    return values


def value(number: re.Match[str]) -> str:
    sign = "-" if number["minus"] else ""
    return sign + decimal(THOUSANDS.sub("", number["digits"]))


def decimal(digits: str) -> str:
    western = "".join(str(int(it)) if it.isdigit() else "." for it in digits)
    whole, _, fraction = western.partition(".")
    return f"{whole.lstrip('0')}.{fraction.rstrip('0')}"
