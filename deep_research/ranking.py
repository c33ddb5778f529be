"""Rank passages by how well they match a query: BM25, and three bonuses."""

import math
from collections import defaultdict

from .shapes import Passage, Query
from .support.text import terms

GOAL_WEIGHT = 0.3  # a goal is wordier than its query, so its terms count for less


def rank(passages: list[Passage], query: Query) -> list[Passage]:
    """Best first. An answer often stands near the words that match, or near the top."""
    scores = bm25([passage.text for passage in passages], query)
    best_on_page: dict[str, float] = {}
    for index, passage in enumerate(passages):
        best_on_page[passage.url] = max(best_on_page.get(passage.url, 0), scores[index])

    def score_with_bonuses(index: int) -> float:
        passage = passages[index]
        neighbours = 0.3 * (scores[index - 1] + scores[index + 1])
        same_page = 0.4 * best_on_page[passage.url]
        near_top = 3 / (1 + passage.position / 5)
        return scores[index] + neighbours + same_page + near_top

    order = sorted(range(len(passages)), key=score_with_bonuses, reverse=True)
    return [passages[index] for index in order]


def bm25(texts: list[str], query: Query) -> dict[int, float]:
    """Score each text, by index. Rare terms count most, and repeats less and less."""
    weights = {term: GOAL_WEIGHT for term in terms(query.goal)}
    weights.update({term: 1.0 for term in terms(query.query)})
    term_counts = [terms(text) for text in texts]

    scores: dict[int, float] = defaultdict(float)
    for term, weight in weights.items():
        hits = [index for index, counts in enumerate(term_counts) if term in counts]
        rarity = math.log((len(texts) + 1) / (len(hits) + 0.5))
        for index in hits:
            repeats = term_counts[index][term]
            scores[index] += weight * rarity * repeats / (repeats + 1.2)
    return scores
