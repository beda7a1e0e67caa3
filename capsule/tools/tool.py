"""A record type: all that it supplies to the workflow, the log, diff, sync and the dashboard."""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from types import MappingProxyType
from typing import TYPE_CHECKING, Any, NamedTuple, Protocol, TypeVar

from t2a.capsule.tools.task import Task
from t2a.store.cache.projection import Projection
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json
from t2a.store.home import Home

if TYPE_CHECKING:
    from t2a.capsule.protocol.verdict import Verdict
    from t2a.capsule.tools.added_checks import Proposed
    from t2a.capsule.tools.comparison import Change, Comparison, Foreseen, Section
    from t2a.capsule.tools.rules import Rule
    from t2a.constraints.model.check import Check
    from t2a.constraints.model.policy import Policy
    from t2a.constraints.model.violation import Violation
    from t2a.store.ledger.transaction import Transaction

T = TypeVar("T")

_NOTHING: Mapping[str, Any] = MappingProxyType({})


class Capsule(NamedTuple):
    """A question for the calling agent. The workflow adds task.json."""

    files: Mapping[str, bytes]
    """By path: prompt.md, input.json or inputs/..., and output.schema.json."""
    data: Mapping[str, Any] = _NOTHING
    """Structural facts for the handoff event, such as the ids that it showed. Never free text."""
    built_in: Sequence[str] = ()
    """The files that ship with t2a. They are stored once, and cannot be purged."""


class Case(NamedTuple):
    """All that a review may depend on, so that `verify` can make it again."""

    view: View
    """The past of the validation, at its time."""
    task: Task
    proposal: Event
    output: Any
    """The parsed proposal. After a handoff, it has passed the output schema."""
    policy: Policy
    observed: Any = None
    """What `Tool.observe` returned when the validation was made."""
    versions: Mapping[str, str] = _NOTHING
    """For a decision that is made again: the version of each rule that it recorded."""
    excused: Collection[str] = ()
    """Rules whose recorded verdict stands, and which are therefore not run."""

    def skips(self, family: str, check_id: str) -> bool:
        return self.policy.disables(family, check_id) or f"{family}.{check_id}" in self.excused

    def read_when_held(self) -> Json | None:
        """The `read` on which this proposal was first held, and so what its approver was shown."""
        held = (v for v in self.task.of_type("validation", self.proposal) if v.outcome == "needs_approval")
        return next((dict(validation.data.get("read", {})) for validation in held), None)

    def chosen(self, family: str, checks: Iterable[Check[T]], *, required: bool = False) -> list[Check[T]]:
        """Those to run, each in the version that applies. Policy cannot disable `required` ones."""
        return [
            check.at(self.versions.get(f"{family}.{check.id}"))
            for check in checks
            if not (f"{family}.{check.id}" in self.excused if required else self.skips(family, check.id))
        ]


class Review(NamedTuple):
    violations: Sequence[Violation] = ()
    holds: Sequence[Violation] = ()
    """Reasons that a person must approve it."""
    effect: Mapping[str, Any] = _NOTHING
    """The structural data of the commit. It must not depend on the time of the review."""
    texts: Mapping[str, bytes] = _NOTHING
    """The erasable texts of the commit."""
    read: Mapping[str, Any] = _NOTHING
    """Structural facts that the decision rested on, such as versions."""
    proposed: Sequence[tuple[str, Proposed]] = ()
    """For the checks that other packages add: each change, after its place in the proposal."""


class SyncWatch:
    """Follows one sync for one tool."""

    def moved(self, view: View, event_ids: Collection[str], *, is_sent: bool) -> None:
        """These events of the view cross over, or would but for a dry run."""

    def report(self, view: View) -> Json:
        """Fields for the sync's JSON, given the home as it is afterwards."""
        raise NotImplementedError

    def notes(self, report: Json, home_flag: str) -> Iterator[str]:
        """The same in words. A command in them ends with `home_flag`."""
        raise NotImplementedError


