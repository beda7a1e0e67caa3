"""One version of one file, as lines and as words. Pygments says which words are code, and which comment."""

import posixpath
import re
from bisect import bisect_right
from collections.abc import Iterator
from enum import Enum
from fnmatch import fnmatchcase
from functools import cache, cached_property, lru_cache
from itertools import accumulate
from typing import Any, ClassVar, NamedTuple

from pygments import token
from pygments.lexer import Lexer, RegexLexer
from pygments.lexers import find_lexer_class_by_name, get_all_lexers

from t2a.memory.evidence.files import is_prose

MARGIN = r"#+|//+!?|/\*+|\*+/?|--+>?|<!--|;+|>"
"""What frames a comment's line. Wrapping the comment again moves it."""
_WORD = re.compile(r"""\\x[89a-f][0-9a-f]|\d+(?:\.\d+)+\w*|\w+|\\\n|\\n(?=")|\\?['"`]|-{3,}|\S""", re.ASCII)
_SAME = {"'": '"', "`": '"', "\\'": '"', '\\"': '"', "\\`": '"', "let": "var", "const": "var"}
_BEFORE_WRAPPING = ("=", ",", ":", "return", "import", "if", "elif", "while", "assert", "in")
_STRETCH = 200_000
"""A longer file is lexed in stretches of this many characters, so its end costs no more than its start."""
_RUN_UP = 20_000


class Role(Enum):
    CODE = "code"
    KEYWORD = "keyword"
    FUNCTION = "function"
    """The name in a function's definition."""
    STRING = "string"
    COMMENT = "comment"
    """Docstrings count as comments."""
    LAYOUT = "layout"
    """What a formatter adds or takes, such as a trailing comma."""


class Word(NamedTuple):
    text: str
    """In one spelling for all that mean the same, such as ' and "."""
    start: int
    end: int
    role: Role


class _ProseLexer(RegexLexer):
    tokens: ClassVar[dict[str, Any]] = {
        "root": [(r"(?s)(?<!`)<!--.*?-->", token.Comment), (r"[^<]+|<", token.Text)]
    }


class _UnknownLexer(RegexLexer):
    tokens: ClassVar[dict[str, Any]] = {
        "root": [
            (r"(?<!\S)(?:(?:#|//).*|(?s:/\*+\s.{0,20000}?(?<=\s)\*+/|<!--.{0,20000}?-->))", token.Comment),
            (r"[^#/<\n]+|[#/<\n]", token.Text),
        ]
    }


