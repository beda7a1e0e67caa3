"""Compare text as tokens, without what a formatter or a type checker has a person add or take."""

import re
from typing import NamedTuple

MARKER = r"[ \t]*(?:#+(?![\w\[!])|//+|--(?= )|/\*+|\*(?= )|<!--)"
"""What starts a line of comment."""
_TOKEN = r"\d+(?:\.\d+)+\w*|\w+|\\\n|\\?['\"`]|\S"
_SAME = {"'": '"', "`": '"', "\\'": '"', '\\"': '"', "\\`": '"', "let": "var", "const": "var"}
_END_OF_COMMENT = "\n"
_BEFORE_WRAPPING = ("=", ",", ":", "return", "import", "if", "elif", "while", "assert", "in")
_TYPED = (".py", ".pyi", ".ts", ".tsx")


class Span(NamedTuple):
    start: int
    end: int


class Tokens:
    def __init__(self, text: str, within: Span | None = None) -> None:
        """Trailing commas, line joins and the margin of a comment's later lines are left out."""
        self.text = text
        self.words: list[str] = []
        self.spans: list[tuple[int, int]] = []
        start, stop = within or (0, len(text))
        marker_at, tokens_in = re.compile(MARKER).match, re.compile(_TOKEN, re.ASCII).finditer
        margin = ""
        while start < stop:
            end = text.find("\n", start, stop) + 1 or stop
            marker = marker_at(text, start, end)
            if margin and not marker and not margin.endswith("*"):  # Code must not pass for more comment.
                self._append(_END_OF_COMMENT, (start - 1, start - 1))
            for match in tokens_in(text, marker.end() if marker and margin else start, end):
                if not match[0].isspace() and match[0] != "\\\n":
                    self._append(_SAME.get(match[0], match[0]), match.span())
            start, margin = end, marker[0] if marker else ""

    def _append(self, word: str, span: tuple[int, int]) -> None:
        if word in (")", "]", "}") and self.words[-1:] == [","]:
            del self.words[-1], self.spans[-1]
        self.words.append(word)
        self.spans.append(span)

    def end_of(self, wanted: "Tokens", index: int, path: str) -> int | None:
        """Where `wanted` ends in the text, if it starts at this token."""
        at, opened = 0, 0
        while at < len(wanted.words):
            if index == len(self.words):
                return None
            ours, theirs = self.words[index], wanted.words[at]
            if ours == theirs:
                index, at = index + 1, at + 1
            elif theirs == ";" or wanted._wraps(at) or (theirs == ")" and opened):
                opened += (theirs == "(") - (theirs == ")")
                at += 1
            elif ours == ";" or self._wraps(index) or (ours == ")" and opened):
                opened += (ours == "(") - (ours == ")")
                index += 1
            elif after := self._past_comment(index, path) or self._past_annotation(index, theirs, path):
                index = after
            else:
                return None
        return self.spans[index - 1][1]

    def _wraps(self, index: int) -> bool:
        """Whether it is a bracket that only lets a long line break."""
        return self.words[index - 1] in _BEFORE_WRAPPING and self.text.startswith("(\n", self.spans[index][0])

    def _past_comment(self, index: int, path: str) -> int | None:
        start = self.spans[index][0]
        if self.words[index] == _END_OF_COMMENT or not self.text[start - 1 : start].isspace():
            return None
        if not self.text.startswith("# " if path.endswith(".py") else ("# ", "// "), start):
            return None
        if not self.text[self.text.rfind("\n", 0, start) + 1 : start].strip():
            return (
                self.words.index(_END_OF_COMMENT, index) + 1
                if _END_OF_COMMENT in self.words[index:]
                else None
            )
        end = self.text.find("\n", start)
        return next((at for at in range(index, len(self.words)) if self.spans[at][0] > end >= 0), None)

    def _past_annotation(self, index: int, wanted: str, path: str) -> int | None:
        """A type that was added. One that the quote has must stay as it is."""
        is_result = self.words[index : index + 2] == ["-", ">"] and wanted == ":"
        if not (path.endswith(_TYPED) and (is_result or (self.words[index] == ":" and wanted in ",)={"))):
            return None
        depth = 0
        for at in range(index + 1, len(self.words)):
            word = self.words[at]
            if depth == 0 and word in ",)={:;}":
                return at if word == wanted else None
            depth += (word in "[(") - (word in "])")
        return None
