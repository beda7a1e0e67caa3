"""Memory as a projection of checked commits: every version, and the present state of each memory."""

from collections.abc import Iterable, Sequence

from t2a.memory.model.state import digested
from t2a.memory.model.versions import memories_in
from t2a.memory.search import tables
from t2a.memory.tables import queries, stored
from t2a.store.cache.projection import Projection
from t2a.store.cache.view import View
from t2a.store.format.event import Event

SCANNER_VERSION = "2"
"""The secret scanner's `VERSION`, repeated so that a read need not import it. A test compares the two."""


class MemoryProjection(Projection):
    name = stored.PROJECTION
    version = f"20.{tables.INDEX_VERSION}.{SCANNER_VERSION}"
    types = ("commit", "purge", "approval", "merge")
    schema = (
        # `version` holds the Version with `true` in place of its text, which the commit has.
        # `correction` is the commit's depth if the version replaced a text; `approved`, if a person agreed.
        """CREATE TABLE memory_versions (memory_id TEXT, event_id TEXT, is_renewal INTEGER, sameness INTEGER,
            correction INTEGER, is_erased INTEGER, approved INTEGER, version TEXT,
            PRIMARY KEY (memory_id, event_id))""",
        "CREATE INDEX memory_versions_by_sameness ON memory_versions (sameness) WHERE sameness IS NOT NULL",
        "CREATE INDEX memory_corrections ON memory_versions (correction) WHERE correction IS NOT NULL",
        "CREATE INDEX memory_changes ON memory_versions (memory_id) WHERE NOT is_renewal",
        "CREATE INDEX memory_losses ON memory_versions (memory_id) WHERE is_erased",
        # `expiry` is the last moment at which a memory is active, and NULL for one that is not alive.
        # `lasts` marks a decision or a lesson that is alive.
        """CREATE TABLE memories (number INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, life TEXT, expiry REAL,
            pinned INTEGER, conflicted INTEGER, depth INTEGER, position INTEGER, topic TEXT, lasts INTEGER,
            state TEXT)""",
        "CREATE INDEX memories_by_expiry ON memories (expiry, conflicted, pinned, life)",
        "CREATE INDEX memories_by_change ON memories (pinned, depth, position, expiry)",
        "CREATE INDEX memories_in_brief ON memories (pinned, depth DESC, position, expiry, topic)",
        "CREATE INDEX memories_by_topic ON memories (lasts, topic COLLATE NOCASE, expiry)",
        "CREATE INDEX memories_in_conflict ON memories (depth) WHERE conflicted",
        "CREATE TABLE memory_purges (memory_id TEXT PRIMARY KEY) WITHOUT ROWID",
        # What each memory is recalled for. `kind` is path, glob or program.
        """CREATE TABLE memory_paths (kind TEXT, path TEXT, number INTEGER,
            PRIMARY KEY (kind, path, number)) WITHOUT ROWID""",
        "CREATE INDEX memory_paths_by_number ON memory_paths (number)",
        # For trail.py.
        # A `fork` is a version that is not simply based on all before it.
        """CREATE TABLE memory_trail (memory_id TEXT, n INTEGER, next TEXT, is_fork INTEGER, state TEXT,
            UNIQUE (memory_id, n))""",
        "CREATE INDEX memory_forks ON memory_trail (memory_id, n, next) WHERE is_fork",
        # Those with a version that is void, or once was. What is void differs from one past to the next.
        "CREATE TABLE memory_contested (memory_id TEXT PRIMARY KEY) WITHOUT ROWID",
        # For unreviewed.py.
        """CREATE TABLE memory_unreviewed (memory_id TEXT, commit_id TEXT, merge_id TEXT,
            PRIMARY KEY (memory_id, commit_id, merge_id)) WITHOUT ROWID""",
        # For turned_down.py.
        """CREATE TABLE memory_turned_down (sameness INTEGER, depth INTEGER, decision TEXT, how TEXT,
            task_id TEXT, event_id TEXT, text_name TEXT,
            PRIMARY KEY (sameness, depth, decision, event_id, text_name)) WITHOUT ROWID""",
        *tables.SCHEMA,
    )

    def apply(self, view: View, event: Event) -> None:
        from t2a.memory.tables import storing

        storing.apply(view, event)

    def reconsider(self, view: View, commits: Sequence[Event]) -> None:
        from t2a.memory.tables import storing

        storing.resolve_contested(view, sorted({name for each in commits for name in memories_in(each)}))
        storing.mark_unreviewed(view)

    def state(self, view: View) -> Iterable[object]:
        return map(digested, queries.states(view, by_id=True))
