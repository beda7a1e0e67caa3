"""The cache may suffer anything: the ledger is the only truth."""

import random
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from support.answers import add, answer
from support.commands import t2a, t2a_memory
from support.ledgers import cache_path, drop_cache, edit_cache, events_of, remember, statements
from support.repository import git
from t2a.memory import Memory
from t2a.store.cache import replay

FACTS = ["The staging port is 5433.", "Deploys go out on Fridays."]


@pytest.fixture(autouse=True)
def facts(home):
    remember(home, *FACTS)


def overwrite(home, change):
    cache_path(home).write_bytes(change(cache_path(home).read_bytes()))


def other_database(home):
    cache_path(home).unlink()
    edit_cache(home, "PRAGMA page_size = 512; PRAGMA journal_mode = WAL; CREATE TABLE meta (other)")


HARMS = {
    "missing": drop_cache,
    "empty": lambda home: overwrite(home, lambda old: b""),
    "truncated": lambda home: overwrite(home, lambda old: old[: len(old) // 2]),
    "garbage": lambda home: overwrite(home, lambda old: random.Random(1).randbytes(len(old))),
    "zeroed after its schema": lambda home: overwrite(home, lambda old: old[:8192].ljust(len(old), b"\0")),
    "rows overwritten": lambda home: overwrite(home, lambda old: old.replace(b'["m-', b"\xff\xfe\0\0")),
    "events overwritten": lambda home: overwrite(home, lambda old: old.replace(b'"format"', b"########")),
    "garbage log": lambda home: cache_path(home).with_name("state.sqlite-wal").write_bytes(b"x" * 9000),
    "another version": lambda home: edit_cache(home, "UPDATE meta SET value = '0' WHERE key = 'version'"),
    "another projection": lambda home: edit_cache(
        home, "UPDATE meta SET value = '0' WHERE key = 'memory.version'"
    ),
    "another database": other_database,
    "no progress": lambda home: edit_cache(home, "DELETE FROM meta WHERE key = 'seq'"),
    "no table": lambda home: edit_cache(home, "DROP TABLE memories"),
}


@pytest.mark.parametrize("first", ["read", "write"])
@pytest.mark.parametrize("harm", HARMS)
def test_a_harmed_cache_is_rebuilt(home, harm, first):
    HARMS[harm](home)
    if first == "read":
        assert statements(home) == FACTS
    remember(home, "More.")
    assert statements(home) == [*FACTS, "More."]
    t2a("verify", code=0)
    with closing(sqlite3.connect(cache_path(home))) as db:
        assert db.execute("PRAGMA journal_mode").fetchone() == ("wal",)


def test_garbage_in_any_one_page_changes_no_result(home, tmp_path):
    sound, chance = cache_path(home).read_bytes(), random.Random(3)
    for start in range(0, len(sound), 4096):
        cache_path(home).write_bytes(sound[:start] + chance.randbytes(4096) + sound[start + 4096 :])
        with Memory.open(home) as memory:
            assert [record.statement for record in memory.read()] == FACTS, start
            assert [record.statement for record in memory.search("fridays")] == FACTS[1:], start


def test_a_cache_that_lost_its_newest_events_cannot_make_a_write_damage_the_ledger(home):
    edit_cache(home, "UPDATE events SET depth = -1 WHERE seq > 7")
    remember(home, "More.")
    drop_cache(home)
    assert statements(home) == [*FACTS, "More."]
    t2a("verify", code=0)


def test_a_corrupt_cache_does_not_hide_a_rollback(home):
    edit_cache(home, "DROP TABLE events")
    git(home, "update-ref", "refs/heads/main", "main~4")
    for _ in range(2):
        assert "rolled back" in t2a_memory("read", code=4).err


@pytest.mark.parametrize("harm", ["missing", "empty", "garbage"])
def test_a_long_lived_memory_outlives_its_cache(home, harm):
    with Memory.open(home) as memory, Memory.open(home) as other:
        memory.add("Before.")
        HARMS[harm](home)
        other.add("Between.")
        memory.add("After.")
        for reader in (memory, other):
            assert [record.statement for record in reader.read()] == [*FACTS, "Before.", "Between.", "After."]
    t2a("verify", code=0)


def test_deleting_the_cache_and_the_tasks_loses_only_unsubmitted_answers(home):
    with Memory.open(home) as memory:
        folder = memory.remember("Use tabs here.").task_dir
        drop_cache(home)
        shutil.rmtree(home / "tasks")
        memory.remember("Use spaces there.")
        t2a("inspect", folder)
        assert memory.commit(answer(folder, add("Use tabs here."))).status == "committed"
    assert statements(home) == [*FACTS, "Use tabs here."]


def test_a_stale_cache_reads_only_the_new_events(home, monkeypatch):
    stale = cache_path(home).read_bytes()
    remember(home, "More.")
    cache_path(home).write_bytes(stale)
    monkeypatch.setattr(replay, "load_all", lambda *_: pytest.fail("the whole history was read"))
    assert statements(home) == [*FACTS, "More."]
    t2a("verify", code=0)


def test_a_read_with_a_current_cache_imports_no_heavy_library(home):
    t2a("replay", code=0)
    program = """
import sys
from t2a.cli.main import t2a, t2a_memory
for arguments in (["read"], ["read", "--at", "0d"], ["search", "port"], ["status"]):
    t2a_memory(arguments, standalone_mode=False)
t2a(["log"], standalone_mode=False)
print(sorted({"dulwich", "pydantic", "jsonschema"} & set(sys.modules)))
"""
    printed = subprocess.check_output([sys.executable, "-c", program], text=True)
    assert FACTS[0] in printed and printed.endswith("\n[]\n")
    assert len(events_of(home)) == 9


def test_an_open_memory_notices_a_change_to_its_cache_that_leaves_the_head_alone(home):
    with Memory.open(home) as memory:
        memory.add("Use pnpm here.")
        assert len(memory.read()) == 3
        with closing(sqlite3.connect(cache_path(home))) as other, other:
            other.execute("UPDATE meta SET value = 'older' WHERE key = 'memory.version'")
            other.execute("DELETE FROM memories")
        assert len(memory.read()) == 3


def test_a_write_after_one_that_was_rolled_back_follows_the_head(home):
    with Memory.open(home) as memory:
        memory.add("Use pnpm here.")
        memory.import_data(b'{"statement": "Never stored."}', dry_run=True)
        assert memory.add("Use tabs here.").status == "committed"
    assert t2a("verify", "--json", code=0).json["events"] == 1 + 4 * 4
