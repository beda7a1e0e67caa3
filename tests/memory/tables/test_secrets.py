"""The projection scans each text once, and reads rely on what it found."""

import pytest

from t2a.constraints.secrets import scan
from t2a.memory import Memory
from t2a.memory.model.record import has_secret
from t2a.memory.reading.brief import brief
from t2a.memory.tables.projection import SCANNER_VERSION, MemoryProjection

SECRET = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zC3"


def test_a_new_scanner_rebuilds_the_tables():
    assert scan.VERSION == SCANNER_VERSION


def test_a_read_of_clean_memories_scans_nothing(tmp_path, monkeypatch):
    with Memory.open(tmp_path / "home") as memory:
        memory.add("Deploys need the staging flag.")
        has_secret.cache_clear()
        monkeypatch.setattr(scan, "find_secret", lambda text: pytest.fail("A read scanned a text."))
        assert memory.search("deploys") and memory.read() and memory.brief().memories


def test_no_topic_of_a_withheld_memory_is_named(tmp_path, monkeypatch):
    with monkeypatch.context() as older, Memory.open(tmp_path / "home") as memory:
        older.setattr(scan, "_secrets_in", lambda text: iter(()))
        older.setattr(MemoryProjection, "version", "older")
        memory.add("Deploys need this token.", topic=SECRET, pinned=True)
        for number in range(30):
            memory.add(f"Service {number} has a long rule of its own to follow.", topic="rules", pinned=True)
    has_secret.cache_clear()
    with Memory.open(tmp_path / "home") as memory:
        short, whole = memory.brief(1400), brief(memory._homes, 9000, for_others=400)
        assert "Pins that did not fit" in short.text and "not shown" in whole.text
        assert SECRET not in repr((short, whole, memory.search("token"), memory.read(at="0d")))
