"""A replica with an older scanner stored a secret. No reader prints it unasked, and a purge erases it."""

import json
import re
from html import unescape

import pytest

from support.commands import t2a, t2a_memory
from support.dashboard import serving
from support.records import TICKET, ticket
from support.rules import FORCE
from t2a.capsule.protocol.screening import WITHHELD, without_secrets
from t2a.capsule.workflow.set_policy import set_policy
from t2a.memory.model.record import has_secret

pytestmark = pytest.mark.usefixtures("without_git")
TOKEN = "ghp_" + "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zC3"
PASSWORD = "Tr0ub4dor" + "-h0rse9X"
"""It is a secret only by the name of its field."""


def leaks(text):
    return [part for part in (TOKEN[4:12], PASSWORD[:8]) if part in text]


@pytest.fixture
def reader(replica, remote, tmp_path, monkeypatch):
    writer, reader = replica("writer"), replica("reader")

    def given(value):
        (tmp_path / "given.json").write_text(json.dumps(value))
        return tmp_path / "given.json"

    with monkeypatch.context() as older:
        older.setattr("t2a.constraints.secrets.scan._secrets_in", lambda text: iter(()))
        writer.add("Use pnpm here.")
        writer.memory.remember(f"The token is {TOKEN}")
        memory_id = writer.add(f"Deploy with the token {TOKEN}", topic=TOKEN)
        writer.memory.update(memory_id, f"{'Deploy it, ' * 6}with the token {TOKEN} now")
        writer.t2a("collection", "add", "tickets", given(TICKET | {"title": TOKEN}))
        writer.t2a("put", "tickets", "plain", given(ticket()))
        writer.t2a("put", "tickets", "token", given(ticket(f"Rotate {TOKEN}")))
        writer.t2a("put", "tickets", "token", given(ticket(f"Rotate it, {TOKEN}")))
        writer.t2a("put", "tickets", "login", given(ticket(password=PASSWORD)))
        writer.approve(writer.t2a("rule", "add", given(FORCE | {"reason": TOKEN}), "--json", code=3).json)
        set_policy(writer.workflow, "review", "all")
        writer.memory.add(f"The staging token is {TOKEN}")
        writer.sync(remote)
    has_secret.cache_clear()  # The older scanner ran in this process.
    reader.sync(remote)
    return reader


def test_no_command_prints_it(reader):
    tasks = sorted({event.task_id for event in reader.events() if event.task_id})
    memories = [record.id for record in reader.memory.read()]
    commands = [
        *(["show", name] for name in (*tasks, *(event.id for event in reader.events("commit")))),
        *(["get", "tickets", *more] for more in ([], ["token"], ["login", "--history"])),
        *(["log"], ["log", "--grep", "token"], ["diff", "last-sync"], ["changes"], ["approvals"]),
        *(["rule", "list"], ["rule", "show", "no-force-push"], ["collection", "show", "tickets"]),
        *(["rule", "test", "git push -f"], ["diff", "last-sync", "--format", "markdown"]),
    ]
    of_memory = [
        *(["history", name] for name in memories),
        *(["export", "--format", form] for form in ("jsonl", "markdown", "agents")),
        *(
            ["read"],
            ["brief"],
            ["status"],
            ["search", "token"],
            ["remember", "Deploy with a token", "--inline"],
        ),
    ]
    printed = {
        " ".join([*words, *flag]): run(*words, *flag, "--home", reader.home, code=None)
        for run, listed in ((t2a, commands), (t2a_memory, of_memory))
        for words in listed
        for flag in ([], ["--json"])
        if not (flag and "--format" in words)
    }
    assert not ", ".join(words for words, said in printed.items() if leaks(said.out + said.err))
    assert {words: said.err for words, said in printed.items() if not said.out} == {}


def test_no_page_of_the_dashboard_shows_it(reader, tmp_path):
    pending, pages = ["/", "/diff?from=start", "/collections/tickets?columns=all"], {}
    with serving(reader.workflow, tmp_path) as site:
        while pending:
            if (path := pending.pop()) not in pages:
                pages[path] = site.send("GET", path).html
                links = map(unescape, re.findall(r'href="(/(?!static)[^"#]*)', pages[path]))
                pending += (link for link in links if "?" not in link or "key=" in link)
    assert len(pages) > 40
    assert not ", ".join(path for path, html in pages.items() if leaks(html))


def test_a_copy_that_lacks_it_says_so_and_a_whole_one_can_be_asked_for(reader):
    for run, words, rest in (
        (reader.t2a_memory, ["export"], "Use pnpm here."),
        (reader.t2a, ["get", "tickets"], "Fix it"),
        (reader.t2a, ["changes"], "Fix it"),
    ):
        said = run(*words, code=1)
        assert rest in said.out and "not a whole copy" in said.err and "purge" in said.err
        assert TOKEN in run(*words, "--with-secrets").out
    login = reader.t2a("get", "tickets", "login", code=1).out
    assert json.loads(login)["value"] == ticket(password=WITHHELD)
    assert json.loads(reader.t2a("get", "tickets", "plain").out)["value"] == ticket()
    assert TOKEN in reader.t2a("show", reader.events("handoff")[0].task_id, "--with-secrets").out


def test_the_remedies_find_and_erase_it(reader):
    listed = reader.t2a_memory("read", "--json").json["memories"]
    (memory_id,) = (each["id"] for each in listed if each["statement"] == WITHHELD)
    reader.purge(memory_id)
    held = reader.t2a("purge", "--collection", "tickets", "token", "login", "--json", code=3)
    assert not leaks(held.out)
    reader.approve(held.json)
    assert "pnpm" in reader.t2a_memory("export").out and "plain" in reader.t2a("get", "tickets").out


def test_a_field_named_in_chinese_is_withheld_too():
    assert without_secrets({"密码": PASSWORD, "名": "张"}) == {"密码": WITHHELD, "名": "张"}


def test_a_placeholder_is_exported_in_every_format(replica):
    home = replica("writer")
    home.add("Connect to postgres://app:<password>@db.internal/app here.")
    home.add("The DSN is postgres://app:$DB_PASSWORD@db.internal/app.")
    for form in ("jsonl", "markdown"):
        assert home.t2a_memory("export", "--format", form).out.count("db.internal") == 2


def test_records_that_look_like_a_secret_only_together_are_a_whole_copy(replica, tmp_path):
    home, file = replica("writer"), tmp_path / "given.json"
    file.write_text(json.dumps(TICKET))
    home.t2a("collection", "add", "tickets", file)
    for key, title in (("a", "Use curl for it"), ("b", "Try docker run -u app:Build-Group7! there")):
        file.write_text(json.dumps(ticket(title)))
        home.t2a("put", "tickets", key, file)
    for words in (["get", "tickets"], ["changes"]):
        assert "Build-Group7!" in home.t2a(*words).out
