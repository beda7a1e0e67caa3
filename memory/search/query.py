"""Choose the terms of a query, and weigh each by how rare it is in the index."""

import math
import re
import sqlite3
from collections import Counter
from collections.abc import Mapping
from typing import NamedTuple

from t2a.memory.search.terms import content_terms

_MOST_TERMS = 24
_SHORTEST_PREFIX = 4
_MOST_FORMS = 6
_SHORTEST_HASH = 6
_HASH = re.compile(f"[0-9a-f]{{{_SHORTEST_HASH},64}}")


class Term(NamedTuple):
    """One term of a query, with the indexed terms that satisfy it."""

    text: str
    forms: tuple[str, ...]
    matches: int
    weight: float

    @property
    def expression(self) -> str:
        """The FTS5 query for any of its forms."""
        return "(" + " OR ".join(f'"{form}"' for form in self.forms) + ")"


def telling_terms(
    db: sqlite3.Connection, words: list[str], memories: int, inflected: Mapping[str, list[str]] | None = None
) -> list[Term]:
    """List the query's terms that match something, rarest first. A long text keeps only its best.

    `inflected` gives a term's other forms in languages other than English.
    """
    counts = Counter(content_terms(words))
    is_short = len(counts) <= _MOST_TERMS
    found = []
    for text, repeats in counts.items():
        is_word = len(text) >= _SHORTEST_PREFIX and text.isalpha()
        forms = _related_forms(db, text) if is_short and is_word else _forms(db, text)
        if _HASH.fullmatch(text):
            forms = forms | _same_commit(db, text)
        for form in inflected.get(text, ()) if inflected else ():
            forms |= _forms(db, form)
        if forms:
            matches = min(memories, sum(forms.values()))
            rarity = math.log(1 + (memories - matches + 0.5) / (matches + 0.5))
            # A long text that repeats a term is about that term; a question that does is just wordy.
            emphasis = 1 if is_short else 1 + math.log(repeats)
            found.append(Term(text, tuple(forms), matches, rarity * emphasis))
    found.sort(key=lambda term: -term.weight)
    return found[:_MOST_TERMS]


def _forms(db: sqlite3.Connection, start: str, ending: str = "", limit: int = 1) -> dict[str, int]:
    """Count the memories with each indexed term from `start` to `start + ending`."""
    query = "SELECT term, doc FROM search_vocabulary WHERE term >= ? AND term <= ? LIMIT ?"
    return dict(db.execute(query, (start, start + ending, limit)))


def _same_commit(db: sqlite3.Connection, text: str) -> dict[str, int]:
    """Find longer and shorter spellings of a hash. Two plain numbers are never the same hash."""
    return {
        term: count
        for term, count in _forms(db, text[:_SHORTEST_HASH], "g", 50).items()
        if _HASH.fullmatch(term)
        and (term.startswith(text) or text.startswith(term))
        and not (term + text).isdigit()
    }


def _related_forms(db: sqlite3.Connection, word: str) -> dict[str, int]:
    """Find a word and its completions (auth, authentication), or else its abbreviation (repo)."""
    forms = _forms(db, word, "\U0010ffff", _MOST_FORMS)
    while not forms and len(word := word[:-1]) >= _SHORTEST_PREFIX:
        forms = _forms(db, word)
    return forms
