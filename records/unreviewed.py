"""Changes that a merge brought in unchecked: past `review all`, or under a definition that then lost."""

from collections.abc import Collection, Iterable, Iterator
from itertools import permutations
from typing import Any

from t2a.capsule.tools.task import Erased
from t2a.capsule.workflow.acknowledge import AcknowledgeTool
from t2a.capsule.workflow.policy import PolicyTool, policy_at
from t2a.records import queries
from t2a.records.model import COLLECTION_TOOL, RECORDS_TOOL, Record, UnreviewedRecord
from t2a.records.terms import NAME
from t2a.store.cache.points import only_before
from t2a.store.cache.view import View
from t2a.store.format.event import Event


def record_merge(view: View, merge: Event) -> None:
    """Note what one side changed without approval while the other set `review` to `all`."""
    if policy_at(view.governing(merge)).review != "all":
        return
    for ours, theirs in permutations(merge.parents, 2):
        missed = view.admitted(view.governing_ids([theirs]) - view.governing_ids([ours]))
        settings = (commit.data["effect"] for commit in missed if commit.data["tool"] == PolicyTool.name)
        if not any((setting["key"], setting["value"]) == ("review", "all") for setting in settings):
            continue
        for commit in view.admitted(only_before(view, ours, theirs)):
            if commit.data["tool"] in (COLLECTION_TOOL, RECORDS_TOOL) and "approval" not in commit.data:
                row = commit.id, merge.id
                view.tables_of(NAME).execute("INSERT OR IGNORE INTO record_unreviewed VALUES (?, ?)", row)


def not_kept(view: View) -> set[str]:
    """Find the commits that escaped review, except those that a person has since approved."""
    rows = view.tables_of(NAME).execute("SELECT commit_id, merge_id FROM record_unreviewed")
    escaped = {commit for commit, merge in rows if view.sees(merge)}
    keepings = view.commits(AcknowledgeTool.name) if escaped else ()
    return escaped.difference(*(keeping.data["effect"]["events"] for keeping in keepings))


def undecided(view: View) -> list[Event]:
    """List those of them that are still in force. Whatever replaces one is approved, or listed itself."""
    defined = {definition.event_id for definition in queries.definitions(view)}
    return [c for c in view.admitted(not_kept(view)) if c.id in defined or any(_in_force(view, c))]


def marked(view: View, collection: str, records: Iterable[Record[Any]]) -> Iterator[Record[Any]]:
    escaped = not_kept(view)
    for record in records:
        latest = queries.heads(view, collection, record.key) if escaped else ()
        yield UnreviewedRecord(*record) if any(v.event_id in escaped for v in latest) else record


def misfits(view: View, event_ids: Collection[str]) -> Iterator[tuple[str, str]]:
    """Yield the records that these events wrote under a rival of today's definition, and that break it."""
    for defined in queries.definitions(view):
        ranked = {each.event_id for each in queries.ranked_definitions(view, defined.name)}
        rivals = ranked - view.governing_ids([defined.event_id])
        commits = view.admitted(event_ids) if rivals else ()
        for commit in (commit for commit in commits if rivals & view.governing_ids(commit.parents)):
            for version in _in_force(view, commit):
                is_governed = version.collection == defined.name and version.value is not None
                if is_governed and not _fits(view, defined, version):
                    yield version.collection, version.key


def _fits(view: View, defined: queries.Definition, version: queries.RecordVersion) -> bool:
    from t2a.capsule.protocol.bounded_schema import Budget, UnusableSchema
    from t2a.records.defining import compiled

    size = len(version.text or b"")
    try:
        schema = compiled(queries.rules_in(view, defined)["schema"])
        return not schema.faults(version.value, size, Budget(size))
    except (Erased, UnusableSchema):
        return False


def _in_force(view: View, commit: Event) -> Iterator[queries.RecordVersion]:
    """Yield the versions that a commit wrote, and that were neither replaced nor purged."""
    written = queries.written_by(view, commit)
    return (v for v in written if v.text and v in queries.heads(view, v.collection, v.key))
