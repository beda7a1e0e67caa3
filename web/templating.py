"""The Jinja environment. All that it prints is escaped, with hidden characters shown and secrets withheld."""

import json
import re
from collections.abc import Iterator
from datetime import date
from difflib import SequenceMatcher
from functools import partial
from hashlib import sha256
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import escape

from t2a.capsule.protocol.screening import withheld_if_secret
from t2a.capsule.reading.describe import one_line
from t2a.capsule.tools.comparison import telling
from t2a.capsule.tools.credit import named
from t2a.capsule.workflow.policy import format_setting
from t2a.constraints.language.invisible import visible
from t2a.store.clock import stamp
from t2a.store.format.event import name_of

_WORD = re.compile(r"[\u2e80-\u9fff]|[^\W\u2e80-\u9fff]+|\s+|.", re.DOTALL)
_MOST_WORDS_COMPARED = 1000
_LAST_MINUTE = 253402300740.0  # Of the year 9999.
_ABSENT = "/dev/null"
_TONES = {
    "good": ("committed", "accepted", "granted", "active", "holds", "new"),
    "bad": (
        "rejected",
        "denied",
        "withheld",
        "refused",
        "purged",
        "failed",
        "changed",
        "gone",
        "deleted",
        "interrupted",
        "launch_denied",
    ),
    "wait": ("needs_approval", "conflict", "launch_held", "running"),
}


def environment() -> Environment:
    jinja = Environment(
        loader=FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_visible,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    jinja.filters.update(
        minute=minute,
        fingerprint=fingerprint,
        tone=tone,
        name_of=name_of,
        cell=cell,
        setting=format_setting,
        editable=escape,  # Markup keeps its hidden characters, which a form must send back unchanged.
        json=partial(json.dumps, indent=2, ensure_ascii=False),
        weekday=lambda day: str(date.fromisoformat(day).weekday()),
    )
    jinja.tests["day"] = lambda text: bool(re.fullmatch(r"\d{4}-\d\d-\d\d", text))
    jinja.tests["digest"] = lambda text: bool(re.fullmatch(r'(\[")?[0-9a-f]{64}("\])?', text))
    jinja.globals.update(marked_words=marked_words, patch_lines=patch_lines, named=named, telling=telling)
    return jinja


def minute(time: str | float) -> str:
    text = time if isinstance(time, str) else stamp(min(time, _LAST_MINUTE))
    return f"{text[:10]} {text[11:16]}"


def fingerprint(text: str) -> str:
    """Names a text in a form, which would not bring every character of it back unchanged."""
    return sha256(text.encode(errors="replace")).hexdigest()


def cell(value: object) -> str:
    return one_line(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def tone(word: str) -> str:
    return next((name for name, words in _TONES.items() if word in words), "plain")


def marked_words(text: str, other: str) -> list[tuple[str, bool]]:
    """`text` in runs, each with whether `other` lacks it. Texts with little in common get no marks."""
    words, other_words = _WORD.findall(text), _WORD.findall(other)
    matcher = SequenceMatcher(None, words, other_words, autojunk=False)
    if len(words) + len(other_words) > _MOST_WORDS_COMPARED or matcher.ratio() < 0.5:
        return [(text, False)]
    runs = matcher.get_opcodes()
    return [("".join(words[start:end]), kind != "equal") for kind, start, end, _, _ in runs if end > start]


def patch_lines(diff: str) -> Iterator[tuple[str, str]]:
    """A Git diff's lines, each with its kind: `file`, `new`, `deleted`, `@` for a heading, or a sign."""
    lines = iter(diff.removesuffix("\n").split("\n"))
    name, owed = "", 0
    for line in lines:
        if owed or line.startswith("\\"):  # Within a hunk, `---` and `+++` are changed text.
            owed -= {" ": 2, "\\": 0}.get(line[:1], 1)
            yield line[:1], line[1:]
        elif sizes := re.match(r"@@ -\d+(?:,(\d+))? \+\d+(?:,(\d+))? @@", line):
            owed = sum(int(size or 1) for size in sizes.groups())
            yield "@", line
        elif line.startswith("diff --git "):
            name = line[(len(line) + len("diff --git ") + 1) // 2 :].strip('"')[2:]  # One name, twice.
            yield "file", name
        elif line.startswith(("new file mode", "deleted file mode")):
            yield line.split()[0], ""
        elif line.startswith("--- "):
            old, new = line[4:], next(lines, "")[4:]
            if not name:
                yield "file", (old if new == _ABSENT else new).strip('"\t')[2:]
                if _ABSENT in (old, new):
                    yield "new" if old == _ABSENT else "deleted", ""
            name = ""
        else:
            yield "@", line


def _visible(value: object) -> object:
    if type(value) is not str:  # A macro's Markup has been through here already, and a LocalUrl is safe.
        return value
    lines = withheld_if_secret(value).split("\r")  # A page shows a CR as the line end that it is.
    return "\r".join(map(visible, lines))
