"""Find the recorded task that a capsule folder stands for, and hold the folder against the record."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from t2a.capsule.tools.task import LOCATION_TEXT, Task, capsule_files, load_task
from t2a.constraints.model.violation import Violation
from t2a.store.cache.projection import Projection
from t2a.store.cache.view import View
from t2a.store.format.event import Event, digest

if TYPE_CHECKING:
    from t2a.capsule.protocol.folder import CapsuleFolder


class ForeignCapsules(Projection):
    """Other tools' capsules by folder and task.json, since their own ids, such as `demo`, recur."""

    name = "capsules"
    version = "1"
    schema = (
        "CREATE TABLE capsules (key TEXT, depth INTEGER, task_id TEXT, PRIMARY KEY (key, depth, task_id))",
    )
    types = ("handoff",)

    def apply(self, view: View, event: Event) -> None:
        if event.data.get("foreign"):
            location, task_file = view.text(event, LOCATION_TEXT), view.text(event, "task.json")
            if location is not None and task_file is not None:
                row = (_key(location, task_file), event.depth, event.task_id)
                view.tables_of(self.name).execute("INSERT OR IGNORE INTO capsules VALUES (?, ?, ?)", row)


def location_of(folder: os.PathLike[str]) -> bytes:
    return os.fsencode(os.path.realpath(folder))


def locate(view: View, folder: CapsuleFolder) -> Task | None:
    # The folder's name comes first: it still identifies a capsule whose task.json was edited.
    for task_id in dict.fromkeys([folder.path.name, folder.declared_id]):
        task = load_task(view, task_id)
        if task and task.handoff and not (folder.task and task.handoff.data.get("foreign")):
            return task
    key = _key(location_of(folder.path), folder.files.get("task.json", b""))
    query = "SELECT task_id FROM capsules WHERE key = ? ORDER BY depth, task_id"
    row = view.tables_of(ForeignCapsules.name).execute(query, (key,)).fetchone()
    return load_task(view, row[0]) if row else None


def faults_of(view: View, handoff: Event, folder: CapsuleFolder) -> list[Violation]:
    """List how a folder differs from the capsule that its handoff recorded."""
    recorded = capsule_files(view, handoff)
    if any(fault.code not in ("invalid_task", "missing_file") for fault in folder.violations):
        return folder.violations
    # A broken task.json hides the other files, which may be intact.
    paths = recorded.keys() | folder.files.keys() if folder.task else {"task.json"}
    remedy = f"Delete it and run `t2a inspect {folder.path}` to restore the capsule; write only the output."
    return [
        Violation("capsule", "capsule_edited", "", f"{path} is not as the handoff recorded it. {remedy}")
        for path in sorted(paths)
        if recorded.get(path) != folder.files.get(path)
    ]


def _key(location: bytes, task_file: bytes) -> str:
    return digest(location + b"\0" + task_file)
