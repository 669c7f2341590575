"""The one ranking of texts by what they share with a query."""

import math
from collections import Counter
from collections.abc import Sequence

from briefing.text.terms import terms

_LENGTH_WEIGHT = 0.4


def relevance(query: str, texts: Sequence[str]) -> list[float]:
    """For each text, from 0 to 1 for the best. This is BM25 with each term counted once, as suits short texts."""
    wanted, held = terms(query), [terms(text) for text in texts]
    shared = [wanted & one for one in held]
    spread = Counter(term for one in shared for term in one)
    rarity = {term: math.log(1 + (len(texts) - count + 0.5) / (count + 0.5)) for term, count in spread.items()}
    mean_length = sum(map(len, held)) / max(len(held), 1) or 1
    scores = [
        math.fsum(rarity[term] for term in common) / (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * len(one) / mean_length)
        for common, one in zip(shared, held, strict=True)
    ]
    best = max(scores, default=0) or 1
    return [score / best for score in scores]


def best_first(scores: Sequence[float]) -> list[int]:
    """Positions. Of two that score alike, the earlier leads."""
    return sorted(range(len(scores)), key=lambda at: -scores[at])
