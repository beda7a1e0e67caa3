import subprocess
import time
from pathlib import Path

import pytest

from support.commands import at_terminal, t2a, t2a_memory
from support.hooks import Session
from t2a.memory.sessions import commits
from t2a.memory.sessions.journal import Journal


def git(*arguments):
    return subprocess.run(["git", *arguments], check=True, capture_output=True, text=True).stdout.strip()


def commit(subject, **files):
    for name, text in files.items():
        Path(f"{name}.py").write_text(text)
    git("add", "-A")
    git("commit", "-qm", subject)
    return git("rev-parse", "HEAD")


def add(*arguments):
    return t2a_memory("add", *arguments, "--json", code=0).json["memory_id"]


def known(revision="HEAD", *options):
    return t2a_memory("exposure", "--commit", revision, *options, "--json", code=0).json


def knew(revision="HEAD", *options):
    found = known(revision, *options)
    return found["match"], {memory["memory_id"]: memory["fate"] for memory in found["memories"]}


LINES = "".join(f"line_{number} = {number}\n" for number in range(20))


@pytest.fixture(autouse=True)
def deploys(tmp_path, monkeypatch):
    """A project on the branch `fix-login`, with hooks, and the id of its one memory."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    git("init", "-q", "-b", "main")
    git("config", "user.name", "Ada")
    git("config", "user.email", "ada@example.invalid")
    t2a("init", code=0)
    t2a("install", "--agent", "claude", "--hook", "--recall", code=0)
    commit("Begin", app=LINES, retry="WAIT = 20\n")
    git("checkout", "-qb", "fix-login")
    return add("Deploys go out on Tuesdays.")


def work(name="one", subject="Fix the login", **files):
    session = Session(name)
    session.send("start")
    made = commit(subject, **(files or {"app": f"first = 'fixed'\n{LINES}"}))
    session.send("end")
    return made


def move_main():
    git("checkout", "-q", "main")
    commit("Add a line", app=f"{LINES}last = 'added'\n")


def test_a_commit_knew_only_what_was_shown_before_it(deploys):
    session = Session()
    session.send("start")
    early = commit("Early", a="a = 1\n")
    wait = add("Retries wait 20 seconds.", "--cite", "retry.py:1")
    session.use("Read", "retry.py")
    late = commit("Late", b="b = 1\n")
    assert known()["sessions"][0]["is_open"]
    session.send("end")
    commit("By hand", c="c = 1\n")
    assert [knew(each) for each in ("main", early, late, "HEAD")] == [
        (None, {}),
        ("same", {deploys: None}),
        ("same", {deploys: None, wait: None}),
        (None, {}),
    ]
    assert "Cannot tell" in t2a_memory("exposure", "--commit", "HEAD", code=0).out
    (showing,) = t2a_memory("exposure", wait, "--json").json["showings"]
    assert showing["commits"] == [{"id": late, "subject": "Late", "branch": "fix-login"}]
    assert late[:10] in t2a_memory("revert", "--by", "Ada", "--dry-run").out

    t2a_memory("update", deploys, "Deploys go out on Fridays.", code=0)
    commit("Wait longer", retry="WAIT = 30\n")
    assert knew(late)[1] == {deploys: "corrected", wait: "doubted"}
    said = t2a_memory("exposure", "--commit", late, code=0).out
    assert "[since corrected]: Deploys go out on Tuesdays." in said and "claude-code for Ada" in said
    assert git("for-each-ref", "--format=%(refname)").split() == ["refs/heads/fix-login", "refs/heads/main"]
    t2a("verify", code=0)


def test_a_commit_that_was_only_pulled_in_is_not_the_sessions():
    move_main()
    git("checkout", "-q", "fix-login")
    session = Session()
    session.send("start")
    git("merge", "-q", "main")
    session.send("end")
    assert knew() == (None, {})


def test_it_survives_a_rebase_and_a_new_message(deploys):
    work()
    move_main()
    git("rebase", "-q", "main", "fix-login")
    git("commit", "-q", "--amend", "-m", "Other words")
    assert [knew(), knew("HEAD^")] == [("rewritten", {deploys: None}), (None, {})]


def test_it_survives_a_squash_and_a_branch_name_that_is_used_again(deploys):
    work()
    later = add("Releases are tagged by hand.")
    work("two", "Finish", app=f"first = 'finished'\n{LINES}")
    move_main()
    git("merge", "-q", "--squash", "fix-login")
    git("commit", "-qm", "Login (#12)")
    assert knew() == ("squashed", {deploys: None, later: None})
    assert len(known()["sessions"]) == 2

    git("checkout", "-qB", "fix-login")
    work("three", "Again", app="again = 1\n" + Path("app.py").read_text())
    commit("Reworked by hand", app="rewritten = 2\n")
    git("checkout", "-q", "main")
    git("merge", "-q", "--squash", "fix-login")
    git("commit", "-qm", "More (#13)")
    assert knew() == (None, {})
    (session,) = known("HEAD", "--branch", "fix-login")["sessions"]
    assert [each["subject"] for each in session["commits"]] == ["Again"]


def test_a_session_whose_end_is_settled_later_gains_no_later_commit(deploys, monkeypatch):
    Session().send("start")
    made = commit("Its own", a="a = 1\n")
    Journal.of("claude-code one").end()  # The host then kills the hook.
    monkeypatch.setenv("GIT_COMMITTER_DATE", f"{int(time.time()) + 60} +0000")
    commit("By hand", b="b = 1\n")
    Session("next").send("start")
    assert [knew(made), knew()] == [("same", {deploys: None}), (None, {})]


def test_sessions_stay_small_and_renew_only_when_a_memory_is_due(set_day):
    set_day(0)
    wait = add("Retries wait 20 seconds.", "--cite", "retry.py:1")

    def size():
        return sum(
            path.stat().st_size for path in Path(".t2a/ledger.git/objects").rglob("*") if path.is_file()
        )

    before = size()
    for day in range(2, 14, 2):
        set_day(day)
        session = Session(f"day-{day}")
        session.use("Read", "retry.py")
        session.send("end")
    versions = t2a_memory("history", wait, "--json").json["versions"]
    assert [(each["op"], each["at"][:10]) for each in versions[1:]] == [("renew", "2026-01-11")]
    assert (size() - before) / 6 < 4000


def test_sessions_that_share_a_checkout_are_all_named():
    Session("other").send("start")
    work()
    assert "Cannot tell which" in t2a_memory("exposure", "--commit", "HEAD", code=0).out


def test_a_subject_is_not_stored_and_a_branch_is_listed_before_a_sync_and_can_be_purged(tmp_path):
    work(subject="Prepare the layoffs")
    assert known()["sessions"][0]["commits"][0]["subject"] == "Prepare the layoffs"
    assert "layoffs" not in git("--git-dir=.t2a/ledger.git", "log", "-p")
    git("init", "-q", "--bare", tmp_path / "remote.git")
    listed = t2a("sync", tmp_path / "remote.git", "--dry-run", code=0).out
    assert "fix-login" in listed and "writer: Ada <ada@example.invalid>" in listed
    (receipt,) = t2a("log", "--type", "note", "--json").json_lines
    task = t2a("purge", receipt["id"], "--json", code=3).json["task_id"]
    at_terminal("t2a", "approve", task, typing="y")
    assert "fix-login" not in git("--git-dir=.t2a/ledger.git", "log", "-p")
    assert knew() == (None, {})


def test_a_commit_that_this_clone_lacks_is_named_without_its_subject(deploys):
    made = work()
    loose = Path(".git/objects", made[:2], made[2:])
    loose.chmod(0o600)  # Windows deletes no read-only file.
    loose.unlink()
    (showing,) = t2a_memory("exposure", deploys, "--json", code=0).json["showings"]
    assert showing["commits"] == [{"id": made, "subject": "", "branch": "fix-login"}]


def test_usage_leaves_out_a_memory_that_cites_another_project(tmp_path_factory, monkeypatch):
    work()
    add("Retries wait 20 seconds.", "--cite", "retry.py:1", "--user")
    add("I like tabs.", "--user")
    Session("two").send("start")
    add("Waits are in seconds.", "--cite", "retry.py:1", "--user")
    assert "Waits are" in t2a_memory("usage", code=0).out
    monkeypatch.chdir(tmp_path_factory.mktemp("other"))
    git("init", "-q")
    report = t2a_memory("usage", code=0).out
    assert "left receipts" in report and "Waits are" not in report


@pytest.mark.parametrize("revision", ["nothing", "--all", "HEAD:app.py", ""])
def test_an_unknown_commit_is_an_error(revision):
    assert "has no commit" in t2a_memory("exposure", f"--commit={revision}", code=2).err


def test_usage_counts_sessions_and_not_showings(deploys, set_day):
    set_day(0)
    wait = add("Retries wait 20 seconds.", "--cite", "retry.py:1")
    sizes = []
    for day, name in ((0, "one"), (3, "two")):
        set_day(day)
        session = Session(name)
        sizes.append(len(session.send("start")))
        session.use("Read", "retry.py")
        session.use("Read", "retry.py")
        session.send("end")
    unseen = add("Nobody was told this.")
    t2a_memory("update", deploys, "Deploys go out on Fridays.", code=0)
    found = t2a_memory("usage", "--json", code=0).json
    assert found["sessions_by_day"] == {"2026-01-01": 1, "2026-01-04": 1}
    assert 50 < found["bytes_sent"]["most"] <= max(sizes)
    counts = {
        name: [(r["memory_id"], r["sessions"]) for r in found[name]] for name in ("recalled", "corrected")
    }
    assert counts == {"recalled": [(wait, 2)], "corrected": [(deploys, 2)]}
    assert [row["memory_id"] for row in found["never_shown"]] == [unseen]
    assert "1 session left receipts since 2026-01-03" in t2a_memory("usage", "--since", "1d", code=0).out


def test_a_server_asks_git_for_the_reflog_only_after_it_has_moved(monkeypatch):
    asked, reflog = [], commits.reflog
    monkeypatch.setattr(commits, "reflog", lambda *given: asked.append(1) or reflog(*given))
    top = str(Path.cwd())
    first, again = commits.latest_move(top), commits.latest_move(top)
    commit("Wait longer", retry="WAIT = 60\n")
    assert first == again != commits.latest_move(top)
    assert len(asked) == 2
