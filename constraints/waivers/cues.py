"""Decide by substring search whether a pattern is worth compiling.

Compiling the phrases takes far longer than matching them, and a command that stores one memory pays for
every pattern it touches. So each phrase has a cue: a part of it, without which it cannot match.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache, reduce
from operator import or_

Phrase = tuple[str, str]
"""A cue and a pattern."""
_Alternatives = list[list["str | _Alternatives"]]
"""One of these must hold, and holds if the text has each of its literals and groups."""

_WORTH_SIEVING = 200
_WORDS_KEPT = 1 << 16
_CHOICES = 3
_LONG_WORD = 24
_TOKEN = (
    r"\((?:\?[:=!]|\?<[=!]|\?P<\w+>)?"  # The start of a group.
    r"|(?:[^\\[()|.^$+](?![?*{]))+"  # A literal.
    r"|(?:\\.|\[[^]]*]|.)(?:[?*]|\{[\d,]*})?\??"  # Anything else, with what makes it optional.
)


def has_cue(cue: str, text: str) -> bool:
    """False only if the cue, read as a pattern, cannot match in the text. `a&b` asks for both."""
    for literals, needs in _parts(cue):
        if not any(map(text.__contains__, literals)) or (needs and not _holds(needs, text)):
            return False
    return True


def matches(phrases: Sequence[Phrase], text: str) -> Iterator[re.Match[str]]:
    for cue, pattern in _sieve_for(tuple(phrases)).passing(text):
        if has_cue(cue, text):
            yield from re.finditer(pattern, text)


class _Sieve:
    """Rules out most phrases at once, for an import or an audit, in which the same words recur.

    Each bit stands for some pieces of words, one of which a cue needs. A word's bits are worked out once.
    """

    def __init__(self, phrases: Sequence[Phrase]) -> None:
        self._phrases = phrases
        self._uses = 0
        self._bits_of = lru_cache(_WORDS_KEPT)(self._bits_in)

    def passing(self, text: str) -> Sequence[Phrase]:
        self._uses += 1
        if self._uses < _WORTH_SIEVING:
            return self._phrases
        present = reduce(or_, map(self._bits_of, text.split(" ")))
        phrases, _, firsts, carries = self._tables
        # Adding one to a phrase's bits carries into the spare bit after them only if all are set.
        complete, passing = (present + firsts) & carries, []
        while complete:
            passing.append(phrases[lowest := complete & -complete])
            complete ^= lowest
        return passing

    def _bits_in(self, word: str) -> int:
        pieces = self._tables[1]
        is_short = len(word) < _LONG_WORD
        within = pieces.keys() & _pieces_of(word) if is_short else filter(word.__contains__, pieces)
        return reduce(or_, map(pieces.__getitem__, within), 0)

    @cached_property
    def _tables(self) -> tuple[dict[int, Phrase], dict[str, int], int, int]:
        """The phrase before each spare bit, the bits of each piece, all first bits and all spare ones."""
        phrases, gives, firsts, bit = {}, defaultdict[str, int](int), 0, 1
        for phrase in self._phrases:
            firsts |= bit
            for literals, alternatives in _parts(phrase[0]):
                for pieces in _choices(alternatives or [[literal] for literal in literals]):
                    for piece in pieces:
                        gives[piece] |= bit
                    bit <<= 1
            phrases[bit] = phrase
            bit <<= 1
        return phrases, gives, firsts, sum(phrases)


_sieve_for = cache(_Sieve)


@lru_cache(maxsize=64)  # Each sieve meets a new word in turn.
def _pieces_of(word: str) -> set[str]:
    return {word[start:end] for end in range(len(word) + 1) for start in range(end + 1)}


def _choices(alternatives: _Alternatives) -> list[set[str]]:
    """Sets of pieces without a space, the most telling first. A text that holds has a piece of each."""
    ranked = []
    for needs in alternatives:
        sets = [
            pieces
            for need in needs
            for pieces in (
                [{piece} for piece in need.split(" ")] if isinstance(need, str) else _choices(need)
            )
        ]
        ranked.append(sorted(sets, key=lambda pieces: -min(map(len, pieces))) or [{""}])
    return [set().union(*(sets[rank % len(sets)] for sets in ranked)) for rank in range(_CHOICES)]


def _holds(alternatives: _Alternatives, text: str) -> bool:
    for needs in alternatives:
        for need in needs:
            if not (need in text if isinstance(need, str) else _holds(need, text)):
                break
        else:
            return True
    return False


@cache
def _parts(cue: str) -> list[tuple[list[str], _Alternatives]]:
    """For each part, a literal from each alternative, which settles most texts, and then all its needs."""
    parts: list[tuple[list[str], _Alternatives]] = []
    for part in cue.split("&"):
        if set(part).isdisjoint("\\[(?*+{.^$"):
            parts.append((part.split("|"), []))
        else:
            needs = _read_group(iter(re.findall(_TOKEN, part)))[0]
            literals = ((need for need in each if isinstance(need, str)) for each in needs)
            parts.append(([max(found, key=len, default="") for found in literals], needs))
    return parts


def _read_group(tokens: Iterator[str]) -> tuple[_Alternatives, str]:
    """What the pattern needs up to the end of the open group, and the token that closes it."""
    alternatives: _Alternatives = [[]]
    for token in tokens:
        if token[0] == ")":
            return alternatives, token
        if token == "|":
            alternatives.append([])
        elif token[0] == "(":
            group, closing = _read_group(tokens)
            if closing == ")" and not token.endswith("!"):
                alternatives[-1].append(group)
        elif token[0] not in "\\[.^$+" and token[-1] not in "?*}+":
            alternatives[-1].append(token)
    return alternatives, ""
