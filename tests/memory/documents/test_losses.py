import subprocess
from pathlib import Path

import pytest

from support.commands import t2a, t2a_memory
from t2a.memory.documents.losses import MarkdownFile
from t2a.memory.documents.mentions import mentions


def git(*arguments):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    done = subprocess.run(["git", *identity, *arguments], check=True, capture_output=True, text=True)
    return done.stdout.strip()


def commit(files, subject="step"):
    """Write each file, or remove it where its text is None."""
    for name, text in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).unlink() if text is None else Path(name).write_bytes(text.encode())
    git("add", "-A")
    git("commit", "-m", subject)
    return git("rev-parse", "HEAD")


def lost(name="AGENTS.md", base=None):
    return [(x.line, x.name, x.commit, x.renamed_to) for x in MarkdownFile(Path(name)).losses(base)]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    (tmp_path / "project").mkdir()
    monkeypatch.chdir(tmp_path / "project")
    git("init", "-b", "main")


def test_a_path_is_followed_through_its_renames_and_a_folder_too():
    rules = "# Layout\n\nSee `src/retry.py`, lib/old/ and [the guide](docs/guide.md).\n\n`src/never.py`\n"
    commit({"AGENTS.md": rules, "src/retry.py": "A = 1\n", "lib/old/b.py": "B = 2\n", "docs/guide.md": "x\n"})
    first = commit({"src/retry.py": None, "src/again.py": "A = 1\n"})
    second = commit({"src/again.py": None, "src/last.py": "A = 1\n", "docs/guide.md": None})
    third = commit({"lib/old/b.py": None, "lib/new/b.py": "B = 2\n"})
    assert lost() == [
        (3, "src/retry.py", first, "src/last.py"),
        (3, "lib/old/", third, "lib/new"),
        (3, "docs/guide.md", second, None),
    ]


def test_a_name_is_lost_with_its_last_use_in_code_wherever_it_had_moved():
    code = "def reap_idle():\n    pass\n"
    commit({"AGENTS.md": "Call `reap_idle()`, then `keep_warm()`.\n", "a.py": code + "keep_warm = 1\n"})
    commit({"a.py": "keep_warm = 1\n", "b.py": code})
    assert lost() == []
    renamed = "def close_idle():\n    pass\n# Once reap_idle.\n"
    last = commit({"b.py": renamed, "CHANGELOG.md": "reap_idle is gone\n"})
    assert lost() == [(1, "reap_idle", last, "close_idle")]


def test_a_librarys_name_outlives_the_projects_last_use_of_it():
    commit({"AGENTS.md": "`WebSocket` is built in.\n", "a.js": "const socket = new WebSocket(url);\n"})
    commit({"a.js": "let socket;\n"})
    assert lost() == []


def test_scripts_and_targets_are_read_from_commands():
    rules = "```sh\nnpm run test:unit\npnpm build && make -j4 lint docs\n```\n"
    manifest = '{"scripts": {\n"%s": "vitest",\n"build": "tsc"}}\n'
    commit({"AGENTS.md": rules, "package.json": manifest % "test:unit", "Makefile": "lint docs:\n\ttrue\n"})
    last = commit({"package.json": manifest % "unit", "Makefile": "docs:\n\techo lint\n"})
    assert lost() == [(2, "test:unit", last, "unit"), (3, "lint", last, None)]


def test_what_was_gone_before_the_line_was_written_or_is_now_generated_is_not_flagged():
    commit({"AGENTS.md": "The build writes `dist/app.js`.\n", "dist/app.js": "1\n", "src/a.py": "1\n"})
    commit({"dist/app.js": None, ".gitignore": "dist/\n", "src/a.py": None})
    commit({"AGENTS.md": "The build writes `dist/app.js`.\n\nWe split `src/a.py`.\n"})
    assert lost() == []


def test_a_file_that_the_program_looks_for_and_a_name_from_an_example_are_not_flagged():
    files = {"app.py": 'open("conf/app.yaml")\n', "conf/app.yaml": "a: 1", "examples/bot.py": "chat_id = 1"}
    commit({"AGENTS.md": "Users put a `chat_id` in `conf/app.yaml`.\n", **files})
    commit({"conf/app.yaml": None, "examples/bot.py": None})
    assert lost() == []


def test_a_nested_file_names_paths_from_its_own_folder_and_may_be_saved_on_windows():
    commit({"web/AGENTS.md": "\ufeff# Web\r\n\r\nEdit `src/a.ts`.\r\n", "web/src/a.ts": "1", "src/b.ts": "2"})
    last = commit({"web/src/a.ts": None})
    Path("web/AGENTS.md").write_text("New.\n\n# Web\n\nEdit `src/a.ts`.\n")
    assert lost("web/AGENTS.md") == [(5, "src/a.ts", last, None)]


def test_a_base_leaves_out_what_was_lost_before_the_branch():
    commit({"AGENTS.md": "`a.py`, `b.py`, `c.py`\n", "a.py": "1", "b.py": "2", "c.py": "3"})
    commit({"a.py": None})
    git("switch", "-c", "work")
    own = commit({"b.py": None})
    Path("c.py").unlink()
    assert lost(base="main") == [(1, "b.py", own, None), (1, "c.py", None, None)]


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("Never call `old_way()`; use `new_way()`.", ["new_way"]),
        ("Use `new_way()` instead of `old_way()`.", ["new_way"]),
        ("Never commit without running `make lint`.", ["lint"]),
        ("Put it beside `src/a.py` (such as `src/b.py`).", ["src/a.py"]),
        ("Do not use:\n\n- `a.py`\n- `b.py`\n\nEdit `c.py`.", ["c.py"]),
        ("- Avoid these:\n  - `a.py`\n- Edit `c.py`.", ["c.py"]),
        ("## Examples\n\n`a.py`\n\n### More\n\n`b.py`\n\n## Layout\n\n`c.py`", ["c.py"]),
        ("```python\nopen('a.py')\n```\n\n<!-- `b.py` -->", []),
        ("`a.py` was removed. `b.py` is generated.", []),
        ("The `Scheduler` calls reap_idle on `src/jobs/*.py`.", ["Scheduler", "reap_idle", "src/jobs/"]),
        ("Run `bun test` and `bun run build`.", ["build"]),
        ("Read https://example.com/docs/a.md first.", []),
    ],
)
def test_examples_and_forbidden_things_are_not_mentions(text, named):
    assert [mention.text for mention in mentions(text)] == named


def test_the_command_makes_no_home_and_init_runs_it(user_home):
    commit({"AGENTS.md": "Edit `src/a.py`.\n", "src/a.py": "1\n"})
    assert t2a_memory("check", "AGENTS.md").code == 0
    last = commit({"src/a.py": None}, "Drop it")
    line = f"AGENTS.md:1: the path src/a.py was removed in {last[:10]} (Drop it)"
    for form, shown in {"text": line, "markdown": f"- {line}", "github": "file=AGENTS.md,line=1"}.items():
        result = t2a_memory("check", "AGENTS.md", "--format", form)
        assert (result.code, shown in result.out) == (1, True)
    assert t2a_memory("check", "AGENTS.md", "--json").json["lost"][0]["commit"] == last
    assert t2a_memory("check", "MISSING.md").code == 2
    assert not list(Path().glob(".t2a")) and not list(Path.home().glob(".t2a"))
    result = t2a("init")
    assert (result.code, line in result.out) == (0, True)
