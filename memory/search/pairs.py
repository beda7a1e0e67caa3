"""Find near-duplicates in linear time.

Two alike statements share most of their terms, so they nearly always share two of their rarest ones. Each
statement is filed under those pairs of terms, and compared only with the last few filed under the same.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import chain, combinations

from t2a.memory.search.similar import overlap
from t2a.memory.search.terms import content_terms

_RAREST = 4
_KEPT_PER_KEY = 3


def alike_pairs(spellings: Mapping[int, str], least: float) -> Iterator[tuple[float, int, int]]:
    """The similarity and the two numbers of each pair found. `spellings` are the index's terms, by number."""
    frequency = Counter(chain.from_iterable(map(_terms, spellings.values())))
    filed: dict[int, tuple[int, ...]] = {}
    for number, spelling in spellings.items():
        own = _terms(spelling)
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
            if (score := overlap(own, _terms(spellings[other]))) >= least:
                yield score, other, number


def _terms(spelling: str) -> set[str]:
    return set(content_terms(spelling.split()))
