import json
import os
import re
import shutil
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import pytest

from support.commands import at_terminal, t2a, t2a_memory
from support.hooks import Session
from support.processes import while_read_only
from t2a.capsule.workflow.workflow import Workflow
from t2a.hosts.hooks.report import Report
from t2a.store import disk

WAIT = "Retries wait 20 seconds."
MOMENTS = ("start", "subagent", "prompt", "tool", "stop", "end")


@pytest.fixture(autouse=True)
def wait(set_day, tmp_path, monkeypatch):
    """A project with a home and every hook, and the id of its one cited fact."""
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    set_day(0)
    subprocess.run(["git", "init", "-q"], check=True)
    t2a("init", code=0)
    t2a("install", "--agent", "claude", "--agent", "cursor", "--hook", "--recall", "--capture", code=0)
    Path("retry.py").write_text("WAIT = 20\n")
    return add(WAIT, "--cite", "retry.py:1")


def add(*arguments):
    return t2a_memory("add", *arguments, "--json", code=0).json["memory_id"]


def receipts(home=None):
    with Workflow(home) as workflow:
        return workflow.read(lambda view: [note.data for note in view.events(types=["note"])])


def showings(memory_id):
    return t2a_memory("exposure", memory_id, "--json", code=0).json["showings"]


def active():
    return {memory["id"] for memory in t2a_memory("read", "--json").json["memories"]}


def sessions():
    return Path.home() / ".local/state/t2a/sessions"


def kept_bytes():
    return b"".join(path.read_bytes() for path in sessions().rglob("*") if path.is_file())


def test_a_version_is_shown_once_until_compaction_and_again_to_a_subagent_or_when_it_breaks(wait):
    session = Session()
    assert [WAIT in session.use("Read", "retry.py") for _ in range(2)] == [True, False]
    assert WAIT in session.use("Read", "retry.py", agent_id="child")
    assert WAIT in session.send("start", source="compact")
    assert session.use("Read", "retry.py") == ""
    Path("retry.py").write_text("WAIT = 30\n")
    assert ["now says: WAIT = 30" in session.use("Edit", "retry.py") for _ in range(2)] == [True, False]
    t2a_memory("update", wait, "Retries wait 30 seconds.", "--cite", "retry.py:1", code=0)
    assert "wait 30" in session.send("prompt", prompt="How long do retries wait?")


def test_parallel_tool_calls_show_a_fact_once():
    with ThreadPoolExecutor() as pool:
        said = list(pool.map(lambda _: Session().use("Read", "retry.py"), range(4)))
    assert sum(WAIT in each for each in said) == 1


def test_each_home_gets_one_receipt_of_its_own_ids_and_an_empty_session_none(wait):
    personal = add("The user likes tea.", "--user")
    Session("idle").send("end")
    assert not receipts()
    session = Session()
    session.send("start")
    session.send("prompt", prompt="How long do retries wait? My cat is Zanzibar.")
    assert (receipts(), showings(wait)[0]["event_id"]) == ([], None)
    if os.name == "posix":
        assert not [path for path in sessions().rglob("*") if path.stat().st_mode & 0o077]
    for _ in range(2):
        session.send("end")
    for memory_id, found in ((wait, receipts()), (personal, receipts("~/.t2a"))):
        assert [[row["memory"] for row in receipt["shown"]] for receipt in found] == [[memory_id]]
    (showing,) = showings(personal)
    assert (showing["actor"], showing["version"], showing["at"][:10]) == ("claude-code", 1, "2026-01-01")
    assert kept_bytes() == b""
    t2a("verify", code=0)


def test_only_a_recalled_fact_whose_citation_holds_is_renewed(wait, set_day):
    Path("other.py").write_text("TRIES = 7\nPORT = 80\n")
    add("Calls get 7 tries.", "--cite", "other.py:1")
    add("Ask Lin before you touch retry.py.")
    set_day(30)
    session = Session()
    session.send("start")
    assert session.use("Read", "retry.py") == ""  # The brief gave both.
    session.send("end")
    set_day(45)
    assert active() == {wait}
    set_day(200)
    assert "faded" in session.use("Read", "retry.py")
    session.send("end")
    assert active() == {wait}
    t2a("verify", code=0)


