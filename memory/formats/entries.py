"""What every parser produces, and the limits that each entry must fit."""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

FORMATS = ("jsonl", "mcp", "mem0", "markdown", "basic-memory")
DEFAULT_TOPIC = "general"
MAX_STATEMENT = 4000
MAX_TOPIC = 200
# Context repeated on many statements must leave room for them, and keep the output linear in the input.
MAX_PREFIX = 1000
MAX_KEYWORDS = 20

_BOUNDARIES = (("\n\n",), ("\n",), (". ", "! ", "? ", "。", "！", "？"), ("; ", ", ", "；", "，"), (" ",))


class ImportEntry(NamedTuple):
    """One memory to import. `line` counts from 1."""

    statement: str
    topic: str
    line: int
    fields: Mapping[str, Any]
    """Its other fields, as a proposal gives them."""

    def having(self, **fields: Any) -> "ImportEntry":
        return self._replace(fields={**self.fields, **fields})


class UnreadableImport(ValueError):
    """The file, or one of its records, is refused."""

    def __init__(self, line: int, cause: str, remedy: str) -> None:
        super().__init__(f"line {line}: {cause}. {remedy}.")


def quoted(text: str) -> str:
    """Give a short, one-line excerpt for a message."""
    return repr(text if len(text) <= 60 else text[:57] + "...")


def naming(subject: str, statement: str) -> str:
    """Give the prefix that makes `statement` say what it is about, if it does not already."""
    text, name = statement.casefold(), subject[:MAX_PREFIX].casefold()
    at = text.find(name)
    around = text[max(at - 1, 0) : at] + text[at + len(name) : at + len(name) + 1]
    return "" if at >= 0 and not re.search(r"[a-z0-9_-]", around) else f"{subject[:MAX_PREFIX]}: "


class Parsed:
    """A file's entries, as its parser gathers them. Foreign text is fitted to our limits, with a note."""

    def __init__(self, *, keeps_going: bool, today: str) -> None:
        """`today` is the UTC date, by which a fact has expired or not."""
        self._keeps_going, self.today = keeps_going, today
        self.format = ""
        self.entries: list[ImportEntry] = []
        self.unreadable: list[tuple[int, str]] = []
        """The line and the cause of each record that was passed over, when told to keep going."""
        self.imports: list[str] = []
        """The paths that a rule file brings in with @."""
        self._notes: dict[object, tuple[int, str]] = {}

    @property
    def notes(self) -> list[str]:
        """Tell of all that was skipped or changed, each as `line N: ...`."""
        return [f"line {line}: {text}" for line, text in sorted(self._notes.values(), key=lambda n: n[0])]

    def note(self, line: int, message: str) -> None:
        self._notes[line, message] = line, message

    def note_once(self, line: int, message: str) -> None:
        """Note what would otherwise be said of every record."""
        self._notes.setdefault(message, (line, message))

    @contextmanager
    def record(self, line: int) -> Iterator[None]:
        """Wrap the reading of one record, so that its fault need not stop the rest."""
        try:
            yield
        except UnreadableImport as error:
            if not self._keeps_going:
                raise
            self.unreadable.append((line, str(error)))

    def add(
        self, line: int, text: str, topic: str, keywords: Iterable[str] = (), prefix: str = "", **fields: Any
    ) -> None:
        """Add `text`, in several parts if it is too long. Every part starts with `prefix`."""
        if not text.strip():
            self.note(line, "skipped an entry with no text")
            return
        if len(prefix) > MAX_PREFIX:
            self.note_once(line, f"shortened the context {prefix!r} that statements start with")
            prefix = prefix[: MAX_PREFIX - 5] + "...: "
        parts = list(_split(text.strip(), MAX_STATEMENT - len(prefix)))
        if len(parts) > 1:
            self.note(line, f"split into {len(parts)} memories of at most {MAX_STATEMENT:,} characters")
        if len(topic) > MAX_TOPIC:
            self.note_once(line, f"shortened the topic {topic!r} to {MAX_TOPIC} characters")
        topic = " ".join(topic[:MAX_TOPIC].split()) or DEFAULT_TOPIC
        fields["keywords"] = self._fitted(line, keywords, topic)
        self.entries += (ImportEntry(prefix + part, topic, line, fields) for part in parts)

    def _fitted(self, line: int, keywords: Iterable[str], topic: str) -> list[str]:
        kept: list[str] = []
        for position, word in enumerate(map(str.strip, keywords)):
            if position == MAX_KEYWORDS:
                self.note_once(line, f"kept only the first {MAX_KEYWORDS} tags, here and below")
                break
            if len(word) > MAX_TOPIC:
                self.note_once(line, f"left {quoted(word)} out of the keywords, as it is too long")
            elif word and word != topic and word not in kept:
                kept.append(word)
        return kept


def _split(text: str, size: int) -> Iterator[str]:
    start = 0
    while start < len(text):
        end = len(text) if len(text) - start <= size else _boundary(text, start, start + size)
        if part := text[start:end].strip():
            yield part
        start = end


def _boundary(text: str, start: int, end: int) -> int:
    """Find the last and strongest break before `end` that does not leave a scrap."""
    for marks in _BOUNDARIES:
        if (at := max(text.rfind(mark, start + (end - start) // 4, end) for mark in marks)) >= 0:
            return at + 1
    return end
