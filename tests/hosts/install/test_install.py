import json
import os
import re
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from support.commands import BIN, spawn, t2a, t2a_memory
from support.processes import while_read_only
from t2a.cli.setup import install as installing
from t2a.hosts.install import installer
from t2a.store.errors import read_only

WINDOWS = sys.platform == "win32"
EXE = ".exe" if WINDOWS else ""
EVERY_HOST = ("--agent", "claude", "--agent", "codex", "--agent", "cursor")
SETTINGS = {
    ".claude.json": '{\n    "z": 1.0,\n    "mcpServers": {"mine": {"command": "\\u00e9"}},\n    "a": "é"\n}',
    ".claude/settings.json": '{"hooks": {"SessionStart": [{"hooks": [{"command": "date"}]}]}}\n',
    ".codex/config.toml": '# Mine\nmodel = "x"  # pinned\n\n[mcp_servers.mine]\ncommand = "é"\n',
    ".cursor/mcp.json": '{\n\t"mcpServers": {}\n}\n',
}


@pytest.fixture(autouse=True)
def no_programs_on_path(monkeypatch, tmp_path_factory):
    """Neither a host nor t2a: only what the tests' shell commands need."""
    folder = tmp_path_factory.mktemp("path")
    for name in () if WINDOWS else ("git", "sh"):
        (folder / name).symlink_to(shutil.which(name))
    beside = [os.path.dirname(git)] if WINDOWS and (git := shutil.which("git")) else []
    monkeypatch.setenv("PATH", os.pathsep.join([str(folder), *beside]))


def install(*options, code=0):
    return t2a_memory("install", *EVERY_HOST, "--mcp", "--hook", "--json", *options, code=code).json


def actions(result):
    return {change["action"] for change in result["changes"]}


def snapshot(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


def save(path, text, encoding="utf-8"):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode(encoding))
    return path


def servers_in(path):
    if path.suffix == ".toml":
        return tomllib.loads(path.read_text("utf-8"))["mcp_servers"]
    settings = json.loads(path.read_bytes())
    return settings.get("projects", {}).get(Path.cwd().as_posix(), settings)["mcpServers"]


def hooks_in(root):
    groups = json.loads((root / ".claude/settings.json").read_bytes())["hooks"]["SessionStart"]
    return [hook["command"] for group in groups for hook in group["hooks"]]


def shell(command):
    return subprocess.run(command, shell=True, capture_output=True, encoding="utf-8")


@pytest.mark.parametrize("scope", [(), ("--project",)], ids=["user", "project"])
def test_each_host_gets_its_files_under_its_own_name_and_all_are_listed(user_home, scope):
    root = Path.cwd() if scope else user_home
    listed = {Path(change["path"]) for change in install(*scope)["changes"]}
    assert listed == {
        path for path, content in (snapshot(Path.cwd()) | snapshot(user_home)).items() if content
    }
    assert {path for path in listed if root not in path.parents} <= {user_home / ".claude.json"}
    for actor, skills, settings in [
        ("claude-code", ".claude/skills", user_home / ".claude.json"),
        ("codex", ".agents/skills", ".codex/config.toml"),
        ("cursor", ".cursor/skills", ".cursor/mcp.json"),
    ]:
        server = servers_in(root / settings)["t2a"]
        assert [server["command"], *server["args"][:3]] == [str(BIN / f"t2a{EXE}"), "mcp", "--actor", actor]
        for name in installer.SKILLS:
            skill = (root / skills / name / "SKILL.md").read_text()
            assert re.match(rf"---\nname: {name}\ndescription: [^:\n]{{1,1024}}\n---\n", skill)
            assert set(re.findall(r"--actor ([\w-]+)", skill)) == {actor}
    install(*scope, "--uninstall")
    assert not snapshot(Path.cwd()) | snapshot(user_home)


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8", "\n"), ("utf-8-sig", "\r\n"), ("utf-16", "\r\n"), ("utf-16-be", "\n")],
)
def test_installing_twice_changes_nothing_and_uninstalling_restores_every_byte(user_home, encoding, line_end):
    for name, text in SETTINGS.items():
        save(user_home / name, text.replace("\n", line_end), encoding)
    before = snapshot(user_home)
    planned = install("--dry-run")["changes"]
    assert snapshot(user_home) == before
    assert install()["changes"] == planned
    installed = snapshot(user_home)
    for name in SETTINGS:
        text = (user_home / name).read_bytes().decode(encoding)
        assert ("t2a" in text, set(re.findall(r"\r?\n", text))) == (True, {line_end})
    assert actions(install()) == {"unchanged"}
    assert actions(install("--uninstall", "--dry-run")) == {"removed"}
    assert snapshot(user_home) == installed
    t2a("install", "--uninstall", code=0)
    assert snapshot(user_home) == before


