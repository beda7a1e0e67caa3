"""Which capsules showed a version of a record."""

from collections.abc import Iterable, Iterator

from t2a.records import queries
from t2a.records.model import RECORDS_TOOL
from t2a.store.cache.points import after_event
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json


def capsules_showing(view: View, commits: Iterable[Event]) -> Iterator[Json]:
    """Yield each capsule that showed a version which these commits wrote, oldest first."""
    written: dict[str, list[queries.RecordVersion]] = {}
    for commit in commits:
        for version in queries.written_by(view, commit) if commit.data["tool"] == RECORDS_TOOL else ():
            written.setdefault(version.record_id, []).append(version)
    for handoff in view.events(types=["handoff"], naming="records", oldest_first=True) if written else ():
        listed = handoff.data.get("records")
        names = map(str, listed if isinstance(listed, list) else ())
        if suspects := [version for name in names for version in written.get(name, ()) if version.key]:
            past = after_event(view, handoff)
            yield from (
                {
                    "record_id": version.record_id,
                    "version": version.number,
                    "actor": handoff.actor,
                    "at": handoff.at,
                    "via": "capsule",
                    "task_id": handoff.task_id,
                    "event_id": handoff.id,
                    "commit_id": version.event_id,
                }
                for version in suspects
                if version in queries.heads(past, version.collection, version.key)
            )
