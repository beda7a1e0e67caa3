"""A sync does work for what moves, and keeps what its audit built."""

import pytest

from support.ledgers import packs_of
from support.replicas import bare_remote, remote_git
from support.repository import assert_git_is_sound, git
from t2a.store.cache.tables import Cache
from t2a.store.git import history
from t2a.store.remote.transport import GitRemote


def count_calls(patch, owner, name):
    calls, real = [], getattr(owner, name)
    patch.setattr(owner, name, lambda *arguments: calls.append(1) or real(*arguments))
    return calls


def test_a_change_from_each_side_costs_the_same_in_a_longer_history(pair, remote, monkeypatch):
    a, b, _ = pair
    costs = []
    for length in (1, 20):
        for number in range(length):
            a.add(f"Fact {length}-{number}.")
        a.sync(remote), b.sync(remote)
        b.add(f"Theirs {length}."), b.sync(remote), a.add(f"Ours {length}.")
        with monkeypatch.context() as patch:
            counts = count_calls(patch, history, "read_link"), count_calls(patch, Cache, "add")
            assert a.sync(remote)["merged"]
        costs.append(tuple(map(len, counts)))
    assert costs[0] == costs[1]
    assert costs[0][1] == 4 + 1
    a.assert_verifies()


@pytest.mark.parametrize("is_smuggled", [False, True])
def test_a_first_sync_keeps_the_fetched_pack_only_if_it_holds_nothing_else(
    pair, remote, replica, monkeypatch, is_smuggled
):
    fetch, fetched = GitRemote.fetch, []
    stray = remote_git(remote, "hash-object", "-w", "--stdin", stdin="No event names this.")

    def served(self):
        head, objects = fetch(self)
        if is_smuggled:
            for file in objects.pack_folder.iterdir():
                file.unlink()
            listed = remote_git(remote, "rev-list", "--objects", head)
            remote_git(
                remote, "pack-objects", "-q", objects.pack_folder / "pack", stdin=f"{listed}\n{stray}\n"
            )
        fetched.extend(pack.name for pack in objects.pack_folder.glob("*.pack"))
        return head, objects

    monkeypatch.setattr(GitRemote, "fetch", served)
    newcomer = replica("newcomer")
    newcomer.sync(remote)
    assert ([pack.name for pack in packs_of(newcomer.home)] == fetched) != is_smuggled
    assert stray not in git(newcomer.home, "cat-file", "--batch-all-objects", "--batch-check")
    assert_git_is_sound(newcomer.home)
    newcomer.assert_verifies()
    assert newcomer.statements() == pair[0].statements()


def test_git_is_told_that_the_new_head_needs_no_walk_over_every_event(pair, remote):
    a, b, _ = pair
    a.add("Use pnpm here.")
    trace = remote.parent / "trace"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("GIT_TRACE", str(trace))
        a.sync(remote), b.sync(remote)
    assert trace.read_text().count(f"echo {remote_git(remote, 'rev-parse', 'main')};") >= 2
    assert b.statements() == a.statements()
    remote_git(remote, "fsck", "--strict")


def test_a_remote_that_borrows_objects_is_still_sent_everything(pair, remote, tmp_path):
    a, _, _ = pair
    lender = bare_remote(tmp_path / "lender.git")
    (remote / "objects" / "info" / "alternates").write_text(f"{lender / 'objects'}\n")
    a.add("Use pnpm here.")
    a.sync(remote)
    assert remote_git(remote, "rev-parse", "main") == git(a.home, "rev-parse", "main").strip()
    remote_git(remote, "fsck", "--strict")
