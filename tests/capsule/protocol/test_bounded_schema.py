import json

import pytest

from t2a.capsule.protocol.bounded_schema import BoundedSchema, Budget, UnusableSchema

DRAFT_7 = "http://json-schema.org/draft-07/schema#"
EVIL, BAIT = "^(a+)+$", "a" * 5000 + "!"


def keywords(schema, value):
    size = len(json.dumps(value))
    return [fault[0] for fault in BoundedSchema(schema).faults(value, size, Budget(size))]


@pytest.mark.parametrize(
    ("schema", "value", "broken"),
    [
        ({"pattern": EVIL}, BAIT, ["pattern"]),
        (
            {"patternProperties": {EVIL: True}, "additionalProperties": False},
            {BAIT: 1},
            ["additionalProperties"],
        ),
        ({"$schema": DRAFT_7, "items": {"$ref": "#"}, "pattern": EVIL}, [BAIT], ["pattern"]),
        ({"uniqueItems": True}, [{"n": n} for n in range(15_000)], []),
        ({"uniqueItems": True}, [1, 1.0], ["uniqueItems"]),
        ({"uniqueItems": True}, [1, True], []),
        ({"pattern": r"^[\u4e00-\u9fff]+$"}, "中文", []),
        ({"items": {"type": "integer", "minimum": 0}}, [1] * 80_000, []),
        ({"properties": {"$id": {"const": 1}}}, {"$id": 2}, ["const"]),
    ],
    ids=range(9),
)
def test_it_decides_what_would_stall_a_backtracking_validator(schema, value, broken):
    assert keywords(schema, value) == broken


def doubling(levels):
    parts = {f"d{n}": {"allOf": [{"$ref": f"#/$defs/d{n + 1}"}] * 2} for n in range(levels)}
    return {"$defs": {**parts, f"d{levels}": True}, "$ref": "#/$defs/d0"}


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "https://example.invalid/schema.json"},
        {"properties": {"a": {"$ref": "#/$defs/missing"}}},
        {"$ref": "#"},
        {"pattern": "(?=a)"},
        {"items": {"$schema": DRAFT_7, "pattern": EVIL}},
        {"default": {"$schema": DRAFT_7}, "items": {"$ref": "#/default"}},
        {"unevaluatedProperties": False},
        {"type": "text"},
        doubling(30),
        [],
    ],
    ids=range(10),
)
def test_a_schema_that_cannot_be_bounded_is_refused(schema):
    with pytest.raises(UnusableSchema):
        BoundedSchema(schema)
