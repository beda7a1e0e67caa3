"""Render the published schemas that follow a model. `make reference` writes them."""

import json
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, WithJsonSchema
from pydantic.json_schema import GenerateJsonSchema

from t2a.constraints.model.records import AgentProposal
from t2a.memory.model.fields import OPTIONAL, STRING, STRINGS
from t2a.schemas.published import schema_path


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


# An agent reads this schema with every capsule, so each field is spelt out once, and the prompt explains it.
# Ranges and emptiness are left to the memory checks, whose messages say how to repair them.
class MemoryOutput(BaseModel):
    model_config = ConfigDict(extra="forbid")

    event_id: str
    decision: Literal["commit", "skip"]
    operations: list[Annotated[dict[str, Any], WithJsonSchema(_OPERATION)]] = Field(
        default=[], max_length=1000
    )
    rationale: str = ""


MODELS: dict[str, type[BaseModel]] = {
    "memory-output": MemoryOutput,
    "agent-proposal": AgentProposal,
}


class _Compact(GenerateJsonSchema):
    """An agent reads a schema with every capsule, so leave out what tells it nothing."""

    def field_title_should_be_set(self, schema: Any) -> bool:
        return False

    def nullable_schema(self, schema: Any) -> dict[str, Any]:
        inner = self.generate_inner(schema["schema"])
        if isinstance(inner.get("type"), str) and not inner.keys() & {"const", "enum"}:
            return {**inner, "type": [inner["type"], "null"]}
        return super().nullable_schema(schema)

    def default_schema(self, schema: Any) -> dict[str, Any]:
        return {key: value for key, value in super().default_schema(schema).items() if value is not None}


def render(model: type[BaseModel]) -> bytes:
    schema = {"$schema": _Compact.schema_dialect, **model.model_json_schema(schema_generator=_Compact)}
    return json.dumps(schema, indent=1).encode() + b"\n"


def write_schemas():
    for name, model in MODELS.items():
        schema_path(name).write_bytes(render(model))
