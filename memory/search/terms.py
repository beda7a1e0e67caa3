"""Turn text into search terms. Stored text and queries go through the same code.

A term holds only letters, digits, marks, pictographs and `+#.`, so it is safe to quote in an FTS5 query.
"""

import re
import unicodedata
from functools import cache, lru_cache
from itertools import groupby, pairwise

from t2a.memory.search.english import FUNCTION_WORDS, stem

# Function words are indexed behind this mark, so that "AND" can be found yet never collides with a stem.
FUNCTION_MARK = "."
_LONGEST_TERM = 64
_SLICE = 1024

# These are compiled when first used, which a query of plain words never does.
_COMPOUND = r"[^\s'._+#-]+(?:['._-]+[^\s'._+#-]+)*(?:(?<=[A-Za-z])(?:\+\+|#(?!\w)))?"
_JOINER = r"[._-]+"
_HUMP = r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z0-9])(?=[A-Z][a-z]{2})|(?<=[A-Za-z]{3})(?=[0-9]+$)"
_ACRONYM_PLURAL = r"[A-Z][A-Z0-9]+s"
_GROUPED_NUMBER = r"(?<![\d.,])\d{1,3}(?:[,._'’ \xa0\u2009\u202f]\d{2,3}){0,5}(?<=\D\d{3})(?!\d)"
_CLITIC = re.compile(r"'(?:s|d|ll|m|re|ve)$", re.IGNORECASE)
_ASCII_PUNCTUATION = str.maketrans(dict.fromkeys('!"$%&()*,/:;<=>?@[\\]^`{|}~\x7f', " ")) | dict.fromkeys(
    range(32), " "
)
# Letters with no Unicode decomposition, and typographic forms of the joiners.
_PLAIN = dict(zip("łøđðħıŁØĐÐĦ’ʼ‐", "loddhiLODDH''-", strict=True)) | {
    "æ": "ae",
    "Æ": "AE",
    "œ": "oe",
    "Œ": "OE",
    "þ": "th",
    "Þ": "TH",
}
# Accents, and Hebrew and Arabic vowel points. Other marks (kana voicing, Indic vowels) change the word.
_OPTIONAL_MARKS = ((0x300, 0x36F), (0x591, 0x5C7), (0x64B, 0x65F), (0xFE00, 0xFE0F))
# Scripts with no spaces between words, or, in Korean, none before particles.
_UNSPACED = (
    (0xE00, 0xEFF),
    (0x1000, 0x109F),
    (0x1780, 0x17FF),
    (0x3005, 0x3007),
    (0x3040, 0x30FF),
    (0x3400, 0x9FFF),
    (0xAC00, 0xD7A3),
    (0xF900, 0xFAFF),
    (0x20000, 0x3FFFF),
)


def terms(text: str) -> list[str]:
    """List every term of `text` in order, repeats and function words included."""
    found: list[str] = []
    for chunk in text.split():
        found += _cached_chunk_terms(chunk) if len(chunk) <= _LONGEST_TERM else _chunk_terms(chunk)
    if any(map(text.__contains__, "0123456789")):
        found += (
            re.sub(r"\D", "", number) for number in re.findall(_GROUPED_NUMBER, text) if len(number) > 4
        )
    return found


def words(text: str) -> list[str]:
    """List a text's words in lower case with their accents, which is how a stemmer must see them."""
    spaced = "".join(
        map(_in_word, unicodedata.normalize("NFC", text[: 4 * _SLICE]).replace("İ", "i").lower())
    )
    return [word for word in spaced.split() if len(word) <= _LONGEST_TERM]


def folded(word: str) -> str:
    return word if word.isascii() else _normalised(word).casefold()


@cache
def _in_word(character: str) -> str:
    return character if _category(character)[0] in "LM" and not _is_unspaced(character) else " "


def content_terms(found: list[str]) -> list[str]:
    """Keep the terms that carry meaning. Function words count only when there is nothing else."""
    return [term for term in found if term[0] != FUNCTION_MARK] or found


def _chunk_terms(chunk: str) -> tuple[str, ...]:
    if chunk.isascii():
        if chunk.isalpha() and chunk.islower():
            return (_word_term(chunk),)
        return tuple(_spaced_terms(chunk))
    # In slices, because normalising a long run of combining marks takes quadratic time.
    plain = "".join(_normalised(chunk[at : at + _SLICE]) for at in range(0, len(chunk), _SLICE))
    found: list[str] = []
    for is_unspaced, run in groupby(plain, _is_unspaced):
        split = _characters_and_pairs if is_unspaced else _spaced_terms
        found += split("".join(run))
    return tuple(found)


_cached_chunk_terms = lru_cache(maxsize=1 << 16)(_chunk_terms)


def _normalised(text: str) -> str:
    return unicodedata.normalize("NFC", "".join(map(_fold, unicodedata.normalize("NFKD", text))))


@cache
def _fold(character: str) -> str:
    if character.isascii():
        return character
    if character in _PLAIN:
        return _PLAIN[character]
    category = _category(character)
    if category == "Cf" or (category == "Mn" and _within(character, _OPTIONAL_MARKS)):
        return ""
    if category == "So":
        return f" {character} "
    return character if category[0] in "LMN" else " "


def _category(character: str) -> str:
    """Give a Unicode category that is the same on every Python, even for new pictographs and ideographs."""
    category = unicodedata.category(character)
    if category == "Cn" and _within(character, ((0x1F300, 0x1FAFF),)):
        return "So"
    return "Lo" if category == "Cn" and _is_unspaced(character) and ord(character) > 0xFFFF else category


@cache
def _is_unspaced(character: str) -> bool:
    return _within(character, _UNSPACED)


def _within(character: str, ranges: tuple[tuple[int, int], ...]) -> bool:
    return any(low <= ord(character) <= high for low, high in ranges)


def _characters_and_pairs(run: str) -> list[str]:
    return [*run, *map("".join, pairwise(run))]


def _spaced_terms(text: str) -> list[str]:
    """Give each compound both split and joined, so get_user_id, getUserId and "user id" meet."""
    found: list[str] = []
    for compound in re.findall(_COMPOUND, text.translate(_ASCII_PUNCTUATION)):
        if "'" in compound:
            compound = _without_apostrophes(compound)
        parts = [part for piece in re.split(_JOINER, compound) for part in re.split(_HUMP, piece) if part]
        found += map(_word_term, parts)
        if len(parts) > 1:
            # 3.11 must not become 311.
            found.append(_word_term(("." if all(map(str.isdigit, parts)) else "").join(parts)))
    return found


def _without_apostrophes(compound: str) -> str:
    compound = _CLITIC.sub("", compound)
    # Don't is one word; l'école and O'Brien hold a word that is searched for alone.
    return compound.replace("'", "" if compound.lower().endswith("n't") else "-")


@lru_cache(maxsize=1 << 11)  # Small, as it serves only chunks that are new.
def _word_term(word: str) -> str:
    if not word.islower() and re.fullmatch(_ACRONYM_PLURAL, word) and word[:-1].lower() not in FUNCTION_WORDS:
        word = word[:-1]
    word = word.casefold()[:_LONGEST_TERM]
    if word in FUNCTION_WORDS:
        return FUNCTION_MARK + word
    return stem(word) if word.isascii() and word.isalpha() else word
