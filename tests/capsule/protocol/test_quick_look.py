import json
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import shared_case
from t2a.capsule.protocol.quick_look import surely_fits
from t2a.capsule.protocol.schema_check import check_against
from t2a.schemas.published import schema_bytes

MEMORY = json.loads(schema_bytes("memory-output"))
SOUND = {
    "event_id": "e",
    "decision": "commit",
    "operations": [
        {
            "op": "merge",
            "source_event_ids": ["e"],
            "memory_ids": ["m-1", "m-2"],
            "topic": "ports",
            "statement": "The port is 5433.",
            "keywords": None,
            "citations": [{"path": "a.py", "quote": "5433"}],
            "confidence": 1,
            "pinned": False,
        }
    ],
}
WORDS = st.sampled_from([*SOUND, *SOUND["operations"][0], "add", "forget", "skip", "memory_id", "path", "x"])
VALUES = st.recursive(
    WORDS | st.sampled_from([None, True, 0, 1, 1.0, 0.5]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(WORDS, inner, max_size=2),
    max_leaves=3,
)


def test_nothing_passes_that_the_json_schema_suite_calls_invalid():
    groups = (
        g for path in shared_case("json-schema-suite").rglob("*.json") for g in json.loads(path.read_bytes())
    )
    passed = [case for g in groups for case in g["tests"] if surely_fits(g["schema"], case["data"])]
    assert [case for case in passed if not case["valid"]] == []
    assert len(passed) >= 99


@settings(max_examples=400)
@given(st.data())
def test_it_agrees_with_the_library_on_a_memory_answer_with_one_change(data):
    answer = json.loads(json.dumps(SOUND))
    part = data.draw(
        st.sampled_from([answer, answer["operations"][0], answer["operations"][0]["citations"][0]])
    )
    name = data.draw(st.sampled_from(list(part)) | WORDS)
    if data.draw(st.booleans()):
        part[name] = data.draw(VALUES)
    else:
        part.pop(name, None)
    assert surely_fits(MEMORY, answer) == (check_against(MEMORY, answer, is_trusted=True) == [])


@pytest.mark.parametrize(
    "schema",
    [
        {"$ref": "#/$defs/gone"},
        {"$defs": {"a": {"$ref": "#/$defs/a"}}, "$ref": "#/$defs/a"},
        {"type": 5},
        [],
        1,
    ],
)
def test_a_broken_schema_is_left_to_the_library(schema):
    assert not surely_fits(schema, {})


def test_a_sound_answer_to_a_built_in_schema_loads_no_jsonschema():
    program = f"""
import sys
from t2a.capsule.protocol.core_check import check_core
from t2a.schemas.published import schema_bytes
for answer in ({json.dumps(SOUND).encode()!r}, b"[]"):
    faults = check_core(answer, schema_bytes("memory-output"), is_trusted=True)[1]
    print([fault.code for fault in faults], "jsonschema" in sys.modules)
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert printed.splitlines() == ["[] False", "['type'] True"]
