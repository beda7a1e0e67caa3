"""When a home last synced, and where it stood before the latest events arrived."""

import json
from contextlib import suppress
from typing import NamedTuple

from t2a.store import disk
from t2a.store.home import Home


class LastSync(NamedTuple):
    shared_at: float | None = None
    """The last sync with the project's shared remote."""
    before: str | None = None
    """The head before the last sync that brought anything; empty if the home had no events."""


def read(home: Home) -> LastSync:
    with suppress(OSError, ValueError, TypeError):
        found = LastSync(*json.loads((home.cache / "last-sync").read_bytes()))
        if isinstance(found.shared_at, float | None) and isinstance(found.before, str | None):
            return found
    return LastSync()


def record(home: Home, last: LastSync) -> None:
    with suppress(OSError):  # The sync itself has succeeded.
        disk.replace_file(home.cache / "last-sync", json.dumps(last).encode())
