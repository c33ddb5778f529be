"""The labels that a writer cites, such as [L3], however it brackets or groups them."""

import re

TO = r"(?:[–-]|to|through|bis|à)"
RUN = rf"L\d{{1,5}}(?:\s*(?:[,;/&，；、]|and|{TO})\s*L?\d{{1,5}})*"  # L3, 4 or L3–L5
SHORT_WORDS = r"[\s,;，；]*(?:[^\W\dL]{1,4}+\.?\s*){0,2}"  # "see also", "und"
GROUP = rf"(?P<labels>(?:{SHORT_WORDS}{RUN})++)\s*"
REMARK = r"(?:†\w*|(?P<remark>[,;:][^][【】]{1,40}))?"  # as in [L3, p. 4]
IN_BRACKETS = re.compile(rf"(?:\[\[?\^?|[【［〔]){GROUP}{REMARK}(?:\]\]?|[】］〕])")
IN_PARENTHESES = re.compile(rf"[(（{{]{GROUP}(?P<remark>)[)）}}]")
LABEL_OR_RANGE = re.compile(rf"(\d+)(?:\s*{TO}\s*L?(\d+))?")
LONGEST_RANGE = 20


def citation_pattern(draft: str) -> re.Pattern[str]:
    """Parentheses count only if the writer used no brackets: (L2) may be a cache."""
    return IN_BRACKETS if IN_BRACKETS.search(draft) else IN_PARENTHESES


def labels_in(citation: re.Match[str]) -> list[int]:
    labels = []
    for first, last in LABEL_OR_RANGE.findall(citation["labels"]):
        start = int(first)
        end = int(last or first)
        if 0 <= end - start <= LONGEST_RANGE:
            labels += list(range(start, end + 1))
        else:
            labels += [start, end]
    return labels


def without_labels(text: str) -> str:
    return re.sub(rf" ?{IN_BRACKETS.pattern}", "", text).strip()