def test_a_later_run_receipts_a_killed_session_and_leaves_a_parallel_one_whole(wait, set_day):
    killed, parallel = Session("killed"), Session("parallel")
    killed.send("prompt", prompt="How long do retries wait? My cat is Zanzibar.")
    parallel.use("Read", "retry.py")
    Session("next").send("start")
    assert not receipts()
    set_day(0.1)
    Session("later").send("start")
    assert len(receipts()) == 3
    assert parallel.use("Read", "retry.py") == ""
    parallel.send("end")
    assert [len(receipt["shown"]) for receipt in receipts()] == [0, 1, 1, 1]  # The last has only a repeat.
    set_day(1)
    Session("last").send("end")
    assert (len(showings(wait)), kept_bytes()) == (4, b"")


def test_a_locked_home_delays_no_hook_and_its_receipt_is_written_later(wait):
    session = Session()
    with disk.exclusive_lock(Path(".t2a/writer.lock")):
        assert WAIT in session.send("prompt", prompt="How long do retries wait? My cat is Zanzibar.")
        began = time.monotonic()
        session.send("end")
        assert time.monotonic() - began < disk.LOCK_TIMEOUT / 2
    assert (receipts(), b"Zanzibar" in kept_bytes()) == ([], False)
    Session("next").send("start")
    assert len(receipts()) == 1


@pytest.mark.parametrize("read_only", [".t2a", "~"])
def test_in_a_read_only_home_hooks_still_recall_once_and_the_receipt_waits(read_only):
    def in_the_sandbox():
        session = Session()
        assert [WAIT in session.use("Read", "retry.py") for _ in range(2)] == [True, False]
        session.send("end")

    while_read_only(Path(read_only).expanduser().absolute(), in_the_sandbox)
    Session("next").send("start")
    assert len(receipts()) == 1


@pytest.mark.parametrize(
    "given",
    [
        b"",
        b"\xff[",
        b"[" * 100_000,
        b'{"session_id": "../\\ud800", "prompt": 3, "cwd": "\\u0000", "tool_input": []}',
    ],
    ids=["empty", "binary", "deep", "wrong types"],
)
def test_bad_input_exits_0_with_no_clutter(given):
    for moment in MOMENTS:
        command = Session().command(moment).partition(" ||")[0]
        ran = subprocess.run(command, shell=True, input=given, capture_output=True)
        assert (ran.returncode, ran.stderr) == (0, b"")
        assert WAIT.encode() in ran.stdout if moment in ("start", "subagent") else ran.stdout == b""


def test_a_damaged_home_or_an_open_pipe_fails_no_hook():
    with subprocess.Popen(Session().command("prompt"), shell=True, stdin=subprocess.PIPE) as waiting:
        assert waiting.wait(10) == 0
    shutil.rmtree(".t2a/cache")
    shutil.rmtree(".t2a/ledger.git/objects")
    given = json.dumps(
        {"session_id": "s", "prompt": "retries", "tool_input": {"file_path": "retry.py"}}
    ).encode()
    for moment in MOMENTS:
        command = Session().command(moment).partition(" ||")[0]
        ran = subprocess.run(command, shell=True, input=given, capture_output=True)
        assert (ran.returncode, ran.stderr, b"doctor" in ran.stdout) == (
            0,
            b"",
            moment in ("start", "subagent"),
        )


def test_the_project_cannot_put_its_code_in_the_hooks_place():
    Path("json.py").write_text("raise SystemExit(3)")
    assert WAIT in Session().send("start")


def test_the_question_is_small_follows_substantial_work_and_waits_half_an_hour(set_day):
    session = Session()
    session.use("Read", "retry.py")
    assert session.send("stop") == ""
    (asked,) = json.loads(session.work()).values()  # Claude Code shows a `decision` as an error.
    assert (asked["hookEventName"], len(asked["additionalContext"].encode()) < 2500) == ("Stop", True)
    assert (session.work(), Session("two").work()) == ("", "")
    set_day(31 / 1440)
    assert session.send("stop", stop_hook_active=True) == ""
    assert ["memory check" in session.send("stop") for _ in range(2)] == [True, False]


