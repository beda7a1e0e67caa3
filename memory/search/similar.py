"""Measure how alike statements are, to spot near-duplicates."""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, combinations

from t2a.memory.search.terms import content_terms, terms

_RAREST = 4
_KEPT_PER_KEY = 3


def similarity(a: str, b: str) -> float:
    """Give the share of content terms that two texts have in common (Dice), from 0 to 1.

    Word order and negation are ignored, so a statement and its contradiction also score high:
    both kinds of pair deserve a second look.
    """
    return _overlap(set(content_terms(terms(a))), set(content_terms(terms(b))))


def _overlap(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / max(1, len(first) + len(second))


def _content_of(spelling: str) -> set[str]:
    """Give the content terms of a statement as the index spells it."""
    return set(content_terms(spelling.split()))


def alike_pairs(spellings: Mapping[int, str], least: float) -> Iterator[tuple[float, int, int]]:
    """Yield the similarity and the two numbers of each alike pair, in linear time.

    Two alike statements nearly always share two of their rarest terms. So each statement is filed under those
    pairs of terms, and compared only with the last few filed under the same.
    """
    frequency = Counter(chain.from_iterable(map(_content_of, spellings.values())))
    filed: dict[int, tuple[int, ...]] = {}
    for number, spelling in spellings.items():
        own = _content_of(spelling)
        shared = sorted((frequency[term], term) for term in own if frequency[term] > 1)
        if 2 * len(shared) < least * (len(own) + len(shared)):
            continue  # Too many of its terms are its alone.
        rarest = [term for _, term in shared[:_RAREST]]
        others: set[int] = set()
        for key in map(hash, combinations(rarest, min(2, len(rarest)))):
            earlier = filed.get(key, ())
            others.update(earlier)
            filed[key] = (number, *earlier[: _KEPT_PER_KEY - 1])
        for other in sorted(others):
            if (score := _overlap(own, _content_of(spellings[other]))) >= least:
                yield score, other, number
