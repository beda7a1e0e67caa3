import pytest

from t2a.memory.formats.detect import parse
from t2a.memory.model.globs import matches

RECORD = "# 4. Sessions\n\n{}\n\n## Context\n\nServers come and go.\n\n## Decision\n\nKeep them in Redis.\n"


@pytest.mark.parametrize(
    ("front", "about", "opening", "pinned"),
    [
        ('inclusion: fileMatch\nfileMatchPattern: ["a/**", "*.ts"]', ["a/**", "*.ts"], "For files", None),
        ("inclusion: always\nfileMatchPattern: a/**", None, "Be brief", None),
        ("inclusion: manual", None, "Only when the user asks for r.md: ", False),
        ("trigger: glob\nglobs: {a,b}/*.{ts,{c,m}js}, c/**", ["{a,b}/*.{ts,{c,m}js}", "c/**"], "For", None),
        ("trigger: always_on\nglobs: a/**", None, "Be brief", None),
        ("trigger: model_decision\ndescription: In SQL.", None, "Only where this applies (In SQL): ", False),
        ("alwaysApply: false\ndescription: In SQL\nglobs:", None, "Only where this applies (In SQL)", False),
    ],
)
def test_a_rule_keeps_its_condition(front, about, opening, pinned):
    (entry,) = parse("r.md", f"---\n{front}\n---\n- Be brief.\n".encode()).entries
    assert (entry.fields["about"] or None, entry.statement[: len(opening)], entry.fields["pinned"]) == (
        about,
        opening,
        pinned,
    )


def test_a_folder_with_brackets_or_braces_matches_itself_alone():
    assert matches("app/[slug]/**", "app/[slug]/page.tsx") and not matches("app/[slug]/**", "app/s/page.tsx")
    assert matches("{{cookiecutter.name}}/**", "{{cookiecutter.name}}/a.py")
    assert matches("*.{ts,{c,m}js}", "a/b.mjs") and matches("[a-z]/*.[ch]", "x/y.c")


@pytest.mark.parametrize(
    "status",
    [
        "## Status\n\nRejected",
        "## Status\n\nAccepted\n\nSuperceded by [5. Tokens](0005.md)",
        "* Status: proposed",
        "**Status:** Deprecated",
        "| Status | Not accepted |",
    ],
)
def test_a_record_that_is_not_in_force_is_left_out(status):
    parsed = parse("sessions.md", RECORD.format(status).encode())
    assert parsed.entries == [] and "skipped the decision record" in parsed.notes[0]


@pytest.mark.parametrize(
    "text",
    [
        RECORD.format("## Status\n\nAccepted\n\nSupersedes [2. Rejected mail](0002.md)"),
        "---\nstatus: accepted\n---\n" + RECORD.format(""),
        RECORD.format("Status: rejected").replace("Redis", "files") + RECORD.format("Status: accepted"),
    ],
)
def test_an_accepted_record_is_one_decision_with_its_reason(text):
    (entry,) = parse("sessions.md", text.encode()).entries
    assert entry.statement == "Keep them in Redis.\n\nContext: Servers come and go."
    assert (entry.topic, entry.fields) == (
        "4. Sessions",
        {"kind": "decision", "pinned": False, "keywords": []},
    )
