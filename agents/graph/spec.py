"""A task graph as users write it, refused whole and up front if anything in it cannot run."""

import graphlib
import textwrap
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import get_close_matches
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from t2a.capsule.protocol.json_text import BadJson, parse_json
from t2a.capsule.protocol.limits import CAPSULE_FILE_BYTES
from t2a.constraints.model.violation import pointer
from t2a.store.errors import InputError

_EXAMPLE = '{"nodes": [{"id": "fix", "request": "Fix the rounding", "scopes": ["src/"]}]}'
_PROBLEMS = {
    "model_type": 'a node must be an object with "id", "request" and "scopes".',
    "missing": f"is missing. Every node needs it, as in {_EXAMPLE}.",
    "too_short": 'must name the files of the node, such as ["src/"].',
    "string_type": "must be a string.",
    "string_pattern_mismatch": "must be printable text that is not blank.",
    "tuple_type": 'must be a list of strings, such as ["a", "b"].',
}
_Text = Annotated[str, Field(pattern=r"\S")]
_NULL_AS_EMPTY = BeforeValidator(lambda items: () if items is None else items)
_WITHOUT_REPEATS = AfterValidator(lambda items: tuple(dict.fromkeys(items)))
_Texts = Annotated[tuple[_Text, ...], _NULL_AS_EMPTY, _WITHOUT_REPEATS]


# A misspelt "depends_on" would silently run a node too early, so unknown fields are refused.
class Node(BaseModel, extra="forbid", frozen=True):
    id: Annotated[str, Field(pattern=r"^ *[^\pC\pZ][^\pC]*$")]
    request: _Text
    scopes: _Texts = Field(min_length=1)
    anchors: _Texts = ()
    specialist: _Text | None = None
    depends_on: _Texts = ()


Graph = dict[str, Node]
"""The nodes by id, in the order of their file."""


def sorter_of(graph: Graph) -> graphlib.TopologicalSorter[str]:
    """Make a sorter that gives each id after those that it depends on."""
    return graphlib.TopologicalSorter({node.id: node.depends_on for node in graph.values()})


def load_graph(path: Path) -> Graph:
    """Read a graph file as people save it. An InputError names the file before each problem."""
    try:
        with path.open("rb") as file:
            data = file.read(CAPSULE_FILE_BYTES + 1)
        if len(data) > CAPSULE_FILE_BYTES:
            raise InputError(f"it is larger than {CAPSULE_FILE_BYTES >> 20} MiB. Split the graph.")
        return parse_graph(parse_json(data))
    except (InputError, BadJson) as error:
        raise InputError(textwrap.indent(str(error), f"{path}: ")) from None
    except OSError as error:
        raise InputError(f"{path}: it cannot be read: {error.strerror}. Check the path.") from None


def parse_graph(document: Any) -> Graph:
    """Build a graph from decoded JSON: `{"nodes": [...]}`, or the bare list."""
    entries, root = (document.get("nodes"), "/nodes") if isinstance(document, dict) else (document, "")
    if not isinstance(entries, list) or not entries:
        raise InputError(f"/nodes: a graph needs a list of one node or more, as in {_EXAMPLE}.")
    try:
        nodes = TypeAdapter(list[Node]).validate_python(entries)
    except ValidationError as error:
        lines = (f"{root}{pointer(*fault['loc'])}: {_explain(fault)}" for fault in error.errors())
        raise InputError("\n".join(lines)) from None
    if problems := "\n".join(_wiring_problems(nodes)):
        raise InputError(problems)
    return {node.id: node for node in nodes}


def _explain(fault: ErrorDetails) -> str:
    if fault["type"] == "extra_forbidden":
        return f"unknown field. {_suggest(str(fault['loc'][-1]), list(Node.model_fields))}"
    return _PROBLEMS.get(fault["type"], fault["msg"])


def _wiring_problems(nodes: Sequence[Node]) -> Iterator[str]:
    counts = Counter(node.id for node in nodes)
    for node_id, count in counts.items():
        if count > 1:
            yield f"{count} nodes have the id {node_id!r}. Give each its own."
    for node in nodes:
        for name in node.depends_on:
            if name not in counts:
                remedy = _suggest(name, list(counts))
                yield f"Node {node.id!r} depends on {name!r}, but no node has that id. {remedy}"
    try:
        sorter_of({node.id: node for node in nodes}).prepare()
    except graphlib.CycleError as error:
        cycle = " -> ".join(reversed(error.args[1]))
        yield f"The dependencies form a cycle: {cycle}. Remove one of these from its depends_on."


def _suggest(name: str, known: Sequence[str]) -> str:
    close = get_close_matches(name, known, n=1)
    return f"Did you mean {close[0]!r}?" if close else f"Choose from: {', '.join(known[:20])}."
