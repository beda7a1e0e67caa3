import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from t2a.memory.formats import blocks
from t2a.memory.formats.detect import parse


def read(text):
    return parse("CLAUDE.md", text.encode())


def statements(text):
    return [entry.statement for entry in read(text).entries]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- one\n  wrapped\n  - nested\n    too\n- two", ["one wrapped\n- nested too", "two"]),
        ("- 部署之前\n  先测试", ["部署之前先测试"]),
        ("A rule that is\nwrapped.", ["A rule that is wrapped."]),
        ("-\xa0one\n-\xa0two", ["one", "two"]),
        ("Use tabs\nUse uv", ["Use tabs\nUse uv"]),
        ("Run:\n\n```\n# all\n\n- x\n```\n\nDone.", ["Run:\n\n```\n# all\n\n- x\n```", "Done."]),
        ("1. Test\n   ```\n   make\n   ```", ["1. Test\n   ```\n   make\n   ```"]),
        ("```\nmake\n```\nBuilds it.", ["```\nmake\n```\n\nBuilds it."]),
        ("## Build\n```\nmake\n```", ["Build:\n```\nmake\n```"]),
        (
            "Never use:\n- pip\n- npm\n\nBe kind.\n- Yes",
            ["Never use: pip", "Never use: npm", "Be kind.\nYes"],
        ),
        ("**Never**\n- push", ["**Never**: push"]),
        ("## Don't\n### Git\n- Force push\n## Do\n- Rebase", ["Don't: Force push", "Rebase"]),
        ("| Task | Run |\n|-|-|\n| Test | `make` |\n| Lint | |", ["Task: Test; Run: `make`", "Task: Lint"]),
        ("| Task | Run |\n|-|-|\n| Count | `ls | wc` |", ["Task: Count; Run: `ls | wc`"]),
        ("[docs]: http://example.test", ["[docs]: http://example.test"]),
        ("# Always run the tests\n# Other\n- x", ["Always run the tests", "x"]),
        ("---\nBe brief.\n\n---\nBe kind.", ["Be brief.", "Be kind."]),
        ("---\nglobs: *.{ts,tsx}, *.js\n---\n- No any", ["For files matching *.{ts,tsx}, *.js: No any"]),
        ('---\npaths:\n  - "api/**"\n---\nValidate.', ["For files matching api/**: Validate."]),
        ("---\nglobs: *.ts\nalwaysApply: true\n---\nBe kind.", ["Be kind."]),
        (
            '// Style\n\nconst a = [\n  "Use tabs",\n];\nconst b = `\n1. Be kind\n`;',
            ["Use tabs", "1. Be kind"],
        ),
        ("Nie tun.\n\n- Tabellen löschen\n- Pushen", ["Nie tun.\nTabellen löschen", "Nie tun.\nPushen"]),
        ("禁止事項\n- 強制プッシュ\n\n推奨\n- リベース", ["禁止事項: 強制プッシュ", "推奨: リベース"]),
        ("Avoid\n- globals\nGood habits\n- tests", ["Avoid: globals", "Good habits: tests"]),
        ("Bans\n\nGit\n- force\n\nData\n- drop", ["Bans: Git: force", "Bans: Data: drop"]),
        (
            "Bans\n\nDrop it.\n\nPush it.\n\nStyle\n\nTabs.",
            ["Bans\n\nDrop it.\n\nPush it.", "Style\n\nTabs."],
        ),
        ("- Nunca:\n- borrar\n- Siempre:\n- probar", ["- Nunca:\n- borrar", "- Siempre:\n- probar"]),
        ("Jamais ceci.\n\n• forcer\n\n• effacer", ["Jamais ceci.\n\n• forcer\n\n• effacer"]),
        (
            "# A\nNiemals:\n## Git\n- force\n## DB\n- drop\n# B\n- ok",
            ["Niemals: force", "Niemals: drop", "ok"],
        ),
        (
            "1. Stop\n\nWait a bit.\n\n2. Migrate\n- all\n3. Start",
            ["1. Stop\n\nWait a bit.\n2. Migrate\n- all\n3. Start"],
        ),
        (
            "use tabs in every file that you write or change, however small\nrun make",
            ["use tabs in every file that you write or change, however small\nrun make"],
        ),
        ("Use tabs\n\nUse uv\n\nNO MOCKS", ["Use tabs", "Use uv", "NO MOCKS"]),
        ("Totals are kept.\nUse cents.\n---\n- x", ["Totals are kept.\nUse cents.\nx"]),
        ("<tools>\n- make\n</tools>\n\n<a b>\n\n</a b>\n\nNotes", ["make"]),
        ("## Error Handling and Validation\n## Other\n- x", ["x"]),
    ],
)
def test_each_statement_is_whole_and_makes_sense_alone(text, expected):
    assert statements(text) == expected


