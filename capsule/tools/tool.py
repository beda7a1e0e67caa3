"""What a tool supplies to the workflow: a record type, which decides what may be committed."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple

from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.presenter import Presenter
from t2a.capsule.tools.task import Task
from t2a.constraints.model.violation import Violation
from t2a.store.cache.projection import Projection
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json
from t2a.store.home import Home

if TYPE_CHECKING:
    from t2a.capsule.tools.rules import Rule


class Capsule(NamedTuple):
    """A question for the calling agent. The workflow adds task.json."""

    files: Mapping[str, bytes]
    """By path: prompt.md, input.json or inputs/..., and output.schema.json."""
    data: Mapping[str, Any] = MappingProxyType({})
    """Structural facts for the handoff event, such as the ids that it showed. Never free text."""
    built_in: Sequence[str] = ()
    """The files that ship with t2a. They are stored once, and cannot be purged."""
    unrecorded: Mapping[str, bytes] = MappingProxyType({})
    """More files, under local/. They are written to the folder alone, so no sync carries them."""


class RecordType:
    """Decides on one tool's proposals. This base class accepts whatever passes the schema.

    Its `presenter` shows the results, and decides nothing. Keep a subclass's module cheap to import.
    """

    name = "external"
    task_prefix = "task"
    ruleset = "0"
    """The version of all that `review` does apart from `rules`: the proposal's shape, and its effect.

    These are invariants. A `review` that changes must still give the old result for `Case.versions`.
    """
    event_type = "commit"
    copy_finder = ""
    """The import path of its `Finder` (`t2a.purge.search`), if its records leave copies of their text."""
    proposal_indent: int | None = 2
    """How its direct proposals are written. None is one line, and several times quicker."""
    projections: Sequence[Projection] = ()
    validate_command: Sequence[str] = ("t2a", "validate", "{task_dir}")
    resume_command: Sequence[str] = ()

    @classmethod
    def made_for(cls, home: Home, tools: Mapping[str, RecordType]) -> RecordType:
        """Make a built-in record type for a home. The registry calls this."""
        return cls()

    @cached_property
    def presenter(self) -> Presenter:
        return Presenter()

    def rules(self) -> Mapping[str, Rule]:
        """List this type's checks, each as `family.id`. Every validation records their versions."""
        return {}

    def excess(self, proposal: Any) -> Sequence[Violation]:
        """List the limits that a proposal of any shape exceeds. Such a proposal is not stored at all."""
        return ()

    def can_leave_out(self, task: Task, fault: Violation) -> bool:
        """Say whether an answer may be reviewed without the part that breaks its schema."""
        return False

    def observe(self, case: Case) -> Any:
        """Read what the review needs from outside the ledger, as JSON. It is recorded with the validation."""
        return None

    def review(self, case: Case) -> Review:
        """Make this type's own checks. The result must depend on the case alone."""
        return Review()

    def is_recheckable(self, view: View, validation: Event) -> bool:
        """Return False if a review cannot be made again, as when a text that it read has been purged."""
        return True

    def misstatement(self, past: View, event: Event) -> str | None:
        """Say what a handoff or a validation claims about its past that is untrue, under any version."""
        return None

    def refusal(self, view: View, commit: Event) -> str | None:
        """Say why a commit may never apply, whatever its validation says."""
        return None

    def needs_approval(self, view: View, commit: Event) -> bool:
        """Tell whether a commit needs an approval, from it and `view.governing(commit)` alone."""
        return False

    def outcome(self, effect: Mapping[str, Any]) -> str:
        """Name an effect in a few lower-case words, for the Git commit's subject. Never use free text."""
        return "recorded"

    @staticmethod
    def escaped_review(view: View) -> list[str]:
        """List the commits that a stricter review reached too late, and that nobody has decided on."""
        return []

    def reversal(self, *task_ids: str) -> Json | None:
        """Write the direct proposal that undoes these tasks' commits together, or None if there is none."""
        return None
