"""The changes that escaped review: they were made beside a tightening or a pin that they had not seen."""

import json
from collections.abc import Collection, Iterator
from itertools import permutations

from t2a.capsule.tools.reverts import undone_by
from t2a.capsule.workflow.acknowledge import AcknowledgeTool
from t2a.capsule.workflow.policy import PolicyTool, policy_at
from t2a.constraints.model.policy import REVIEW_LEVELS
from t2a.memory.model.reviewed import is_reviewed
from t2a.memory.model.state import CONFIRMING, FORGOTTEN, ancestors
from t2a.memory.model.versions import TOOL_NAME, text_name
from t2a.memory.tables import stored
from t2a.store.cache.points import only_before
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json


def record_merge(view: View, merge: Event) -> set[str]:
    """Note what either side changed without the review of the other, and return those memories."""
    level = policy_at(view.governing(merge)).review
    if level == "none":
        return set()
    sides = {pair: view.admitted(only_before(view, *pair)) for pair in permutations(merge.parents, 2)}
    rows = [
        (memory_id, commit.id, merge.id)
        for (ours, theirs), commits in sides.items()
        for commit, memory_id in _escaping(view, commits, sides[theirs, ours], theirs, level)
    ]
    stored.tables_in(view).executemany("INSERT OR IGNORE INTO memory_unreviewed VALUES (?, ?, ?)", rows)
    return {row[0] for row in rows}


def _escaping(
    view: View, ours: list[Event], theirs: list[Event], their_head: str, level: str
) -> Iterator[tuple[Event, str]]:
    settings = (commit.data["effect"] for commit in theirs if commit.data["tool"] == PolicyTool.name)
    levels = (setting["value"] for setting in settings if setting["key"] == "review")
    missed = min(level, max(levels, key=REVIEW_LEVELS.index, default="none"), key=REVIEW_LEVELS.index)
    pinned = {change["memory"] for _, change in _changes(theirs) if change.get("pinned") or "words" in change}
    for commit, change in _changes(ours):
        name = change["memory"]
        if "approval" in commit.data:  # Its approver saw the words, but not that they would be a pin's.
            has_escaped = name in pinned and text_name(name) in commit.texts and "words" not in change
        else:
            is_pinned = name in pinned or (missed == "pinned" and _missed_pin(view, name, commit, their_head))
            has_escaped = (is_pinned and change["op"] not in CONFIRMING) or is_reviewed(view, change, missed)
        if has_escaped:
            yield commit, name


def _missed_pin(view: View, memory_id: str, commit: Event, their_head: str) -> bool:
    """Tell whether a pin reached both sides, but ours only after this commit."""
    pins = {version.event_id for version in stored.versions_of(view, memory_id) if version.pinned}
    return bool(pins and pins & only_before(view, their_head, commit.id))


def _changes(commits: list[Event]) -> Iterator[tuple[Event, Json]]:
    for commit in commits:
        if commit.data["tool"] == TOOL_NAME:
            yield from ((commit, change) for change in commit.data["effect"]["changes"])


def escapes(view: View, among: Collection[str] | None) -> list[tuple[str, str, str]]:
    """List the memory, the commit and the merge of each such change, of these memories or of all."""
    query = "SELECT * FROM memory_unreviewed"
    if among is None:
        return stored.tables_in(view).execute(query).fetchall()
    query += " WHERE memory_id IN (SELECT value FROM json_each(?))"
    return stored.tables_in(view).execute(query, (json.dumps(list(among)),)).fetchall()


def undecided(view: View, among: Collection[str] | None = None) -> dict[str, list[str]]:
    """Return the memories of each such commit that nobody has kept, undone or replaced since."""
    escaped: dict[str, set[str]] = {}
    for name, commit, merge in escapes(view, among):
        if view.sees(merge) and view.sees(commit) and commit not in view.void:
            escaped.setdefault(commit, set()).add(name)
    keepings = view.commits(AcknowledgeTool.name) if escaped else ()
    kept = {commit for keeping in keepings for commit in keeping.data["effect"]["events"]}
    found = {
        commit: [name for name in sorted(names) if not _is_settled(view, commit, name)]
        for commit, names in escaped.items()
        if commit not in kept
    }
    return {commit: names for commit, names in found.items() if names}


def _is_settled(view: View, commit_id: str, memory_id: str) -> bool:
    """Tell whether it was purged or undone, or a person has since approved the memory's words or its end."""
    if stored.is_purged(view, memory_id):
        return True
    if undone_by(view, commit_id):  # An undo cannot take one side out of a conflict of three.
        state = stored.state_from(view, stored.versions_of(view, memory_id))
        if not (state and state.rivals):
            return True
    query = "SELECT event_id FROM memory_versions WHERE memory_id = ? AND approved"
    approved = {each for (each,) in stored.tables_in(view).execute(query, (memory_id,))} - view.void
    versions = stored.versions_of(view, memory_id) if approved else []
    deciding = [v for v in versions if v.event_id in approved and (v.text or v.pinned or v.life == FORGOTTEN)]
    # An approved update says nothing for a text that it left standing.
    own = {version.wording_id for version in versions if version.event_id == commit_id}
    deciding = [version for version in deciding if own.isdisjoint(version.beside)]
    return any(version.event_id == commit_id for version in ancestors(versions, *deciding))
