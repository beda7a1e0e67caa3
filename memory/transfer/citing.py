"""Place an imported file in its project, and make each of its rules cite the lines that state it."""

import os
import re
from functools import cached_property
from hashlib import sha256
from pathlib import Path

from t2a.capsule.protocol.decoding import decode_text
from t2a.memory.evidence.files import digest
from t2a.memory.evidence.project import Project
from t2a.memory.evidence.stated import Stated, governed_folder
from t2a.memory.formats.entries import MAX_STATEMENT, ImportEntry, Parsed
from t2a.memory.model.citation import HOLDS, Citation
from t2a.memory.model.fields import FIELDS
from t2a.memory.model.sameness import rule_key
from t2a.memory.model.state import State
from t2a.memory.transfer.rule_files import rule_paths
from t2a.store.format.event import Json
from t2a.store.home import Home


class ImportedFile:
    def __init__(self, given: str, home: Home) -> None:
        self.project = project = Project(home)
        self._stated = Stated(home, project.top)
        # A project's home goes with every clone. Any other may hold the CLAUDE.md of several projects.
        self._is_own = home.found_upward or Path(os.path.realpath(home.path.parent)) == project.top
        full = Path(os.path.realpath(os.path.dirname(given) or "."), os.path.basename(given))
        is_inside = full.is_relative_to(project.top)
        self.name = full.relative_to(project.top).as_posix() if is_inside else full.name
        self.identity = self.identity_of(self.name) if is_inside else _identity(full)
        self.folder = governed_folder(Path(self.name)) if project.is_project else ""
        """The folder that its rules are confined to, if any."""
        self.is_cited = is_inside and project.is_project and full.is_file()
        """False for a file that is not the project's, whose rules are only copied."""

    def identity_of(self, name: str) -> str:
        """Give what a later import will know one of the project's files by."""
        return _identity(name if self._is_own else self.project.top / name)

    def cited(self, parsed: Parsed, data: bytes) -> list[ImportEntry]:
        """Give each rule its citation. Of those in an export, keep the ones that hold here."""
        if parsed.format == "jsonl":
            return [self._cited_again(entry) for entry in parsed.entries]
        if parsed.format != "markdown" or not self.is_cited:
            return parsed.entries
        lines = decode_text(data).split("\n")
        ends = [*(entry.line - 1 for entry in parsed.entries[1:]), len(lines)]
        cited = []
        for entry, end in zip(parsed.entries, ends, strict=False):
            quote = _quote(entry, lines[entry.line - 1 : end])
            cited.append(entry.having(citations=self._in(self.name, entry.statement, quote)))
        return cited

    def together(self, entry: ImportEntry, state: State) -> ImportEntry | None:
        """Add a stored rule's other files to an entry. None if it cites the entry's file already."""
        cited = [each for wording in state.wordings for each in wording.text.citations]
        holding = {each.path: each.quote for each in cited if self._holds(each)}
        own = entry.fields.get("citations", [])
        if not own or "rule" not in own[0] or own[0]["path"] in holding:
            return None
        others = (each for path, quote in holding.items() for each in self._in(path, entry.statement, quote))
        return entry.having(citations=[*own, *others][: FIELDS["citations"].most])

    def of_copy(self, state: State) -> ImportEntry:
        """Cite for a rule that was copied from this file, which no longer has it. Other branches may."""
        text = state.text
        unsaid = {"path": self.name, "quote": text.statement, "rule": rule_key(text.statement)}
        citations = self.in_other_files(text.statement)[:1] or [unsaid | {"section": digest(text.topic)}]
        return ImportEntry(text.statement, text.topic, 0, {"about": list(text.about), "citations": citations})

    def in_other_files(self, statement: str) -> list[Json]:
        """Cite the project's other rule files that state a rule, since rules move and files are renamed."""
        return [given for path in self._other_files for given in self._in(path, statement, statement)]

    @cached_property
    def _other_files(self) -> list[str]:
        return [path for path in rule_paths(self.project) if path != self.name] if self.is_cited else []

    def _holds(self, citation: Citation) -> bool:
        return bool(citation.rule) and self._stated.standing(citation).evidence == HOLDS

    def _cited_again(self, entry: ImportEntry) -> ImportEntry:
        citations: list[Json] = []
        for each in entry.fields.get("citations", ()):
            citations += self._in(each["path"], entry.statement, each["quote"]) if "rule" in each else [each]
        return entry.having(citations=citations)

    def _in(self, path: str, statement: str, quote: str) -> list[Json]:
        """Cite a file, if it states a rule."""
        stated, key = self._stated.in_project(path), rule_key(statement)
        if key not in stated.lines:
            return []
        place = {"line": stated.lines[key], "section": stated.topics[key], "file_digest": stated.file_digest}
        return [{"path": path, "quote": quote, "rule": key, **place}]


def _identity(path: str | Path) -> str:
    return sha256(os.fsencode(path)).hexdigest()[:16]


def _quote(entry: ImportEntry, lines: list[str]) -> str:
    """Take, of the lines up to the next rule, those that are this rule's."""
    words = set(re.findall(r"\w+", entry.statement))
    ends = (at for at, line in enumerate(lines) if not words.issuperset(re.findall(r"\w+", line)))
    quote = "\n".join(lines[: next(ends, len(lines))]).rstrip()
    return quote if 0 < len(quote) <= MAX_STATEMENT else entry.statement
