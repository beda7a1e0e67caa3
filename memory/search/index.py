"""The search index: FTS5 tables in a connection whose transactions belong to the caller."""

import sqlite3
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing

from t2a.memory.model.state import State
from t2a.memory.search import inflections, tables
from t2a.memory.search.candidates import Candidates
from t2a.memory.search.query import telling_terms
from t2a.memory.search.scoring import NEIGHBOURS, Scorer, with_context
from t2a.memory.search.terms import FUNCTION_MARK, terms

_POOL_SIZE = 40
_HITS_WITH_CONTEXT = 8
_WORDS = "SELECT statement, labels FROM search_texts WHERE id = ?"


def words_of(state: State) -> tuple[str, str, list[str]]:
    """Give the statement, topic and keywords by which a memory is found, whichever wording is told."""
    statements = "\n".join([text.statement for text in (state.text, *state.rivals)])
    others = [each.text for each in state.wordings if each.text != state.text]
    # Each further word counts once, so that a memory with many wordings does not rank as a long one.
    words = sorted({word for text in others for word in text.statement.split()} - {*statements.split()})
    labels = {label for text in others for label in (text.topic, *text.keywords)}
    labels -= {state.text.topic, *state.text.keywords}
    return " ".join([statements, *words]), state.text.topic, [*state.text.keywords, *sorted(labels)]


def put(db: sqlite3.Connection, rowid: int, statement: str, topic: str, keywords: Sequence[str]) -> None:
    """Index a memory under a rowid, in place of any that it had.

    Number memories as they are stored: ranking takes close rowids as related, and of two equal matches puts
    the higher rowid first.
    """
    words, named = terms(statement), " ".join((topic, *keywords))
    body, labels = _spelled(words), _spelled(terms(named))
    filings = inflections.filings(f"{statement} {named}", words)
    db.executemany("INSERT OR IGNORE INTO search_words VALUES (?, ?)", filings)
    if held := db.execute(_WORDS, (rowid,)).fetchone():
        if held == (body, labels):
            return
        remove(db, rowid)
    # A statement usually opens with what it is about.
    subject = next((word for word in words if word[0] != FUNCTION_MARK), "")
    db.execute("INSERT INTO search_texts VALUES (?, ?, ?, ?, ?)", (rowid, body, labels, subject, len(words)))
    db.execute("INSERT INTO search_postings (rowid, terms) VALUES (?, ?)", (rowid, body + labels))
    _count(db, 1, len(words))


def remove(db: sqlite3.Connection, rowid: int) -> None:
    """Drop a memory from the index, if it is there. Its terms linger in the file until that is rebuilt."""
    for body, labels in db.execute(_WORDS, (rowid,)).fetchall():
        delete = "INSERT INTO search_postings (search_postings, rowid, terms) VALUES ('delete', ?, ?)"
        db.execute(delete, (rowid, body + labels))
        db.execute("DELETE FROM search_texts WHERE id = ?", (rowid,))
        _count(db, -1, -len(body.split()))


def ranked(db: sqlite3.Connection, query: str, limit: int, where: str = "1", **values: float) -> list[int]:
    """Return the rowids of up to `limit` matches, best first. Any string is a valid query.

    `where` is an SQL condition that the rowid `hit` must meet, and `values` are its parameters.
    """
    memories, length = db.execute("SELECT memories, length FROM search_totals").fetchone()
    query = query.encode(errors="replace").decode()
    words = terms(query)
    wanted = telling_terms(db, words, memories, inflections.of(db, query))
    if not wanted or limit <= 0:
        return []
    scorer = Scorer(wanted, _spelled(words), max(1, length / memories))

    def scores_of(rowids: Iterable[int], condition: str = "1") -> dict[int, float]:
        sql = f"""SELECT id AS hit, statement, labels, subject, length FROM search_texts
            WHERE id IN (SELECT value FROM json_each(:rowids)) AND {condition}"""
        rows = db.execute(sql, {**values, "rowids": str(list(rowids))})
        return {row[0]: score for row in rows if (score := scorer.score(*row[1:]))}

    scores = scores_of(Candidates(db, where, values, max(_POOL_SIZE, min(limit, memories))).pool(wanted))
    best = _best_first(scores)[:_HITS_WITH_CONTEXT]
    scores |= scores_of({hit + offset for hit in best for offset in NEIGHBOURS} - scores.keys(), where)
    return _best_first(with_context(scores, best))[:limit]


def ranked_apart(by_rowid: Mapping[int, State], query: str, limit: int) -> list[State]:
    """Rank memories in an index that is made for them alone."""
    with closing(sqlite3.connect(":memory:")) as db:
        for statement in tables.SCHEMA:
            db.execute(statement)
        for rowid, state in by_rowid.items():
            put(db, rowid, *words_of(state))
        return [by_rowid[rowid] for rowid in ranked(db, query, limit)]


def _spelled(words: list[str]) -> str:
    # The outer spaces let a substring test find whole terms.
    return f" {' '.join(words)} "


def _count(db: sqlite3.Connection, memories: int, length: int) -> None:
    db.execute(
        "UPDATE search_totals SET memories = memories + ?, length = length + ? WHERE rowid = 1",
        (memories, length),
    )


def _best_first(scores: Mapping[int, float]) -> list[int]:
    return sorted(sorted(scores, reverse=True), key=scores.__getitem__, reverse=True)
