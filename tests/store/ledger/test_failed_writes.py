"""Fail the Nth call that makes a write durable, for every N."""

import errno
import os
import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.ledgers import open_ledger, packs_of, tasks_in_cache, tasks_in_git, write_task
from support.repository import assert_git_is_sound
from t2a.store import StoreError
from t2a.store.git import pack_tiers, refs

CALLS = ("write", "fsync", "replace", "link")
EARLIER_WRITES = {"first": 0, "ordinary": 2, "merging": pack_tiers.FAN_IN - 1}


@contextmanager
def intercepted(intercept):
    """Pass each call to `intercept(name, real, *arguments)`."""
    with pytest.MonkeyPatch.context() as patch:
        for name in CALLS:
            real = getattr(os, name)
            patch.setattr(os, name, lambda *a, name=name, real=real: intercept(name, real, *a))
        yield


class Fault:
    def __init__(self, nth, kind):
        self.nth, self.kind, self.calls = nth, kind, 0

    def __call__(self, name, real, *arguments):
        self.calls += 1
        if self.calls == self.nth and self.kind == "EIO":
            raise OSError(errno.EIO, "Input/output error")
        if self.calls >= self.nth and self.kind == "ENOSPC":  # As a disk fills: a short write, then no more.
            if self.calls == self.nth and name == "write":
                return real(arguments[0], arguments[1][: len(arguments[1]) // 2])
            raise OSError(errno.ENOSPC, "No space left on device")
        return real(*arguments)


def prepared(home, scenario):
    names = {f"earlier-{n}" for n in range(EARLIER_WRITES[scenario])}
    home.mkdir()
    with open_ledger(home) as ledger:
        for name in names:
            write_task(ledger, name)
    return names


@pytest.mark.parametrize(
    ("scenario", "kind"), [("first", "ENOSPC"), ("ordinary", "EIO"), ("merging", "ENOSPC")]
)
def test_a_write_is_whole_or_absent_whichever_call_fails(tmp_path, monkeypatch, scenario, kind):
    monkeypatch.setattr(refs, "_outwait", lambda lock: pytest.fail("a stale lock held up the next write"))
    earlier = prepared(tmp_path / "start", scenario)
    outcomes = set()
    for nth in range(1, 100):
        home = shutil.copytree(tmp_path / "start", tmp_path / str(nth))
        fault = Fault(nth, kind)
        with open_ledger(home) as ledger:
            try:
                with intercepted(fault):
                    write_task(ledger, "faulty")
                is_acknowledged = True
            except StoreError as error:
                assert ("disk is full" if kind == "ENOSPC" else "check the disk") in str(error)
                is_acknowledged = False
            if fault.calls < nth:
                break
            stored = tasks_in_git(home) if ledger.home.has_ledger else set()
            assert stored == earlier | {"faulty"} or (stored == earlier and not is_acknowledged), nth
            assert tasks_in_cache(ledger) == stored
            outcomes.add("faulty" in stored)

            write_task(ledger, "next")
        assert tasks_in_git(home) == stored | {"next"}
        assert_git_is_sound(home)
        leftovers = [path.name for path in (home / "ledger.git").rglob("*") if path.is_file()]
        assert [
            n for n in leftovers if not re.fullmatch(r"HEAD|config|main|pack-\w{40}\.(pack|idx)", n)
        ] == []
    assert 10 < nth < 99
    assert outcomes == {True, False}
    assert len(packs_of(home)) == (3 if scenario == "ordinary" else 1)


def test_short_writes_are_continued(home):
    def stingy(name, real, *arguments):
        return real(arguments[0], arguments[1][:7]) if name == "write" else real(*arguments)

    with open_ledger(home) as ledger, intercepted(stingy):
        write_task(ledger, "slow")
    assert tasks_in_git(home) == {"slow"}
    assert_git_is_sound(home)


def test_a_file_system_without_hard_links_or_folder_syncs_will_do(home):
    def primitive(name, real, *arguments):
        if name == "link":
            raise OSError(errno.EPERM, "Operation not permitted")
        if name == "fsync" and os.path.isdir(arguments[0]):
            raise OSError(errno.EINVAL, "Invalid argument")
        return real(*arguments)

    with open_ledger(home) as ledger, intercepted(primitive):
        write_task(ledger, "plain")
    assert tasks_in_git(home) == {"plain"}


def steps_of(home, action):
    """The syncs, renames and removals of packs that an action makes, in order."""
    if sys.platform != "linux":
        pytest.skip("needs /proc to name a descriptor's file")
    steps = []

    def note(verb, path):
        steps.append(f"{verb} " + re.sub(r"-[0-9a-f]{16,}", "", os.path.relpath(path, home / "ledger.git")))

    def trace(name, real, *arguments):
        if name == "fsync":
            note("sync", os.readlink(f"/proc/self/fd/{arguments[0]}"))
        elif name != "write":
            note("name", arguments[1])
        return real(*arguments)

    def unlink(path, real=os.unlink):
        real(path)
        if Path(path).suffix in (".keep", ".pack"):
            note("remove", path)

    with intercepted(trace), pytest.MonkeyPatch.context() as patch:
        patch.setattr(os, "unlink", unlink)
        action()
    return steps


INSTALL_PACK = [
    "sync t2a-tmp/pack.pack",
    "sync t2a-tmp/pack.idx",
    "name objects/pack/pack.keep",
    "name objects/pack/pack.pack",
    "name objects/pack/pack.idx",
    "sync objects/pack",
]
MOVE_REF = ["name refs/heads/main.lock", "name refs/heads/main", "sync refs/heads"]
RELEASE_PACK = ["remove objects/pack/pack.keep"]
TRANSACTION = [*INSTALL_PACK[:2], "sync t2a-tmp/ref", *INSTALL_PACK[2:], *MOVE_REF, *RELEASE_PACK]


def test_a_pack_is_durable_before_the_ref_names_it_and_kept_until_then(home):
    prepared(home, "ordinary")
    with open_ledger(home) as ledger:
        assert steps_of(home, lambda: write_task(ledger, "new")) == TRANSACTION


def test_a_merged_pack_is_durable_before_its_parts_go(home):
    prepared(home, "merging")
    with open_ledger(home) as ledger:
        merge = steps_of(home, lambda: write_task(ledger, "new"))[len(TRANSACTION) :]
    assert merge == INSTALL_PACK + ["remove objects/pack/pack.pack"] * pack_tiers.FAN_IN + RELEASE_PACK


def test_the_first_write_syncs_every_folder_that_it_made(tmp_path):
    home = tmp_path / "new" / "home"
    with open_ledger(home) as ledger:
        steps = steps_of(home, lambda: write_task(ledger, "first"))
    before_the_ref = set(steps[: steps.index("name refs/heads/main")])
    assert {"sync refs", "sync .", "sync ..", "sync ../..", "sync ../../.."} <= before_the_ref


def test_a_ref_whose_writer_died_before_syncing_it_is_synced_before_it_is_believed(home):
    def fail_last_sync(name, real, *arguments):
        if name == "fsync" and os.path.samestat(os.fstat(arguments[0]), heads) and ledger.git_head() != old:
            raise OSError(errno.EIO, "Input/output error")
        return real(*arguments)

    prepared(home, "ordinary")
    heads = os.stat(home / "ledger.git/refs/heads")
    with open_ledger(home) as ledger:
        old = ledger.git_head()
        with intercepted(fail_last_sync), pytest.raises(StoreError):
            write_task(ledger, "unsynced")
        # A retry finds its work done and appends nothing, yet it is acknowledged.
        assert steps_of(home, lambda: ledger.write(lambda transaction: None, "tester")) == ["sync refs/heads"]
