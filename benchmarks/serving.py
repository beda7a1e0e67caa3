"""Our MCP server beside the reference memory server, each driven by the same bare JSON-RPC client."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any

from corpus import Corpus
from ledgers import Ledgers
from timing import BIN, Row, at_most, faster, medians, run

from t2a.memory import Memory

PEER = "@modelcontextprotocol/server-memory"
_MARKS = (10, 2000, 10_000, 20_000, 40_000)


class Client:
    def __init__(self, server: subprocess.Popen[bytes]) -> None:
        self.server = server
        self._ids = count()
        about = {"name": "bench", "version": "1"}
        self._request(
            "initialize", {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": about}
        )
        self._send({"method": "notifications/initialized"})

    def call(self, tool: str, **arguments: Any) -> Any:
        result = self._request("tools/call", {"name": tool, "arguments": arguments})
        assert not result.get("isError"), result
        return result

    def megabytes(self) -> float:
        """The server's resident memory."""
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self.server.pid)])) / 1024

    def _request(self, method: str, params: dict[str, Any]) -> Any:
        self._send({"id": next(self._ids), "method": method, "params": params})
        assert self.server.stdout
        while "id" not in (reply := json.loads(self.server.stdout.readline())):
            pass
        return reply["result"]

    def _send(self, message: dict[str, Any]) -> None:
        assert self.server.stdin
        self.server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
        self.server.stdin.flush()


def over_mcp(ledgers: Ledgers) -> Iterator[Row]:
    if not shutil.which("npm"):
        yield Row("Over MCP", "", PEER, "not run: it needs npm")
        return
    peer_folder = ledgers.folder / "peer"
    if not peer_folder.exists():
        run("npm", "install", "--silent", "--prefix", peer_folder, PEER)
    with ledgers.copy_of(ledgers.with_memories()) as home:
        graph = home / "memory.jsonl"
        with Memory.open(home) as memory:
            entities = [_entity(record.id, record.topic, record.statement) for record in memory.read()]
        graph.write_text("\n".join(json.dumps({"type": "entity", **entity}) for entity in entities))
        with (
            serving(BIN / "t2a", "mcp", "--home", home) as ours,
            serving(peer_folder / "node_modules/.bin/mcp-server-memory", MEMORY_FILE_PATH=str(graph)) as peer,
        ):
            yield from _compare(ours, peer)


def server_memory(ledgers: Ledgers) -> Iterator[Row]:
    """Caches fill first, SQLite's 16 MB above all. A leak would go on at the same rate."""
    corpus, sizes = Corpus(7), {}
    with (
        ledgers.copy_of(ledgers.with_memories()) as home,
        serving(BIN / "t2a", "mcp", "--home", home) as server,
    ):
        for calls in range(1, _MARKS[-1] + 1):
            if calls % 5 == 0:
                server.call("add", statement=corpus.statement())
            elif calls % 50 == 1:
                server.call("brief")
            else:
                server.call("search", query=corpus.query())
            if calls in _MARKS:
                sizes[calls] = server.megabytes()
    *earlier, last = sizes.values()
    beside = ", ".join(f"{size:.0f} MB after {calls:,}" for calls, size in zip(_MARKS, earlier, strict=False))
    growth = last / earlier[-1] - 1
    work = f"The MCP server's memory after {_MARKS[-1]:,} calls, a fifth of them writes"
    yield Row(work, f"{last:.0f} MB", beside, f"{growth:+.1%} in the last half", "at most 5%", growth <= 0.05)


def _compare(ours: Client, peer: Client) -> Iterator[Row]:
    # Each side draws from its own copy of one sequence, so both get the same queries and statements.
    mine, theirs, names = Corpus(6), Corpus(6), count()
    searches = {
        "ours": lambda: ours.call("search", query=mine.query()),
        "peer": lambda: peer.call("search_nodes", query=theirs.query()),
    }
    times = medians(searches, rounds=200, warm_up=10)
    yield faster("Search over MCP, 10,000 memories", times["ours"], f"`{PEER}`", times["peer"], 2)
    writes = {
        "ours": lambda: ours.call("add", statement=mine.statement()),
        "peer": lambda: peer.call(
            "create_entities", entities=[_entity(f"n{next(names)}", "fact", theirs.statement())]
        ),
    }
    times = medians(writes, rounds=100, warm_up=5)
    yield at_most(
        "A checked `add` over MCP, 10,000 memories", times["ours"], "its unchecked write", times["peer"], 1
    )


def _entity(name: str, kind: str, statement: str) -> dict[str, Any]:
    return {"name": name, "entityType": kind, "observations": [statement]}


@contextmanager
def serving(*command: str | Path, **environment: str) -> Iterator[Client]:
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, env={**os.environ, **environment}, **pipes) as server:
        try:
            yield Client(server)
        finally:
            server.terminate()
