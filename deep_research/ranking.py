"""Rank passages by how well they match a query: BM25, and three bonuses.

The weights were found by trial, on questions whose evidence is known.
"""

import math
from collections import defaultdict

from .shapes import Passage, Query
from .support.text import count_terms

GOAL_WEIGHT = 0.3  # a goal is wordier than its query, so its terms count for less


def rank(passages: list[Passage], query: Query) -> list[Passage]:
    """Best first. An answer often stands near the words that match, or near the top."""
    scores = bm25([passage.text for passage in passages], query)
    best_on_page: dict[str, float] = defaultdict(float)
    for passage, score in zip(passages, scores, strict=True):
        best_on_page[passage.url] = max(best_on_page[passage.url], score)

    def score_with_bonuses(index: int) -> float:
        passage = passages[index]
        before = scores[index - 1] if index > 0 else 0
        after = scores[index + 1] if index + 1 < len(scores) else 0
        neighbours = 0.3 * (before + after)
        same_page = 0.4 * best_on_page[passage.url]
        near_top = 3 / (1 + passage.position / 5)  # 3 at the top, then fading
        return scores[index] + neighbours + same_page + near_top

    order = sorted(range(len(passages)), key=score_with_bonuses, reverse=True)
    return [passages[index] for index in order]


def bm25(texts: list[str], query: Query) -> list[float]:
    """Score each text. Rare terms count most, and each repeat less than the last."""
    weights = {term: GOAL_WEIGHT for term in count_terms(query.goal)}
    weights.update({term: 1.0 for term in count_terms(query.query)})
    term_counts = [count_terms(text) for text in texts]

    scores = [0.0] * len(texts)
    for term, weight in weights.items():
        hits = [index for index, counts in enumerate(term_counts) if term in counts]
        rarity = math.log((len(texts) + 1) / (len(hits) + 0.5))
        for index in hits:
            repeats = term_counts[index][term]
            saturation = repeats / (repeats + 1.2)  # 0.45 for one, and never 1
            scores[index] += weight * rarity * saturation
    return scores
