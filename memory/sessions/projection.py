"""Index receipts in the cache, so that a question reads only those that answer it."""

from t2a.store.cache.projection import Projection
from t2a.store.cache.view import View
from t2a.store.format.event import Event


class ReceiptProjection(Projection):
    name, version, types = "receipts", "1", ("note",)
    schema = (
        "CREATE TABLE receipts (number INTEGER PRIMARY KEY, id TEXT, session TEXT, at TEXT, sent INTEGER)",
        "CREATE INDEX receipts_by_session ON receipts (session)",
        "CREATE INDEX receipts_by_time ON receipts (at)",
        # A receipt has about a hundred labels. FTS5 stores each in a byte or two, where a row takes twenty.
        "CREATE VIRTUAL TABLE receipt_labels USING fts5(labels, content='', detail=none, columnsize=0)",
        "CREATE VIRTUAL TABLE receipt_vocabulary USING fts5vocab(receipt_labels, row)",  # For `verify`.
    )

    def apply(self, view: View, event: Event) -> None:
        from t2a.memory.sessions.contents import index

        index(view, event)
