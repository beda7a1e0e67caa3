"""Score candidates: BM25 with a few bonuses, then a lift for the neighbours of good matches."""

import math
import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from t2a.memory.search.query import Term
from t2a.memory.search.terms import content_terms

# BM25's k1.
_SATURATION = 1.2
_FUNCTION_WORD = re.compile(r" \.\S+")
_RELATED_FORM = 0.6
_WHOLE_PHRASE = 1.3
# The offsets of a memory's neighbours, and how much each counts.
NEIGHBOURS = {-1: 1.0, 1: 1.0, -2: 0.7, 2: 0.7}

# These are fitted. `benchmarks/recall.py --cross-validate` checks them on held-out data.
_COVERAGE, _SUBJECT, _NEIGHBOUR = 0.5, 0.3, 0.3
_LENGTH = 0.2
"""BM25's b. It is low, because a longer statement usually says more rather than repeats itself."""
_PAIR = 0.3
"""For each two words that stand together in both the query and the statement."""


class Scorer:
    """Scores memories against one query. Terms are found as substrings, which is faster than splitting."""

    def __init__(self, terms: Sequence[Term], phrase: str, mean_length: float) -> None:
        self._phrase, self._mean_length = phrase, mean_length
        pairs = list(pairwise(content_terms(phrase.split())))[: len(terms)]
        self._pairs = [(f" {first} {second} ", f" {second} {first} ") for first, second in pairs]
        self._subjects = {form for term in terms for form in term.forms}
        # A term's own form sorts first, so it is tried before its completions.
        self._terms = [
            [(f" {form} ", term.weight * (1 if form == term.text else _RELATED_FORM)) for form in term.forms]
            for term in terms
        ]

    def score(self, statement: str, labels: str, subject: str, length: int) -> float:
        """Score one row of `search_texts`. The score is zero if no term matches."""
        dilution = 1 - _LENGTH + _LENGTH * length / self._mean_length
        score, held = 0.0, 0
        for forms in self._terms:
            for form, weight in forms:
                if frequency := statement.count(form) / dilution + (form in labels):
                    score += weight * frequency / (frequency + _SATURATION)
                    held += 1
                    break
        score *= math.pow(held / len(self._terms), _COVERAGE)
        if held > 1:
            content = _FUNCTION_WORD.sub("", statement)
            score *= 1 + _PAIR * sum(one in content or other in content for one, other in self._pairs)
        if subject in self._subjects:
            score *= 1 + _SUBJECT
        return score * _WHOLE_PHRASE if self._phrase in statement else score


def with_context(scores: Mapping[int, float], best: Sequence[int]) -> dict[int, float]:
    """Move each score part of the way towards that of a `best` match stored beside it.

    Facts from one conversation or one section of a file are stored together, and often only one of them names
    the theme. A lifted match never passes the one that lifted it, so the best match stays first.
    """
    lifted = dict(scores)
    for rowid in best:
        score = scores[rowid]
        for offset, closeness in NEIGHBOURS.items():
            own = scores.get(rowid + offset, score)
            if own < score:
                raised = own + _NEIGHBOUR * closeness * (score - own)
                lifted[rowid + offset] = max(raised, lifted[rowid + offset])
    return lifted
