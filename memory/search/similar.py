"""How alike two statements are, for spotting near-duplicates."""

from t2a.memory.search.terms import content_terms, terms


def similarity(a: str, b: str) -> float:
    """The share of content terms that two texts have in common (Dice), from 0 to 1.

    Word order and negation are ignored, so a statement and its contradiction also score high:
    both kinds of pair deserve a second look.
    """
    first, second = set(content_terms(terms(a))), set(content_terms(terms(b)))
    if not first or not second:
        return float(a.split() == b.split())
    return overlap(first, second)


def overlap(first: set[str], second: set[str]) -> float:
    return 2 * len(first & second) / max(1, len(first) + len(second))
