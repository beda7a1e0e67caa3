"""Pure parsers that turn other tools' files into memories to import."""

from typing import TYPE_CHECKING

from t2a.schemas.lazy import lazy_exports

if TYPE_CHECKING:
    from t2a.memory.importers.entries import FORMATS as FORMATS
    from t2a.memory.importers.entries import Entry as Entry
    from t2a.memory.importers.entries import Parsed as Parsed
    from t2a.memory.importers.entries import UnreadableImport as UnreadableImport
    from t2a.memory.importers.formats import parse as parse

__getattr__ = lazy_exports(
    __name__,
    {"parse": "formats"} | dict.fromkeys(("FORMATS", "Entry", "Parsed", "UnreadableImport"), "entries"),
)
