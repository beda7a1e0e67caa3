"""Records, their names and their limits. docs/format.md gives the stored forms."""

from typing import Any, Generic, NamedTuple, TypeVar

T = TypeVar("T")

RECORDS_TOOL, COLLECTION_TOOL = "t2a-records", "t2a-collection"
RULE_TOOL, RULES = "t2a-rule", "t2a.rules"
"""Rules are a built-in collection. Its name does not fit NAME, so only their own tool can write it."""
WRITING_TOOLS = (RECORDS_TOOL, RULE_TOOL)
FEATURE = "collections"
NAME = r"[a-z][a-z0-9_-]{0,63}"
DEFINITION_TEXT = "definition.json"

KEY_BYTES = 512
VALUE_BYTES = 256 << 10
VALUE_DEPTH = 32
DEFINITION_BYTES = 64 << 10
TRANSACTION_CHANGES = 100_000
TRANSACTION_BYTES = 32 << 20


class Record(NamedTuple, Generic[T]):
    key: str
    value: T
    version: int
    """Counted from 1. It goes on counting after a deletion."""
    conflicts: tuple[T | None, ...] = ()
    """What other replicas wrote at the same time, until a later write settles it. None is a deletion."""

    @property
    def unreviewed(self) -> bool:
        """Whether its value escaped `review all`, and still waits for a person."""
        return isinstance(self, UnreviewedRecord)


class UnreviewedRecord(Record[Any]):
    """A subclass rather than a field, so that a record still unpacks into four values."""


def text_name(record_id: str) -> str:
    return f"{record_id}.json"
