"""A browser for the dashboard, and its Diff page over a large import."""

from __future__ import annotations

import json
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from urllib.parse import parse_qs, urlencode, urlsplit
from urllib.request import HTTPCookieProcessor, ProxyHandler, Request, build_opener

from corpus import Corpus
from ledgers import Ledgers
from timing import BIN, Row, duration, medians

from t2a.capsule.workflow.workflow import Workflow
from t2a.memory import Memory
from t2a.records import Store


def diff_of_an_import(ledgers: Ledgers, memories: int = 10_000, records: int = 20_000) -> Iterator[Row]:
    corpus = Corpus(8)
    lines = (json.dumps({"statement": corpus.statement(), "topic": corpus.topic()}) for _ in range(memories))
    with ledgers.scratch("diff-of-an-import") as home:
        with Workflow(home, "bench") as workflow:
            assert (
                Memory(workflow).import_data("\n".join(lines).encode(), "notes.jsonl").status == "committed"
            )
            store = Store(workflow)
            tickets = store.collection("tickets", True)
            for first in range(0, records, 10_000):
                with store.transaction() as change:
                    for number in range(first, min(first + 10_000, records)):
                        change.put(tickets, f"t-{number}", {"title": corpus.statement(), "points": number})
        with browsing(home) as browser:
            seconds = medians({"diff": partial(browser.load, "/diff")}, rounds=9)["diff"]
    work = f"Dashboard, Diff over an import of {memories:,} memories and {records:,} records"
    yield Row(work, duration(seconds), "", "", "at most 0.5 s", seconds <= 0.5)


class Browser:
    def __init__(self, server: subprocess.Popen[str]) -> None:
        assert server.stdout
        self.server = server
        self._opener = build_opener(ProxyHandler({}), HTTPCookieProcessor())
        url = server.stdout.readline().strip()
        self._opener.open(url).read()
        self._origin = url.split("/?")[0]

    def load(self, path: str) -> bytes:
        """Fetch a page. An error status raises."""
        return self._opener.open(self._origin + path).read()

    def send(self, path: str, fields: dict[str, str]) -> str:
        """Send a form, fetch the page that it leads to, and return the id of the task that it reports."""
        form = Request(self._origin + path, urlencode(fields).encode(), {"Origin": self._origin})
        with self._opener.open(form) as reply:
            reply.read()
            return parse_qs(urlsplit(reply.url).query)["done"][0]


@contextmanager
def browsing(home: Path) -> Iterator[Browser]:
    command = [str(BIN / "t2a"), "serve", "--port", "0", "--home", str(home)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            yield Browser(server)
        finally:
            server.terminate()
