"""Find the paths, code names and scripts that a Markdown text relies on."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from t2a.memory.evidence.observe import names_in
from t2a.memory.formats.blocks import PARSER
from t2a.memory.formats.passages import FORBIDDING

PATH, NAME, SCRIPT, TARGET = "path", "name", "script", "target"

_NOT_SOURCE = ("", "text", "txt", "plaintext", "tree", "sh", "bash", "zsh", "shell", "console", "powershell")
"""Languages of fenced commands and folder listings. Code in any other is an example."""
_SPAN = re.compile(r"(`+)(?P<code>[^`]+)\1|\]\((?P<link>[^\s()#]+)[^()]*\)|\w+://\S+|(?P<word>[\w.@/-]+)")
_WORD = re.compile(r"[^\s\"'`,;:=|&#]+")
_PATH = re.compile(r"(?=.*[^\W\d])(?:[^<>{}*$~]*[./][^<>{}*$~]*|[A-Z][a-z]+file)")
_PATTERN_PART = re.compile(r"(?<=/)[^/]*[*{<].*")
_OPTIONS = r"(?: +(?:(?:-C|-f|-F|-w|--filter|--prefix|--workspace|--cwd|--dir) +\S+|-\S+))*"
_RUNNER = r"\b(?:npm|pnpm|yarn|bun(?! +(?:test|build)(?![\w:-])))"  # Those two are Bun's own commands.
_SCRIPT = re.compile(rf"{_RUNNER}{_OPTIONS}(?: +run(?:-script)?{_OPTIONS})? +(\w[\w:.-]*)")
_TARGETS = re.compile(rf"\b(?:make|just){_OPTIONS}((?: +\w[\w./=-]*)+)")

_ILLUSTRATING = r"\b(?:e\.g\.|examples?|such as|for instance)(?!\w)|例如"
_ASIDE = re.compile(rf"{_ILLUSTRATING}|{FORBIDDING}|\b(?:should not|legacy|generated)\b", re.IGNORECASE)
"""Words after which a name is an example, generated or forbidden. A heading or lead-in covers its text."""
_CONTRAST = re.compile(r"\b(?:not|no|instead of|rather than|like|formerly|previously|old)\b", re.IGNORECASE)
_RESUMES = re.compile(
    r"[!?;)。；]|(?<!e\.g)\.\s|\s[-–—]+\s|—|[,:]\s+(?:use|run|call|prefer|see|edit)\b"
    r"|\b(?:but|without|before|unless|until|forget|skip)\b",
    re.IGNORECASE,
)
"""What ends the reach of those words."""
_DISOWNED = re.compile(
    r"[\s*]*(?:\w+ )?(?:\(|is |are |was |were |has been |have been )"
    r"(?:auto-?)?(?:generated|deprecated|removed|deleted|forbidden|banned|gone)|\s*must (?:not|never) be used"
)
_REACH = 300


class Mention(NamedTuple):
    kind: str
    text: str
    line: int
    """From 1."""


def mentions(text: str) -> list[Mention]:
    """List what a text names, except in examples, comments and prohibitions."""
    found: list[Mention] = []
    asides: list[tuple[str, int]] = []  # The open headings and lead-ins that set their text aside.
    tokens = PARSER.parse(text)
    for before, token in zip([None, *tokens], tokens, strict=False):
        line = token.map[0] + 1 if token.map else 0
        if token.type == "heading_open":
            asides = [(tag, level) for tag, level in asides if tag and tag < token.tag]
        elif token.type == "paragraph_open":
            asides = [(tag, level) for tag, level in asides if tag or level < token.level]
        elif token.type == "inline" and before:
            found += () if asides else _in_prose(token.content, line)
            if before.type == "heading_open" and before.tag != "h1" and _ASIDE.search(token.content):
                asides.append((before.tag, 0))
            elif before.type == "paragraph_open" and _introduces_aside(token.content):
                asides.append(("", before.level))
        elif token.type in ("fence", "code_block") and not asides and _holds_commands(token.info):
            found += _in_block(token.content, line + (token.type == "fence"))
    return list(dict.fromkeys(found))


def _holds_commands(info: str) -> bool:
    return info.strip().lower().partition(" ")[0] in _NOT_SOURCE


def _introduces_aside(text: str) -> bool:
    return text.endswith((":", "：", "**")) and bool(_ASIDE.search(_last_clause(text, len(text))))


def _last_clause(text: str, end: int) -> str:
    return _RESUMES.split(re.sub(r"`[^`]*`|\S*/\S*", "_", text[max(0, end - _REACH) : end]))[-1]


def _in_prose(text: str, first_line: int) -> Iterator[Mention]:
    text = re.sub(r"(?s)(?<!`)<!--.*?-->", lambda comment: "\n" * comment[0].count("\n"), text)
    for span in _SPAN.finditer(text):
        if code := span["code"]:
            names = [code] if re.fullmatch(r"[A-Z][a-z]{3,}", code) else names_in(span[0])
            named = [*_in_command(code), *((NAME, name) for name in names)]
        else:
            named = list(_paths_in(unquote(span["link"] or span["word"] or "").removeprefix("@")))
            named += ((NAME, name) for name in names_in(span["word"] or ""))
        clause = _last_clause(text, span.start()) if named else ""
        if not (_ASIDE.search(clause) or _CONTRAST.search(clause) or _DISOWNED.match(text, span.end())):
            yield from (Mention(*each, first_line + text.count("\n", 0, span.start())) for each in named)


def _in_block(text: str, first_line: int) -> Iterator[Mention]:
    is_aside = False
    for number, line in enumerate(text.split("\n"), first_line):
        command, _, comment = line.partition("#")
        if not command.strip():  # A comment covers the commands under it, as far as an empty line.
            is_aside = bool(_ASIDE.search(comment))
        elif not (is_aside or _ASIDE.search(comment)):
            yield from (Mention(*each, number) for each in _in_command(command))


def _in_command(code: str) -> Iterator[tuple[str, str]]:
    yield from ((SCRIPT, name) for name in _SCRIPT.findall(code))
    yield from ((TARGET, name) for names in _TARGETS.findall(code) for name in names.split())
    yield from _paths_in(code)


def _paths_in(code: str) -> Iterator[tuple[str, str]]:
    """Yield each word that may be a path. Of a pattern such as `src/*.py`, that is its folder."""
    words = (_PATTERN_PART.sub("", word).rstrip(".") for word in _WORD.findall(code.replace("\\", "/")))
    return ((PATH, word) for word in words if len(word) < _REACH and _PATH.fullmatch(word))