def test_links_and_permissions_stay(user_home, tmp_path):
    real = save(tmp_path / "config.toml", "# Mine\n")
    real.chmod(0o640)
    (user_home / ".codex").mkdir()
    (user_home / ".codex/config.toml").symlink_to(real)
    install()
    assert ("t2a" in servers_in(real), real.stat().st_mode & 0o777) == (True, 0o640)
    assert (user_home / ".claude.json").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (".claude.json", b'{"mcpServers": {'),
        (".claude.json", b'{"name": "caf\xe9"}'),
        (".claude/settings.json", b'{"hooks": {"SessionStart": {}}}'),
        (".cursor/mcp.json", b"// Mine\n{}"),
        (".cursor/mcp.json", b"[]"),
        (".codex/config.toml", b"[mcp_servers"),
        (".codex/config.toml", b"mcp_servers = 3"),
    ],
)
def test_a_file_that_cannot_be_parsed_is_left_alone_and_the_rest_is_done(user_home, name, content):
    broken = save(user_home / name, "")
    broken.write_bytes(content)
    result = t2a("install", *EVERY_HOST, "--mcp", "--hook", code=2)
    assert f"Left {broken} alone" in result.err
    assert (broken.read_bytes(), result.out.count("failed"), result.out.count("SKILL.md")) == (content, 1, 6)


def test_what_the_user_wrote_or_edited_is_never_replaced_or_removed(user_home):
    install()
    theirs = [
        save(user_home / ".claude/skills/t2a/SKILL.md", "Edited."),
        save(user_home / ".claude/skills/t2a-memory/notes.md", "Mine."),
        save(user_home / ".cursor/mcp.json", '{"mcpServers": {"t2a": {"command": "wrapper"}}}'),
        save(
            user_home / ".claude/settings.json",
            '{"hooks": {"SessionStart": [{"hooks": [{"command": "t2a-memory brief"}]}]}}',
        ),
    ]
    before = [path.read_bytes() for path in theirs]
    assert [change["action"] for change in install()["changes"]].count("kept") == 3
    install("--uninstall")
    assert [path.read_bytes() for path in theirs] == before


def test_settings_added_since_outlive_an_uninstall(user_home):
    install()
    path = user_home / ".claude/settings.json"
    settings = json.loads(path.read_text())
    settings["hooks"]["SessionStart"][0]["hooks"].append({"command": "date"})
    path.write_text(json.dumps(settings))
    install("--uninstall")
    assert hooks_in(user_home) == ["date"]


def test_a_moved_installation_updates_its_commands_and_keeps_the_users_additions(user_home, monkeypatch):
    install()
    with (user_home / ".codex/config.toml").open("a") as config:
        config.write("startup_timeout_sec = 30 # Slow disk\n")
    monkeypatch.setattr(installing, "scripts_folder", lambda: Path("/new place"))
    monkeypatch.setattr(sys, "executable", "/new place/python")
    assert actions(install()) == {"updated"}
    server = servers_in(user_home / ".codex/config.toml")["t2a"]
    assert (server["command"], server["startup_timeout_sec"]) == (str(Path(f"/new place/t2a{EXE}")), 30)
    (hook,) = hooks_in(user_home)
    python = '/"new place/python"' if WINDOWS else "'/new place/python'"
    assert hook.startswith(f"{python} -P -Xutf8 -m t2a.hosts.hooks claude start --brief")
    if not WINDOWS:
        missing = shell(hook)
        assert (missing.returncode, "no memory was loaded" in missing.stdout) == (0, True)


def test_auto_sets_up_only_the_hosts_that_it_finds(user_home):
    assert "--agent claude" in t2a_memory("install", "--agent", "auto", code=2).err
    (user_home / ".codex").mkdir()
    save(Path(os.get_exec_path()[0], f"claude{EXE}"), "").chmod(0o755)
    assert t2a_memory("install", "--json", code=0).json["hosts"] == ["claude", "codex"]
    assert not [*user_home.glob(".codex/*"), *user_home.glob(".c*.json"), *user_home.glob(".cursor")]


