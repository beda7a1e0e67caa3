"""The one workflow, for any tool: each method is one durable transaction."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar, runtime_checkable

from t2a.capsule.protocol.screening import screen, secret_in
from t2a.capsule.tools.registry import Registry
from t2a.capsule.tools.task import INPUT_TEXT, Reverts, Task, find_task
from t2a.capsule.tools.tool import Capsule, RecordType
from t2a.capsule.workflow.admitting import Admission
from t2a.capsule.workflow.foreign_capsules import ForeignCapsules
from t2a.constraints.language.invisible import visible
from t2a.store import errors
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.admission import DECISIVE
from t2a.store.format.event import Event, Json
from t2a.store.home import HomeLike, find_home
from t2a.store.ledger.ledger import Ledger

if TYPE_CHECKING:
    from t2a.capsule.protocol.folder import Handoff
    from t2a.capsule.protocol.verdict import Verdict
    from t2a.capsule.workflow.signed_approval import Signature
    from t2a.capsule.workflow.steps import Stage
    from t2a.store.keys.person import Person
    from t2a.store.ledger.transaction import Transaction

T = TypeVar("T")

_FAR_BEHIND = 86400.0
"""In seconds: more than a wrong time zone explains."""
TaskInput = str | Mapping[str, bytes]
"""The input of a task: its text, or several named texts."""


class Closing:
    """Closes itself at the end of a `with` block."""

    def close(self) -> None:
        raise NotImplementedError

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


@runtime_checkable
class ActsAfterCommit(Protocol):
    def after_commit(self, workflow: Workflow, commit: Event) -> None:
        """Finish or tidy once a commit is durable. A crash can skip this, so nothing may depend on it."""


class Workflow(Closing):
    """A home's ledger, with the built-in tools and any further `tools` that may write to it.

    A command that only reads opens one too, so what only writing needs is imported where it is used.
    """

    def __init__(self, home: HomeLike, actor: str | None = None, tools: Sequence[RecordType] = ()) -> None:
        self.home = find_home(home)
        self.tools = Registry(self.home, tools)
        projections = [Admission(self.tools), ForeignCapsules(), Reverts(), *self.tools.projections()]
        self.ledger = Ledger(self.home, projections, screen)
        self._actor = actor
        self._has_warned = False

    def close(self) -> None:
        self.ledger.close()

    @property
    def actor(self) -> str:
        return resolve_actor(self._actor)

    @cached_property
    def _person(self) -> str | None:
        from t2a.capsule.workflow.person import git_identity

        return git_identity(self.home)

    def for_home(self, home: HomeLike) -> Workflow:
        """Open another home, with the same tools and actor."""
        return Workflow(home, self._actor, self.tools.added)

    def read(self, reader: Callable[[View], T], at: str | None = None) -> T:
        return self.ledger.read(reader, at)

    def write(self, writer: Callable[[Transaction], T], actor: str | None = None) -> T:
        """Run steps of `steps.py` in one transaction, and then `after_commit` for what they committed."""

        def run(transaction: Transaction) -> tuple[Event | None, T, list[Event], str | None]:
            transaction.person = self._person
            head, result = transaction.parent, writer(transaction)
            return head, result, [r.event for r in transaction.records], transaction.enrolment_warning()

        head, result, events, warning = self.ledger.write(run, resolve_actor(actor or self._actor))
        if warning and not self._has_warned:
            self._has_warned = True
            _warn(warning)
        if head and events:
            _warn_if_behind(events[0], head)
        for commit in (event for event in events if event.type in DECISIVE):
            if isinstance(tool := self.tools.named(commit.data["tool"]), ActsAfterCommit):
                tool.after_commit(self, commit)
        return result

    def hand_off(
        self,
        tool: RecordType,
        request: TaskInput,
        compose: Callable[[Transaction, Task], Capsule],
        *,
        also_screen: Mapping[str, bytes] | None = None,
    ) -> Handoff:
        """Record an input and its capsule, and write the folder. Raises Refused for a secret.

        `compose` makes the capsule, and may append notes.
        """
        from t2a.capsule.protocol.verdict import Refused, Verdict
        from t2a.capsule.workflow import steps

        def record(transaction: Transaction) -> tuple[Task, dict[str, bytes]] | Verdict:
            task = steps.open_task(transaction, tool, _texts(request), also_screen=also_screen)
            if isinstance(task, Verdict):
                return task
            capsule = compose(transaction, task)
            task, files = steps.hand_off(transaction, tool, task, capsule)
            return task, files | dict(capsule.unrecorded)

        recorded = self.write(record)
        if isinstance(recorded, Verdict):
            raise Refused(recorded)
        return self.write_capsule(recorded[0].id, recorded[1])

    def write_capsule(self, task_id: str, files: Mapping[str, bytes], folder: Path | None = None) -> Handoff:
        from t2a.capsule.protocol.folder import Handoff, write_files

        folder = folder or self.home.tasks / task_id
        try:
            write_files(folder, files)
        except OSError as error:
            raise errors.explain(error, folder) from error
        return Handoff(task_id, folder, files)

    def direct(
        self,
        tool: RecordType,
        request: TaskInput,
        propose: Callable[[View, Task], Any],
        *,
        data: Json | None = None,
        outcome: str = "recorded",
        dry_run: bool = False,
        actor: str | None = None,
    ) -> Verdict:
        """Make a change that needs no handoff. `propose` writes the proposal, under the writer lock.

        If it raises, nothing is recorded. A dry run makes every check, and records nothing either.
        """
        from t2a.capsule.protocol.json_text import dump_json
        from t2a.capsule.protocol.verdict import Verdict
        from t2a.capsule.workflow import steps

        def record(transaction: Transaction) -> Verdict:
            verdict = task = steps.open_task(transaction, tool, _texts(request), data, outcome=outcome)
            if isinstance(task, Task):
                proposal = propose(transaction, task)
                if excess := tool.excess(proposal):
                    raise _RolledBack(Verdict("rejected", "", tuple(excess)))
                output = dump_json(proposal, indent=tool.proposal_indent)
                verdict = steps.submit(transaction, tool, task, output, "domain" if dry_run else "commit")
            assert isinstance(verdict, Verdict)
            if dry_run:
                raise _RolledBack(verdict)
            return verdict

        try:
            return self.write(record, actor)
        except _RolledBack as undone:
            verdict = undone.verdict
        if dry_run:
            return verdict
        return self.write(lambda writing: steps.withhold(writing, tool, data, verdict.violations), actor)

    def submit(self, task_id: str, output: bytes, stage: Stage = "commit") -> Verdict:
        """Take an answer that comes inline, with no folder."""
        from t2a.capsule.workflow import steps

        def record(transaction: Transaction, task: Task) -> Verdict:
            return steps.submit(transaction, self.tool_for(task, stage), task, output, stage)

        return self._write_to(task_id, record)

    def undo(self, task_id: str, *others: str, tool: RecordType | None = None, reason: str = "") -> Verdict:
        """Reverse these tasks' commits with one new one, in the way of `tool` or of the first one's."""
        tasks = self.read(lambda view: [find_task(view, name) for name in (task_id, *others)])
        tool, ids = tool or self.tools.named(tasks[0].tool), [task.id for task in tasks]
        if (reversal := tool.reversal(*ids)) is None:
            raise InputError(f"{ids[0]} cannot be undone. To replace what it did, propose another change.")
        request = f"revert {' '.join(ids)}" + (f": {reason}" if reason else "")
        return self.direct(tool, request, lambda view, task: reversal)

    def approve(self, task_id: str, proposal_id: str | None = None, *, key: Person | None = None) -> Verdict:
        """Commit a held proposal. Only call this with a person's answer in hand. A roster needs their key."""
        from t2a.capsule.workflow import approvals, steps

        signature = self._signature(task_id, proposal_id, key) if key else None

        def record(transaction: Transaction, task: Task) -> Verdict:
            if signature:  # The transaction that starts a roster is signed too.
                transaction.sign_as_device()
            held = approvals.require_held(transaction, task, proposal_id)
            return steps.approve(transaction, self._own_tool(held.task), held.task, held.proposal, signature)

        return self._write_to(task_id, record)

    def _signature(self, task_id: str, proposal_id: str | None, key: Person) -> Signature | None:
        """Have the person sign, with no lock held. Return None if the proposal would now be rejected."""
        from t2a.capsule.workflow import approvals, judge, signed_approval

        def statement(view: View) -> bytes | None:
            held = approvals.require_held(view, find_task(view, task_id), proposal_id)
            judgement = judge.judge(view, self._own_tool(held.task), held.task, held.proposal, "domain")
            if judgement.outcome == "rejected":
                return None
            return signed_approval.statement_for(view, held.proposal, judgement, fingerprint, is_hardware)

        fingerprint, is_hardware = key.public.fingerprint, key.public.is_hardware
        if (text := self.read(statement)) is None:
            return None
        armoured, signed = key.sign(text)
        return signed_approval.Signature(fingerprint, armoured.decode(), text, signed.was_touched)

    def deny(self, task_id: str, proposal_id: str | None = None, reason: str = "") -> Event:
        from t2a.capsule.workflow import approvals

        def record(transaction: Transaction, task: Task) -> Event:
            held = approvals.require_held(transaction, task, proposal_id)
            data = {"proposal": held.proposal.id, "validation": held.validation.id}
            texts = {"reason.txt": reason.encode(errors="replace")} if reason else None
            return transaction.append("approval", held.task.id, "denied", data=data, texts=texts)

        return self._write_to(task_id, record)

    def tool_for(self, task: Task, stage: Stage) -> RecordType:
        """Find the tool that can take an answer to this task as far as `stage`."""
        if task.handoff is None:
            raise InputError(f"Task {task.id} has no capsule, so it takes no answer. Start a new task.")
        return self.tools.named(task.tool) if stage == "core" else self._own_tool(task)

    def _own_tool(self, task: Task) -> RecordType:
        if task.tool not in self.tools:
            raise InputError(
                f"Task {task.id} belongs to another tool ({task.tool}), which alone has its checks. "
                "`t2a continue DIR` says how to resume it."
            )
        return self.tools[task.tool]

    def _write_to(self, task_id: str, writer: Callable[[Transaction, Task], T]) -> T:
        if not self.home.has_ledger:  # Fail on a read, since a write would create a ledger.
            self.read(lambda view: find_task(view, task_id))
        return self.write(lambda transaction: writer(transaction, find_task(transaction, task_id)))


