"""The file tools of a specialist: scoped, bounded, logged, and the source of its provenance."""

import hashlib
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Generic, NamedTuple, TypeVar

from t2a.agents.files.scoped import PathRefused, ScopedWorkspace, require_relative
from t2a.capsule.protocol.decoding import decode_text
from t2a.constraints.model.records import EvidenceProvenance
from t2a.store.format.event import Json

TOOL_NAMES = ("read_file", "glob", "grep")
MAX_FILE_BYTES = 2 * 1024 * 1024
MAX_RESULTS = 2000
MAX_LINE_CHARS = 400
MAX_GREP_BYTES = 64 * 1024 * 1024

T = TypeVar("T")


@dataclass(frozen=True)
class ToolResult(Generic[T]):
    data: T
    """Empty when the call was refused."""
    provenance: tuple[EvidenceProvenance, ...] = ()
    truncated: bool = False
    """A limit was reached, so there may be more."""
    error: str = ""

    @property
    def ok(self) -> bool:
        return not self.error


class GrepMatch(NamedTuple):
    path: str
    line: int
    text: str


class FileToolCall(NamedTuple):
    id: str
    tool: str
    argument: str
    error: str


class ToolContext:
    """Read-only access to the scoped files of one task. A refusal is a result, never an exception."""

    def __init__(
        self,
        root: Path | str,
        scopes: Sequence[str],
        *,
        tools: Collection[str] = TOOL_NAMES,
        upstream: Sequence[Json] = (),
    ) -> None:
        self.calls: list[FileToolCall] = []
        self._workspace = ScopedWorkspace(root, scopes, MAX_FILE_BYTES, upstream)
        self._tools = tools
        self._seen: dict[str, EvidenceProvenance] = {}

    @property
    def provenance(self) -> tuple[EvidenceProvenance, ...]:
        """List the hash of each file that was read or matched, as it was last seen."""
        return tuple(self._seen.values())

    def read_file(self, path: str) -> ToolResult[str]:
        """Read the text of a file, with LF line ends."""

        def read(call_id: str) -> ToolResult[str]:
            text, source = self._read(path, call_id)
            return ToolResult(text, (source,))

        return self._call("read_file", path, "", read)

    def glob(self, pattern: str = "**") -> ToolResult[tuple[str, ...]]:
        """List the scoped files that match a pattern, such as `**/*.py`. It starts at the workspace root."""

        def find(call_id: str) -> ToolResult[tuple[str, ...]]:
            paths = tuple(islice(self._workspace.files(pattern), MAX_RESULTS + 1))
            return ToolResult(paths[:MAX_RESULTS], truncated=len(paths) > MAX_RESULTS)

        return self._call("glob", pattern, (), find)

    def grep(self, pattern: str, path: str = "**") -> ToolResult[tuple[GrepMatch, ...]]:
        """Find the lines that match a regular expression, in the scoped text files that match `path`."""
        return self._call("grep", f"{pattern} in {path}", (), lambda call: self._search(pattern, path, call))

    def _search(self, pattern: str, glob: str, call_id: str) -> ToolResult[tuple[GrepMatch, ...]]:
        try:
            expression = re.compile(pattern)
        except (re.error, OverflowError) as error:
            raise PathRefused(f"{pattern!r} is not a regular expression: {error}.") from None
        matches: list[GrepMatch] = []
        provenance = []
        budget = MAX_GREP_BYTES
        for path in self._workspace.files(glob):
            try:
                text, source = self._read(path, call_id)
            except PathRefused:
                continue
            budget -= len(text.encode())
            lines = text.removesuffix("\n").split("\n")
            found = (
                GrepMatch(path, number, line[:MAX_LINE_CHARS])
                for number, line in enumerate(lines, 1)
                if expression.search(line)
            )
            if shown := list(islice(found, MAX_RESULTS - len(matches))):
                matches += shown
                snippet = hashlib.sha256("\n".join(match.text for match in shown).encode())
                provenance.append(source.model_copy(update={"snippet_hash": snippet.hexdigest()}))
            if next(found, None) or budget < 0:
                return ToolResult(tuple(matches), tuple(provenance), truncated=True)
        return ToolResult(tuple(matches), tuple(provenance))

    def _call(self, tool: str, argument: str, empty: T, run: Callable[[str], ToolResult[T]]) -> ToolResult[T]:
        call_id = f"{tool}-{len(self.calls) + 1}"
        try:
            if tool not in self._tools:
                raise PathRefused(f"This specialist may not use {tool}. Add it to the tools of its profile.")
            result = run(call_id)
        except PathRefused as refusal:
            result = ToolResult(empty, error=str(refusal))
        self.calls.append(FileToolCall(call_id, tool, argument, result.error))
        self._seen.update((item.path, item) for item in result.provenance)
        return result

    def _read(self, path: str, call_id: str) -> tuple[str, EvidenceProvenance]:
        data = self._workspace.read(path)
        if data is None:
            raise PathRefused(f"{path} cannot be read: No such file or directory.")
        try:
            text = decode_text(data)
        except ValueError:  # source in a legacy code page is still worth reading for its ASCII
            text = re.sub(r"\r\n?", "\n", data.decode("utf-8", "replace"))
        if "\0" in text:
            raise PathRefused(f"{path} is not a text file.")
        digest = hashlib.sha256(data).hexdigest()
        return text, EvidenceProvenance(path=require_relative(path), sha256=digest, tool_call_id=call_id)
