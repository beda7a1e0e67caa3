"""What changed between two points of history, who changed it, and how to undo it.

It reads only the commits that one of the points leaves out. Each tool says what they did to its records.
"""

from collections.abc import Callable
from functools import cache
from itertools import takewhile
from typing import NamedTuple

from t2a.capsule.reading import describe
from t2a.capsule.reading.preview import Preview, preview_undo
from t2a.capsule.tools.comparison import Comparison, DiffStep, Section, in_full, latest_undo
from t2a.capsule.tools.credit import credit_of, is_credited
from t2a.capsule.tools.reverts import undone_by
from t2a.capsule.tools.task import INPUT_TEXT
from t2a.capsule.workflow.policy import policy_at
from t2a.capsule.workflow.workflow import Workflow
from t2a.store.cache.points import view_at, whole
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json

_LONGEST_SOURCE = 300


class Point(NamedTuple):
    label: str
    """How it was resolved, in words."""
    time: float


class Diff(NamedTuple):
    start: Point
    end: Point
    sections: list[tuple[str, Section]]
    """Each after the name of its tool. Those of other commits, and of void ones, have none."""

    @property
    def is_empty(self) -> bool:
        return not any(section.changes for _, section in self.sections)

    def to_json(self) -> Json:
        found: Json = {"from": self.start.label, "to": self.end.label}
        for _, section in self.sections:
            found.setdefault(section.json_name or section.name, []).extend(
                c.to_json() for c in section.changes
            )
        return found


class _Commit(NamedTuple):
    """The change of a tool that compares nothing itself."""

    name: str
    label: str
    lines: list[tuple[str, str]]
    steps: list[DiffStep]
    undo: list[str]

    def to_json(self) -> Json:
        return self.steps[0]._asdict()


def diff(workflow: Workflow, start: str, end: str | None = None, by: str | None = None) -> Diff:
    """Compare two `--at` points. Without `end`, go up to the head and the present time.

    `by` keeps the entries in which that actor had a hand.
    """

    def read_all(present: View) -> Diff:
        found = outline(workflow, present, start, end, by)
        sections = [(name, part._replace(changes=in_full(part.changes))) for name, part in found.sections]
        _keep_accepted_undos(workflow, present, sections)
        return found._replace(sections=sections)

    return workflow.read(read_all)


def outline(workflow: Workflow, present: View, start: str, end: str | None, by: str | None) -> Diff:
    """Sort the changes into sections. Some are deferred, and no undo has been checked."""
    first, second = view_at(present, start), whole(present) if end is None else view_at(present, end)
    unsettled = present.admitted(first.hidden | second.hidden | present.contested())
    steps = {
        commit.id: _step(workflow, present, commit, _applies(second, commit))
        for commit in unsettled
        if _applies(first, commit) != _applies(second, commit)
    }
    comparison = Comparison(present, first, second, unsettled, steps)
    sections = [
        (name, part) for name, tool in workflow.tools.items() for part in tool.presenter.compare(comparison)
    ]
    compared = {name for name, _ in sections}
    others = [
        _listed(step, "+" if step.applies else "-") for step in steps.values() if step.tool not in compared
    ]
    sections.append(("", Section("records", "Checked records and other commits", others)))
    void = [c for c in unsettled if c.id in second.void and second.sees(c.id) and not first.sees(c.id)]
    if void:
        listed = [_listed(_step(workflow, present, commit, False), " ") for commit in void]
        sections.append(("", Section("void", "Void, and so changing nothing", listed)))
    if by is not None:
        theirs = {commit.id for commit in unsettled if is_credited(present, commit, by)}
        sections = [(name, _touched_by(section, theirs)) for name, section in sections]
    return Diff(Point(first.label, first.time), Point(second.label, second.time), sections)


def _listed(step: DiffStep, sign: str) -> _Commit:
    return _Commit(step.task_id, step.tool, [(sign, step.summary)], [step], [])


def _touched_by(section: Section, commits: set[str]) -> Section:
    kept = [change for change in section.changes if any(step.commit_id in commits for step in change.steps)]
    for change in kept:  # Undoing their part must leave other people's.
        change.steps[:] = [s if s.commit_id in commits else s._replace(undo=None) for s in change.steps]
    return section._replace(changes=kept)


def _keep_accepted_undos(workflow: Workflow, view: View, sections: list[tuple[str, Section]]) -> None:
    policy = policy_at(view)
    preview = cache(lambda *task_ids: preview_undo(workflow.tools, view, task_ids, policy))
    for name, section in sections:
        for change in section.changes if workflow.tools.named(name).presenter.foresees else ():
            change.steps[:] = _with_accepted_undo(change.steps, preview)


def _with_accepted_undo(steps: list[DiffStep], preview: Callable[..., Preview]) -> list[DiffStep]:
    """Offer to undo all of an entry's steps or, if that would be rejected, only its last change."""
    offered = [step for step in reversed(steps) if step.undo]
    run = list(takewhile(lambda step: step.memories == 1, offered)) or offered[:1]
    for task_ids in ([step.task_id for step in run], latest_undo(run[::-1])) if run else ():
        found = preview(*task_ids)
        if not found.refusals:
            leaves = found.changes[0].fate if found.total == 1 and run[0].memories == 1 else None
            kept = set(task_ids)
            marked = (step._replace(leaves=leaves) if step is run[0] else step for step in steps)
            return [step if step.task_id in kept else step._replace(undo=None) for step in marked]
        if found.refusals[0].code == "nothing_to_undo":
            break
    return [step._replace(undo=None) for step in steps]


def _applies(view: View, commit: Event) -> bool:
    return view.sees(commit.id) and commit.id not in view.void


def _step(workflow: Workflow, view: View, commit: Event, applies: bool) -> DiffStep:
    task_id, tool = commit.task_id or "", workflow.tools.named(commit.data["tool"])
    origin = next(view.events(task_id=task_id, types=["input"]), None)
    request = view.text(origin, INPUT_TEXT) if origin else None
    credit = credit_of(view, commit)
    return DiffStep(
        commit.id,
        task_id,
        tool.name,
        commit.at,
        credit.actor,
        credit.approved_by,
        origin.id if origin else None,
        None if request is None else describe.one_line(describe.readable(request), _LONGEST_SOURCE),
        describe.summary(workflow, view, commit),
        len(tool.presenter.touched(commit)),
        applies,
        tool.presenter.undo_command(commit) if applies else None,
        credit.signer,
        undone_by(view, commit.id),
        tool.presenter.is_minor(commit),
        is_void=commit.id in view.void,
        person=credit.person,
    )
