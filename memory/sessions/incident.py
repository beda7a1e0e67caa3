"""Undo one actor's work, and say how far it had spread."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import dropwhile

from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.reading.describe import summary
from t2a.capsule.reading.preview import preview_direct
from t2a.capsule.tools.credit import claimed, commits_by, credit_of, named
from t2a.capsule.tools.reverts import undone_by
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.violation import Violation
from t2a.memory.model.versions import TOOL_NAME, memories_in, only_renews
from t2a.memory.reading.diff import MemoryChange
from t2a.memory.review.operations import REVERT
from t2a.memory.sessions.exposure import Showing, exposure_to
from t2a.memory.tables import queries, stored
from t2a.store import clock
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Event, Json, digest

_BESIDE = "for other branches"
_ALL = 1 << 62


def revert_by(
    workflow: Workflow, actor: str, since: str | None, reason: str, *, dry_run: bool, expect: str | None
) -> Verdict:
    start = _start(since)
    # A read comes first, which makes no home and needs no lock.
    found = workflow.read(lambda view: _survey(workflow, view, actor, start))
    if found.details["choices"] and not (dry_run or expect or found.status == "rejected"):
        several = Violation(REVERT, "several_people", "", "It would undo several people's work. Say whose.")
        found = found._replace(status="rejected", violations=(several,))
    if dry_run or found.status == "rejected":
        return found.with_details(dry_run=dry_run)
    details = {**found.details, "dry_run": False}

    def propose(view: View, _: object) -> Json:
        details.update(_survey(workflow, view, actor, start).details)
        if not details["tasks"] or expect not in (None, details["plan"]):
            raise InputError("Memory has changed since the preview, so nothing was undone. Preview it again.")
        return _proposal(actor, details["tasks"])

    command = f"revert --by {actor}" + (f" --since {since}" if since else "")
    request = f"{command}: {reason}" if reason else command
    return workflow.direct(workflow.tools[TOOL_NAME], request, propose).with_details(**details)


def left_in_user_home(user: Workflow, actor: str, since: str | None) -> list[str]:
    """What an agent captures from the user's words goes there, and not to the project."""
    count = len(user.read(lambda view: commits_by(view, actor, TOOL_NAME, _start(since))))
    note = f"They also made {count:,} of the commits in your personal home. Add --user to undo those."
    return [note] if count else []


def _start(since: str | None) -> float | None:
    return clock.require_time(since, day_starts=True).timestamp() if since else None


def _proposal(actor: str, task_ids: list[str]) -> Json:
    """It names the tasks, so that `verify` need not know what the actor's name meant at the time."""
    return {"operations": [{"op": REVERT, "by": actor, "task_id": task_ids[0], "with_tasks": task_ids[1:]}]}


def _survey(workflow: Workflow, view: View, actor: str, since: float | None) -> Verdict:
    everything = commits_by(view, actor, since=since)
    commits = [each for each in everything if each.data["tool"] == TOOL_NAME and not only_renews(each)]
    task_ids = [commit.task_id or "" for commit in commits]
    standing = [commit for commit in commits if not undone_by(view, commit.id)]
    people = sorted({person for commit in standing if (person := credit_of(view, commit).person)})
    if commits:
        preview = preview_direct(workflow.tools[TOOL_NAME], view, _proposal(actor, task_ids), limit=_ALL)
        refusals, holds, changes = preview.refusals, preview.holds, preview.changes
    else:
        period = " since then" if since else ""
        message = f"{actor!r:.80} changed no memory here{period}. `t2a log --type commit` shows who did."
        refusals, holds, changes = [Violation(REVERT, "nothing_to_undo", "", message)], [], []
    memories = [_with_remarks(change) for change in changes if isinstance(change, MemoryChange)]
    outcomes = [(each["id"], each["after"]["version"], each["status"], each["new"]) for each in memories]
    reworded = {each["id"] for each in memories if "statement" in each["fields"]}
    showings = exposure_to(view, commits)
    details = {
        "tasks": task_ids,
        "already_undone": len(commits) - len(standing),
        "choices": [f"{actor.partition(' for ')[0]} for {person}" for person in people if people[1:]],
        "memories": memories,
        "kept": list(_corrected(view, commits, reworded)),
        "shown": [showing._asdict() for showing in showings],
        "derived": list(_derived(workflow, view, showings, set(task_ids))),
        "notes": list(_notes(everything, people)),
        "plan": digest(json.dumps([task_ids, outcomes]).encode())[:16] if commits else "",
    }
    if refusals:
        return Verdict("rejected", "", tuple(refusals), details)
    return Verdict("needs_approval" if holds else "accepted", "", tuple(holds), details)


def _notes(commits: Sequence[Event], people: Sequence[str]) -> Iterator[str]:
    others = Counter(commit.data["tool"] for commit in commits if commit.data["tool"] != TOOL_NAME)
    for tool, count in others.items():
        yield f"Not undone: {count:,} of their commits to {tool}. `t2a diff --by` shows how to undo them."
    if people[1:]:
        yield f"These commits were made for {len(people):,} people: {', '.join(map(claimed, people))}."


def _with_remarks(change: MemoryChange) -> Json:
    """Add a line for each field that changes, apart from the statement and the pin."""
    before, after = (
        {**each.to_json(), _BESIDE: each.beside} if each else {} for each in (change.before, change.after)
    )
    names = [name for name in change.fields if name not in ("statement", "pinned", "retired")]
    names += [name for name in ("conflicts", _BESIDE) if before.get(name) != after.get(name)]
    remarks = [f"{name}: {_in_words(before.get(name))} -> {_in_words(after.get(name))}" for name in names]
    remarks += ["its use where its lines are broken changes"] if "retired" in change.fields else []
    return {**change.to_json(), "remarks": remarks}


def _in_words(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.2f}"
    return json.dumps(value, ensure_ascii=False) if value else "none"


def _corrected(view: View, commits: list[Event], reworded: set[str]) -> Iterator[str]:
    """The memories to which these commits gave words, and that are in use with somebody else's."""
    theirs = {commit.id for commit in commits}
    worded = (name for commit in commits for name in memories_in(commit) if f"{name}.json" in commit.texts)
    for name in dict.fromkeys(name for name in worded if name not in reworded):
        versions = stored.versions_of(view, name)
        said = {v.text.statement for v in versions if v.text and v.event_id in theirs}
        since = dropwhile(lambda version: version.event_id not in theirs, versions)
        corrections = {v.text.statement for v in since if v.text and v.op != REVERT} - said
        state = queries.state_of(view, name)
        if state and state.is_active(view.time) and state.text.statement in corrections:
            yield name


def _derived(workflow: Workflow, view: View, showings: list[Showing], undone: set[str]) -> Iterator[Json]:
    """What others committed from capsules that showed those versions. It stays, for a person to judge."""
    for task_id in dict.fromkeys(showing.task_id for showing in showings if showing.task_id not in undone):
        commit = view.commit_of(task_id) if task_id else None
        if commit and commit.id not in view.void and memories_in(commit):
            yield {
                "task_id": task_id,
                "actor": named(*credit_of(view, commit)[:2]),
                "at": commit.at,
                "summary": summary(workflow, view, commit),
                "memories": memories_in(commit),
            }
