"""The homes that one caller sees: its own and, in a project, the user's as well."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Generic, NamedTuple, TypeVar

from t2a.capsule.tools.task import find_task
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow.workflow import Workflow
from t2a.store.cache.view import View
from t2a.store.clock import stamp
from t2a.store.errors import InputError
from t2a.store.home import user_home

if TYPE_CHECKING:
    from t2a.capsule.protocol.verdict import Verdict
    from t2a.memory.model.fields import Text
    from t2a.memory.model.record import MemoryRecord

T_co = TypeVar("T_co", covariant=True)
PROJECT, USER = "project", "user"


class FromHome(NamedTuple, Generic[T_co]):
    """What a reader found in one home."""

    home: str | None
    """PROJECT or USER, or None if the caller sees one home only."""
    result: T_co
    time: float
    as_of: str


class Homes:
    def __init__(
        self, own: Workflow, reader_has: Callable[[Text | MemoryRecord], bool] = lambda _: False
    ) -> None:
        """`reader_has` picks out the rules that the caller has loaded from files, which it is not sent."""
        self.own, self.reader_has = own, reader_has
        self.label = PROJECT if own.home.found_upward else None
        # Nothing is opened until it is read.
        self.user = own.for_home(user_home()) if own.home.found_upward else None

    def close(self) -> None:
        self.own.close()
        if self.user:
            self.user.close()

    def read(self, reader: Callable[[View], T_co], at: str | None = None) -> list[FromHome[T_co]]:
        """Read each home, the own one first. If `at` is an event, the other home is read at its time."""

        def read_one(home: str | None, workflow: Workflow, moment: str | None) -> FromHome[T_co]:
            return workflow.read(lambda view: FromHome(home, reader(view), view.time, view.label), moment)

        if self.user is None or not self.user.home.has_ledger:
            return [read_one(self.label, self.own, at)]
        if at is None:
            return [read_one(PROJECT, self.own, None), read_one(USER, self.user, None)]
        from t2a.store.cache.points import view_at

        if self.holding(view_at, at) is self.own:
            own = read_one(PROJECT, self.own, at)
            return [own, read_one(USER, self.user, stamp(max(own.time, 0)))]
        users = read_one(USER, self.user, at)
        return [read_one(PROJECT, self.own, stamp(users.time))._replace(as_of=users.as_of), users]

    def holding(self, find: Callable[[View, str], object], *ids: str) -> Workflow:
        """Choose the home that has these ids, such as `holding(find_task, task_id)`.

        `find` raises InputError for an id that a home lacks. If neither has it, the own home is chosen.
        """
        if self.user is None or not self.user.home.has_ledger:
            return self.own
        in_own = {name for name in ids if _has(self.own, find, name)}
        if in_own == set(ids):
            return self.own
        in_user = {name for name in ids if _has(self.user, find, name)}
        if in_user == set(ids):
            return self.user
        if in_own | in_user == set(ids):
            raise InputError(
                f"{min(in_own - in_user)} is in the project's home, and {min(in_user - in_own)} in your "
                "personal one. Run the command once for each home."
            )
        return self.own

    def undo(self, task_ids: Sequence[str], tool: RecordType | None = None) -> Verdict:
        """Reverse the commits of these tasks, in the home that has them."""
        workflow = self.holding(find_task, *task_ids)
        return self.labelled(workflow, workflow.undo(*task_ids, tool=tool))

    def named(self, label: str | None) -> Workflow:
        return self.user if self.user and label == USER else self.own

    def label_of(self, workflow: Workflow) -> str | None:
        return USER if workflow is self.user else self.label

    def labelled(self, workflow: Workflow, verdict: Verdict) -> Verdict:
        """Say in a verdict which home gave it, if the caller sees two."""
        home = self.label_of(workflow)
        return verdict.with_details(home=home) if home else verdict


def _has(workflow: Workflow, find: Callable[[View, str], object], name: str) -> bool:
    try:
        workflow.read(lambda view: find(view, name))
    except InputError:
        return False
    return True