def test_the_hosts_own_folder_variables_are_honoured(user_home, tmp_path, monkeypatch):
    monkeypatch.setenv("CODEX_HOME", str(tmp_path / "codex"))
    monkeypatch.setenv("CLAUDE_CONFIG_DIR", str(tmp_path / "claude"))
    assert str(tmp_path / "codex/config.toml") in " ".join(install()["notes"])
    assert set(os.listdir(tmp_path / "claude")) == {".claude.json", "settings.json", "skills"}
    assert "t2a" in servers_in(tmp_path / "codex/config.toml")
    assert set(os.listdir(user_home)) == {".agents", ".cursor"}


def test_a_project_is_the_top_of_its_checkout(monkeypatch):
    top = Path.cwd()
    (top / ".git").mkdir()
    monkeypatch.chdir(save(top / "src/a.py", "").parent)
    install("--project")
    assert (top / ".claude/settings.local.json").exists()


def test_uninstalling_one_host_leaves_the_others_working(user_home):
    install()
    t2a("install", "--agent", "codex", "--uninstall", code=0)
    assert set(os.listdir(user_home)) == {".claude", ".claude.json", ".cursor"}
    assert (user_home / ".cursor/skills/t2a/SKILL.md").exists()


def test_hosts_with_one_linked_skills_folder_do_not_fight_over_it(user_home):
    (user_home / ".agents/skills").mkdir(parents=True)
    (user_home / ".claude").mkdir()
    (user_home / ".claude/skills").symlink_to("../.agents/skills")
    before = snapshot(user_home)
    install()
    assert actions(install()) == {"unchanged"}
    install("--uninstall")
    assert snapshot(user_home) == before


def test_the_hook_stays_under_the_hosts_limit_as_the_host_counts(user_home, home, memory, monkeypatch):
    for number in range(12):
        memory.add(f"Reaction {number} is " + "🙂" * 900, pinned=True)
    install()
    monkeypatch.setenv("PYTHONIOENCODING", "cp1252")
    ran = shell(*hooks_in(user_home))
    assert 5000 < len(ran.stdout.encode("utf-16-le")) // 2 < 10_000
    assert ("🙂" in ran.stdout, ran.stdout.splitlines()[-1].startswith("End of memory")) == (True, True)


@pytest.mark.skipif(not WINDOWS, reason="the quoting of Windows")
def test_a_hook_runs_from_a_folder_whose_name_needs_quotes(user_home, tmp_path, monkeypatch):
    script = save(tmp_path / "Program Files (x86)/python.cmd", f'@"{sys.executable}" %*\r\n')
    t2a_memory("add", "部署 goes out on Fridays.", "--home", tmp_path / "my home", code=0)
    monkeypatch.setattr(sys, "executable", str(script))
    install("--home", tmp_path / "my home")
    assert "部署 goes out" in shell(*hooks_in(user_home)).stdout


def test_a_damaged_ledger_does_not_fail_the_hook(user_home, home):
    install()
    t2a_memory("add", "A fact.")
    shutil.rmtree(home / "cache")
    shutil.rmtree(home / "ledger.git/objects")
    ran = shell(*hooks_in(user_home))
    assert (ran.returncode, "no memory was loaded" in ran.stdout) == (0, True)


