"""Find a quote in a text whatever its layout, or else the lines that took its place."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import groupby, islice

from t2a.memory.evidence.tokens import MARKER, Span, Tokens
from t2a.memory.model.citation import Citation

PROSE = (".md", ".mdx", ".rst", ".txt", ".adoc")
_WORD = r"[A-Za-z0-9_]+"
_OPERATOR = r"[\[(]|[.:]\w|[ \t]*(?:[-+*%^?|&]|/(?![/*])|// ?\d|<<|[<>!=]=)"
_STRING = r"""(?<!["'`])(?<!\w\w\w)(["'`])((?:\\.|(?!\1)[^\\\n])*)\1(?!["'`\w])"""
"""On one line, and neither a docstring nor a pair of apostrophes."""
MOST_PLACES = 200
_LONGEST_LINE = 400
_ALIKE, _CLOSE = 0.45, 0.7


def words_in(quote: str) -> list[str]:
    """In a script with no spaces, its characters."""
    if quote.isascii():
        return re.findall(_WORD, quote)
    words = ["".join(run) for is_word, run in groupby(quote, _is_word) if is_word]
    return words or [character for character in quote if character.isalnum()]


def places(citation: Citation, text: str) -> list[Span]:
    """Unless the quote `is_part`, one that is commented out or carried on by an operator is not it."""
    exact = citation.quote.strip()
    spans = [Span(at, at + len(exact)) for at in islice(_offsets(exact, text), MOST_PLACES)]
    spans = [span for span in spans if citation.is_part or _stands_alone(citation, text, span)]
    if len(spans) >= citation.times:
        return spans
    # A comment's text is compared without its margin, which re-wrapping moves.
    marker = re.match(MARKER, exact)
    for span in _laid_out(citation, text):
        if marker:
            fits = bool(re.match(MARKER, text[_line_start(text, span.start) : span.end])) or "*" in marker[0]
        else:
            fits = citation.is_part or _stands_alone(citation, text, span)
        if fits and not any(span.start < other.end and other.start < span.end for other in spans):
            spans.append(span)
    return spans


def nearest(quote: str, text: str, line: int) -> Span | None:
    """The whole lines that are most like the quote, if any are. Of equals, those nearest to `line`."""
    wanted = Tokens(quote).words
    height = quote.strip().count("\n") + 1
    starts = set()
    for word in _rarest(quote, text)[:3]:
        above = quote.strip().count("\n", 0, quote.strip().find(word))
        for at in islice(_offsets(word, text), 12):
            start = _line_start(text, at)
            for _ in range(above):
                start = _line_start(text, max(0, start - 1))
            starts.add(start)
    scored = []
    for start in starts:
        end = start - 1
        for _ in range(height):
            end = _line_end(text, end + 1)
        found = Tokens(text, Span(start, end)).words
        # `WAIT = 20` and `WAIT = compute(base)` share little but their start.
        score = max(_overlap(wanted, found), _ALIKE * (len(wanted) > 1 and wanted[:2] == found[:2]))
        scored.append((score, -abs(line_at(text, start) - line), Span(start, end)))
    return max(scored)[2] if scored and max(scored)[0] >= _ALIKE else None


def is_close(quote: str, lines: str) -> bool:
    """Whether these are surely the quote after an edit, and not just something like it."""
    wanted, found = Tokens(quote).words, Tokens(lines).words
    return wanted[:2] == found[:2] or _overlap(wanted, found) >= _CLOSE


def line_at(text: str, offset: int) -> int:
    return text.count("\n", 0, offset) + 1


def _overlap(first: list[str], second: list[str]) -> float:
    """Longer tokens say more."""
    ours, theirs = set(first), set(second)
    return 2 * sum(map(len, ours & theirs)) / (sum(map(len, ours)) + sum(map(len, theirs)) or 1)


def _offsets(part: str, text: str) -> Iterator[int]:
    """Where it stands as whole tokens."""
    at = text.find(part)
    while at >= 0:
        end = at + len(part)
        is_cut = (_is_word(part[0]) and _is_word(text[at - 1 : at])) or (
            _is_word(part[-1]) and _is_word(text[end : end + 1])
        )
        if not is_cut and not (
            part[-1].isdigit() and text[end : end + 1] == "." and text[end + 1 : end + 2].isdigit()
        ):
            yield at
        at = text.find(part, at + 1)


def _is_word(character: str) -> bool:
    return character == "_" or (character.isalnum() and character < "\u0e00")  # Later scripts have no spaces.


def _rarest(quote: str, text: str) -> list[str]:
    counted = sorted(
        (text.count(word), -len(word), word)
        for word in sorted(set(words_in(quote)), key=lambda w: (-len(w), w))[:12]
    )
    return [word for count, _, word in counted if count]


def _laid_out(citation: Citation, text: str) -> Iterator[Span]:
    """Only the text around the quote's rarest word is read, so a long file costs little more."""
    quote = citation.quote.strip().rstrip(",;")
    wanted, marker = Tokens(quote), re.match(MARKER, quote)
    while marker and wanted.spans and wanted.spans[0][0] < marker.end():
        del wanted.words[0], wanted.spans[0]
    words = [word for word in words_in(quote) if word not in ("var", "let", "const")] if wanted.words else []
    if not words or not all(word in text for word in words):
        return
    reach, read, whole = 4 * len(quote) + 200, 0, set(re.findall(_WORD, " ".join(words)))
    for at in islice(_offsets(_rarest(" ".join(words), text)[0], text), MOST_PLACES):
        if at + reach // 2 < read:
            continue
        start, read = _line_start(text, max(0, at - reach)), _line_end(text, at + reach)
        if not whole.issubset(re.findall(_WORD, text[start:read])):  # Quicker than making tokens.
            continue
        found = Tokens(text, Span(start, read))
        for index, word in enumerate(found.words):
            if word == wanted.words[0] and (end := found.end_of(wanted, index, citation.path)):
                span = Span(found.spans[index][0], end)
                if (
                    marker
                    or citation.path.endswith(PROSE)
                    or not _respaces_a_string(quote, text[slice(*span)])
                ):
                    yield span


def _respaces_a_string(quote: str, found: str) -> bool:
    """Tokens leave spacing out, but inside a string it is the value."""
    ours, theirs = ([m[2] for m in re.finditer(_STRING, each)] for each in (quote, found))
    return len(ours) == len(theirs) and any(
        one != other and "".join(one.split()) == "".join(other.split())
        for one, other in zip(ours, theirs, strict=True)
    )


def _stands_alone(citation: Citation, text: str, span: Span) -> bool:
    before = text[_line_start(text, span.start) : span.start]
    after = text[span.end : _line_end(text, span.end)]
    if not (before.strip() or after.strip()):
        return True
    if citation.path.endswith(PROSE):  # Re-wrapping puts any word beside a sentence.
        return "<!--" not in before
    if before.strip() and (
        before[-1] in "-!." or re.match(MARKER, before) or re.search(r"(?:#|//|\bnot) *$", before)
    ):
        return False
    quote = citation.quote.strip()
    if re.match(MARKER, quote) or text[span.end - 1] in ",;:([{":
        return True
    if re.match(_OPERATOR, after):
        return False
    is_setting = re.search(r"=|: |^return ", quote) and not before.strip() and not quote.endswith(",")
    return not (is_setting and re.match(r",? +[\w\"']|,[\w\"']", after))


def _line_start(text: str, at: int) -> int:
    floor = max(0, at - _LONGEST_LINE)
    return text.rfind("\n", floor, at) + 1 or floor


def _line_end(text: str, at: int) -> int:
    end = text.find("\n", at, at + _LONGEST_LINE)
    return min(len(text), at + _LONGEST_LINE) if end < 0 else end
