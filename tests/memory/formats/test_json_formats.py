import json

import pytest

from t2a.memory.formats.detect import parse
from t2a.memory.formats.entries import ImportEntry, UnreadableImport
from t2a.memory.model.citation import Citation
from t2a.memory.model.fields import Text


def read(*records, indent=None):
    return parse(
        "f.json", "\n".join(json.dumps(each, indent=indent, ensure_ascii=False) for each in records).encode()
    )


def statements(parsed):
    return [entry.statement for entry in parsed.entries]


def test_an_export_comes_back_intact():
    fields = {"statement": "a\u2028b\n c", "topic": "t", "keywords": ["t"], "confidence": 0, "pinned": False}
    parsed = read(
        fields | {"evidence": "gone", "id": "m-1", "status": "pruned", "version": 2}, {"statement": "d"}
    )
    assert parsed.entries == [
        ImportEntry("a\u2028b\n c", "t", 1, {"keywords": ["t"], "confidence": 0, "pinned": False}),
        ImportEntry("d", "general", 2, {}),
    ]
    assert parsed.notes == []


def test_a_statement_is_read_as_the_ledger_stores_it():
    text = Text("t", "Run deploy.sh.", watched=(Citation("deploy.sh"),), about=("src",), project=("abc",))
    assert read(text.stored(), indent=1).entries == [
        ImportEntry("Run deploy.sh.", "t", 1, {"about": ["src"]})
    ]


def test_a_forgotten_memory_is_not_revived():
    parsed = read({"statement": "a", "status": "forgotten"})
    assert (parsed.entries, parsed.notes) == ([], ["line 1: skipped a forgotten memory"])


def test_a_code_fence_around_the_json_is_ignored():
    parsed = parse("f.jsonl", b'```json\n{"statement": "a"}\n```\n')
    assert parsed.entries == [ImportEntry("a", "general", 2, {})]


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ('{"statement": "a"', "broken JSON"),
        ('{"statement": "a", "statement": "b"}', "is repeated"),
        ('{"statement": "a", "confidence": NaN}', "NaN"),
        ('{"statement": "a", "confidence": 80}', "from 0 to 1"),
        ('{"statement": "a", "confidence": true}', "from 0 to 1"),
        ('{"statement": "a", "pinned": "false"}', "true or false"),
        ('{"statement": "a", "pined": true}', "'pined' is unknown"),
        ('{"statement": "a", "keywords": "x, y"}', "list of strings"),
        ('{"statement": "a", "status": "old"}', "one of active"),
        ('{"statement": " "}', "non-empty"),
        ('{"statement": "\\ud83d"}', "surrogate"),
        ('{"topic": "a"}', '"statement" is missing'),
        ('"text"', "not a JSON object"),
        pytest.param(json.dumps({"statement": "a" * 4001}), "4,001 characters", id="long"),
        pytest.param('{"id": ' + "[" * 70 + "]" * 70 + "}", "nests", id="deep"),
        pytest.param("[" * 100_000, "nests", id="bottomless"),
    ],
)
def test_a_bad_record_refuses_the_file_at_its_line(line, cause):
    with pytest.raises(UnreadableImport, match=f"^line 3: .*{cause}"):
        parse("f.jsonl", f'{{"statement": "ok"}}\n\n{line}\n{{"statement": "ok"}}'.encode())


def test_an_observation_names_its_entity_and_a_relation_is_a_sentence():
    observations = ["Is good", "Go compiles fast", ""]
    parsed = read(
        {"type": "entity", "name": "Go", "entityType": "language", "observations": observations},
        {"type": "entity", "name": "Mira", "entityType": "person", "observations": [], "createdAt": "x"},
        {"type": "relation", "from": "Mira", "to": "Go", "relationType": "works_with", "createdAt": "x"},
    )
    assert statements(parsed) == [
        "Go: Is good",
        "Go compiles fast",
        "Mira is of type person",
        "Mira works with Go",
    ]
    assert parsed.entries[0][1:] == ("Go", 1, {"keywords": ["language"]})
    assert parsed.notes == [
        "line 1: skipped an entry with no text",
        "line 2: the field 'createdAt' is not imported, here or below",
    ]


def test_a_whole_graph_in_one_document_is_read():
    entity = {"name": "A", "entityType": "x", "observations": ["runs"]}
    graph = {"entities": [entity], "relations": [{"from": "A", "to": "B", "relationType": "calls"}]}
    assert statements(read(graph, indent=1)) == ["A: runs", "A calls B"]


def test_mem0_memories_keep_their_lines_labels_and_relations():
    memory = {"memory": "Likes tea", "user_id": "ann", "categories": ["food"], "metadata": {"app": " shop "}}
    relation = {"source": "ann", "relationship": "lives_in", "target": "oslo"}
    parsed = read({"next": "page2", "results": [memory], "relations": [relation]}, indent=1)
    assert parsed.entries[0] == ImportEntry("Likes tea", "food", 4, {"keywords": ["ann", "shop"]})
    assert statements(parsed)[1:] == ["ann lives in oslo"]
    assert parsed.notes == ["line 2: this is one page of a longer export; import the next ones too"]


def test_mem0_memories_of_several_users_say_whose_they_are():
    parsed = read([{"memory": "Likes tea", "user_id": "ann"}, {"memory": "Likes tea", "user_id": "bo"}])
    assert statements(parsed) == ["ann: Likes tea", "bo: Likes tea"]
