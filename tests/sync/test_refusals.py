"""A remote that cannot be trusted or reached changes nothing in the home."""

import re
import subprocess
from pathlib import Path

import pytest

from support.commands import t2a
from support.git_servers import git_daemon
from support.replicas import bare_remote, remote_git, silence_checks, snapshot
from support.repository import git


def refusal(member, remote, code=1):
    member.workflow.close()
    before = snapshot(member.home)
    said = member.t2a("sync", remote, code=code).err
    assert snapshot(member.home) == before
    return said


def force_push(member, remote):
    git(member.home, "push", "-q", "--force", remote, "main")


@pytest.fixture
def checkout(pair, remote, tmp_path):
    """Runs stock Git in a plain clone of the remote, whose last event `b` has yet to see."""
    pair[0].add("Deploys need two reviews.")
    pair[0].sync(remote)
    subprocess.run(["git", "clone", "-q", remote, tmp_path / "clone"], check=True)
    return lambda *words: remote_git(tmp_path / "clone" / ".git", "--work-tree", tmp_path / "clone", *words)


def test_a_missing_path_or_a_closed_port_names_the_remedy(replica, remote, tmp_path):
    a = replica("a")
    assert "git init --bare" in refusal(a, tmp_path / "missing.git", code=4)
    with git_daemon(remote) as url:
        pass
    assert "Check the address" in refusal(a, url, code=4)
    assert not a.home.exists()


@pytest.mark.parametrize("text", ["--upload-pack=touch ran", "ext::touch ran", "fd::0", " ", "a\nb"])
def test_an_option_or_a_command_is_no_remote(replica, text):
    t2a("sync", "--home", replica("a").home, "--", text, code=2)


def test_an_unrelated_ledger_is_refused(pair, replica, remote):
    stranger = replica("stranger")
    stranger.add("Use pnpm here.")
    before = snapshot(remote)
    assert "holds another ledger" in refusal(stranger, remote)
    assert snapshot(remote) == before


@pytest.mark.parametrize("branch", ["main", "master"])
def test_a_repository_of_source_code_is_refused(replica, remote, branch):
    commit = remote_git(remote, "commit-tree", "-m", "First", remote_git(remote, "mktree", stdin=""))
    remote_git(remote, "update-ref", f"refs/heads/{branch}", commit)
    a = replica("a")
    a.add("Use pnpm here.")
    assert "not a t2a ledger" in refusal(a, remote)


def test_another_tools_commit_is_refused_and_the_remedy_works(pair, remote, checkout, tmp_path):
    b = pair[1]
    (tmp_path / "clone" / "README.md").write_text("Our memory\n")
    checkout("add", "-A")
    checkout("commit", "-m", "Add a README")
    checkout("push", "origin", "main")
    said = refusal(b, remote)
    assert "another tool made" in said
    report = b.sync(remote, "--repair")
    (repaired,) = report["set_aside"]
    assert (report["received"], repaired["events"], len(repaired["foreign_commits"])) == (4, [], 1)
    assert list(snapshot(repaired["folder"]).values()) == [b"Our memory\n"]
    assert remote_git(remote, "rev-parse", "main") == b.workflow.ledger.git_head()


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        ("edit", "was edited"),
        ("delete", "is missing"),
        ("smuggle", "exactly this event's"),
        ("author", "author"),
    ],
)
def test_a_tampered_commit_is_refused_whether_or_not_its_event_is_known(
    pair, remote, checkout, tmp_path, harm, message
):
    clone = tmp_path / "clone"
    text = next(path for path in clone.rglob("m-*.json") if "two reviews" in path.read_text())
    if harm == "edit":
        text.write_text(text.read_text().replace("two", "no"))
    elif harm == "delete":
        text.unlink()
    elif harm == "smuggle":
        (clone / "extra.txt").write_text("A stowaway\n")
    checkout("add", "-A")
    checkout("commit", "--amend", "--no-edit")
    checkout("push", "--force", "origin", "main")
    for member in pair[:2]:
        said = refusal(member, remote)
        assert "fails verification" in said
        assert message in said
    assert pair[0].sync(remote, "--repair")["set_aside"][0]["events"] == []
    assert pair[1].sync(remote)["received"] == 4


def test_a_decision_that_the_checks_would_not_make_is_refused(pair, remote, monkeypatch):
    a, b, _ = pair
    with monkeypatch.context() as patched:
        silence_checks(patched)
        a.add("The staging port is 5433.")
    force_push(a, remote)
    assert "the checks say rejected (duplicate)" in refusal(b, remote)


