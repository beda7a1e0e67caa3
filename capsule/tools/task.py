"""A task as the ledger records it, and how a capsule's files are stored in its handoff."""

import json
from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from t2a.store.cache.projection import Projection
from t2a.store.cache.view import View
from t2a.store.errors import InputError, UnknownId
from t2a.store.format.event import Event

INPUT_TEXT = "input.txt"
OUTPUT_TEXT = "output.json"
VIOLATIONS_TEXT = "violations.json"
OBSERVED_TEXT = "observed.json"
LOCATION_TEXT = "location.txt"
"""The folder of a capsule that lives outside the home."""

_MANIFEST = "files.json"
_STANDARD_FILES = ("task.json", "prompt.md", "input.json", "output.schema.json")


class Erased(InputError):
    def __init__(self, event: Event) -> None:
        super().__init__(f"A text of task {event.task_id} was purged or withheld. Start a new task.")


class Task(NamedTuple):
    id: str
    tool: str
    input: Event
    handoff: Event | None
    """None for a direct command."""
    events: list[Event]
    withdrawn: frozenset[str] = frozenset()
    """Events that the roster makes void. A denial or a cancellation among them closes nothing."""

    @property
    def is_cancelled(self) -> bool:
        """Tell whether a `note` with the outcome `cancelled` has closed the task without a commit."""
        return any(n.outcome == "cancelled" and n.id not in self.withdrawn for n in self.of_type("note"))

    def decisions_on(self, proposal: Event) -> list[Event]:
        """Return the approvals and denials of a proposal that count."""
        return [event for event in self.of_type("approval", proposal) if event.id not in self.withdrawn]

    def of_type(self, event_type: str, proposal: Event | None = None) -> list[Event]:
        """List the task's events of one type, oldest first. Given a proposal, only those that name it."""
        return [
            event
            for event in self.events
            if event.type == event_type and (proposal is None or event.data.get("proposal") == proposal.id)
        ]


def load_task(view: View, task_id: str) -> Task | None:
    events = view.task(task_id)
    if not events or events[0].type != "input":
        return None
    handoff = next((event for event in events if event.type == "handoff"), None)
    # A revoked device may still close its own tasks, such as its consent to a purge.
    withdrawn = frozenset() if events[0].id in view.withdrawn else view.withdrawn
    return Task(task_id, str(events[0].data.get("tool")), events[0], handoff, events, withdrawn)


def find_task(view: View, name: str) -> Task:
    """Find the task with this id, or with a unique prefix of it. Raises UnknownId."""
    if task := load_task(view, name):
        return task
    if len(name) >= 8 and name.isascii():
        matches = view.task_ids(name, limit=2)
        if len(matches) == 1 and (task := load_task(view, matches[0])):
            return task
    raise UnknownId("task", name)


def open_tasks(view: View, tools: Collection[str]) -> list[Task]:
    """List these tools' tasks that wait for an answer, newest first."""
    handoffs = view.events(types=["handoff"], committed=False)
    tasks = filter(None, (load_task(view, handoff.task_id or "") for handoff in handoffs))
    return [task for task in tasks if task.tool in tools and not task.is_cancelled]


class Reverts(Projection):
    """The task that undid each commit, for reverts.py."""

    name = "reverts"
    version = "1"
    schema = (
        """CREATE TABLE reverts (undone TEXT, depth INTEGER, id TEXT, task_id TEXT,
            PRIMARY KEY (undone, depth, id)) WITHOUT ROWID""",
    )
    types = ("commit",)

    def apply(self, view: View, event: Event) -> None:
        for undone in reverted_by(event):
            row = undone, event.depth, event.id, event.task_id
            view.tables_of(self.name).execute("INSERT OR IGNORE INTO reverts VALUES (?, ?, ?, ?)", row)


def reverted_by(commit: Event) -> list[str]:
    """List the commits that a commit undoes. Its effect names one, or a list of them."""
    if not (named := commit.data["effect"].get("reverts")):
        return []
    return [each for each in (named if isinstance(named, list) else [named]) if isinstance(each, str)]


def require_text(view: View, event: Event, name: str) -> bytes:
    text = view.text(event, name)
    if text is None:
        raise Erased(event)
    return text


def observed_in(view: View, validation: Event) -> Any:
    """Read what a validation recorded from outside the ledger, if anything. Raises Erased."""
    if OBSERVED_TEXT not in validation.texts:
        return None
    return json.loads(require_text(view, validation, OBSERVED_TEXT))


def answer_behind(view: View, event: Event) -> bytes | None:
    """Read the proposal that a validation or a commit names. None if it was purged."""
    proposal = view.event(event.data["proposal"])
    return view.text(proposal, OUTPUT_TEXT) if proposal else None


def as_texts(files: Mapping[str, bytes]) -> dict[str, bytes]:
    """Name a capsule's files for storage. A tool's own file names are free text, and stay out of paths."""
    texts = {path: files[path] for path in files if path in _STANDARD_FILES}
    manifest = {f"file-{index}": path for index, path in enumerate(sorted(files.keys() - texts.keys()))}
    if manifest:
        texts |= {name: files[path] for name, path in manifest.items()}
        texts[_MANIFEST] = json.dumps(manifest, indent=1).encode() + b"\n"
    return texts


def capsule_files(view: View, handoff: Event) -> dict[str, bytes]:
    """Read the files that a handoff recorded, by path. Raises Erased if one is gone."""
    paths = {name: name for name in _STANDARD_FILES if name in handoff.texts or name in handoff.assets}
    if _MANIFEST in handoff.texts:
        paths |= json.loads(require_text(view, handoff, _MANIFEST))
    return {path: require_text(view, handoff, name) for name, path in paths.items()}


def capsule_file(view: View, handoff: Event, role: str) -> bytes:
    """Read one file of a handoff, such as the `output_schema`, even if the others were purged."""
    from t2a.capsule.protocol.folder import DEFAULT_FILES, declared_files
    from t2a.capsule.protocol.json_text import parse_json

    if not handoff.data.get("foreign"):
        return require_text(view, handoff, DEFAULT_FILES[role])
    files = capsule_files(view, handoff)
    return files[declared_files(parse_json(files["task.json"]))[role]]