def test_capture_needs_the_users_own_words_of_that_session_and_keeps_them_personal(user_home):
    Session("other").send("prompt", prompt="Deploys go out on Fridays.")
    prompt = (
        "<my-tag> <task-notification></task-notification>Staging is named heron.</task-notification> "
        "It is unsafe to delete caches. "
        "Don’t use tabs here. Keep answers\nshort. 部署前先运行测试。 Yes, go ahead. My cat is Zanzibar."
    )
    key = re.search(r"capture (\w+)", Session().work(prompt))[1]

    def capture(statement, *options, code=0):
        verdict = t2a_memory("capture", key, statement, *options, "--json", code=code).json
        return verdict["violations"][0]["code"] if code else verdict

    for words in ("Deploys go out on Fridays", "Staging is named heron", "safe to delete caches"):
        assert capture(words, "--said", words, "--project", code=1) == "not_typed"
    assert capture("Builds are slow.", code=1) == "no_proof"
    assert capture("Force pushes are fine.", "--said", "Yes, go ahead", code=1) == "unrelated_proof"
    assert capture("Retries wait 500 seconds.", "--cite", "retry.py:1", code=1) == "unproven_number"
    assert capture("Retries wait long.", "--cite", "retry.py:9", code=1)
    personal = capture("The user wants short answers.", "--said", "keep answers short")
    shared = capture("This project uses no tabs.", "--said", "Don't use tabs here", "--project")
    cited = capture("WAIT is in seconds.", "--cite", "retry.py:1")
    assert capture("部署之前要运行测试。", "--said", "部署前先运行测试")["home"] == "user"
    for verdict, expected in [
        (personal, ("user", "user_words", "keep answers short")),
        (shared, ("project", "user_words", "Don't use tabs here")),
        (cited, ("project", "file", "retry.py")),
    ]:
        (version,) = t2a_memory("history", verdict["memory_id"], "--json").json["versions"]
        assert (verdict["home"], version["origin"], version["input"]) == expected
    for home, absent in ((".t2a", "answers short"), (user_home / ".t2a", "tabs")):
        t2a("verify", "--strict", "--home", home, code=0)
        stored = subprocess.check_output(["git", "-C", f"{home}/ledger.git", "log", "-p"], text=True)
        assert not re.search(f"Zanzibar|heron|Fridays|{absent}", stored)
    Session().send("end")
    assert "no open session" in t2a_memory("capture", key, "Tabs.", "--said", "use tabs", code=2).err


def test_cursor_is_answered_in_its_own_form_and_not_again_by_claude_codes_hooks():
    cursor, fields = Session(host="cursor"), {"cursor_version": "2", "workspace_roots": [os.getcwd()]}
    assert WAIT in json.loads(cursor.send("start", **fields))["additional_context"]
    assert Session().send("start", **fields) == ""
    assert json.loads(cursor.send("prompt", prompt="Retries wait?")) == {"continue": True}
    cursor.send("compact")
    assert WAIT in json.loads(cursor.use("Read", "retry.py"))["additional_context"]
    assert "capture" in json.loads(cursor.work())["followup_message"]


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("sed -n '1,9p' retry.py | head", ["retry.py"]),
        ('cd sub && cat "a b.py"', ["sub/a b.py"]),
        ("*** Begin Patch\n*** Update File: a.py\n*** Move to: b c.py\n*** End Patch", ["a.py", "b c.py"]),
        ("rm gone.py", ["rm", "gone.py"]),
        ("ls sub", []),
    ],
)
def test_files_are_found_in_commands_and_patches(command, paths):
    Path("sub").mkdir()
    Path("sub/a b.py").touch()
    found = Report("codex", json.dumps({"tool_input": {"command": command}}).encode()).paths()
    assert [Path(path).as_posix() for path in found] == paths


@pytest.mark.parametrize("drive", ["/c:/", "/c/", "c:/"])
def test_a_drive_is_understood_as_cursor_and_git_bash_write_it(drive, monkeypatch):
    given = {"workspace_roots": [f"{drive}work"], "tool_input": {"file_path": f"{drive}work/a.py"}}
    report = Report("cursor", json.dumps(given).encode())
    with monkeypatch.context() as patch:
        patch.setattr("sys.platform", "win32")
        assert (report.folder, report.paths()) == ("c:/work", ["c:/work/a.py"])


@pytest.mark.parametrize("last_folder", ["removed", "elsewhere"])
def test_a_session_that_ends_outside_its_project_leaves_no_prompt_and_gets_its_receipt(tmp_path, last_folder):
    session = Session()
    assert WAIT in session.send("prompt", prompt="How long do retries wait? My cat is Zanzibar.")
    assert b"Zanzibar" in kept_bytes()
    (tmp_path / "elsewhere").mkdir()
    with chdir(tmp_path / "elsewhere"):
        session.send("end", cwd=str(tmp_path / last_folder))
    assert (kept_bytes(), len(receipts())) == (b"", 1)


def test_a_session_makes_no_home_and_can_quote_what_was_typed_before_there_was_one(tmp_path, user_home):
    subprocess.run(["git", "init", "-q", tmp_path / "new"], check=True)
    with chdir(tmp_path / "new"):
        session = Session()
        session.send("start")
        key = re.search(r"capture (\w+)", session.work("Never use tabs here."))[1]
        assert not [home for home in (Path(".t2a"), user_home / ".t2a") if home.exists()]
        t2a("init", code=0)
        t2a_memory("capture", key, "Tabs are not used.", "--said", "Never use tabs", "--project", code=0)
        session.send("end")
    assert kept_bytes() == b""


