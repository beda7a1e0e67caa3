import json

import pytest

from t2a.agents.graph.spec import load_graph, parse_graph
from t2a.store.errors import InputError


def node(name, **fields):
    return {"id": name, "request": "Fix the rounding", "scopes": ["src/"], **fields}


def test_a_graph_is_an_object_or_a_bare_list_of_nodes():
    nodes = [
        node("a", specialist=None, anchors=None),
        node("b", anchors=["x"], specialist="local", depends_on=["a", "a"]),
    ]
    graph = parse_graph(nodes)
    assert parse_graph({"nodes": nodes}) == graph
    assert {name: tuple(each.model_dump().values()) for name, each in graph.items()} == {
        "a": ("a", "Fix the rounding", ("src/",), (), None, ()),
        "b": ("b", "Fix the rounding", ("src/",), ("x",), "local", ("a",)),
    }


@pytest.mark.parametrize(
    ("nodes", "message"),
    [
        ([], "one node or more"),
        ({"a": {}}, "one node or more"),
        (["a"], "/nodes/0: a node must be an object"),
        ([node("a"), node("a")], "2 nodes have the id 'a'"),
        (
            [node("lint"), node("b", depends_on=["lnit"])],
            "'lnit', but no node has that id. Did you mean 'lint'",
        ),
        ([node("a", depends_on=["a"])], "cycle: a -> a"),
        ([node(a, depends_on=[b]) for a, b in ("ab", "bc", "ca")], "cycle: a -> b -> c -> a"),
        ([node("a", dependsOn=[])], "/nodes/0/dependsOn: unknown field. Did you mean 'depends_on'"),
        ([node("a", scopes="src/")], "/nodes/0/scopes: must be a list"),
        ([node("a", scopes=[])], "/nodes/0/scopes: must name the files"),
        ([node("a", anchors=["x", " "])], "/nodes/0/anchors/1: .* not blank"),
        ([node(7)], "/nodes/0/id: must be a string"),
        ([node("a\x1b[2J")], "printable"),
    ],
)
def test_a_graph_that_cannot_run_is_refused_with_the_place_and_the_cause(nodes, message):
    with pytest.raises(InputError, match=message):
        parse_graph({"nodes": nodes})


def test_all_problems_are_reported_at_once():
    with pytest.raises(InputError) as raised:
        parse_graph([{"id": "a"}, node("b", request=" ")])
    assert [p.partition(":")[0] for p in str(raised.value).splitlines()] == [
        "/0/request",
        "/0/scopes",
        "/1/request",
    ]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_graph_file_reads_the_same_however_it_was_saved(tmp_path, encoding):
    text = json.dumps([node("修复")], ensure_ascii=False, indent=1).replace("\n", "\r\n")
    (tmp_path / "g.json").write_bytes(text.encode(encoding))
    assert load_graph(tmp_path / "g.json")["修复"].id == "修复"


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (None, "cannot be read"),
        (b'[\n{"id" 1}]', "line 2, column 7"),
        (b'[{"depends_on": ["a"], "depends_on": []}]', "is repeated"),
        (b'["caf\xe9"]', "Save the file as UTF-8"),
        (b"[" * 100_000, "levels deep"),
        (b"[1]", "/0: a node must be"),
    ],
    ids=range(6),
)
def test_a_bad_graph_file_is_named_with_its_fault(tmp_path, data, message):
    if data:
        (tmp_path / "g.json").write_bytes(data)
    with pytest.raises(InputError, match=rf"g\.json: .*{message}"):
        load_graph(tmp_path / "g.json")
