"""What a rule is, and which commands and edits break it. This is pure code, which every hook imports."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from t2a.memory.model.globs import matches

if TYPE_CHECKING:
    from t2a.constraints.shell.patterns import CommandLine, Pattern

BLOCK = "block"
"""The effect of a rule that stops every matching call. With "remind", it stops only a session's first."""


class FileEdit(NamedTuple):
    path: str
    """From the project's top, with forward slashes."""
    added: bytes = b""
    """The lines that the edit adds, in UTF-8, each with its line feed."""
    numbers: Sequence[int] = ()
    """Where those lines are in the file, if that is known."""

    @classmethod
    def adding(cls, path: str, lines: Sequence[str], numbers: Sequence[int] = ()) -> FileEdit:
        text = "".join(line.removesuffix("\r") + "\n" for line in lines)
        return cls(path, text.encode(errors="replace"), numbers)


class Breach(NamedTuple):
    path: str
    line: int | None = None
    text: str = ""


class ToolRule(NamedTuple):
    """A rule as it is written. docs/rules.md gives the fields."""

    name: str
    reason: str
    effect: str
    breaks: Sequence[str | Mapping[str, str]]
    passes: Sequence[str | Mapping[str, str]]
    command: Pattern = ()
    needs: Pattern = ()
    paths: Sequence[str] = ()
    added: str = ""

    def to_json(self) -> dict[str, Any]:
        return {name: value for name, value in self._asdict().items() if value}

    def screened(self) -> ToolRule:
        """Return the rule as it may be printed, with any secret withheld."""
        from t2a.capsule.protocol.screening import without_secrets

        return ToolRule(**without_secrets(self.to_json()))

    def is_broken_by(self, call: CommandLine | FileEdit) -> bool:
        """Judge a call on its own, as if nothing that `needs` names had run before it."""
        if isinstance(call, FileEdit):
            return any(self.breaches(call))
        return bool(self.command) and call.runs(self.command, unless_after=self.needs)

    def breaches(self, edit: FileEdit) -> Iterator[Breach]:
        """Yield each added line that breaks the rule, or the file if it may not be edited at all."""
        if self.paths and not any(matches(glob, edit.path) for glob in self.paths):
            return
        if not self.added:
            yield from [Breach(edit.path)] if self.paths else ()
            return
        pattern, start, index = compiled(self.added), 0, 0
        while start < len(edit.added) and (found := pattern.search(edit.added, start, len(edit.added) - 1)):
            index += edit.added.count(b"\n", start, found.start())
            first = edit.added.rfind(b"\n", 0, found.start()) + 1
            start = edit.added.index(b"\n", found.end()) + 1
            text = edit.added[first : start - 1].decode(errors="replace")
            yield Breach(edit.path, edit.numbers[index] if edit.numbers else None, text)
            index += 1


def command_line(text: str, rules: Sequence[ToolRule], *, windows: bool = False) -> CommandLine:
    """Read a command, to hold these rules against it."""
    from t2a.constraints.shell.patterns import CommandLine

    patterns = [pattern for rule in rules for pattern in (rule.command, rule.needs) if pattern]
    return CommandLine(text, patterns, windows=windows)


def compiled(pattern: str) -> Any:
    """Compile a pattern so that one search finds the first of many lines that match. Raises ValueError."""
    import re2

    options = re2.Options()
    options.log_errors, options.never_capture, options.never_nl = False, True, True
    try:
        return re2.compile(b"(?m)" + pattern.encode(errors="replace"), options)
    except re2.error as error:
        raise ValueError(error.args[0].decode(errors="replace")) from None
