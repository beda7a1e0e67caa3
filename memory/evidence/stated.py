"""Which rules a Markdown file states now. An imported rule holds while cutting its file again yields it."""

import json
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePath
from typing import NamedTuple

from t2a.memory.evidence.files import Unread, digest, fault_in, read_text
from t2a.memory.evidence.standing import Standing
from t2a.memory.model.citation import ELSEWHERE, HOLDS, Citation
from t2a.memory.model.sameness import rule_key
from t2a.store import disk
from t2a.store.home import Home

IN_ANY_FOLDER = ("AGENTS.md", "CLAUDE.md", "GEMINI.md")
_VERSION = 1
"""Raise it when files are cut differently, so that cached results are dropped."""


class Statements(NamedTuple):
    """What one file states. It holds no text of the file, and so may be cached."""

    file_digest: str = ""
    lines: Mapping[str, int] = {}
    topics: Mapping[str, str] = {}
    """The line of each rule and a digest of its topic, by the rule's key."""
    imports: Sequence[str] = ()
    """The paths that it brings in with @."""


class Stated:
    """Remembers what it has read, so make one for each reading."""

    def __init__(self, home: Home, top: Path) -> None:
        self._cache_folder, self._top = home.evidence_cache, top
        self.in_file = cache(self._in_file)
        self.in_project = cache(self._in_project)

    def standing(self, citation: Citation) -> Standing:
        """Weigh an imported rule. Its heading may be renamed, but it may not move to another."""
        stated = self.in_project(citation.path)
        topic = stated.topics.get(citation.rule)
        if topic and (topic == citation.section or citation.section not in stated.topics.values()):
            line = stated.lines[citation.rule]
            return Standing(HOLDS, citation.path, line - 1, line + citation.quote.count("\n"))
        return Standing(ELSEWHERE, citation.path, note="does not state this rule here")

    def with_imports(self, paths: Iterable[Path]) -> set[Path]:
        """Add to some files those that they bring in with @, at any depth."""
        found: set[Path] = set()
        pending = list(paths)
        while pending:
            if (real := Path(os.path.realpath(path := pending.pop()))) not in found:
                found.add(real)
                pending += (real.parent / os.path.expanduser(name) for name in self.in_file(path).imports)
        return found

    def _in_project(self, path: str) -> Statements:
        """Read a cited path. A teammate may have written it, so it must stay in the project."""
        is_inside = not fault_in(path) and "\0" not in path
        is_inside = is_inside and Path(os.path.realpath(self._top / path)).is_relative_to(self._top)
        return self.in_file(self._top / path) if is_inside else Statements()

    def _in_file(self, path: Path) -> Statements:
        if isinstance(text := read_text(str(path)), Unread):
            return Statements()
        kept = self._cache_folder / f"stated-{digest(f'{self._top} {path}')}-{_VERSION}.json"
        with suppress(OSError, ValueError, TypeError):
            if (stated := Statements(*json.loads(kept.read_bytes()))).file_digest == digest(text):
                return stated
        inside = path.relative_to(self._top) if path.is_relative_to(self._top) else PurePath(path.name)
        stated = _cut(inside, text)
        with suppress(OSError):
            kept.parent.mkdir(mode=0o700, exist_ok=True)
            disk.replace_file(kept, json.dumps(stated).encode())
        return stated


def governed_folder(path: PurePath) -> str:
    """Give the folder to which a file's rules are confined, if any. `path` is from the project's top."""
    folders = path.parts[:-1]
    if ".cursor" in folders:
        return "/".join(folders[: folders.index(".cursor")])
    is_nested = path.name in IN_ANY_FOLDER and not any(part.startswith(".") for part in folders)
    return "/".join(folders) if is_nested else ""


def _cut(path: PurePath, text: str) -> Statements:
    from t2a.constraints.language.folding import has_words
    from t2a.memory.formats.detect import parse

    try:
        parsed = parse(path.name, text.encode(), "markdown", folder=governed_folder(path))
    except ValueError:
        return Statements(digest(text))
    rules = {rule_key(each.statement): each for each in reversed(parsed.entries) if has_words(each.statement)}
    lines = {key: entry.line for key, entry in rules.items()}
    topics = {key: digest(entry.topic) for key, entry in rules.items()}
    return Statements(digest(text), lines, topics, parsed.imports)
