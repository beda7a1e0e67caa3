"""Score candidates: BM25 with a few bonuses, then a lift for the neighbours of good matches."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from t2a.memory.search.query import Term
from t2a.memory.search.terms import FUNCTION_MARK

# BM25's k1, and its b lowered because a longer statement usually says more rather than repeats itself.
_SATURATION = 1.2
_LENGTH_PENALTY = 0.5
_RELATED_FORM = 0.6
_WHOLE_PHRASE = 1.3
# The offsets of a memory's neighbours, and how much each counts.
NEIGHBOURS = {-1: 1.0, 1: 1.0, -2: 0.7, 2: 0.7}


class Weights(NamedTuple):
    """The fitted parameters. `benchmarks/recall.py --cross-validate` checks them on held-out data."""

    coverage: float = 0.5
    subject: float = 0.3
    neighbour: float = 0.3


class Scorer:
    """Scores the stored terms of memories against one query."""

    def __init__(self, terms: Sequence[Term], phrase: str, mean_length: float, weights: Weights) -> None:
        self._phrase = phrase
        self._mean_length = mean_length
        self._weights = weights
        self._term_count = len(terms)
        self._forms: dict[str, list[tuple[str, float]]] = {}
        for term in terms:
            for form in term.forms:
                weight = term.weight if form == term.text else term.weight * _RELATED_FORM
                self._forms.setdefault(form, []).append((term.text, weight))
        self._wanted = frozenset(self._forms)

    def score(self, statement: str, labels: str) -> float:
        """Zero when no term matches."""
        words, label_words = statement.split(), labels.split()
        dilution = 1 - _LENGTH_PENALTY + _LENGTH_PENALTY * len(words) / self._mean_length
        best: dict[str, float] = {}
        # Sorted, because the order of a float sum must not depend on the process's hash seed.
        for form in sorted(self._wanted.intersection(words + label_words)):
            frequency = words.count(form) / dilution + (form in label_words)
            strength = frequency / (frequency + _SATURATION)
            for text, weight in self._forms[form]:
                if strength * weight > best.get(text, 0.0):
                    best[text] = strength * weight
        score: float = sum(best.values()) * (len(best) / self._term_count) ** self._weights.coverage
        if _subject(words) in self._wanted:
            score *= 1 + self._weights.subject
        return score * _WHOLE_PHRASE if self._phrase in statement else score


def _subject(words: list[str]) -> str:
    """A statement usually opens with what it is about."""
    for word in words:
        if word[0] != FUNCTION_MARK:
            return word
    return ""


def with_context(scores: Mapping[int, float], weights: Weights) -> dict[int, float]:
    """Move each score part of the way towards a better one that was stored beside it.

    Facts from one conversation or one section of a file are stored together, and often only one of them names
    the theme. A lifted match never passes the one that lifted it, so the best match stays first.
    """
    lifted = dict(scores)
    for rowid, score in scores.items():
        for offset, closeness in NEIGHBOURS.items():
            own = scores.get(rowid + offset, score)
            if own < score:
                raised = own + weights.neighbour * closeness * (score - own)
                if raised > lifted[rowid + offset]:
                    lifted[rowid + offset] = raised
    return lifted
