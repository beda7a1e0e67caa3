"""The function or section around some lines, and their neighbours. A citation keeps only digests of them."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from t2a.memory.evidence.files import digest
from t2a.memory.evidence.text.quotes import indent_of
from t2a.memory.evidence.text.source import Role, Source, Word

_NEIGHBOURS = 2
_MOST_LINES = 2000
_WITH_TABLES = (".ini", ".cfg", ".toml", ".conf", ".service", ".editorconfig", ".gitconfig")
_CONTROL = {"if", "elif", "else", "for", "while", "do", "try", "except", "catch", "finally", "with"}
_CONTROL |= {"switch", "match", "case", "default", "when", "unless", "loop", "select", "begin", "rescue"}
_TYPES = {"class", "struct", "interface", "impl", "trait", "module", "namespace", "object"}
_FUNCTIONS = {"def", "fn", "func", "function", "fun", "sub"}
_TAIL = r"\s*(?:$|[)\]}]|\{\s*$)"
"""A line that starts nothing: it is empty, closes a bracket, or holds a function's brace."""


class CodeSection(NamedTuple):
    name: str
    """A digest of its heading, and of those that it lies under."""
    lines: range
    """Empty at the top of a file, or directly in a class, where an edit nearby says little."""


def section_at(source: Source, line: int) -> CodeSection:
    if source.is_prose:
        return _under_heading(source, line, r"(?m)^#{1,6} .*|^\S.*\n(?:={3,}|-{3,}|~{3,})$")
    if source.path.endswith(_WITH_TABLES):
        return _under_heading(source, line, r"(?m)^\[.*\]")
    names: list[str] = []
    start = None
    is_in_function = False
    for at, words in _headers(source, line):
        keywords = {word.text for word in words if word.role is Role.KEYWORD}
        is_function = _is_function(words, keywords)
        if at == line and not is_function:
            continue
        if is_function and not is_in_function:
            names, start, is_in_function = [], at, True
        elif not names and not keywords & _TYPES:
            start = at
        names.append(_name_of(words))
    return CodeSection(digest("/".join(names)), range(0) if start is None else _block(source, start))


def body_digest(source: Source, section: CodeSection) -> str:
    """Digest what a section says, without its comments and layout."""
    if not section.lines:
        return ""
    words = source.words_in(section.lines)
    return digest(" ".join(word.text for word in words if word.role not in (Role.COMMENT, Role.LAYOUT)))


def neighbours(source: Source, lines: range) -> str:
    """Digest the nearest lines above and below, too briefly for anyone to read them back."""
    sides = []
    for side in (range(lines.start - 1, -1, -1), range(lines.stop, len(source.lines))):
        filled = filter(None, ("".join(source.lines[at].split()) for at in side))
        sides += [digest(line)[:3] for line in islice(filled, _NEIGHBOURS)]
    return " ".join(sides)


def shared_neighbours(stored: str, source: Source, lines: range) -> float:
    """Give the share of a citation's neighbours that these lines have too."""
    ours = set(stored.split())
    return len(ours.intersection(neighbours(source, lines).split())) / len(ours) if ours else 0.0


def _under_heading(source: Source, line: int, heading: str) -> CodeSection:
    name, start, stop = "", 0, len(source.lines)
    for match in re.finditer(heading, source.text):
        if (at := source.line_at(match.start())) > line:
            stop = at
            break
        name, start = " ".join(re.findall(r"\w+", match[0])), at
    return CodeSection(digest(name), range(start, stop) if name else range(0))


def _headers(source: Source, line: int) -> Iterator[tuple[int, list[Word]]]:
    """Give a line, then those that it is indented under. `if`, `for` and the like name no section."""
    indent = indent_of(source.lines[line]) + 1
    for at in range(line, max(-1, line - _MOST_LINES), -1):
        text = source.lines[at]
        if indent_of(text) >= indent or re.match(_TAIL, text):
            continue
        words = [word for word in source.words_in(range(at, at + 1)) if word.role is not Role.COMMENT]
        if words or at == line:
            indent = indent_of(text)
        if words and not (words[0].role is Role.KEYWORD and words[0].text in _CONTROL):
            yield at, words
        if indent == 0:
            return


def _is_function(words: list[Word], keywords: set[str]) -> bool:
    if keywords & _FUNCTIONS:
        return True
    spellings = [word.text for word in words]
    is_named = any(word.role is Role.FUNCTION for word in words) and spellings[-1] != ";"
    return is_named or (spellings[-1] == "{" and ")" in spellings and not keywords & _TYPES)


def _name_of(words: list[Word]) -> str:
    """Leave out keywords and parameters, so that a new signature keeps a function's name."""
    name: list[str] = []
    for word in words:
        if word.role is Role.FUNCTION:
            return word.text
        if word.text in "(=" and name:
            break
        if word.role is not Role.KEYWORD and re.match(r"\w", word.text):
            name.append(word.text)
    return " ".join(name)


def _block(source: Source, start: int) -> range:
    indent, stop = indent_of(source.lines[start]), min(len(source.lines), start + _MOST_LINES)
    for at in range(start + 1, stop):
        text = source.lines[at]
        is_outside = indent_of(text) <= indent and not re.match(_TAIL, text)
        if is_outside and not re.match(r"\s*(?:#|//)", text):
            return range(start, at)
    return range(start, stop)
