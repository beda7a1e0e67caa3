"""Decide what an import does with each entry, and with what the file contributed before."""

from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import PurePosixPath

from t2a.capsule.reading.describe import one_line
from t2a.capsule.tools.task import INPUT_TEXT
from t2a.constraints.language.folding import has_words
from t2a.memory.evidence.here import Here
from t2a.memory.formats.entries import ImportEntry
from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import ALIVE, FORGOTTEN, PURGED, State
from t2a.memory.model.versions import IMPORT
from t2a.memory.tables import queries, stored
from t2a.memory.transfer.citing import ImportedFile
from t2a.store.cache.view import View
from t2a.store.format.event import Event
from t2a.store.progress import counted

FILE = "file"
"""The key of the file's identity in an import's input event. An event that t2a 0.1 wrote has none."""


class Selection:
    def __init__(
        self, view: View, file: ImportedFile, format: str, entries: Sequence[ImportEntry], *, replace: bool
    ) -> None:
        self._view, self._time, self._here = view, view.time, Here()
        self._file, self._format, self._replace = file, format, replace
        self._said: set[int] = set()
        self.new: dict[int, ImportEntry] = {}
        self.moved: list[tuple[ImportEntry, State]] = []
        """Stored rules that get another heading, or the lines of another file."""
        self.dropped: list[State] = []
        """What the file contributed, and no rule file says any longer."""
        self.skipped: Counter[str] = Counter()
        """The number of skipped entries, by reason."""
        self.notes: list[str] = []
        for entry in counted("Comparing", entries, len(entries)):
            self._consider(entry)
        for key, state in self._contributed.items() if replace or format == "markdown" else ():
            if key not in self._said:
                self._consider_unsaid(state)

    def _consider(self, entry: ImportEntry) -> None:
        key = sameness_key(entry.statement)
        if self._format != "jsonl" and not has_words(entry.statement):
            self._skip(entry, "wordless", "skipped an entry with no words")
            return
        if first := self.new.get(key):
            self.new[key], weaker = (entry, first) if firmness(entry) > firmness(first) else (first, entry)
            self._skip(weaker, "repeated", f"skipped, as line {self.new[key].line} says the same")
        elif not (twins := self._twins(key)):
            self.new[key] = entry
        elif key not in self._said and (move := self._move(entry, twins, key)):
            self.moved.append(move)
        else:
            self._skip(entry, *self._why_not_again(entry, twins, key))
        self._said.add(key)

    def _consider_unsaid(self, state: State) -> None:
        is_dropped = not self._file.in_other_files(state.text.statement)
        if is_dropped:
            self.dropped.append(state)
        said = f'this file no longer says "{one_line(state.text.statement, 80)}"'
        if is_dropped and self._replace:
            self.notes.append(f"{said}, so {state.id} goes")
        elif not self._file.is_cited:  # The pinned copy would contradict an edited rule for ever.
            self.notes.append(f"{said}, which stays. Use --replace, or run `t2a-memory forget {state.id}`")
        elif not state.text.citations and state.is_active(self._time):
            # What an earlier release only copied is tied to its file too, or it would be served for ever.
            self.moved.append((self._file.of_copy(state), state))

    def _move(self, entry: ImportEntry, twins: list[State], key: int) -> tuple[ImportEntry, State] | None:
        about = entry.fields.get("about", [])
        for state in (each for each in twins if each.is_active(self._time) and queries.says(each, key)):
            is_own = key in self._contributed
            cited = self._file.together(entry, state)
            is_rule = is_own or any(each.rule for each in state.text.citations)
            if cited and (is_rule or key in self._from_project):
                return cited, state
            if is_own and self._replace and (state.text.topic, [*state.text.about]) != (entry.topic, about):
                return entry._replace(fields={"about": about}), state
        return None

    def _skip(self, entry: ImportEntry, reason: str, note: str) -> None:
        self.skipped[reason] += 1
        if note:
            self.notes.append(f"line {entry.line}: {note}")

    def _why_not_again(self, entry: ImportEntry, twins: list[State], key: int) -> tuple[str, str]:
        """Give a reason and a note. An old file must not undo what has happened to a statement since."""
        current = [state for state in twins if state.life == ALIVE and queries.says(state, key)]
        twin = (current or twins)[0]
        if active := next((state for state in current if state.is_active(self._time)), None):
            note = f"already stored as {active.id}, which decays. `t2a-memory pin {active.id}` keeps it"
            return "stored", note if entry.fields["pinned"] and not active.pinned else ""
        if twin.life == ALIVE and not current:
            return "changed", f"skipped, as {twin.id} said this and has been changed since"
        fate = twin.status(self._time)
        note = f"skipped, as {twin.id} says this and is {fate}. `t2a-memory restore {twin.id}` revives it"
        return fate, note

    @cached_property
    def _imports(self) -> dict[str, Event]:
        return {event.id: event for event in self._view.events(outcome=IMPORT, oldest_first=True)}

    @cached_property
    def _contributed(self) -> dict[int, State]:
        """By sameness, the file's memories that are alive and still say what it said."""
        return self._contributed_by(self._is_of_file)

    @cached_property
    def _from_project(self) -> dict[int, State]:
        """By sameness, the memories of all the project's files, which may be gone by now."""
        return self._contributed_by(
            lambda event: event.data.get(FILE) == self._file.identity_of(self._name_in(event, "markdown"))
        )

    def _is_of_file(self, event: Event) -> bool:
        if FILE in event.data:
            return bool(event.data[FILE] == self._file.identity)
        name = self._file.name if self._file.folder else PurePosixPath(self._file.name).name
        return self._name_in(event, self._format) == name

    def _name_in(self, event: Event, format: str) -> str:
        request = (self._view.text(event, INPUT_TEXT) or b"").decode(errors="replace")
        return request.removeprefix("import ").removesuffix(f" ({format})")

    def _contributed_by(self, is_source: Callable[[Event], bool]) -> dict[int, State]:
        found = {}
        for event in filter(is_source, self._imports.values()):
            commit = self._view.commit_of(event.task_id or "")
            for change in commit.data["effect"]["changes"] if commit else ():
                is_stated = change["op"] in ("add", "update")
                state = queries.state_of(self._view, change["memory"]) if is_stated else None
                if state and state.life == ALIVE and not state.rivals and self._is_unedited(state):
                    found[sameness_key(state.text.statement)] = state
        return found

    def _is_unedited(self, state: State) -> bool:
        first = stored.versions_of(self._view, state.id)[0].text if state.version > 1 else state.text
        return first is not None and first.statement == state.text.statement

    def _twins(self, key: int) -> list[State]:
        """List the memories that ever said this, but for those of other projects."""
        said = queries.with_statement(self._view, key)
        return [state for state in said if self._here.shows(state) and not self._was_taken_back(state)]

    def _was_taken_back(self, state: State) -> bool:
        """Reverting or replacing an import makes way for a better one, whereas `forget` is a decision."""
        if state.life != FORGOTTEN:
            return state.life == PURGED
        versions = stored.versions_of(self._view, state.id)
        return all(version.op != "forget" or version.source in self._imports for version in versions)


def firmness(entry: ImportEntry) -> tuple[bool, float]:
    return entry.fields["pinned"], entry.fields.get("confidence", 1.0)
