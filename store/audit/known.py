"""What lies beyond the events that a remote has or an audit saw, found without reading the rest."""

import json
from collections.abc import Collection
from typing import NamedTuple

from t2a.store.cache.points import outside_past_of
from t2a.store.cache.view import View
from t2a.store.format.event import Event
from t2a.store.git import history
from t2a.store.git.objects import Objects


class Known(NamedTuple):
    """A home at one moment."""

    head: str | None
    commit: str | None
    purges: list[Event]


def known_in(view: View) -> Known:
    head = view.head_id()
    return Known(head, view.git_commit(head), list(view.events(types=["purge"])))


def commits_of(view: View, event_ids: Collection[str]) -> dict[str, str]:
    """Return the Git commit of each of these events that is here."""
    query = "SELECT id, git_commit FROM events WHERE id IN (SELECT value FROM json_each(?))"
    return dict(view.db.execute(query, (json.dumps(list(event_ids)),)))


def beyond(view: View, event_ids: Collection[str]) -> set[str]:
    """Return the events that are neither among these nor in their past."""
    return set(outside_past_of(view.db, commits_of(view, event_ids)))


def event_of(view: View, objects: Objects, commit: str | None) -> str | None:
    """Return the event that a commit adds, if it is one of this history's."""
    body = objects.peek(bytes.fromhex(commit)) if commit else None
    event_id = history.event_added_by(body) if body else None
    return event_id if event_id and view.git_commit(event_id) == commit else None