def test_the_skills_commands_run_as_written_with_t2a_off_the_path(user_home, tmp_path):
    home = tmp_path / "it's a home"
    spawn("t2a-memory", "install", "--agent", "codex", "--home", home, code=0)
    skills = "".join((user_home / f".agents/skills/{name}/SKILL.md").read_text() for name in installer.SKILLS)
    blocks = [re.sub("(?m)^   ", "", block) for block in re.findall(r"```sh\n(.*?)```", skills, re.DOTALL)]
    validate, audit, recall, add, remember, commit, edit = blocks
    known = {}

    def filled(text):
        return re.sub("[A-Z]+_(ID|DIR)", lambda name: known[name[0]], text)

    def run(block):
        # For cmd the skills ask for double quotes.
        lines = (
            re.sub(r"(?<= )'(.*?)'(?=\s)", r'"\1"', block).splitlines() if WINDOWS else [f"set -e\n{block}"]
        )
        results = [shell(filled(line)) for line in lines]
        assert not any(ran.returncode for ran in results), results
        return "".join(ran.stdout for ran in results)

    handoff = json.loads(run(remember))
    task_dir = handoff["local"]["task_dir"]
    known["TASK_DIR"] = task_dir if WINDOWS else task_dir.replace("'", "'\\''")
    known |= {"TASK_ID": handoff["task_id"], "EVENT_ID": handoff["capsule"]["input"]["event_id"]}
    assert ("<<" in commit, "PowerShell" in skills) == (not WINDOWS, WINDOWS)
    if WINDOWS:
        save(Path(task_dir, "output.json"), filled(re.findall(r"```json\n(.*?)```", skills, re.DOTALL)[-1]))
    known["MEMORY_ID"] = json.loads(run(commit))["changes"][0]["memory_id"]
    assert run(recall).count("never npm") == 2
    assert "forget by codex" in run(edit)
    assert json.loads(run(validate))["status"] == "committed"
    assert "never npm" in run(audit)
    save(Path("src/retry.py"), "\n" * 11 + "WAIT = 20\n")
    assert "committed" in run(add)
    assert {event["actor"] for event in t2a("log", "--home", home, "--json").json_lines} == {"codex"}


def test_the_author_kit_holds_a_working_template_and_example_and_goes_alone(user_home):
    install()
    before = snapshot(user_home)
    t2a("install", "tool-author-kit", "--agent", "auto", code=0)
    kit = user_home / ".claude/skills/t2a-tool-author"
    assert set(os.listdir(kit)) == {"SKILL.md", "migration-prompt.md", "checklist.md", "capsule-template"}
    capsule = shutil.copytree(kit / "capsule-template", "capsule")
    save(Path(capsule, "output.json"), '{"label": "bug"}')
    t2a("validate", "--no-record", capsule, code=0)

    (example,) = re.findall(r"```python\n(.*?)```", (kit / "SKILL.md").read_text(), re.DOTALL)
    tool = [sys.executable, save(Path("triage.py"), example)]
    task_dir = json.loads(subprocess.check_output([*tool, "It crashes."]))["local"]["task_dir"]
    shutil.copy("capsule/output.json", task_dir)
    assert subprocess.check_output([*tool, "--resume", task_dir], text=True) == "bug\n"

    t2a("install", "tool-author-kit", "--uninstall", code=0)
    assert snapshot(user_home) == before


def test_the_codex_remedy_is_valid_toml_and_asks_for_a_missing_folder(tmp_path):
    home = tmp_path / "o'brien\\x"
    (setting,) = re.findall("`(writable_roots.*?)`", str(read_only(home)))
    assert tomllib.loads(setting) == {"writable_roots": [str(home)]}
    assert "create that folder" in str(read_only(home))
    assert "create that folder" not in str(read_only(tmp_path))


def test_in_a_sandbox_reads_work_and_a_write_and_the_doctor_name_the_setting(home):
    t2a_memory("add", "The staging port is 6543.", code=0)

    def in_the_sandbox():
        assert "6543" in t2a_memory("brief", "--hook", code=0).out
        for said in (t2a_memory("remember", "More.", code=4).err, t2a_memory("doctor", code=1).out):
            assert f'`writable_roots = ["{home}"]` under `[sandbox_workspace_write]`' in said

    while_read_only(home, in_the_sandbox)


def test_read_only_settings_are_reported_even_by_a_dry_run(user_home):
    save(user_home / ".codex/config.toml", "# Managed elsewhere\n")

    def attempt():
        for options in (["--dry-run"], []):
            assert "config.toml is read-only" in t2a("install", "--mcp", *options, code=2).err

    while_read_only(user_home / ".codex", attempt)


def test_user_names_the_scope_and_pins_no_home(user_home):
    install("--user")
    assert "--home" not in servers_in(user_home / ".claude.json")["t2a"]["args"]
    assert "one of them" in t2a("install", "--user", "--project", code=2).err


EVERY_PART = ("--agent", "gemini", "--agent", "copilot", "--all")


