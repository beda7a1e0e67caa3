"""Invented memories, with words as unevenly frequent as in real notes."""

from __future__ import annotations

import random
from itertools import accumulate

_SUBJECTS = [
    "The user",
    "The team",
    "Staging",
    "Production",
    "The API",
    "The mobile app",
    "Support",
    "Finance",
]
_VERBS = ["prefers", "uses", "avoids", "requires", "migrated to", "depends on", "monitors", "replaced"]
_LINKS = ["for", "with", "before", "in", "because of", "instead of"]
_TOPICS = ["tooling", "deploys", "style", "people", "billing", "testing", "security", "planning"]
_COMMON = """deploy test cache queue build review database schema release index token budget invoice
    report backup login search export metric alert branch config cluster region customer contract"""
_SYLLABLES = [consonant + vowel for consonant in "bdfgklmnprstvz" for vowel in "aeiou"]
_VOCABULARY = 20_000


class Corpus:
    def __init__(self, seed: int) -> None:
        self.dice = random.Random(seed)
        coiner = random.Random(0)
        coined = ("".join(coiner.choices(_SYLLABLES, k=coiner.randint(2, 4))) for _ in range(_VOCABULARY))
        self._words = [*_COMMON.split(), *coined]
        self._zipf = list(accumulate(1 / (rank + 3) for rank in range(len(self._words))))

    def words(self, count: int) -> list[str]:
        return self.dice.choices(self._words, cum_weights=self._zipf, k=count)

    def statement(self) -> str:
        pick, size = self.dice.choice, self.dice.randint
        thing, reason = " ".join(self.words(size(2, 5))), " ".join(self.words(size(2, 6)))
        return f"{pick(_SUBJECTS)} {pick(_VERBS)} {thing} {pick(_LINKS)} the {reason}."

    def topic(self) -> str:
        return self.dice.choice(_TOPICS)

    def query(self) -> str:
        return " ".join(self.words(self.dice.randint(1, 3)))