class Source:
    """Lines count from 0 here. The text is lexed only as far as someone asks for words."""

    def __init__(self, path: str, text: str) -> None:
        self.path, self.text, self.is_prose = path, text, is_prose(path)
        self._lexed: dict[int, tuple[list[int], list[Role], Iterator[tuple[int, Any, str]]]] = {}

    @cached_property
    def lines(self) -> list[str]:
        return self.text.removesuffix("\n").split("\n")

    @cached_property
    def starts(self) -> list[int]:
        """The offset of each line, and of the end of the last."""
        return [0, *accumulate(len(line) + 1 for line in self.lines)]

    def line_at(self, offset: int) -> int:
        return min(bisect_right(self.starts, offset), len(self.lines)) - 1

    def words_in(self, lines: range) -> list[Word]:
        return self.words(self.starts[lines.start], self.starts[lines.stop])

    def words(self, start: int, end: int) -> list[Word]:
        """Cut a span into words by one pattern, so that a fragment gives the same words as its file."""
        offsets, roles = self._tokens_up_to(start // _STRETCH, end)
        ignores_case = getattr(_lexer_for(self.path), "flags", 0) & re.IGNORECASE
        line_breaks = ("\\\n", "\\n") if self.path.endswith(".ipynb") else ("\\\n",)
        words = []
        for match in _WORD.finditer(self.text, start, end):
            spelling, role = match[0], roles[bisect_right(offsets, match.start(), hi=len(roles)) - 1]
            spelling = "---" if spelling.startswith("---") else _SAME.get(spelling, spelling)
            if ignores_case and role is Role.KEYWORD:
                spelling = spelling.lower()
            if not spelling.isspace():
                words.append(Word(spelling, *match.span(), Role.LAYOUT if spelling in line_breaks else role))
        return _with_layout(words, self.text)

    def _tokens_up_to(self, stretch: int, end: int) -> tuple[list[int], list[Role]]:
        """Give the offset and the role of each of the lexer's tokens in a stretch, at least up to `end`."""
        if stretch not in self._lexed:
            start = self.text.rfind("\n", 0, max(0, stretch * _STRETCH - _RUN_UP)) + 1
            start = max(start, (stretch - 1) * _STRETCH)
            text = self.text[start : (stretch + 2) * _STRETCH] + "\n"
            self._lexed[stretch] = [start], [], _lexer_for(self.path).get_tokens_unprocessed(text)
        offsets, roles, rest = self._lexed[stretch]
        while offsets[-1] < end and (following := next(rest, None)):
            roles.append(_role_of(following[1]))
            offsets.append(offsets[-1] + len(following[2]))
        return offsets, roles


source_of = lru_cache(maxsize=32)(Source)
"""Shares one lexing among the citations of a file."""


def _with_layout(words: list[Word], text: str) -> list[Word]:
    """Mark semicolons, trailing commas, and brackets that only let a long line break."""
    code = [at for at, word in enumerate(words) if word.role is not Role.COMMENT]
    spellings = ["", *(words[at].text for at in code), ""]
    is_wrapping: list[bool] = []
    for at, before, after in zip(code, spellings, spellings[2:], strict=False):
        word = words[at]
        if word.role is not Role.CODE:
            continue
        is_layout = word.text == ";" or (word.text == "," and after in (")", "]", "}"))
        if word.text == "(":
            is_layout = before in _BEFORE_WRAPPING and text.startswith("\n", word.end)
            is_wrapping.append(is_layout)
        elif word.text == ")" and is_wrapping:
            is_layout = is_wrapping.pop()
        if is_layout:
            words[at] = word._replace(role=Role.LAYOUT)
    return words


@cache
def _role_of(kind: Any) -> Role:
    if kind in token.Comment.Preproc or kind in token.Comment.PreprocFile or kind in token.Comment.Hashbang:
        return Role.CODE
    if kind in token.Comment or kind in token.String.Doc:
        return Role.COMMENT
    if kind in token.String or kind in token.Literal.Scalar:
        return Role.STRING
    if kind in token.Name.Function:
        return Role.FUNCTION
    return Role.KEYWORD if kind in token.Keyword or kind in token.Name.Builtin else Role.CODE


@cache
def _lexer_for(path: str) -> Lexer:
    """Choose by the file's name. Pygments' own look-up would load plug-ins, and take longer than lexing."""
    if is_prose(path):
        return _ProseLexer()
    name, suffix = posixpath.basename(path), posixpath.splitext(path)[1]
    by_suffix, by_name = _lexer_names()
    names = [each for pattern, each in by_name if fnmatchcase(name, pattern)] or by_suffix.get(suffix, [])
    if not names:
        return _UnknownLexer()
    if suffix[1:] in names:
        names = [suffix[1:]]
    lexer: Lexer = max(map(find_lexer_class_by_name, names), key=lambda each: each.priority)()
    return lexer


@cache
def _lexer_names() -> tuple[dict[str, list[str]], list[tuple[str, str]]]:
    """List the lexers for each suffix, and those for names such as `Makefile`."""
    by_suffix: dict[str, list[str]] = {".ipynb": ["json"]}
    by_name = []
    for _, aliases, patterns, _ in get_all_lexers(plugins=False):
        for pattern in patterns if aliases else ():
            if pattern.startswith("*."):
                by_suffix.setdefault(pattern[1:], []).append(aliases[0])
            else:
                by_name.append((pattern, aliases[0]))
    return by_suffix, by_name