def test_headings_become_topics():
    entries = read("# Shop\nintro\n## Web\n### Tests\n- a\n\nAPI\n---\n- b").entries
    assert [(entry.topic, tuple(entry.fields["keywords"]), entry.line) for entry in entries] == [
        ("Shop", (), 2),
        ("Shop / Web / Tests", (), 5),
        ("Shop / API", (), 9),
    ]


def test_whatever_is_left_out_is_noted_with_its_line():
    parsed = read("---\nowner: me\n---\n<!-- draft -->\n\n<br>\n\n@AGENTS.md\n\n# Empty")
    assert parsed.entries == []
    assert parsed.notes == [
        "line 2: the front matter 'owner: me' is in no statement",
        "line 4: skipped the HTML comment 'draft'",
        "line 6: skipped HTML with no text: '<br>'",
        "line 8: did not follow '@AGENTS.md'; import that file separately",
        "line 10: skipped the heading 'Empty', which has nothing under it",
    ]


def test_only_file_references_are_reported_as_imports():
    parsed = read(
        "Ask @mira or a@b.test, use `@types/node`, "
        "@acme/dates, @/lib, @pytest.mark.slow and @app.get(x), and see @docs/git.md."
    )
    assert parsed.notes == ["line 1: did not follow '@docs/git.md'; import that file separately"]
    assert len(parsed.entries) == 1


def test_a_long_block_is_split_between_sentences_and_says_so():
    text = " ".join(f"Sentence number {n} is here." for n in range(300))
    parsed = read(f"# {'t' * 200}\n{text}")
    assert " ".join(entry.statement for entry in parsed.entries) == text
    assert all(
        len(e.statement) <= 4000 and e.statement[-1] == "." and e.topic == "t" * 200 for e in parsed.entries
    )
    assert parsed.notes[0] == "line 2: split into 3 memories of at most 4,000 characters"


def test_text_with_no_boundary_is_still_split_whole():
    assert list(map(len, statements("字" * 9000))) == [4000, 4000, 1000]


def test_a_basic_memory_note_gives_observations_relations_and_prose():
    note = (
        "---\ntitle: Tea\ntags: [drink]\npermalink: tea\n---\n# Tea\nKeeps a year.\n## Observations\n"
        "- [method] Brew #green at 80 C, see #12 #heat\n- [x] Buy a pot\n"
        "## Relations\n- pairs_with [[Cake]] (often)"
    )
    assert [(*entry[:2], tuple(entry.fields["keywords"])) for entry in read(note).entries] == [
        ("Tea: Keeps a year.", "Tea", ("drink",)),
        ("Tea: Brew #green at 80 C, see #12", "method", ("green", "heat", "drink")),
        ("Tea: [x] Buy a pot", "Tea", ("drink",)),
        ("Tea pairs with Cake (often)", "Tea", ("drink",)),
    ]


SHAPES = ",,W,W:,# W,## W,- W,  - W,1. W,    W,> W,```,<b>W,| W | W |,|-|-|,===,***,-,W|W|W"
SHAPES += ",W.,- W:,2. W,<t>,</t>,<W>,</W>,<!-- W -->,| W | |,---,@W.md,W: W,• W,### W"
DOCUMENTS = st.lists(st.sampled_from(SHAPES.split(",")), max_size=25).map(
    lambda lines: re.sub("W", lambda match: f"w{match.start()}x", "\n".join(lines))
)


@settings(max_examples=600)
@given(DOCUMENTS)
def test_no_word_is_dropped_silently(text):
    parsed = read(text)
    kept = repr([parsed.notes, *((entry.statement, entry.topic) for entry in parsed.entries)])
    assert set(re.findall(r"w\d+x", text)) <= set(re.findall(r"w\d+x", kept))


@settings(max_examples=200)
@given(DOCUMENTS)
def test_reading_in_windows_changes_nothing(text):
    whole = read(text)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(blocks, "_WINDOW", 3)
        assert vars(read(text)) == vars(whole)


def test_a_list_too_long_for_one_memory_repeats_its_lead_and_keeps_its_numbers():
    found = statements("Never:\n" + "".join(f"{n}. Step number {n} of many.\n" for n in range(1, 400)))
    assert len(found) > 1
    assert all(re.match(r"Never: \d+\. ", statement) for statement in found)


def test_what_basic_memory_or_mem0_marks_as_expired_is_left_out():
    note = (
        "---\ntitle: Cache\npermalink: c\n---\n- [00:12] Cache talk\n"
        "- [a] @effective[2020-01-01,2026-03-01) Cache is Redis\n"
        "- [a] @valid[2020-01-01,2026-03-01] Cache is on"
    )
    found = parse("a.md", note.encode(), today="2026-03-01").entries
    assert [(entry.topic, entry.line) for entry in found] == [("Cache", 5), ("a", 7)]
    export = [{"memory": day, "expiration_date": day} for day in ("2026-02-28", "2026-03-01", "0 days")]
    found = parse("a.json", json.dumps(export).encode(), today="2026-03-01").entries
    assert [entry.statement for entry in found] == ["2026-03-01", "0 days"]
