"""The search index: FTS5 tables in a connection whose transactions belong to the caller."""

import sqlite3
from collections.abc import Callable, Container, Sequence

from t2a.memory.search.terms import content_terms, terms

# Raise this whenever the tables or the terms of any text change.
INDEX_VERSION = 1

SCHEMA = (
    "CREATE TABLE search_texts (id INTEGER PRIMARY KEY, statement TEXT NOT NULL, labels TEXT NOT NULL)",
    """CREATE VIRTUAL TABLE search_postings
       USING fts5(terms, content='', detail=none, columnsize=0, tokenize="ascii tokenchars '+#.'")""",
    "CREATE VIRTUAL TABLE search_vocabulary USING fts5vocab(search_postings, row)",
)


def put(db: sqlite3.Connection, rowid: int, statement: str, topic: str, keywords: Sequence[str]) -> None:
    """Index a memory under a rowid that is not in use."""
    body = f" {' '.join(terms(statement))} "
    labels = f" {' '.join(terms(' '.join((topic, *keywords))))} "
    db.execute("INSERT INTO search_texts VALUES (?, ?, ?)", (rowid, body, labels))
    db.execute("INSERT INTO search_postings (rowid, terms) VALUES (?, ?)", (rowid, body + labels))


def remove(db: sqlite3.Connection, rowid: int) -> None:
    """Drop a memory from the index, if it is there."""
    row = db.execute("SELECT statement || labels FROM search_texts WHERE id = ?", (rowid,)).fetchone()
    if row is None:
        return
    db.execute(
        "INSERT INTO search_postings (search_postings, rowid, terms) VALUES ('delete', ?, ?)", (rowid, row[0])
    )
    db.execute("DELETE FROM search_texts WHERE id = ?", (rowid,))


def ranked(
    db: sqlite3.Connection, query: str, *, keep: Callable[[list[int]], Container[int]], limit: int
) -> list[int]:
    """The rowids of up to `limit` matches that `keep` lets through, best first."""
    wanted = list(dict.fromkeys(content_terms(query)))[:64]
    found: list[int] = []
    if not wanted:
        return found
    rows = db.execute(
        "SELECT rowid FROM search_postings WHERE search_postings MATCH ? ORDER BY rank",
        (" OR ".join(f'"{term}"' for term in wanted),),
    )
    while len(found) < limit and (batch := [row[0] for row in rows.fetchmany(64)]):
        kept = keep(batch)
        found += [rowid for rowid in batch if rowid in kept]
    return found[:limit]