def test_every_part_goes_into_every_host_and_comes_out_byte_for_byte(user_home):
    for name, text in SETTINGS.items():
        save(user_home / name, text)
    save(user_home / ".gemini/settings.json", '{\n  "tools": {"allowed": ["mcp_t2a_search"]} // Mine\n}')
    before = snapshot(user_home)
    planned = install(*EVERY_PART, "--dry-run")
    assert install(*EVERY_PART) == {**planned, "dry_run": False}
    assert "shared, with their quotes" in " ".join(planned["notes"])
    assert actions(install(*EVERY_PART)) == actions(install()) == {"unchanged"}
    t2a("install", "--uninstall", code=0)
    assert snapshot(user_home) == before


@pytest.mark.parametrize(
    ("json_text", "toml_text"),
    [
        ("", ""),
        (" \r\n", "\n"),
        ("{\n}", "# Mine"),
        ('{"mine": 1}', '[mcp_servers.mine]\r\ncommand = "mine"'),
        ('{"mcpServers": {"t2a": null}}', "model = 'm'\n\n"),
    ],
)
def test_empty_files_and_those_with_no_final_line_end_come_back_byte_for_byte(
    user_home, json_text, toml_text
):
    for name in (*SETTINGS, ".cursor/hooks.json", ".gemini/settings.json"):
        save(user_home / name, toml_text if name.endswith(".toml") else json_text)
    before = snapshot(user_home)
    install(*EVERY_PART)
    assert snapshot(user_home) != before
    assert len(set(re.findall(rb"\r?\n", (user_home / ".codex/config.toml").read_bytes()))) == 1
    t2a("install", "--uninstall", code=0)
    assert snapshot(user_home) == before


def test_every_part_leaves_nothing_behind_on_a_new_machine(user_home):
    install(*EVERY_PART)
    rules = "".join(
        (user_home / name).read_text() for name in (".claude/settings.json", ".gemini/policies/t2a.toml")
    )
    rules += (user_home / ".codex/rules/t2a.rules").read_text()
    assert not re.search(r'approve|purge|policy|sync|memory \*|"t2a-memory"|"mcp__t2a"', rules)
    t2a("install", "--uninstall", code=0)
    assert not snapshot(user_home)


def test_hook_alone_gives_only_the_brief_and_parts_add_up_from_the_first_releases_hook(user_home):
    released = '/old/t2a-memory brief --hook || echo "t2a: no memory was loaded. t2a-memory doctor says why."'
    path = user_home / ".claude/settings.json"
    save(path, json.dumps({"hooks": {"SessionStart": [{"hooks": [{"command": released}]}]}}))
    assert "which is gone" in t2a_memory("doctor", code=1).out
    install()
    hooks = json.loads(path.read_text())["hooks"]
    assert [group["matcher"] for group in hooks.pop("PreToolUse")] == ["mcp__t2a__.*"]
    assert set(hooks) == {"SessionStart", "SubagentStart", "SessionEnd"}
    t2a("install", "--agent", "claude", "--recall", code=0)
    assert [hook.partition(" ||")[0].endswith("--brief --recall") for hook in hooks_in(user_home)] == [True]


def test_skills_stay_while_another_host_reads_their_folder(user_home):
    t2a("install", "--agent", "codex", "--agent", "gemini", code=0)
    assert "serves Gemini CLI" in t2a("install", "--agent", "codex", "--uninstall", code=0).out
    assert "--actor gemini" in (user_home / ".agents/skills/t2a-memory/SKILL.md").read_text()
    t2a("install", "--agent", "gemini", "--uninstall", code=0)
    assert not snapshot(user_home)


def test_the_doctor_fails_until_claude_codes_sandbox_may_write_the_home(user_home):
    path = save(user_home / ".claude/settings.json", '{"sandbox": {"enabled": true}}')
    said = t2a("install", "--agent", "claude", "--hook", code=0).out
    assert ("allowWrite" in said, "Codex" in said) == (True, False)
    assert "allowWrite" in t2a_memory("doctor", code=1).out
    settings = json.loads(path.read_text())
    settings["sandbox"]["filesystem"] = {"allowWrite": ["~/.t2a"]}
    path.write_text(json.dumps(settings))
    assert "Claude Code (brief)" in t2a_memory("doctor", code=0).out


def git(*arguments):
    author = ("-c", "user.name=Ana", "-c", "user.email=ana@example.invalid")
    return subprocess.check_output(["git", *author, *arguments], text=True)


