"""The labels that a writer cites, such as [L3], however it brackets or groups them."""

import re

LIST_SEPARATOR = r"\s*(?:[,;，、&–-]|and)\s*"
RUN = rf"L\d{{1,5}}(?:{LIST_SEPARATOR}L?\d{{1,5}})*"  # L3, 4 or L3–L5
SHORT_WORD = r"[\s,;]*(?:[^\W\dL]{1,3}\.?\s*)?"  # "see", or "and" in any language
GROUP = rf"(?:{SHORT_WORD}{RUN})++\s*"
IN_BRACKETS = re.compile(rf"(?:\[\[?\^?|[【［〔]){GROUP}(?:\]\]?|[】］〕])")
IN_PARENTHESES = re.compile(rf"[(（{{]{GROUP}[)）}}]")
LABEL_OR_RANGE = re.compile(r"(\d+)(?:\s*[–-]\s*L?(\d+))?")
LONGEST_RANGE = 20


def citation_pattern(draft: str) -> re.Pattern[str]:
    """Parentheses count only if the writer used no brackets: (L2) may be a cache."""
    return IN_BRACKETS if IN_BRACKETS.search(draft) else IN_PARENTHESES


def labels_in(citation: str) -> list[int]:
    labels = []
    for first, last in LABEL_OR_RANGE.findall(citation):
        start = int(first)
        end = int(last or first)
        if 0 <= end - start <= LONGEST_RANGE:
            labels += list(range(start, end + 1))
        else:
            labels += [start, end]
    return labels
