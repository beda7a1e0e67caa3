"""Render the published schemas that follow a model. `make reference` writes them."""

from __future__ import annotations

import json
from typing import Any

from pydantic import BaseModel
from pydantic.json_schema import GenerateJsonSchema

from support.memory_answer import MemoryOutput
from t2a.constraints.model.records import AgentProposal
from t2a.schemas.published import schema_path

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
