"""A memory's fields, declared once.

`Text` and `FIELDS` drive storage, limits, checks of type, diff, history, import and export, the answer
schema, the MCP tools and the command options. docs/architecture.md says how to add a field.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from t2a.capsule.protocol.limits import STATEMENT_CHARACTERS, TOPIC_CHARACTERS
from t2a.memory.model.citation import Citation, citation_from

FACT, DECISION, LESSON = KINDS = ("fact", "decision", "lesson")
CITED = ("path", "quote")
"""The fields of a `Citation` that a writer gives and a reader is shown. t2a observes the others."""


class Shape(NamedTuple):
    """A type of value, as JSON."""

    description: str
    schema: dict[str, Any]
    fits: Callable[[Any], bool]


def list_of(item: Shape, description: str) -> Shape:
    def fits(value: Any) -> bool:
        return isinstance(value, list) and all(map(item.fits, value))

    return Shape(description, {"type": "array", "items": item.schema}, fits)


STRING = Shape("a string", {"type": "string"}, lambda value: isinstance(value, str))
STRINGS = list_of(STRING, "a list of strings")
_CITATION = Shape(
    "a citation",
    {
        "type": "object",
        "properties": dict.fromkeys(CITED, STRING.schema),
        "required": list(CITED),
        "additionalProperties": False,
    },
    lambda value: isinstance(value, dict) and all(STRING.fits(value.get(name)) for name in CITED),
)
CITATIONS = list_of(_CITATION, f"a list of objects with {' and '.join(CITED)}")


def _one_line(text: str) -> str:
    return " ".join(text.split())


class Field(NamedTuple):
    """How one field is given, limited, stored and shown."""

    shape: Shape
    help: str = ""
    """What `--help` and the MCP server say of it."""
    option: str = ""
    """Its command option and any placeholder, such as `--about PATH_OR_GLOB`."""
    longest: int = TOPIC_CHARACTERS
    """The most characters in its value, or in each item of a list."""
    most: int = 64
    """The most items in a list."""
    choices: tuple[str, ...] = ()
    """The values that it may have, with the default first."""
    tidy: Callable[[str], str] = _one_line
    """Applied to a given value, or to each item, before it is stored."""
    is_merged: bool = True
    """Whether a merge that does not give it takes it from the merged memories."""

    @property
    def schema(self) -> dict[str, Any]:
        return {**self.shape.schema, "enum": list(self.choices)} if self.choices else self.shape.schema

    def is_default(self, value: Any) -> bool:
        return not value or (bool(self.choices) and value == self.choices[0])


class Text(NamedTuple):
    """What one version of a memory says. A new field goes last, and is empty by default."""

    topic: str = ""
    statement: str = ""
    keywords: tuple[str, ...] = ()
    citations: tuple[Citation, ...] = ()
    watched: tuple[Citation, ...] = ()
    """The project's paths that the statement named, and that existed when it was written. Nobody gives it."""
    about: tuple[str, ...] = ()
    kind: str = ""
    """Empty if no writer has named it. `State.shown` fills it in."""
    ran: tuple[str, ...] = ()
    project: tuple[str, ...] = ()
    """Marks of the project that `about` refers to, in a home that is not that project's. Nobody gives it."""

    @property
    def is_watched(self) -> bool:
        return bool(self.citations or self.watched)

    def to_json(self) -> dict[str, Any]:
        """Return the fields in the form in which a writer gives them."""
        values = {name: getattr(self, name) for name in FIELDS}
        given = {name: value if isinstance(value, str) else list(value) for name, value in values.items()}
        return given | {"citations": [each.to_json() for each in self.citations]}

    def stored(self) -> dict[str, Any]:
        """Return the fields as the ledger holds them. Empty ones are left out, so old digests stand."""
        values: dict[str, Any] = self._asdict()
        return {
            _KEYS[name]: [each.stored() for each in value] if name in _HOLD_CITATIONS else value
            for name, value in values.items()
            if value or name in ALWAYS_STORED
        }


class FieldArguments(TypedDict, total=False):
    """The optional fields as keyword arguments, for type checkers."""

    topic: str | None
    keywords: Sequence[str] | None
    citations: Sequence[Mapping[str, Any]] | None
    about: Sequence[str] | None
    kind: str | None
    ran: Sequence[str] | None


FIELDS = {
    "topic": Field(STRING, "A short label.", "--topic", is_merged=False),
    "statement": Field(
        STRING,
        "One point, in a sentence that makes sense alone.",
        longest=STATEMENT_CHARACTERS,
        tidy=str.strip,
    ),
    "keywords": Field(STRINGS, "Words that a later search might use.", "--keyword", is_merged=False),
    "citations": Field(CITATIONS, longest=4000, most=16),
    "about": Field(
        STRINGS, "Files, folders or globs for which to recall it.", "--about PATH_OR_GLOB", tidy=str.strip
    ),
    "kind": Field(
        STRING,
        "A fact describes the code, a decision is what a person chose, and a lesson is a trap.",
        "--kind",
        choices=KINDS,
    ),
    "ran": Field(STRINGS, "Commands for which to recall it.", "--ran COMMAND", 500, 8, tidy=str.strip),
}
"""The fields that a writer can give."""
OPTIONAL = {name: field for name, field in FIELDS.items() if name != "statement"}
LABELS = ("about", "kind")
"""The fields that listings print beside the statement."""
ALWAYS_STORED = ("topic", "statement", "keywords")
"""The fields of format 1."""

_KEYS = {name: name for name in Text._fields} | {"about": "globs"}
"""Each field's key in the ledger."""
_NAMES = {key: name for name, key in _KEYS.items()}
_HOLD_CITATIONS = ("citations", "watched")


def text_from(stored: Mapping[str, Any]) -> Text:
    """Read what `Text.stored` returned. Unknown fields are ignored."""
    values = {}
    for name, key in _KEYS.items():
        if value := stored.get(key):
            items = map(citation_from, value) if name in _HOLD_CITATIONS else value
            values[name] = value if isinstance(value, str) else tuple(items)
    return Text(**values)  # type: ignore[arg-type]


def renamed(given: Mapping[str, Any]) -> dict[str, Any]:
    """Give each field its name, where a stored proposal or an export has its key in the ledger."""
    return {_NAMES.get(key, key): value for key, value in given.items()}


def labels_of(memory: object) -> dict[str, Any]:
    """Return the labels of a `Text` or a `MemoryRecord`, without those at their default."""
    values = {name: getattr(memory, name) for name in LABELS}
    return {name: value for name, value in values.items() if not FIELDS[name].is_default(value)}


def in_words(name: str, value: str | Sequence[str]) -> str:
    """Write a field for a person, as in `decision` or `about: src/ docs/`."""
    words = value if isinstance(value, str) else " ".join(value)
    return words if FIELDS[name].choices else f"{name}: {words or 'none'}"


def labels_in_words(memory: object) -> list[str]:
    return [in_words(name, value) for name, value in labels_of(memory).items()]
