"""Tell a file's format from its content and name, and hand it to that format's parser."""

import re
from itertools import chain
from pathlib import PurePath

from t2a.capsule.protocol.decoding import decode_text
from t2a.capsule.protocol.limits import IMPORT_BYTES
from t2a.memory.formats import native, services
from t2a.memory.formats.entries import FORMATS, Parsed, UnreadableImport, quoted
from t2a.memory.formats.front_matter import FrontMatter
from t2a.memory.formats.records import JsonRecord, records
from t2a.memory.model.exported import without_export

_JSON_READERS = {"jsonl": native.read, "mcp": services.read_graph, "mem0": services.read_mem0}
_JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdc", ".cursorrules", ".windsurfrules", ".clinerules")
_JSON_START = re.compile(r'\s*(?:\[\s*)?\{\s*["}]|\s*\[\s*\]\s*\Z')
_MARKDOWN_LINE = re.compile(r"^(?:#{1,6} |[-*+] |\d{1,9}\. |```|---$)", re.MULTILINE)
# JSON copied out of a chat keeps its code fence.
_FENCED = re.compile(r"\s*```\w*\n(.*)\n```\s*", re.DOTALL)
_BINARY = re.compile(r"[\x00-\x08]")
_MERGE_CONFLICT = re.compile(r"^<{7} ", re.MULTILINE)


def parse(
    name: str,
    data: bytes,
    format: str | None = None,
    *,
    folder: str = "",
    today: str = "",
    keep_going: bool = False,
) -> Parsed:
    """Read a file's entries, or raise ValueError. `format`, one of FORMATS, overrides detection."""
    if format is not None and format not in FORMATS:
        raise ValueError(f"{quoted(format)} is not an import format. Use one of {', '.join(FORMATS)}.")
    text = _text(data)
    # Notepad adds .txt to whatever name it is given.
    name = PurePath(name).name.removesuffix(".txt")
    found = Parsed(keeps_going=keep_going, today=today)
    is_json = name.lower().endswith(_JSON_SUFFIXES) or _JSON_START.match(text)
    if format in _JSON_READERS or (format is None and is_json):
        found.format = _read_json(text, format, found)
    else:
        found.format = _read_markdown(name, text, format, found, folder)
    return found


def _text(data: bytes) -> str:
    if len(data) > IMPORT_BYTES:
        raise ValueError(f"The file is larger than {IMPORT_BYTES >> 20} MiB. Split it, and import each part.")
    text = decode_text(data)
    if binary := _BINARY.search(text):
        raise UnreadableImport(_line_of(binary), "this is binary data", "Import a text export instead")
    # In a file with code fences the markers may be an example.
    if (conflict := _MERGE_CONFLICT.search(text)) and "\n>>>>>>> " in text and "```" not in text:
        raise UnreadableImport(_line_of(conflict), "a merge conflict starts here", "Resolve it first")
    # Files joined with cat keep each part's byte order mark.
    return text.replace("\n\ufeff", "\n")


def _line_of(match: re.Match[str]) -> int:
    return match.string.count("\n", 0, match.start()) + 1


def _read_json(text: str, format: str | None, found: Parsed) -> str:
    if fenced := _FENCED.fullmatch(text):
        text = "\n" * text.count("\n", 0, fenced.start(1)) + fenced[1]
    rest = records(text, found)
    first = next(rest, None)
    if first is None:
        found.note(1, "the file holds no records")
        return format or "jsonl"
    format = format or _json_format(first)
    _JSON_READERS[format](chain([first], rest), found)
    return format


def _json_format(record: JsonRecord) -> str:
    keys = record.fields.keys()
    signs = {
        "jsonl": "statement" in keys,
        "mcp": record.fields.get("type") in ("entity", "relation") or keys & {"entityType", "relationType"},
        "mem0": keys & {"memory", "relationship"},
    }
    formats = [format for format, sign in signs.items() if sign]
    if len(formats) > 1:
        raise UnreadableImport(record.line, f"this could be {' or '.join(formats)}", "Choose with --format")
    if not formats:
        fields = ", ".join(map(quoted, list(keys)[:8])) or "none"
        cause = f"this is not a record of t2a, mem0 or the MCP memory server. Its fields: {fields}"
        raise UnreadableImport(record.line, cause, 'Rewrite each line as {"statement": "..."}')
    return formats[0]


def _read_markdown(name: str, text: str, format: str | None, found: Parsed, folder: str) -> str:
    # Imported here so that JSON imports do not load the Markdown parser.
    from t2a.memory.formats import basic_memory, decision_records, instructions, script_rules

    # Text pasted from a web page has no-break spaces, even after the markers of bullets and headings.
    text = without_export(text).replace("\xa0", " ")
    if format is None and text.strip() and not _is_markdown(name.lower(), text):
        remedy = "Use --format markdown to read it as paragraphs, or convert it to JSON Lines"
        raise UnreadableImport(1, "this is neither JSON nor recognisably Markdown", remedy)
    lines = text.split("\n")
    front = FrontMatter(lines)
    if format is None:
        is_note = "permalink" in front or ("title" in front and "\n## Observations" in text)
        format = "basic-memory" if is_note else "markdown"
    if format == "basic-memory":
        basic_memory.read(lines, front, PurePath(name).stem, found)
    elif not decision_records.read(lines, front, found, name):
        instructions.read(script_rules.as_markdown(lines, found), front, found, name, folder)
    if not text.strip():
        found.note(1, "the file is empty")
    return format


def _is_markdown(name: str, text: str) -> bool:
    # A script's comments and YAML's lists look like Markdown, so another suffix outweighs the content.
    has_other_suffix = PurePath(name).suffix not in ("", ".bak", ".orig", ".old")
    return name.endswith(_MARKDOWN_SUFFIXES) or (not has_other_suffix and bool(_MARKDOWN_LINE.search(text)))
