"""Memory for Python callers. The CLI, the MCP server and the dashboard are thin views over this class."""

from __future__ import annotations

import math
import os
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Self, Unpack

from t2a.capsule.protocol.limits import STATEMENT_CHARACTERS, request_bytes
from t2a.capsule.tools.task import find_task
from t2a.capsule.workflow.workflow import Closing, Workflow
from t2a.memory.evidence.here import Here
from t2a.memory.model.citation import DOUBTED
from t2a.memory.model.fields import OPTIONAL, FieldArguments
from t2a.memory.model.record import MemoryRecord
from t2a.memory.reading import evidence, recall
from t2a.memory.reading.homes import FromHome, Homes
from t2a.memory.reading.recall import Recalled
from t2a.memory.tables import queries
from t2a.memory.tool import MemoryTool
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.home import HomeLike
from t2a.store.progress import StageProgress, reporting_to

if TYPE_CHECKING:
    from t2a.capsule.protocol.folder import Handoff
    from t2a.capsule.protocol.verdict import Verdict
    from t2a.capsule.workflow.steps import Stage
    from t2a.memory.reading.brief import Brief
    from t2a.memory.reading.history import MemoryVersion


class Memory(Closing):
    """The memory of one home. Safe to share between threads.

    In a project whose home was found upward, reading covers the user's home too, and a call that names a
    memory or a task goes to the home that has it.

    A change returns a Verdict. Wrong usage raises InputError, and a store that cannot be used StoreError.
    `at` takes an event id, an ISO 8601 time or an age such as "7d". `expect` is the version that a memory
    must still have, or the change is rejected as stale.
    """

    def __init__(self, workflow: Workflow) -> None:
        self._workflow = workflow
        self._homes = Homes(workflow)
        self._tool = workflow.tools[MemoryTool.name]

    @classmethod
    def open(cls, home: HomeLike = None, *, actor: str | None = None) -> Self:
        """Open a home: by default T2A_HOME, else the project's, else the user's. The first write makes it."""
        return cls(Workflow(home, actor))

    def close(self) -> None:
        self._homes.close()

    def remember(self, text: str) -> Handoff:
        """Hand a text to the calling agent, which proposes what to store. Raises Refused for a secret."""
        from t2a.memory.handoffs.remember import remember_capsule

        request_bytes(text)
        return self._workflow.hand_off(
            self._tool, text, lambda view, task: remember_capsule(view, task, text)
        )

    def consolidate(self) -> Handoff | None:
        """Hand over conflicts, near-duplicates and fading memories; None if there is nothing to do."""
        from t2a.memory.handoffs.consolidate import REQUEST, agenda, consolidation_capsule

        work = self._workflow.read(agenda)
        if not work.ids():
            return None
        return self._workflow.hand_off(
            self._tool, REQUEST, lambda view, task: consolidation_capsule(view, task, work)
        )

    def check(self, *, base: str | None = None) -> list[MemoryRecord]:
        """List the memories that cite or name a path, with their evidence; or those broken since `base`."""
        return evidence.check(self._homes, base)

    def repair(self) -> Handoff | None:
        """Hand over one home's doubted facts, the project's first; None if there are none."""
        from t2a.memory.evidence.checkout import Checkout
        from t2a.memory.handoffs.repair import REQUEST, is_upheld, repair_capsule

        doubted = [memory for memory in self.check() if memory.evidence in DOUBTED]
        doubted = [m for m in doubted if not self._homes.named(m.home).read(partial(is_upheld, memory=m))]
        if not doubted:
            return None
        own = [memory for memory in doubted if memory.home == doubted[0].home]
        workflow = self._homes.named(own[0].home)
        return workflow.hand_off(
            self._tool, REQUEST, partial(repair_capsule, doubted=own, checkout=Checkout(workflow.home))
        )

    def renew(self) -> list[str]:
        """Bring back the pruned facts whose citations hold, in one commit a home. Returns their ids."""
        from t2a.memory.review.renewal import renew

        faded = [memory for memory in self.check() if memory.faded and memory.is_proven]
        renewed = []
        for home in dict.fromkeys(memory.home for memory in faded):
            versions = {memory.id: memory.version for memory in faded if memory.home == home}
            if verdict := self._homes.named(home).write(partial(renew, tool=self._tool, versions=versions)):
                renewed += [change["memory_id"] for change in verdict.details.get("changes", ())]
        return renewed

    def validate(self, task_dir: str | os.PathLike[str]) -> Verdict:
        return self._submit_folder(task_dir, "domain")

    def commit(self, task_dir: str | os.PathLike[str]) -> Verdict:
        """Validate the folder's output.json, and commit it."""
        return self._submit_folder(task_dir, "commit")

    def submit(self, task_id: str, output: Any) -> Verdict:
        """Validate and commit an answer given as a JSON value, or as the text or bytes of one."""
        from t2a.capsule.protocol.json_text import answer_bytes

        workflow = self._homes.holding(find_task, task_id)
        return self._homes.labelled(workflow, workflow.submit(task_id, answer_bytes(output)))

    def add(
        self,
        statement: str,
        *,
        confidence: float | None = None,
        pinned: bool = False,
        **fields: Unpack[FieldArguments],
    ) -> Verdict:
        """Store a statement, with any of `topic`, `keywords`, `citations`, `about`, `kind` and `ran`.

        Each citation has a `path` from the project's top, and a `quote` from that file. A committed verdict's
        details list `similar` memories, so that contradictions get noticed.
        """
        _require_known(fields)
        verdict = self._change(
            "add", statement=statement, confidence=confidence, pinned=pinned or None, **fields
        )
        if verdict.status != "committed":
            return verdict
        similar = recall.alike(self._homes, verdict.details["memory_id"], statement)
        return verdict.with_details(similar=[each.to_json() for each in similar])

    def update(
        self,
        memory_id: str,
        statement: str | None = None,
        *,
        confidence: float | None = None,
        expect: int | None = None,
        **fields: Unpack[FieldArguments],
    ) -> Verdict:
        """Add a version, with the fields of `add`. What is omitted stays; a list replaces the earlier one.

        The statement of one side of a conflict keeps that whole side.
        """
        _require_known(fields)
        return self._change(
            "update", memory_id, statement=statement, confidence=confidence, expect=expect, **fields
        )

    def reinforce(
        self, memory_id: str, *, confidence: float | None = None, expect: int | None = None
    ) -> Verdict:
        return self._change("reinforce", memory_id, confidence=confidence, expect=expect)

    def forget(self, memory_id: str, *, here: bool = False, expect: int | None = None) -> Verdict:
        """Take a memory out of use on every branch, or with `here` only where its citations are broken."""
        return self._change("forget", memory_id, here=here or None, expect=expect)

    def pin(self, memory_id: str, *, expect: int | None = None) -> Verdict:
        return self._change("pin", memory_id, expect=expect)

    def unpin(self, memory_id: str, *, expect: int | None = None) -> Verdict:
        return self._change("unpin", memory_id, expect=expect)

    def restore(self, memory_id: str, *, expect: int | None = None) -> Verdict:
        return self._change("restore", memory_id, expect=expect)

    def revert(self, task_id: str, *others: str) -> Verdict:
        """Undo these tasks' commits with one new one. Rejected if later changes depend on them."""
        return self._homes.undo([task_id, *others], self._tool)

    def revert_by(
        self,
        actor: str,
        *,
        since: str | None = None,
        reason: str = "",
        dry_run: bool = False,
        expect: str | None = None,
    ) -> Verdict:
        """Undo all of an actor's changes to this home's memory in one commit. Others' corrections stay.

        The details say what changes, who was shown it, and what was written from it. `expect` is the `plan`
        of a dry run, and raises InputError if that is no longer what would be done.
        """
        from t2a.memory.sessions.incident import left_in_user_home, revert_by

        verdict = revert_by(self._workflow, actor, since, reason, dry_run=dry_run, expect=expect)
        if self._homes.user and self._homes.user.home.has_ledger:
            verdict.details["notes"].extend(left_in_user_home(self._homes.user, actor, since))
        return self._homes.labelled(self._workflow, verdict)

    def import_data(
        self,
        data: bytes,
        name: str = "input",
        *,
        format: str | None = None,
        pin: bool | None = None,
        dry_run: bool = False,
        replace: bool = False,
        keep_going: bool = False,
        progress: StageProgress | None = None,
    ) -> Verdict:
        """Store a file's new memories in one commit. Its `name` helps to detect the format.

        `replace` also forgets what the file no longer says; `keep_going` leaves out the entries that fail.
        With nothing new, or in a dry run that passes, the verdict is `accepted` and has no task id.
        """
        from t2a.memory.transfer.importer import Import

        with reporting_to(progress):
            job = Import(self._workflow, name, data, format, keep_going=keep_going)
            verdict = job.run(pin=pin, replace=replace, dry_run=dry_run)
        return self._homes.labelled(self._workflow, verdict)

    def export(self, format: str = "jsonl", *, pruned: bool = False) -> str:
        """Write out this home's own active memories, as "jsonl" or "markdown"."""
        from t2a.memory.transfer.exporter import export

        return self._workflow.read(lambda view: export(view, format, pruned=pruned))

    def get(self, memory_id: str, *, at: str | None = None) -> MemoryRecord:
        workflow = self._holding(memory_id)
        home = self._homes.label_of(workflow)
        found = workflow.read(lambda view: FromHome(home, [queries.find(view, memory_id)], view.time, ""), at)
        return evidence.records(self._homes, found)[0]

    def read(
        self, *, topic: str | None = None, at: str | None = None, all: bool = False, by: str | None = None
    ) -> list[MemoryRecord]:
        """List the active memories, the latest change last. `all` adds the rest; `by` names a writer."""
        return recall.read(self._homes, topic, at, all, by).memories

    def search(
        self, query: str, limit: int = 10, *, at: str | None = None, all: bool = False
    ) -> list[MemoryRecord]:
        """Find memories by their words, best first. Any string is a valid query."""
        return self.look_up(query, limit, at=at, all=all).memories

    def look_up(self, query: str, limit: int = 10, *, at: str | None = None, all: bool = False) -> Recalled:
        """Search, and also say how `at` was read and which pruned memories match better."""
        return recall.search(self._homes, query, limit, at, all)

    def brief(self, max_chars: int = 9000, *, measure: Callable[[str], int] = len) -> Brief:
        """Sum up what an agent should know at the start of its work, marked as untrusted data."""
        from t2a.memory.reading.brief import brief

        return brief(self._homes, max_chars, measure)

    def history(self, memory_id: str, *, at: str | None = None) -> list[MemoryVersion]:
        from t2a.memory.reading.history import history

        return self._holding(memory_id).read(lambda view: history(view, queries.find(view, memory_id).id), at)

    def _holding(self, memory_id: str) -> Workflow:
        return self._homes.holding(queries.find, memory_id)

    def _submit_folder(self, task_dir: str | os.PathLike[str], stage: Stage) -> Verdict:
        from t2a.capsule.protocol.folder import folder_named
        from t2a.capsule.workflow.submit_folder import submit_folder

        return submit_folder(self._homes.holding(find_task, folder_named(task_dir).name), task_dir, stage)

    def _change(self, op: str, memory_id: str | None = None, **given: Any) -> Verdict:
        from t2a.memory.review.direct import as_proposed

        if isinstance(given.get("confidence"), float) and not math.isfinite(given["confidence"]):
            raise InputError("The confidence is not a number. Give one from 0 to 1.")
        workflow = self._workflow
        if memory_id is not None:
            workflow = self._holding(memory_id)
            given["memory_id"] = workflow.read(lambda view: queries.find(view, memory_id).id)
        fields = as_proposed(workflow.home, given)
        # A longer statement is refused unrecorded, so the rest need not even be scanned.
        request = str(fields.get("statement", f"{op} {fields.get('memory_id')}"))[:STATEMENT_CHARACTERS]

        def propose(view: View, _: object) -> dict[str, Any]:
            if op == "update" and "statement" not in fields:
                (state,) = evidence.told_in(workflow.home, [queries.find(view, fields["memory_id"])], Here())
                if state.rivals:
                    raise InputError(f"{state.id} is in conflict. Give the statement that settles it.")
                fields["statement"] = state.text.statement
            return {"operations": [{"op": op, **fields}]}

        verdict = self._homes.labelled(workflow, workflow.direct(self._tool, request, propose))
        if verdict.status != "committed":
            return verdict
        return verdict.with_details(memory_id=verdict.details["changes"][0]["memory_id"])


def _require_known(fields: FieldArguments) -> None:
    if unknown := sorted(fields.keys() - OPTIONAL.keys()):
        raise TypeError(f"A memory has no field {unknown[0]!r}. Its fields are {', '.join(OPTIONAL)}.")