def test_a_shallow_clone_is_refused(pair, replica, remote, tmp_path):
    shallow = tmp_path / "shallow.git"
    subprocess.run(["git", "clone", "-q", "--bare", "--depth=1", remote.as_uri(), shallow], check=True)
    assert "--unshallow" in refusal(replica("fresh"), shallow, code=4)


def test_hooks_and_settings_that_are_meant_for_code_do_not_stop_a_sync(pair, remote, user_home):
    a, b, _ = pair
    (user_home / "hooks").mkdir()
    (user_home / "hooks" / "pre-push").write_text("#!/bin/sh\nexit 1\n")
    (user_home / "hooks" / "pre-push").chmod(0o755)
    settings = f"[core]\nhooksPath = {user_home}/hooks\n[push]\ngpgSign = true\npushOption = ci.skip\n"
    (user_home / ".gitconfig").write_text(settings)
    a.add("Use pnpm here.")
    assert a.sync(remote)["sent"] == b.sync(remote)["received"] == 4


def test_the_remotes_own_hook_still_runs_and_is_named(pair, remote):
    a, *_ = pair
    (remote / "hooks").mkdir()
    (remote / "hooks" / "pre-receive").write_text("#!/bin/sh\nexit 1\n")
    (remote / "hooks" / "pre-receive").chmod(0o755)
    a.add("Use pnpm here.")
    assert "A hook on the remote" in refusal(a, remote, code=4)


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("is_empty", [True, False])
def test_a_sha256_remote_is_named(pair, tmp_path, monkeypatch, has_git, is_empty):
    monkeypatch.setattr("t2a.store.remote.transport.has_git", lambda: has_git)
    other = tmp_path / "other.git"
    subprocess.run(["git", "init", "-q", "--bare", "--object-format=sha256", other], check=True)
    if not is_empty:
        commit = remote_git(other, "commit-tree", "-m", "First", remote_git(other, "mktree", stdin=""))
        remote_git(other, "update-ref", "refs/heads/main", commit)
    said = refusal(pair[0], other, code=4)
    assert "SHA-256" in said
    subprocess.run([*re.search(r"`(git init .*) PATH`", said)[1].split(), tmp_path / "new.git"], check=True)
    assert pair[0].sync(tmp_path / "new.git")["sent"] == 5


def test_a_stale_lock_at_the_remote_is_named(pair, remote, monkeypatch):
    a, *_ = pair
    monkeypatch.setattr("t2a.sync.run._LOCK_PATIENCE", 0)
    a.add("Use pnpm here.")
    (remote / "refs/heads/main.lock").touch()
    Path(re.search(r"locked by (\S+),", refusal(a, remote, code=4))[1]).unlink()
    assert a.sync(remote)["sent"] == 4


@pytest.mark.parametrize("has_git", [True, False])
@pytest.mark.parametrize("emptied", ["refs/heads/main", "objects/pack/*.pack"])
def test_a_damaged_remote_is_named_and_a_new_one_is_filled(
    pair, replica, remote, monkeypatch, has_git, emptied
):
    monkeypatch.setattr("t2a.store.remote.transport.has_git", lambda: has_git)
    a, *_ = pair
    for path in remote.glob(emptied):
        path.write_bytes(b"")
    a.add("Use pnpm here.")
    for member in (a, replica("fresh")):
        assert f"The remote {remote} is damaged" in refusal(member, remote, code=4)
    remote.rename(remote.with_name("damaged.git"))
    assert a.sync(bare_remote(remote))["sent"] == 9


@pytest.mark.parametrize("kind", ["commit", "tree", "blob"])
@pytest.mark.parametrize("is_first", [True, False])
def test_a_remote_that_leaves_an_object_out_of_its_pack_changes_nothing(
    pair, remote, replica, user_home, kind, is_first
):
    a, b, _ = pair
    a.add("Use pnpm here.")
    a.sync(remote)
    names = {"commit": "main~2", "tree": "main~2^{tree}", "blob": f"main:{_newest_event_file(remote)}"}
    left_out = remote_git(remote, "rev-parse", names[kind])
    server = user_home / "serve.sh"
    listed = f"git rev-list --objects main | grep -v {left_out}"
    server.write_text(f"#!/bin/sh\ncat >/dev/null\n{listed} | git pack-objects -q --stdout\n")
    server.chmod(0o755)
    (user_home / ".gitconfig").write_text(f"[uploadpack]\npackObjectsHook = {server}\n")
    member = replica("newcomer") if is_first else b
    assert left_out[:12] in refusal(member, remote, code=4)


def _newest_event_file(remote):
    added = remote_git(remote, "show", "--format=", "--name-only", "main").split()
    return next(path for path in added if path.endswith("event.json"))
