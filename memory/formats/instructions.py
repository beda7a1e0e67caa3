"""Instruction files: CLAUDE.md, AGENTS.md, MEMORY.md, Cursor rules and other Markdown."""

import re
from collections import Counter

from t2a.memory.formats.entries import MAX_PREFIX, MAX_STATEMENT, MAX_TOPIC, ImportEntry, Parsed
from t2a.memory.formats.front_matter import FrontMatter
from t2a.memory.formats.passages import Passage, add_passage, passages
from t2a.memory.model.sameness import sameness_key

_SCOPE_KEYS = ("globs", "paths", "applyTo", "fileMatchPattern")
_ALWAYS, _BY_RELEVANCE, _BY_HAND = ("always", "always_on", "true"), ("auto", "model_decision"), ("manual",)
_INDEX_ENTRY = re.compile(r"\[[^\]]*\]\([^/()]+\.md\)(?: ?[-–—:].*)?")
_EVERY_FILE = frozenset({"*", "**", "**/*", "*.*", "**/*.*"})
_CODE = re.compile(r"(?s)```.*?(?:```|\Z)|~~~.*?(?:~~~|\Z)|``[^`\n]*``|`[^`\n]*`")
# A decorator such as @app.route(...) is not a file.
_REFERENCE = re.compile(r"(?<![^\s(])@([\w~./][\w~./\\-]*+)(?![(@])")
# Neither is @scope/package, the alias @/lib or @pytest.mark.slow.
_FILE = re.compile(
    r"(?:~|\.\.?)[/\\].*|(?:README|LICENSE|CONTRIBUTING|CHANGELOG|AGENTS|CLAUDE|Makefile|Dockerfile)"
    r"|.*\.(?i:mdc?|mdx|markdown|txt|rst|adoc|json|ya?ml|toml)|[^/]+(?:/[^/]+){2,}\.\w{1,4}"
)


def read(lines: list[str], front: FrontMatter, found: Parsed, name: str, folder: str) -> None:
    """`folder` is the part of the project that the file governs, if that is not all of it."""
    title_key = "title" if "title" in front else "name"
    title, tags, patterns = front.text(title_key), front.values("tags"), _patterns(front)
    globs = tuple(_inside(folder, pattern) for pattern in patterns or ["**"]) if folder else patterns
    occasion = "" if patterns else _occasion(front, name)
    # A rule for some files only must keep saying so. One for an occasion is no pin, which is always shown.
    scope = occasion + (f"For files matching {', '.join(globs)[:MAX_PREFIX]}: " if globs else "")
    fields = {"about": list(globs), "pinned": False if occasion else None}
    front.note_unused(_SCOPE_KEYS if patterns else (), found)
    for passage in passages(lines, found):
        if _report_references(passage, found):
            continue
        if name == "MEMORY.md" and _INDEX_ENTRY.fullmatch(passage.text):
            found.note(passage.line, f"skipped {passage.text!r}, which only points to another file")
            continue
        names = [heading.text.strip("*_: ") for heading in passage.headings]
        if names and names[0].lower() == name.lower():
            found.note(passage.headings[0].line, f"the title {names.pop(0)!r} only names the file")
        topic, outer = _topic(names)
        prefix = scope + "".join(f"{name}: " for name in outer)
        topic = topic or passage.title or title
        add_passage(found, passage, topic, [title, *tags], prefix, **fields)
    found.entries = _told_apart(found.entries)


def _told_apart(entries: list[ImportEntry]) -> list[ImportEntry]:
    """Make two rules of the same words under two headings, as under "Allowed" and "Forbidden"."""
    keys = [sameness_key(entry.statement) for entry in entries]
    topics = Counter(key for key, _ in set(zip(keys, (entry.topic for entry in entries), strict=True)))
    return [
        entry._replace(statement=named)
        if topics[key] > 1 and len(named := f"{entry.topic}: {entry.statement}") <= MAX_STATEMENT
        else entry
        for key, entry in zip(keys, entries, strict=True)
    ]


def _topic(names: list[str]) -> tuple[str, list[str]]:
    """Give as much of the heading path as fits in a topic, and the outer headings that do not fit."""
    start = 0
    while len(" / ".join(names[start:])) > MAX_TOPIC:
        start += 1
    return " / ".join(names[start:]), names[:start]


def _trigger(front: FrontMatter) -> str:
    """Read when a rule file applies, as Kiro, Windsurf or Cursor spells it."""
    return (front.text("inclusion") or front.text("trigger") or front.text("alwaysApply")).lower()


def _patterns(front: FrontMatter) -> tuple[str, ...]:
    patterns = tuple(dict.fromkeys(pattern for key in _SCOPE_KEYS for pattern in front.values(key)))
    is_by_file = _trigger(front) not in (*_ALWAYS, *_BY_RELEVANCE, *_BY_HAND)
    return patterns if is_by_file and _EVERY_FILE.isdisjoint(patterns) else ()


def _occasion(front: FrontMatter, name: str) -> str:
    """Word the condition of a file that applies when the model, or the user, calls for it."""
    trigger, description = _trigger(front), front.text("description").rstrip(".")
    is_cursors = trigger == "false" and not front.values("globs")
    if description and (trigger in _BY_RELEVANCE or is_cursors):
        return f"Only where this applies ({description[: MAX_PREFIX // 2]}): "
    is_by_hand = is_cursors or trigger in (*_BY_RELEVANCE, *_BY_HAND)
    return f"Only when the user asks for {name}: " if is_by_hand else ""


def _inside(folder: str, pattern: str) -> str:
    if pattern.startswith(f"{folder}/"):
        return pattern
    return f"{folder}/{pattern}" if "/" in pattern or pattern == "**" else f"{folder}/**/{pattern}"


def _report_references(passage: Passage, found: Parsed) -> bool:
    """Note each @file import. True when the passage holds nothing else."""
    text = passage.text
    if "@" not in text:
        return False
    paths = [written.rstrip(".") for written in _REFERENCE.findall(_CODE.sub(" ", text))]
    files = [path for path in paths if _FILE.fullmatch(path)]
    found.imports += files
    for path in files:
        found.note(passage.line, f"did not follow {'@' + path!r}; import that file separately")
    alone = files == paths and not _REFERENCE.sub("", text).strip() and not passage.lead
    if alone and passage.headings:
        found.note(passage.line, f"it stands under {' / '.join(each.text for each in passage.headings)!r}")
    return alone
