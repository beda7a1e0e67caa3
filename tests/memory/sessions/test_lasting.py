"""Decisions and lessons outlast pruning, and arrive with the files that they are about."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest

from support.commands import t2a, t2a_memory
from support.hooks import Session

ROUNDING = "Refunds round down to the cent, as finance asked."


def git(*arguments):
    subprocess.run(["git", "-c", "user.name=A", "-c", "user.email=a@example.invalid", *arguments], check=True)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text, encoding="utf-8")


def save():
    git("add", "-A")
    git("commit", "-qm", "Save")


def add(statement, *options):
    return t2a_memory("add", statement, *options, "--json", code=0).json["memory_id"]


def recalled(*arguments):
    return [each["statement"] for each in t2a_memory("recall", *arguments, "--json", code=0).json["memories"]]


def found(query):
    return [each["statement"] for each in t2a_memory("search", query, "--json", code=0).json["memories"]]


@pytest.fixture(autouse=True)
def project(set_day):
    set_day(0)
    git("init", "-q", "-b", "main")
    write("billing/refund.py", "ROUNDING = 'down'\n\n\ndef refund_amount(cents):\n    return cents\n")
    save()
    t2a("init", code=0)


@pytest.mark.parametrize("kind", ["decision", "lesson", "fact"])
def test_only_a_fact_is_lost_to_pruning(kind, set_day):
    add(ROUNDING, "--kind", kind, "--about", "billing/")
    set_day(365)
    expected = [] if kind == "fact" else [ROUNDING]
    assert recalled("how do refunds round?") == recalled("--file", "billing/refund.py") == expected
    assert found("refunds") == expected
    assert ROUNDING not in t2a_memory("read", code=0).out + t2a_memory("brief", code=0).out


def test_pruned_facts_do_not_crowd_a_decision_out_of_a_search(set_day):
    add(ROUNDING, "--kind", "decision")
    notes = "\n".join(json.dumps({"statement": f"Refunds {n}."}) for n in range(30))
    t2a_memory("import", "-", "--format", "jsonl", stdin=notes, code=0)
    set_day(365)
    assert found("refunds") == [ROUNDING]


def test_being_recalled_renews_a_decision(set_day):
    t2a_memory("install", "--agent", "claude", "--recall", code=0)
    add(ROUNDING, "--kind", "decision")
    set_day(365)
    session = Session()
    assert ROUNDING in session.send("prompt", prompt="how do refunds round?")
    session.send("end")
    assert ROUNDING in t2a_memory("read", code=0).out
    t2a("verify", code=0)


@pytest.mark.parametrize(
    "subject",
    [
        ("--about", "billing/refund.py"),
        ("--about", "billing/**/*.py"),
        ("--about", "refund.py"),
        ("--cite", "billing/refund.py:1"),
    ],
)
def test_a_decision_ends_with_its_last_file(subject, set_day):
    add(ROUNDING, "--kind", "decision", *subject)
    add("Coupons never stack.", "--kind", "decision", "--about", "coupons/")
    set_day(365)
    git("mv", "billing", "payments")
    save()
    assert found("refunds") == [ROUNDING]
    shutil.rmtree("payments")
    save()
    assert found("refunds") == recalled("how do refunds round?") == []
    t2a_memory("check", code=0)
    assert found("coupons") == ["Coupons never stack."], "its folder is yet to come"


@pytest.mark.parametrize(
    ("path", "code", "statement", "is_named"),
    [
        ("a/x.py", "async def plan_waves():", "In ship.plan_waves, canaries go first.", True),
        ("a/x.py", "MAX_TRIES: int = 7", "MAX_TRIES stays at seven.", True),
        ("a/x.py", "class Retrier:", "The Retrier stops at seven.", True),
        ("a/x.py", "def slugify(text):", "slugify keeps digits.", True),
        ("a/x.py", "def advance(order):", "Only advance() changes an order.", True),
        ("a/x.ts", "export const loadCart = () => {", "loadCart never caches.", True),
        ("a/x.go", "func (s *Shop) LoadCart(id int) error {", "LoadCart never caches.", True),
        ("a/x.rs", "pub(crate) fn load_cart() {", "load_cartは保存しない。", True),
        ("a/X.java", "  public static List<Item> loadCart(int id) {", "loadCart never caches.", True),
        ("a/x.c", "static int *load_cart(int id)\n{", "load_cart never caches.", True),
        ("a/x.py", "\ufeffdef load_cart():\r\n", "load_cart never caches.", True),
        ("slalog/uptime.py", "", "In slalog uptime, windows merge first.", True),
        ("a/waves.py", "", "Keep waves.py pure.", True),
        ("a/waves.py", "", "Keep b/waves.py pure.", False),
        ("a/x.py", "plan_waves(services)", "plan_waves puts canaries first.", False),
        ("a/x.py", "def plan_waves():", "plan_waves_later puts canaries first.", False),
        ("a/x.py", "def validate(form):", "We validate addresses by post.", False),
        ("a/x.py", "def process(form):", "The process needs two reviews.", False),
        ("a/x.py", "def run():", "Migrations run at night.", False),
        ("a/policy.py", "", "Our policy is two reviews.", False),
    ],
)
def test_a_file_recalls_what_names_it(path, code, statement, is_named):
    add(statement, "--kind", "decision")  # Before the file exists, so nothing is observed, as with 0.2.
    write(path, f"{code}\n")
    assert recalled("--file", path) == [statement] * is_named


def test_a_name_that_many_files_define_is_not_distinctive():
    add("to_json leaves out nulls.", "--kind", "decision")
    for name in "abc":
        write(f"{name}.py", "def to_json():\n    pass\n")
    assert recalled("--file", "a.py") == []


def test_a_decision_with_no_subject_is_about_the_package_in_its_topic():
    add(ROUNDING, "--kind", "decision", "--topic", "billing")
    add("Invoices are monthly.", "--kind", "decision", "--topic", "billing", "--about", "billing/invoice.py")
    add("Billing is slow.", "--topic", "billing")
    assert recalled("--file", "billing/refund.py") == [ROUNDING]


def test_a_personal_subject_stays_in_its_project(tmp_path, monkeypatch):
    here = [ROUNDING, "refund_amount takes cents.", "Annotate types."]
    add(here[0], "--user", "--kind", "decision", "--about", "billing/")
    add(here[1], "--user", "--kind", "decision")
    add(here[2], "--user", "--kind", "decision", "--about", "*.py")
    assert sorted(recalled("--file", "billing/refund.py")) == sorted(here)
    shutil.copytree("billing", tmp_path / "other/billing")
    monkeypatch.chdir(tmp_path / "other")
    git("init", "-q")
    assert recalled("--file", "billing/refund.py") == ["Annotate types."]
    t2a("verify", "--user", code=0)


@pytest.mark.parametrize(
    "command",
    [
        "recall --file billing/refund.py",
        "brief",
        "read",
        "search refunds",
        "check",
        "check --format markdown",
        "check --base main --format github",
    ],
)
def test_code_that_leaves_a_decision_is_the_suspect(command):
    add(ROUNDING, "--kind", "decision", "--cite", "billing/refund.py:1")
    write("billing/refund.py", "ROUNDING = 'up'\n")
    out = t2a_memory(*command.split(), code=int("check" in command)).out.lower()
    assert "code may have broken" in out
    assert ("forget" in out, "doubted fact" in out, "doubted," in out.replace("0 doubted", "")) == (
        False,
    ) * 3


@pytest.mark.parametrize(
    ("statement", "is_broken"),
    [
        ("Never call refund_amount().", False),
        ("Don't use `old_way()`, refund.refund_amount() or `other_way()`.", False),
        ("Avoid importing billing/refund.py.", False),
        ("Never call old_way(); use refund_amount().", True),
        ("Do not call old_way(), refund_amount() replaces it.", True),
        ("Never call pay() without refund_amount().", True),
        ("Never remove refund_amount().", True),
        ("Never call refund_amount_v1(), as billing/refund.py explains.", True),
    ],
)
def test_deleting_what_a_decision_forbids_does_not_break_it(statement, is_broken):
    add(statement, "--kind", "decision")
    assert recalled("--file", "billing/refund.py") == [statement]
    git("checkout", "-qb", "tidy")
    Path("billing/refund.py").unlink()
    save()
    t2a_memory("check", "--base", "main", code=int(is_broken))
    assert ("MAY HAVE BROKEN" in t2a_memory("brief", code=0).out) == is_broken


def test_a_doubted_fact_ranks_by_its_match():
    add("A refund rounds down.", "--cite", "billing/refund.py:1")
    add("A refund needs a receipt.")
    write("billing/refund.py", "ROUNDING = 'up'\n")
    assert "DOUBTED" in t2a_memory("search", "refund rounds down", code=0).out.splitlines()[1]


def test_long_decisions_arrive_whole():
    statements = [f"Rule {n}: " + "round down and then " * 50 + "stop." for n in range(4)]
    for statement in statements:
        add(statement, "--kind", "decision", "--about", "billing/")
    text = t2a_memory("recall", "--file", "billing/refund.py", code=0).out
    assert all(statement in text for statement in statements)


def test_the_hooks_brief_holds_pins_and_little_else(set_day):
    t2a_memory("install", "--agent", "claude", "--hook", code=0)
    add(ROUNDING, "--kind", "decision", "--topic", "rounding")
    set_day(365)
    notes = [{"statement": f"注意 {n} " + "很长" * 15, "pinned": n < 20} for n in range(100)]
    t2a_memory("import", "-", "--format", "jsonl", stdin="\n".join(map(json.dumps, notes)), code=0)
    said = Session().send("start", source="startup")
    lines = (json.loads(said)["hookSpecificOutput"]["additionalContext"] if said[0] == "{" else said).split(
        "\n"
    )
    others = [line for line in lines if line.startswith("- [") and "pinned" not in line]
    assert sum("pinned," in line for line in lines) == 20
    assert 1000 < len("\n".join(others).encode()) <= 1500
    assert "A search finds more on these stored topics: rounding" in lines


@pytest.mark.parametrize(
    ("stored", "question", "small_talk"),
    [
        ("領収書は倉庫に保存されています。", "領収書はどこに保存されますか", "この関数は何をしていますか"),
        ("Die Belege sind nicht auf dem Server.", "Wo sind die Belege?", "Das ist nicht auf dem Weg, oder?"),
        (
            "Les reçus ne sont pas dans le dépôt.",
            "Où sont les reçus ?",
            "Ce ne sont pas les mêmes dans ce cas",
        ),
        (
            "Los recibos no están en el servidor.",
            "¿Dónde están los recibos?",
            "No están en el orden de los otros",
        ),
    ],
)
def test_grammar_recalls_nothing(stored, question, small_talk):
    add(stored)
    assert (recalled(question), recalled(small_talk)) == ([stored], [])


@pytest.mark.parametrize(
    ("stored", "small_talk"),
    [
        ("Für Zahlungen brauchen wir unbedingt einen Schlüssel.", "Das brauchen wir unbedingt"),
        ("Il faut lancer les migrations avant tout.", "Il faut continuer"),
        ("La caché debería caducar pronto.", "¿Qué debería hacer?"),
        ("決済の場合は冪等キーが必要です。", "その場合は何が必要ですか"),
    ],
)
def test_words_of_asking_and_needing_recall_nothing(stored, small_talk):
    add(stored)
    assert (recalled(stored), recalled(small_talk)) == ([stored], [])


@pytest.mark.parametrize("about", ["billing/refund.py", "billing/", "billing/**/*.py", None])
def test_a_subject_follows_its_renames(about, set_day):
    statement = ROUNDING if about else "Only finance may change billing/refund.py."
    add(statement, "--kind", "decision", *(["--about", about] if about else []))
    git("mv", "billing", "money")
    assert recalled("--file", "money/refund.py") == [statement]
    save()
    git("mv", "money", "cash")
    write("other/note.py", "NOTE = 1\n")
    save()
    set_day(365)
    assert (recalled("--file", "cash/refund.py"), recalled("--file", "other/note.py")) == ([statement], [])


@pytest.mark.parametrize("kind", ["decision", "lesson", "fact"])
def test_only_a_fact_stays_with_a_name_that_was_never_merged(kind):
    statement = "Refunds must not go through `batch_flush()`, which deadlocks."
    git("checkout", "-qb", "feature")
    write("billing/batch.py", "def batch_flush():\n    pass\n")
    add(statement, "--kind", kind)
    Path("billing/batch.py").unlink()
    git("checkout", "-q", "main")
    assert recalled("why do refunds deadlock?") == ([] if kind == "fact" else [statement])
    t2a_memory("check", code=0)


def test_search_gives_an_old_decision_its_date_and_no_doubt(set_day):
    add(ROUNDING, "--kind", "decision")
    set_day(365)
    shown = t2a_memory("search", "refunds", code=0).out
    assert (ROUNDING in shown, "faded" in shown, "0.00" in shown, "pruned" in shown) == (True, *[False] * 3)


def test_a_shallow_clone_does_not_take_a_rename_for_the_end_of_a_decision(set_day, tmp_path, monkeypatch):
    statement = "Only finance may change billing/refund.py."
    add(statement, "--kind", "decision")
    git("mv", "billing", "money")
    save()
    git("clone", "-q", "--depth", "1", Path.cwd().as_uri(), tmp_path / "shallow")
    shutil.copytree(".t2a", tmp_path / "shallow/.t2a")
    monkeypatch.chdir(tmp_path / "shallow")
    set_day(365)
    assert found("finance") == [statement]
