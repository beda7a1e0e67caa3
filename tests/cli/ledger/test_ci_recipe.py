"""The script of docs/teams.md, run as a pull request's job would run it."""

import os
import re
import subprocess
from pathlib import Path

from support import ROOT
from support.commands import BIN, t2a, t2a_memory
from support.replicas import bare_remote, remote_git, silence_checks
from support.rules import PRINT, enact, write
from t2a.store.git.commits import CommitBuilder


def git(*arguments):
    return remote_git(".git", *arguments)


def push(branch):
    git("add", "-A")
    git("commit", "-m", "Change")
    git("push", "origin", f"HEAD:refs/heads/{branch}")


def test_the_recipe_posts_broken_facts_and_the_memory_diff_and_catches_a_rollback(tmp_path, monkeypatch):
    remote, temporary = bare_remote(tmp_path / "shop.git"), tmp_path / "runner"
    [script] = re.findall(
        r"```sh\n(set -eu.*?)```", (ROOT / "docs" / "teams.md").read_text(encoding="utf-8"), re.S
    )
    temporary.mkdir()
    (temporary / "gh").write_text('#!/bin/sh\n{ echo "$*"; cat; } > "$RUNNER_TEMP/posted"\n')
    (temporary / "gh").chmod(0o755)

    def job(name):
        subprocess.run(["git", "clone", "-q", "-b", "topic", remote, tmp_path / name], check=True)
        path = os.pathsep.join([str(temporary), str(BIN), os.environ["PATH"]])
        variables = {**os.environ, "PATH": path, "BASE": "master", "PR": "7", "RUNNER_TEMP": str(temporary)}
        return subprocess.run(
            ["sh", "-c", script], cwd=tmp_path / name, env=variables, capture_output=True, text=True
        )

    subprocess.run(["git", "clone", "-q", remote, tmp_path / "ana"], check=True)
    monkeypatch.chdir(tmp_path / "ana")
    Path("retry.py").write_text("WAIT = 20\n")
    t2a("init", "--share", "origin", code=0)
    t2a("sync", code=0)
    begun = remote_git(remote, "rev-parse", "refs/t2a/ledger")
    t2a_memory("add", "Retries wait 20 seconds.", "--cite", "retry.py:1", code=0)
    Path("memory-checkpoint.json").write_text(t2a("checkpoint", code=0).out)
    push("master")
    t2a_memory("add", "Releases are cut on Tuesdays.", code=0)
    t2a("sync", code=0)
    Path("retry.py").write_text("WAIT = 60\n")
    push("topic")

    ran = job("first")
    posted = (temporary / "posted").read_text()
    assert ran.returncode == 1 and posted.startswith("pr comment 7 "), ran
    assert all(part in posted for part in ("breaks 1 fact", "+ WAIT = 60", "+ Releases are cut on Tuesdays."))

    Path("retry.py").write_text("WAIT = 20\n")
    push("topic")
    assert job("second").returncode == 0

    enact(PRINT)
    t2a("sync", code=0)
    write("src/app.py", "print(1)\n")
    push("topic")
    assert job("ruled").returncode == 1 and "src/app.py:1: no-print" in (temporary / "posted").read_text()

    (temporary / "posted").unlink()
    remote_git(remote, "update-ref", "refs/t2a/ledger", begun)
    assert job("third").returncode == 1 and not (temporary / "posted").exists()


def test_a_clone_trusts_only_the_decisions_up_to_the_checked_in_checkpoint(tmp_path, monkeypatch):
    remote = bare_remote(tmp_path / "shop.git")

    def clone(name):
        subprocess.run(["git", "clone", "-q", remote, tmp_path / name], check=True)
        monkeypatch.chdir(tmp_path / name)

    def forge():
        monkeypatch.chdir(tmp_path / "ana")
        with monkeypatch.context() as patched:
            silence_checks(patched)
            t2a_memory("add", "Releases are cut on Tuesdays.", code=0)
        remote_git(".t2a/ledger.git", "push", "-q", remote, "main:refs/t2a/ledger")

    clone("ana")
    t2a("init", "--share", "origin", code=0)
    t2a_memory("add", "Releases are cut on Tuesdays.", code=0)
    forge()
    Path("memory-checkpoint.json").write_text(t2a("checkpoint", code=0).out)
    push("master")

    clone("bo")
    assert "Taken on trust: the decisions up to the checkpoint" in t2a("init", code=0).out
    assert t2a("init", "--json", code=0).json["trusted_up_to"] is None
    t2a("sync", code=0)
    for options in ((), ("--new",)):
        assert "the checks say rejected (duplicate)" in t2a("verify", *options, code=1).out

    clone("without")
    Path("memory-checkpoint.json").write_text("<<<<<<< ours")
    said = t2a("init", code=1).err
    assert "Every decision is made again" in said and "the checks say rejected" in said
    t2a("init", "--checkpoint", "memory-checkpoint.json", code=2)

    forge()
    clone("later")
    assert t2a("init", code=1).err.count("the checks say rejected") == 1


def test_a_checkpoint_excuses_only_the_very_commits_that_it_saw(tmp_path, monkeypatch):
    remote, built = bare_remote(tmp_path / "shop.git"), []

    def init(name, code):
        subprocess.run(["git", "clone", "-q", remote, tmp_path / name], check=True)
        monkeypatch.chdir(tmp_path / name)
        built.clear()
        return t2a("init", *(["--share", "origin"] if name == "ana" else []), code=code)

    init("ana", 0)
    t2a_memory("add", "Releases are cut on Tuesdays.", code=0)
    t2a("sync", code=0)
    checkpoint = t2a("checkpoint", code=0)
    Path("memory-checkpoint.json").write_text(checkpoint.out)
    push("master")
    t2a_memory("add", "The staging port is 5433.", code=0)
    later = t2a("sync", "--json", code=0).json["sent"]

    build = CommitBuilder.build
    monkeypatch.setattr(CommitBuilder, "build", lambda *given: built.append(1) or build(*given))
    init("bo", 0)
    assert len(built) == later
    t2a("verify", "--strict", code=0)

    body = remote_git(remote, "cat-file", "commit", checkpoint.json["commit"]) + "\n"
    edited = body.replace("t2a@invalid", "ana@example.invalid")
    forged = remote_git(remote, "hash-object", "-w", "-t", "commit", "--stdin", stdin=edited)
    remote_git(remote, "update-ref", "refs/t2a/ledger", forged)
    assert "the author, time or message of its commit was changed" in init("cy", 1).err
