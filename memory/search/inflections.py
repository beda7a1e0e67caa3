"""Find a word's other forms in the languages that Snowball covers, without knowing a text's language.

Stemming each stored word in two dozen languages would be slow, and so is loading their stemmers. So words are
only filed by how they begin. The stemmers are loaded when a query's word begins like another that is filed.
"""

import re
import sqlite3
import unicodedata
from functools import lru_cache

from t2a.memory.search.english import FUNCTION_WORDS
from t2a.memory.search.terms import FUNCTION_MARK, folded, terms, words

_LANGUAGES = {
    "LATIN": """basque catalan czech danish dutch esperanto estonian finnish french german hungarian
        indonesian irish italian lithuanian norwegian polish portuguese romanian serbian sesotho spanish
        swedish turkish""",
    "CYRILLIC": "russian serbian ukrainian",
    "ARABIC": "arabic persian",
    "DEVANAGARI": "hindi nepali",
    "ARMENIAN": "armenian",
    "GREEK": "greek",
    "HEBREW": "yiddish",
    "TAMIL": "tamil",
}
# These languages also inflect at the front, so a word is filed by its stem as well.
_PREFIXING = ("ARABIC", "HEBREW", "TAMIL")
_INDONESIAN_PREFIX = r"^(?:[mp]e(?:ng|m|n)?|di|[btp]er|ke)(?=.{4})"
# Short function words, and a few longer ones, are common in other languages too.
_ALSO_FOREIGN = "all also are been can dont for had has her just was will"
ONLY_ENGLISH = frozenset(
    FUNCTION_MARK + w for w in FUNCTION_WORDS if len(w) > 2 and w not in _ALSO_FOREIGN.split()
)
_SHORTEST = 3
_MOST_QUERY_WORDS = 24
_MOST_READ = 400
_MOST_STEMMED = 8


def filings(text: str, statement_terms: list[str]) -> list[tuple[str, str]]:
    """Make a text's rows of `search_words`. A row that outlasts its memory just matches nothing."""
    is_english = not ONLY_ENGLISH.isdisjoint(statement_terms)
    if is_english and text.isascii():
        return []
    foreign = {word for word in words(text) if len(word) > 1 and not (is_english and word.isascii())}
    return [(key, word) for word in sorted(foreign) for key in _keys(word)]


def of(db: sqlite3.Connection, query: str) -> dict[str, list[str]]:
    """Map each term of a query to the stored terms that share a stem with it in some language."""
    spelled = dict.fromkeys(words(query))
    is_english = any(FUNCTION_MARK + word in ONLY_ENGLISH for word in spelled)
    found = {}
    for word in spelled if len(spelled) <= _MOST_QUERY_WORDS else ():
        if len(word) > 1 and word not in FUNCTION_WORDS and not (is_english and word.isascii()):
            term = _term(word)
            others = [other for other in _alike(db, word) if _term(other) != term][:_MOST_STEMMED]
            found[term] = [_term(other) for other in others if not _stems(word).isdisjoint(_stems(other))]
    return found


def _alike(db: sqlite3.Connection, word: str) -> list[str]:
    """List the filed words that begin like this one for half of the shorter's length, closest first."""
    query = "SELECT key, word FROM search_words WHERE key BETWEEN ? AND ? OR key = ? LIMIT ?"
    closeness: dict[str, int] = {}
    for key in _keys(word):
        start = key[: max(_SHORTEST, len(key) // 3)]
        for other_key, other in db.execute(query, (start, start + "\U0010ffff", key[:2], _MOST_READ)):
            pairs = list(zip(key, other_key, strict=False))
            shared = next((at for at, (a, b) in enumerate(pairs) if a != b), len(pairs))
            if 2 * shared >= len(pairs):
                closeness[other] = 3 * shared - len(other_key)
    return sorted(closeness, key=closeness.__getitem__, reverse=True)


def _keys(word: str) -> set[str]:
    stems = (stem for _, stem in _stems(word)) if _script(word) in _PREFIXING else ()
    plain = folded(word)
    return {plain, re.sub(_INDONESIAN_PREFIX, "", plain), *stems} - {""}


def _term(word: str) -> str:
    return "".join(terms(word)[-1:])


def _script(word: str) -> str:
    return unicodedata.name(word[0], "").partition(" ")[0]


@lru_cache(maxsize=1 << 12)
def _stems(word: str) -> frozenset[tuple[str, str]]:
    """Stem a word in each language of its script. A stemmer has state, so none is kept for other threads."""
    from snowballstemmer import algorithms, stemmer

    languages = set(_LANGUAGES.get(_script(word), "").split()).intersection(algorithms())
    return frozenset((language, folded(stemmer(language).stemWord(word))) for language in languages)
