"""What a tool supplies to the log, diff, approvals, sync's report and the dashboard."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from t2a.capsule.tools.case import Case, Review
    from t2a.capsule.tools.comparison import Comparison, DiffEntry, Foreseen, Section
    from t2a.capsule.tools.task import Task
    from t2a.store.cache.view import View
    from t2a.store.format.event import Event, Json


class Presenter:
    """Shows one record type's events. Nothing that it returns is stored, or affects a verdict."""

    foresees = False
    """Whether it has `foresee`. If not, a held proposal is shown by `explain_hold` alone."""

    def describe(self, view: View, commit: Event) -> str:
        """Describe a commit in one line, for `t2a log`."""
        return commit.outcome

    def describe_note(self, note: Event) -> str:
        return note.outcome

    def subject(self, view: View, task: Task, commit: Event) -> tuple[str | None, str] | None:
        """Give a committed task a title and an operation, where its input would say too little."""
        return None

    def details(self, view: View, commit: Event) -> Json:
        """Return the fields to add to the verdict of a commit."""
        return {}

    def touched(self, commit: Event) -> Sequence[str]:
        """List the ids of the records that a commit changed."""
        return ()

    def changes_in(self, view: View, commit: Event, limit: int) -> Sequence[DiffEntry]:
        """Say what a commit did to the first of those records."""
        return ()

    def compare(self, comparison: Comparison) -> Sequence[Section]:
        """Return this type's sections of `t2a diff`. With none, the diff lists its commits."""
        return ()

    def is_minor(self, commit: Event) -> bool:
        """Say whether a commit only confirms what others wrote, and so must not hide them."""
        return False

    def undo_command(self, commit: Event) -> str | None:
        """Return what a person types to undo a commit. The command takes further tasks at its end."""
        return None

    def foresee(self, view: View, review: Review, limit: int) -> Sequence[Foreseen]:
        """Say what the effect of a review would do now to the first of its records."""
        return ()

    def excerpt(self, case: Case, flagged: Sequence[int], size: int) -> tuple[Case, int]:
        """Cut a large proposal down, keeping its flagged entries, and count those that are left out."""
        return case, 0

    def explain_hold(self, view: View, validation: Event) -> list[str]:
        """Tell the approver what the proposal and the reasons for its hold do not."""
        return []

    def watch_sync(self, view: View) -> SyncWatch | None:
        """Start to follow a sync, if this type has something to say after it."""
        return None


class SyncWatch:
    """Follows one sync for one record type."""

    def moved(self, view: View, event_ids: Collection[str], *, is_sent: bool) -> None:
        """Note that these events of the view cross over, or would but for a dry run."""

    def report(self, view: View) -> Json:
        """Return fields for the sync's JSON, given the home as it is afterwards."""
        raise NotImplementedError

    def notes(self, report: Json, home_flag: str) -> Iterator[str]:
        """Put the report into words. A command in them ends with `home_flag`."""
        raise NotImplementedError