needs_git = pytest.mark.skipif(not shutil.which("git"), reason="needs the git program")


@needs_git
def test_a_project_install_changes_nothing_that_git_would_commit(user_home):
    git("init", "-q")
    for name in (".claude/settings.json", ".mcp.json", ".gemini/settings.json"):
        save(Path(name), "{}")
    git("add", ".")
    git("commit", "-qm", "Settings")
    before = snapshot(Path.cwd())
    changes = install(*EVERY_PART, "--project")["changes"]
    assert {Path(each["path"]).parent.name for each in changes if each["action"] == "kept"} == {".gemini"}
    assert "t2a.hosts.hooks" in Path(".codex/hooks.json").read_text()
    install(*EVERY_PART, "--agent", "codex", "--project", "--dry-run")
    t2a("install", "--project", "--agent", "codex", "--uninstall", code=0)
    assert git("status", "--porcelain") == ""
    t2a("install", "--project", "--uninstall", code=0)
    index = {Path(".git/index").absolute(): None}  # `git status` writes it.
    assert (snapshot(Path.cwd()) | index, snapshot(user_home)) == (before | index, {})


def test_installing_again_moves_the_last_releases_entries_out_of_the_teams_files(user_home):
    hook = {"command": f"{Path(sys.executable).as_posix()} -m t2a.hosts.hooks claude start --brief --recall"}
    team = save(Path(".claude/settings.json"), json.dumps({"hooks": {"SessionStart": [{"hooks": [hook]}]}}))
    server = {"command": str(BIN / f"t2a{EXE}"), "args": ["mcp", "--actor", "claude-code"]}
    servers = save(Path(".mcp.json"), json.dumps({"mcpServers": {"t2a": server}}))
    assert t2a_memory("doctor", code=0).out.count("is your team's") == 2
    install("--project")
    assert "t2a" not in team.read_text() + servers.read_text()
    assert "--brief --recall --project" in Path(".claude/settings.local.json").read_text()
    assert "t2a" in servers_in(user_home / ".claude.json")


@pytest.mark.parametrize(
    ("agent", "name", "text", "harm"),
    [
        (
            "gemini",
            ".gemini/settings.json",
            '{"tools": {"allowed": ["mine", "run_shell_command(\'/a b/t2a-memory\' add)"]}}',
            "run_shell_command",
        ),
        (
            "codex",
            ".codex/rules/t2a.rules",
            "# Written by `t2a install --allow`, and removed by `t2a install --uninstall`.\n"
            'prefix_rule(pattern=[["/old/t2a-memory", "t2a-memory"], ["add"]], decision="allow")\n',
            '"t2a-memory"',
        ),
    ],
)
def test_the_doctor_fails_until_any_install_has_mended_the_last_releases_rules(
    user_home, agent, name, text, harm
):
    path = save(user_home / name, text)
    (remedy,) = re.findall("Run `t2a-memory (.*?)`", t2a_memory("doctor", code=1).out)
    assert remedy == f"install --agent {agent}"
    t2a_memory(*remedy.split(), code=0)
    assert (harm in path.read_text(), "mine" in path.read_text()) == (False, "mine" in text)
    assert "(allow rules)" in t2a_memory("doctor", code=0).out


def test_the_device_keys_variable_is_passed_on_by_name_beside_the_users_own(user_home, monkeypatch):
    command = json.dumps(str(BIN / f"t2a{EXE}"))
    old = f'[mcp_servers.t2a]\ncommand = {command}\nargs = ["mcp", "--actor"]\nenv_vars = ["MINE"]\n'
    config = save(user_home / ".codex/config.toml", old)
    monkeypatch.setenv("T2A_DEVICE_KEY", str(user_home / "key"))
    assert "does not pass T2A_DEVICE_KEY" in t2a_memory("doctor", code=1).out
    t2a("install", "--agent", "codex", "--agent", "gemini", "--mcp", code=0)
    assert servers_in(config)["t2a"]["env_vars"] == ["MINE", "T2A_HOME", "T2A_DEVICE_KEY"]
    gemini = servers_in(user_home / ".gemini/settings.json")["t2a"]
    assert gemini["env"] == {"T2A_DEVICE_KEY": "$T2A_DEVICE_KEY"}
    t2a_memory("doctor", code=0)
