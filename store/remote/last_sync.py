"""When a home last synced, where it and each remote stood, and what a person has yet to hear."""

import json
from collections.abc import Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from t2a.store import disk
from t2a.store.home import Home


class LastSync(NamedTuple):
    """The brief shows `stopped` and `unread` to agents, so they hold t2a's own words and no remote's."""

    shared_at: float | None = None
    """The last sync with the project's shared remote."""
    before: str | None = None
    """The head before the last sync that brought anything; empty if the home had no events."""
    stopped: str = ""
    """Why the last sync with the shared remote did not finish."""
    unread: Sequence[str] = ()
    """The kinds of warning that background syncs have given since a person last synced."""


class Messages(NamedTuple):
    """The full words behind `stopped` and `unread`. They may quote the ledger, so a purge removes them."""

    error: str = ""
    warnings: Sequence[str] = ()


def read(home: Home) -> LastSync:
    with suppress(OSError, ValueError, TypeError):
        found = LastSync(*json.loads((home.cache / "last-sync").read_bytes()))
        if isinstance(found.shared_at, float | None) and isinstance(found.before, str | None):
            return found
    return LastSync()


def update(home: Home, **fields: Any) -> None:
    with suppress(OSError):  # The sync itself is not affected.
        disk.replace_file(home.cache / "last-sync", json.dumps(read(home)._replace(**fields)).encode())


def seen_at(home: Home, remote_key: str) -> str:
    """Return the last event seen at a remote, by which a remote that was rolled back shows."""
    return disk.read_or_empty(home.cache / f"remote-{remote_key}").decode(errors="replace").strip()


def record_seen(home: Home, remote_key: str, event_id: str) -> None:
    with suppress(OSError):  # It only serves a warning.
        disk.replace_file(home.cache / f"remote-{remote_key}", f"{event_id}\n".encode())


def messages(home: Home) -> Messages:
    with suppress(OSError, ValueError, TypeError):
        return Messages(*json.loads(home.sync_messages.read_bytes()))
    return Messages()


def record_stop(home: Home, reason: str, error: str = "") -> None:
    """Keep why a sync stopped. An empty reason says that it finished."""
    update(home, stopped=reason)
    _keep(home, messages(home)._replace(error=error))


def record_unread(home: Home, kinds: Sequence[str], warnings: Sequence[str]) -> None:
    """Add a background sync's warnings to those that nobody has read."""
    update(home, unread=sorted({*read(home).unread, *kinds}))
    kept = messages(home)
    _keep(home, kept._replace(warnings=list(dict.fromkeys([*kept.warnings, *warnings]))))


def take_unread(home: Home) -> Sequence[str]:
    """Return the unread warnings, and count them as read."""
    kept = messages(home)
    if read(home).unread:
        update(home, unread=())
    _keep(home, kept._replace(warnings=()))
    return kept.warnings


def _keep(home: Home, kept: Messages) -> None:
    with suppress(OSError):
        if any(kept):
            disk.replace_file(home.sync_messages, json.dumps(kept).encode())
        else:
            disk.remove(home.sync_messages)
