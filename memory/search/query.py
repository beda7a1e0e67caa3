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
        forms = _related_forms(db, text) if is_short and is_word else _exact_form(db, text)
        if _HASH.fullmatch(text):
            forms = forms | _same_commit(db, text)
        for form in inflected.get(text, ()) if inflected else ():
            forms |= _exact_form(db, form)
        if forms:
            matches = min(memories, sum(forms.values()))
            rarity = math.log(1 + (memories - matches + 0.5) / (matches + 0.5))
            # A long text that repeats a term is about that term; a question that does is just wordy.
            emphasis = 1 if is_short else 1 + math.log(repeats)
            found.append(Term(text, tuple(forms), matches, rarity * emphasis))
    found.sort(key=lambda term: -term.weight)
    return found[:_MOST_TERMS]


def _exact_form(db: sqlite3.Connection, text: str) -> dict[str, int]:
    return dict(db.execute("SELECT term, doc FROM search_vocabulary WHERE term = ?", (text,)))


def _same_commit(db: sqlite3.Connection, text: str) -> dict[str, int]:
    """Find longer and shorter spellings of a hash. Two plain numbers are never the same hash."""
    query = "SELECT term, doc FROM search_vocabulary WHERE term >= ?1 AND term <= ?1 || 'g' LIMIT 50"
    return {
        term: count
        for term, count in db.execute(query, (text[:_SHORTEST_HASH],))
        if _HASH.fullmatch(term)
        and (term.startswith(text) or text.startswith(term))
        and not (term + text).isdigit()
    }


def _related_forms(db: sqlite3.Connection, word: str) -> dict[str, int]:
    """Find a word and its completions (auth, authentication), or else its abbreviation (repo)."""
    forms = dict(
        db.execute(
            "SELECT term, doc FROM search_vocabulary WHERE term >= ? AND term <= ? LIMIT ?",
            (word, word + "\U0010ffff", _MOST_FORMS),
        )
    )
    length = len(word) - 1
    while not forms and length >= _SHORTEST_PREFIX:
        forms = _exact_form(db, word[:length])
        length -= 1
    return forms