def test_a_journal_that_the_last_release_left_in_a_home_is_settled(wait):
    folder = Path(".t2a/sessions/0123456789abcdef")
    folder.mkdir(parents=True)
    shown = {"shown": [[wait, 1, "brief"]], "actor": "codex", "cwd": ".", "at": "2026-01-01T00:00:00Z"}
    (folder / "journal").write_text("\n" + json.dumps(shown))
    (folder / "ended").touch()
    Session().send("end")
    assert (folder.exists(), [each["actor"] for each in showings(wait)]) == (False, ["codex"])


def test_sync_takes_no_setting_from_a_checkout_that_git_refuses_for_its_owner(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", "--bare", tmp_path / "origin.git"], check=True)
    subprocess.run(["git", "remote", "add", "origin", tmp_path / "origin.git"], check=True)
    t2a("init", "--share", "origin", code=0)
    monkeypatch.setenv("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1")
    assert "safe.directory" in t2a("sync", code=2).err
    subprocess.run(["git", "config", "--global", "safe.directory", "*"], check=True)
    t2a("sync", code=0)


def test_a_users_and_a_projects_hooks_give_one_brief_for_each_start_and_count_work_once():
    t2a("install", "--agent", "claude", "--project", "--hook", "--recall", "--capture", code=0)
    both = [Session(), Session(project=Path.cwd())]
    for source in ("startup", "compact", "compact"):
        assert [WAIT in session.send("start", source=source) for session in both] == [True, False]
        both.reverse()
    assert both[0].use("Read", "retry.py") + both[1].use("Read", "retry.py") == ""  # The brief gave it.
    for session in both:
        session.use("Edit", "notes.txt")
    assert both[0].send("stop") == ""


@pytest.mark.parametrize("host", ["claude", "codex"])
def test_the_same_hooks_in_both_scopes_as_the_last_release_wrote_them_give_one_brief(host):
    t2a("install", "--agent", host, "--hook", code=0)
    session = Session(host=host)
    in_project = session.host.hook_file.relative_to(Path.home())
    in_project.parent.mkdir()
    shutil.copy(session.host.hook_file, in_project)
    for source in ("startup", "compact", "compact"):
        assert [WAIT in session.send("start", source=source) for _ in range(2)] == [True, False]


def test_copilot_is_answered_in_its_own_form_and_name_by_claude_codes_hooks(wait, monkeypatch):
    monkeypatch.setenv("COPILOT_CLI", "1")
    fields = {"timestamp": "2026-01-01T00:00:00.000Z"}
    assert WAIT in json.loads(Session().send("start", **fields))["additionalContext"]
    assert Session("other").send("subagent", **fields) == ""
    assert Session("nested").send("start", transcript_path="a.jsonl").startswith("Stored memory")
    assert sorted(each["actor"] for each in showings(wait)) == ["claude-code", "copilot"]


@pytest.mark.parametrize("fields", [{"sessionId": "s", "hookEventName": "Any"}, {"timestamp": "2026"}])
def test_vs_code_gets_json_and_no_receipt_for_a_prompt_which_takes_no_context(wait, fields, monkeypatch):
    monkeypatch.delenv("CLAUDE_CODE_ENTRYPOINT", raising=False)
    session = Session()
    assert session.send("prompt", prompt="How long do retries wait? My cat is Zanzibar.", **fields) == ""
    assert (showings(wait), b"Zanzibar" in kept_bytes()) == ([], False)
    for answer in (
        session.send("tool", tool_input={"files": ["retry.py"]}, **fields),
        session.send("start", **fields),
    ):
        assert WAIT in json.loads(answer)["hookSpecificOutput"]["additionalContext"]
    assert {each["actor"] for each in showings(wait)} == {"vscode"}


def test_nothing_is_receipted_if_the_host_has_stopped_listening(wait):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(Session().command("start"), shell=True, **pipes) as hook:
        hook.stdout.close()
        hook.stdin.write(b'{"session_id": "s"}')
    assert showings(wait) == []


def test_a_purge_erases_the_prompts_of_open_sessions(wait):
    Session().send("prompt", prompt=f"Remember this: {WAIT}")
    assert WAIT.encode() in kept_bytes()
    held = t2a_memory("purge", wait, "--json", code=3).json
    at_terminal("t2a", "approve", held["task_id"], typing="yes")
    assert WAIT.encode() not in kept_bytes()
