import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support import shared_case
from t2a.memory.formats.detect import parse
from t2a.memory.formats.entries import FORMATS, UnreadableImport

FILES = {
    "jsonl": '{"statement": "Café 部署"}\n\n{"statement": "Two"}\n',
    "mcp": '{"type": "entity", "name": "Zoë", "entityType": "person", "observations": ["Likes tea"]}\n',
    "mem0": '{"results": [\n{"memory": "Café 部署"}\n]}\n',
    "markdown": "---\nglobs: *.py\n---\n# Style\n\n- Café\n  部署\n\n```\ncode\n```\n",
    "basic-memory": "---\ntitle: Tea\npermalink: tea\n---\n- [taste] Café 部署 #hot\n",
}


@pytest.mark.parametrize("format", FORMATS)
def test_content_alone_tells_the_format(format):
    parsed = parse("-", FILES[format].encode())
    assert parsed.format == format
    assert parsed.entries


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("format", FORMATS)
def test_a_file_saved_on_windows_reads_the_same(format, encoding):
    saved = FILES[format].rstrip().replace("\n", "\r\n").encode(encoding)
    assert vars(parse("file", saved)) == vars(parse("file", FILES[format].encode()))


@pytest.mark.parametrize("name", ["CLAUDE.md", "CLAUDE.md.txt", "a/.cursorrules", "RULES.MDC"])
def test_plain_prose_is_read_under_the_name_of_an_instruction_file(name):
    assert [entry.statement for entry in parse(name, b"Use tabs.").entries] == ["Use tabs."]


def test_a_stated_format_overrides_detection():
    assert parse("notes.txt", b"Use tabs.", "markdown").entries[0].statement == "Use tabs."
    with pytest.raises(ValueError, match="Use one of jsonl, mcp"):
        parse("a.csv", b"", "csv")


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("notes.txt", b"Use tabs.", "line 1: .*--format markdown"),
        ("setup.py", b"# A comment\nimport os", "line 1: .*neither JSON nor"),
        ("a.md", b"one\ntwo \xe9", "line 2: .*Save the file as UTF-8"),
        ("a.md", b"SQLite format 3\0\x10 and so on, up to an odd size.", "binary"),
        ("a.md", b"- a\n<<<<<<< HEAD\n- b\n=======\n- c\n>>>>>>> x\n", "line 2: a merge conflict"),
        ("memory.jsonl", b'\n{"type": "x", "content": "y"}', "line 2: .*'type', 'content'. Rewrite"),
        ("a.json", b'{"statement": "a", "memory": "b"}', "line 1: this could be jsonl or mem0"),
    ],
)
def test_unknown_or_ambiguous_input_is_refused_with_line_and_cause(name, data, message):
    with pytest.raises(ValueError, match=message):
        parse(name, data)


def test_a_file_past_the_limit_is_refused():
    with pytest.raises(ValueError, match="32 MiB"):
        parse("a.md", b" " * (32 * 2**20 + 1))


@pytest.mark.parametrize(("name", "data"), [("a.md", b"\n"), ("a.jsonl", b""), ("a", b'{"results": []}')])
def test_an_empty_file_says_so(name, data):
    parsed = parse(name, data)
    assert (parsed.entries, len(parsed.notes)) == ([], 1)


@pytest.mark.parametrize(
    ("name", "format", "count"),
    [
        ("basic-memory.note.md", "basic-memory", 7),
        ("mem0.get_all.json", "mem0", 6),
        ("server-memory.memory.jsonl", "mcp", 8),
        ("mcp-dmetrics/memory.jsonl.txt", "mcp", 533),
        ("python-sdk/AGENTS.md.txt", "markdown", 44),
        ("python-sdk/CLAUDE.md.txt", "markdown", 0),
        ("cursor-plain/.cursorrules.txt", "markdown", 6),
        ("cursor-mdc/android-jetpack-compose.mdc.txt", "markdown", 14),
    ],
)
def test_files_that_other_tools_wrote_are_read(name, format, count):
    parsed = parse(name, shared_case(f"import-samples/{name}").read_bytes())
    assert (parsed.format, len(parsed.entries)) == (format, count)


@settings(max_examples=200)
@given(
    st.sampled_from(list(FILES.values())), st.integers(0, 90), st.integers(0, 9), st.text('[]{}",:\n-#1 a`|')
)
def test_a_damaged_file_is_read_or_refused_but_never_crashes(text, at, cut, noise):
    try:
        parsed = parse("file", (text[:at] + noise + text[at + cut :]).encode())
    except UnreadableImport as error:
        assert str(error).startswith("line ")
    else:
        assert all(entry.statement.strip() and entry.topic for entry in parsed.entries)