class Tool:
    """The base accepts whatever passes the schema. Keep a subclass's module cheap to import.

    One whose records leave copies of their text also has `copy_finder`: see `t2a.purge.search`.
    """

    name = "external"
    task_prefix = "task"
    ruleset = "0"
    """The version of all that `review` does apart from `rules`: the proposal's shape, and its effect.

    These are invariants. A `review` that changes must still give the old result for `Case.versions`.
    """
    event_type = "commit"
    proposal_indent: int | None = 2
    """How its direct proposals are written. None is one line, and several times quicker."""
    projections: Sequence[Projection] = ()
    foresees = False
    """Whether it has `foresee`, so that a held proposal is worth checking again for its card."""
    validate_command: Sequence[str] = ("t2a", "validate", "{task_dir}")
    resume_command: Sequence[str] = ()

    @classmethod
    def made_for(cls, home: Home, tools: Mapping[str, Tool]) -> Tool:
        """How the registry makes a built-in one."""
        return cls()

    def rules(self) -> Mapping[str, Rule]:
        """Its checks, each as `family.id`. Every validation records their versions."""
        return {}

    def excess(self, proposal: Any) -> Sequence[Violation]:
        """The limits that a proposal of any shape is past. Nothing of such a one is stored."""
        return ()

    def observe(self, case: Case) -> Any:
        """Read what the review needs from outside the ledger, as JSON. It is recorded with the validation."""
        return None

    def review(self, case: Case) -> Review:
        """The domain checks: a pure function of the case."""
        return Review()

    def is_recheckable(self, view: View, validation: Event) -> bool:
        """False if a text of another task, on which the review rested, has been purged."""
        return True

    def misstatement(self, past: View, event: Event) -> str | None:
        """What a handoff or a validation says of its past that is not true. No version excuses it."""
        return None

    def refusal(self, view: View, commit: Event) -> str | None:
        """Why a commit may never apply, whatever its validation says."""
        return None

    def needs_approval(self, view: View, commit: Event) -> bool:
        """Asked at admission, so it may rest only on the commit and on `view.governing(commit)`."""
        return False

    def outcome(self, effect: Mapping[str, Any]) -> str:
        """A few lower-case words for the subject of the Git commit. Never free text."""
        return "recorded"

    def describe(self, view: View, commit: Event) -> str:
        """One line for `t2a log`."""
        return commit.outcome

    def describe_note(self, note: Event) -> str:
        return note.outcome

    def subject(self, view: View, task: Task, commit: Event) -> tuple[str | None, str] | None:
        """A title and an operation for a committed task, where its input would say too little."""
        return None

    def touched(self, commit: Event) -> Sequence[str]:
        """The ids of the records that a commit changed."""
        return ()

    def changes_in(self, view: View, commit: Event, limit: int) -> Sequence[Change]:
        """What a commit did to the first of those records."""
        return ()

    def compare(self, comparison: Comparison) -> Sequence[Section]:
        """Its part of `t2a diff`. With none, its commits are listed as they describe themselves."""
        return ()

    def foresee(self, view: View, review: Review, limit: int) -> Sequence[Foreseen]:
        """What the effect of a review would do now to the first of its records."""
        return ()

    def excerpt(self, case: Case, flagged: Sequence[int], size: int) -> tuple[Case, int]:
        """A large proposal cut down for a card, with its flagged entries; and how many are left out."""
        return case, 0

    def is_minor(self, commit: Event) -> bool:
        """Whether it only confirms what others wrote, and so must not hide them."""
        return False

    def reversal(self, *task_ids: str) -> Json | None:
        """The direct proposal that undoes these tasks' commits together; None if there can be none."""
        return None

    def undo_command(self, commit: Event) -> str | None:
        """What a person types to propose that reversal. It takes further tasks at its end."""
        return None

    def watch_sync(self, view: View) -> SyncWatch | None:
        """Called before a sync, by a tool that has something to say after it."""
        return None

    def details(self, view: View, commit: Event) -> Json:
        """Fields to add to the verdict of a commit."""
        return {}

    def explain_hold(self, view: View, validation: Event) -> list[str]:
        """Lines for the person who decides, beyond the proposal and the reasons for the hold."""
        return []

    def after_commit(self, workflow: Writer, commit: Event) -> None:
        """Called once the commit is durable. A crash can skip it, so it may only finish or tidy."""


class Writer(Protocol):
    """As much of the workflow as a tool needs after its commit."""

    @property
    def tools(self) -> Mapping[str, Tool]: ...

    def read(self, reader: Callable[[View], T]) -> T: ...

    def write(self, writer: Callable[[Transaction], T]) -> T: ...

    def direct(
        self, tool: Tool, request: str, propose: Callable[[View, Task], Any], *, actor: str | None = None
    ) -> Verdict: ...
