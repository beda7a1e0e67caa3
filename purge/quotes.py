"""Tell whether a stored text quotes another, however it was escaped, wrapped or capitalised."""

import re
from collections import defaultdict
from collections.abc import Iterable

from t2a.constraints.language.folding import caseless

SHORTEST_QUOTE = 8
"""In bytes. A shorter phrase turns up by chance, so it counts only as the whole of a text or statement."""

_UNICODE_ESCAPE = re.compile(r"\\+u([0-9a-fA-F]{4})")
_SPACE_ESCAPE = re.compile(r"\\+[nrt]")
_WORD = re.compile(r"[a-z0-9]+")
_FINAL_PUNCTUATION = ".!?,;:。、 "
_OPENS_STATEMENT = re.compile(r'(?:\A|"(?:statement|text)": ?" ?)\Z')
_CLOSES_STATEMENT = re.compile(rf'[{_FINAL_PUNCTUATION}]*(?:"|\Z)')


def fold(text: str) -> str:
    """Reduce a text to a form that it shares with its JSON string, at any depth of nesting."""
    if "\\" in text:
        text = _UNICODE_ESCAPE.sub(lambda match: chr(int(match[1], 16)), text)
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        text = _SPACE_ESCAPE.sub(" ", text).replace("\\", "")
    return " ".join(caseless(text).split())


class Quotes:
    def __init__(self, phrases: Iterable[str] = ()) -> None:
        # Each phrase is filed under one of its words, so that a search costs little more for thousands.
        self._by_word: defaultdict[str, set[str]] = defaultdict(set)
        for phrase in phrases:
            self.add(phrase)

    def __bool__(self) -> bool:
        return bool(self._by_word)

    def add(self, text: str) -> None:
        if phrase := fold(text).rstrip(_FINAL_PUNCTUATION):
            words = _WORD.findall(phrase)
            rarest = min(words, key=lambda word: (len(self._by_word.get(word, ())), -len(word)), default="")
            self._by_word[rarest].add(phrase)

    def found_in(self, text: str, shortest: int = SHORTEST_QUOTE) -> bool:
        folded = fold(text)
        words = self._by_word.keys() & {"", *_WORD.findall(folded)}
        return any(_quotes(folded, phrase, shortest) for word in words for phrase in self._by_word[word])


def holds_words(text: str, phrase: str) -> bool:
    """Tell whether a folded text holds a phrase, however short, between word boundaries."""
    return _quotes(text, phrase, 0)


def _quotes(text: str, phrase: str, shortest: int) -> bool:
    start = -1
    while (start := text.find(phrase, start + 1)) >= 0:
        end = start + len(phrase)
        if len(phrase.encode(errors="replace")) < shortest:
            if _OPENS_STATEMENT.search(text, max(0, start - 16), start) and _CLOSES_STATEMENT.match(
                text, end
            ):
                return True
        elif not (_splits_word(text, start) or _splits_word(text, end) or text.startswith('":', end)):
            return True
    return False


def _splits_word(text: str, at: int) -> bool:
    return 0 < at < len(text) and bool(_WORD.fullmatch(text, at - 1, at + 1))
