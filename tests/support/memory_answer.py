"""The model of an agent's answer to a memory capsule. `make reference` publishes it as `memory-output`.

An agent reads this schema with every capsule, so each field is spelt out once, and the prompt explains it.
Ranges and emptiness are left to the memory checks, whose messages say how to repair them.
"""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema

from t2a.memory.model.fields import OPTIONAL, STRING, STRINGS


def _nullable(schema: dict[str, Any]) -> dict[str, Any]:
    choices = {"enum": [*schema["enum"], None]} if "enum" in schema else {}
    return {**schema, "type": [schema["type"], "null"], **choices}


_PROPERTIES = {
    "source_event_ids": STRINGS.schema,
    "memory_id": STRING.schema,
    "memory_ids": {**STRINGS.schema, "minItems": 2},
    "statement": STRING.schema,
    **{name: _nullable(field.schema) for name, field in OPTIONAL.items()},
    "pinned": {"type": ["boolean", "null"]},
    "confidence": {"type": ["number", "null"]},
}
_OPERATIONS = {
    "add": (("topic", "statement"), (*OPTIONAL, "confidence", "pinned")),
    "update": (("memory_id", "statement"), (*OPTIONAL, "confidence")),
    "merge": (("memory_ids", "topic", "statement"), (*OPTIONAL, "confidence", "pinned")),
    "reinforce": (("memory_id",), ("confidence",)),
    "forget": (("memory_id",), ()),
}
"""The required and the optional fields of each operation, beside `op` and `source_event_ids`."""

_OPERATION = {
    "type": "object",
    "properties": _PROPERTIES,
    "required": ["op", "source_event_ids"],
    "anyOf": [
        {
            "properties": {"op": {"const": op}},
            "required": list(required),
            "propertyNames": {"enum": list(dict.fromkeys(["op", "source_event_ids", *required, *optional]))},
        }
        for op, (required, optional) in _OPERATIONS.items()
    ],
}


class MemoryOutput(BaseModel):
    model_config = ConfigDict(extra="forbid")

    event_id: str
    decision: Literal["commit", "skip"]
    operations: list[Annotated[dict[str, Any], WithJsonSchema(_OPERATION)]] = Field(
        default=[], max_length=1000
    )
    rationale: str = ""
