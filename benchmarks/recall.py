"""Measure how often search finds the evidence for LoCoMo's questions.

    python benchmarks/recall.py [--cross-validate] [FILE]

A hit is a top-10 memory that shares a dialogue id with the question; each conversation is searched alone.
The first rows import each conversation into a new home and search it through `Memory`, as a user would.
Cross-validation, which must vary the weights, calls the index directly.
LoCoMo (snap-research/LoCoMo, CC BY-NC 4.0) is labelled by its authors and is not shipped here. The keywords
are model-written, with no sight of the questions.
"""

import argparse
import itertools
import json
import random
import sqlite3
import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any
from unittest.mock import patch

from t2a.memory import Memory
from t2a.memory.search import index, scoring, tables

DEFAULT_FILE = Path(__file__).resolve().parents[2] / "shared" / "cases" / "locomo.json"
CHOICES = {
    "_COVERAGE": (0, 0.5),
    "_SUBJECT": (0, 0.3),
    "_NEIGHBOUR": (0, 0.3),
    "_LENGTH": (0.2, 0.5),
    "_PAIR": (0, 0.3),
}
GRID = [dict(zip(CHOICES, values, strict=True)) for values in itertools.product(*CHOICES.values())]

Conversation = dict[str, Any]


def hits(conversation: Conversation, *, keywords: bool) -> int:
    """How many of one conversation's questions find their evidence, after an import."""
    entries = [
        {"statement": each["statement"], "keywords": each["keywords"] if keywords else []}
        for each in conversation["memories"]
    ]
    # Of statements that import takes as duplicates, only the one that it keeps is evidence.
    evidence = {
        each["statement"].strip(): set(each["dialogue_ids"]) for each in conversation["memories"][::-1]
    }
    with tempfile.TemporaryDirectory() as folder, Memory.open(Path(folder) / "home") as memory:
        verdict = memory.import_data("\n".join(map(json.dumps, entries)).encode(), format="jsonl")
        if verdict.status != "committed":
            raise SystemExit(f"The import was {verdict.status}: {verdict.violations[0].message}")
        return sum(
            any(
                evidence[found.statement] & set(question["dialogue_ids"])
                for found in memory.search(question["question"], limit=10)
            )
            for question in conversation["questions"]
        )


def index_hits(conversation: Conversation, *, keywords: bool, weights: dict[str, float]) -> int:
    memories = conversation["memories"]
    with closing(sqlite3.connect(":memory:")) as db, patch.multiple(scoring, **weights):
        for statement in tables.SCHEMA:
            db.execute(statement)
        for rowid, memory in enumerate(memories):
            index.put(db, rowid, memory["statement"], "", memory["keywords"] if keywords else ())
        return sum(
            any(
                set(memories[rowid]["dialogue_ids"]) & set(question["dialogue_ids"])
                for rowid in index.ranked(db, question["question"], 10)
            )
            for question in conversation["questions"]
        )


def hit_rate(conversations: list[Conversation], *, keywords: bool) -> float:
    return sum(hits(each, keywords=keywords) for each in conversations) / _questions(conversations)


def held_out_rate(conversations: list[Conversation], *, keywords: bool) -> float:
    """Score each conversation with the weights that do best on all the others."""
    table = [
        [index_hits(each, keywords=keywords, weights=weights) for each in conversations] for weights in GRID
    ]
    total = sum(max(table, key=lambda row: sum(row) - row[held])[held] for held in range(len(conversations)))
    return total / _questions(conversations)


def shuffled(conversation: Conversation) -> Conversation:
    """The same memories in an order that says nothing about which belong together."""
    memories = conversation["memories"]
    return conversation | {"memories": random.Random(0).sample(memories, len(memories))}


def _questions(conversations: list[Conversation]) -> int:
    return sum(len(each["questions"]) for each in conversations)


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure hit@10 on LoCoMo.")
    parser.add_argument("file", nargs="?", type=Path, default=DEFAULT_FILE)
    parser.add_argument("--cross-validate", action="store_true", help="also leave one conversation out")
    options = parser.parse_args()
    if not options.file.exists():
        print(f"Skipped: {options.file} is absent, and its licence keeps it out of this repository.")
        return
    conversations = json.loads(options.file.read_bytes())
    rows = [
        ("stored in order", hit_rate, conversations),
        ("stored shuffled", hit_rate, [shuffled(each) for each in conversations]),
    ]
    if options.cross_validate:
        rows.append(("weights held out", held_out_rate, conversations))
    print(f"hit@10 over {_questions(conversations)} questions in {len(conversations)} conversations")
    print(f"{'':18}{'statements':>12}{'with keywords':>15}")
    for label, measure, data in rows:
        print(f"{label:18}{measure(data, keywords=False):12.3f}{measure(data, keywords=True):15.3f}")


if __name__ == "__main__":
    main()