class _RolledBack(Exception):
    """Takes back a dry run, or the input of a proposal that is past a limit."""

    def __init__(self, verdict: Verdict) -> None:
        self.verdict = verdict


def _warn_if_behind(written: Event, head: Event) -> None:
    if head.time - written.time > _FAR_BEHIND:
        _warn(
            f"this clock says {written.at[:10]}, but the event before was written on {head.at[:10]}. The "
            "write was recorded. If this clock is wrong, set it, and make the change again: decay counts "
            "from the time on record."
        )


def _warn(message: str) -> None:
    import logging

    logging.getLogger("t2a").warning("Warning: %s", message)


def resolve_actor(named: str | None) -> str:
    return _checked_actor((named or os.environ.get("T2A_ACTOR") or "").strip() or _login_name())


@lru_cache(maxsize=16)
def _checked_actor(actor: str) -> str:
    if len(actor) > 64 or visible(actor) != actor or "\n" in actor or "\t" in actor or secret_in(actor):
        raise InputError(
            "The actor must be a name of at most 64 printable characters. It can never be purged, so it may "
            "not hold a secret. Change --actor or T2A_ACTOR."
        )
    return actor


def _login_name() -> str:
    import getpass

    try:
        return getpass.getuser()
    except (OSError, KeyError, ImportError):  # A container may run as a user that has no name.
        return "unknown"


def _texts(request: TaskInput) -> Mapping[str, bytes]:
    return {INPUT_TEXT: request.encode(errors="backslashreplace")} if isinstance(request, str) else request
