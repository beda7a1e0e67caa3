"""Import a file as one task and one commit, leaving out what the home has already seen."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from itertools import islice

from t2a.capsule.protocol.json_text import dump_json, same_json
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.workflow import approvals
from t2a.capsule.workflow.policy import policy_at
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.violation import Violation
from t2a.memory.formats.detect import parse
from t2a.memory.formats.entries import ImportEntry
from t2a.memory.model.decay import DAY, Strength
from t2a.memory.model.state import State
from t2a.memory.model.versions import IMPORT, TOOL_NAME
from t2a.memory.transfer.citing import ImportedFile
from t2a.memory.transfer.selection import FILE, Selection, firmness
from t2a.store import clock
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Json

LONG_IMPORT = 5000
"""So many entries take seconds, and are checked without the writer lock."""
_SECRETS_NAMED = 20
_KEPT_IN_A_MOVE = ("keywords", "confidence", "pinned")


class _NothingToRecord(Exception):
    """Holds the verdict of an import that needs no task of its own."""


class Import:
    """One file, parsed and ready to be stored. Raises InputError."""

    def __init__(
        self, workflow: Workflow, name: str, data: bytes, format: str | None, *, keep_going: bool
    ) -> None:
        self._workflow, self._keeps_going = workflow, keep_going
        self._file, today = ImportedFile(name, workflow.home), clock.stamp(clock.now())[:10]
        try:
            parsed = parse(name, data, format, folder=self._file.folder, today=today, keep_going=keep_going)
        except ValueError as error:
            raise InputError(f"{name}: {error} Nothing was imported.") from None
        self._format, self._notes = parsed.format, parsed.notes
        self._entries = self._file.cited(parsed, data)
        self._left_out = [
            Violation("format", "unreadable", f"/lines/{n}", why) for n, why in parsed.unreadable
        ]
        self._failing: set[str] = set()
        self._written: list[ImportEntry] = []
        """The entry behind each operation, up to those that forget."""
        self._summary: Json = {}

    def run(self, *, pin: bool | None, replace: bool, dry_run: bool) -> Verdict:
        self._entries = [_with_pin(entry, pin, self._format == "markdown") for entry in self._entries]
        workflow = self._workflow
        # A long write begins the ledger, which a dry run must not do.
        is_long = len(self._entries) >= LONG_IMPORT and (workflow.home.has_ledger or not dry_run)
        with workflow.ledger.long_write(workflow.actor) if is_long else nullcontext():
            # A secret hides the other findings, so it may take a second round to see them all.
            while self._keeps_going and (failures := self._failures(self._attempt(replace, dry_run=True))):
                self._failing.update(entry.statement for entry, _ in failures)
                self._left_out += (violation for _, violation in failures)
            verdict = self._attempt(replace, dry_run=dry_run)
        details = {
            **verdict.details,
            "format": self._format,
            "imported": self._summary["new"] if verdict.status == "committed" else 0,
            "dry_run": dry_run,
            **self._summary,
            "left_out": [violation.to_json() for violation in dict.fromkeys(self._left_out)],
        }
        violations = tuple(violation for _, violation in self._located(verdict))
        return Verdict(verdict.status, "" if dry_run else verdict.task_id, violations, details)

    def _attempt(self, replace: bool, *, dry_run: bool) -> Verdict:
        try:
            return self._workflow.direct(
                self._workflow.tools[TOOL_NAME],
                f"import {self._file.name} ({self._format})",
                lambda view, _: self._propose(view, replace),
                data={IMPORT: self._format, FILE: self._file.identity},
                outcome=IMPORT,
                dry_run=dry_run,
            )
        except _NothingToRecord as nothing:
            return Verdict(*nothing.args)

    def _propose(self, view: View, replace: bool) -> Json:
        chosen = Selection(view, self._file, self._format, self._entries, replace=replace)
        new = [entry for entry in chosen.new.values() if entry.statement not in self._failing]
        moved = [(entry, state) for entry, state in chosen.moved if entry.statement not in self._failing]
        # In the file's order, which the brief follows.
        written = sorted([*((entry, None) for entry in new), *moved], key=lambda pair: pair[0].line)
        self._written = [entry for entry, _ in written]
        self._summary = {
            "new": len(new),
            "moved": len(moved),
            "removed": len(chosen.dropped) if replace else 0,
            "unserved": len(chosen.dropped) if self._file.is_cited and not replace else 0,
            "skipped": dict(chosen.skipped),
            **_outlook(view, new),
            "notes": list(dict.fromkeys(map(_without_secret, self._notes + chosen.notes))),
        }
        operations = [_operation(entry, state) for entry, state in written]
        operations += ({"op": "forget", "memory_id": state.id} for state in chosen.dropped if replace)
        if not operations:
            raise _NothingToRecord("accepted", "")
        proposal = {"operations": operations}
        for held in approvals.queue(view):
            if IMPORT in held.task.input.data and same_json(held.output.encode(), dump_json(proposal)):
                raise _NothingToRecord("needs_approval", held.task.id, tuple(held.reasons))
        return proposal

    def _failures(self, verdict: Verdict) -> list[tuple[ImportEntry, Violation]]:
        return [(entry, violation) for entry, violation in self._located(verdict) if entry]

    def _located(self, verdict: Verdict) -> Iterator[tuple[ImportEntry | None, Violation]]:
        """Point each violation at its line in the file, since the user has never seen the proposal."""
        for violation in verdict.violations:
            _, _, position, *field = [*violation.path.split("/"), "", ""]
            if violation.check == "secret":
                most = None if self._keeps_going else _SECRETS_NAMED
                found = list(islice(_secrets_by_line(self._written), most))
                yield from found if found else [(None, violation)]
            elif position.isdigit() and int(position) < len(self._written):
                entry = self._written[int(position)]
                path = f"/lines/{entry.line}/{field[0]}".rstrip("/")
                yield entry, violation._replace(path=path, message=f"line {entry.line}: {violation.message}")
            else:
                yield None, violation


def _without_secret(note: str) -> str:
    """Withhold a note that quotes a secret. What is left out has passed no other check."""
    return f"{note.partition(':')[0]}: skipped a text that holds a secret" if secret_in(note) else note


def _outlook(view: View, entries: Sequence[ImportEntry]) -> Json:
    policy = policy_at(view)
    expiries = [
        Strength(confidence, 0.0, policy.decay_rate, policy.prune_threshold).expiry()
        for is_pinned, confidence in map(firmness, entries)
        if not is_pinned
    ]
    finite = [expiry for expiry in expiries if 0 <= expiry < float("inf")]
    return {
        "pinned": len(entries) - len(expiries),
        "decaying": len(finite),
        "pruned_within_days": int(max(finite) // DAY) + 1 if finite else None,
        "pruned_at_once": sum(expiry < 0 for expiry in expiries),
    }


def _operation(entry: ImportEntry, stored: State | None = None) -> Json:
    """Add an entry, or move a memory that says the same to the entry's place."""
    fields = {name: value for name, value in entry.fields.items() if value or name == "confidence"}
    if stored is None:
        return {"op": "add", "topic": entry.topic, "statement": entry.statement, **fields}
    changing = {name: value for name, value in fields.items() if name not in _KEPT_IN_A_MOVE}
    place = {"topic": entry.topic, "about": [], **changing}
    return {"op": "update", "memory_id": stored.id, "statement": stored.text.statement, **place}


def _secrets_by_line(entries: Sequence[ImportEntry]) -> Iterator[tuple[ImportEntry, Violation]]:
    """Find the lines behind a secret, since the workflow scans a proposal whole."""
    for entry in entries:
        if violation := secret_in(dump_json(_operation(entry)), f"line {entry.line}: the entry"):
            yield entry, violation._replace(path=f"/lines/{entry.line}")


def _with_pin(entry: ImportEntry, chosen: bool | None, default: bool) -> ImportEntry:
    choices = (chosen, entry.fields.get("pinned"), default)
    return entry.having(pinned=next(each for each in choices if each is not None))
