"""Cut Markdown into its top-level blocks and list items, keeping the text as its author wrote it."""

import re
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from markdown_it import MarkdownIt
from markdown_it.token import Token

# Two things are left as plain text: link definitions, which the parser would swallow, and quotations, on
# which it can take quadratic time.
_LEFT_PLAIN = ["inline", "reference", "blockquote"]
PARSER = MarkdownIt("commonmark", {"maxNesting": 100}).enable("table").disable(_LEFT_PLAIN)
_WINDOW = 500
# Headings and column names are repeated on what follows them, so longer ones count as plain text.
_LONGEST_HEADING = 300
_LONGEST_HEADER_ROW = 1000
_LONGEST_UNDERLINED = 80
_ENDS_SENTENCE = re.compile(r"[.!?;。！？；؟।։።][*_)\"'”」]{0,3}\Z")
_MARKER = re.compile(r"\s*(?:[-+*]|\d+[.)])\s*")
_CELL_BORDER = re.compile(r"(?<!\\)\|")
OPENS, CLOSES = "\x01", "\x02"  # No imported file holds these characters.
_DEEPEST = 16
_TAG = re.compile(r"<(/?)([^\W\d][^<>]{0,150}?)(?<!/)>")
_FENCE = re.compile(r"`{3,}(?!.*`)|~{3,}")
_KINDS = {
    "heading_open": "heading",
    "list_item_open": "item",
    "fence": "code",
    "code_block": "code",
    "html_block": "html",
    "hr": "rule",
}


class Block(NamedTuple):
    """`kind` is heading, text, item, row, code, html or rule. Only a heading has a level."""

    kind: str
    text: str
    line: int
    level: int = 0
    marker: str = ""
    """An item's bullet or number."""


def ends_sentence(text: str) -> bool:
    return bool(_ENDS_SENTENCE.search(text[-4:]))


def blocks(lines: list[str]) -> Iterator[Block]:
    # Tokens take many times the memory of their text, so a long file is parsed a window at a time.
    start, size = 0, _WINDOW
    while start < len(lines):
        window = lines[start : start + size]
        units = _units(PARSER.parse("\n".join(window) + "\n"))
        # The last unit may go on beyond the window.
        done = len(window) if start + size >= len(lines) or not units else _span(units.pop()[0])[0]
        for unit in units:
            yield from _blocks_of(unit, window, start + 1)
        start, size = start + done, _WINDOW if done else size * 4


def _units(tokens: list[Token]) -> list[list[Token]]:
    """Give the tokens of each top-level block, or of each item of a top-level list."""
    starts = [
        at
        for at, token in enumerate(tokens)
        if (token.level == 0 and token.nesting >= 0 and not token.type.endswith("list_open"))
        or (token.level == 1 and token.type == "list_item_open")
    ]
    return [tokens[first:last] for first, last in pairwise([*starts, len(tokens)])]


def _span(token: Token) -> list[int]:
    assert token.map is not None
    return token.map


def _blocks_of(unit: list[Token], window: list[str], offset: int) -> Iterator[Block]:
    first = unit[0]
    start, end = _span(first)
    line = start + offset
    kind = _KINDS.get(first.type, "text")
    if kind == "heading":
        written = unit[1].content
        text = " ".join(written.split())
        is_prose = "\n" in written or len(text) > _LONGEST_UNDERLINED or ends_sentence(text.rstrip("?？"))
        if first.markup in ("-", "=") and is_prose:
            yield Block("text", written, line)
            yield Block("rule", "", end - 1 + offset)
        else:
            yield Block(kind if len(text) <= _LONGEST_HEADING else "text", text, line, int(first.tag[1]))
    elif first.type == "table_open" and len(window[start]) <= _LONGEST_HEADER_ROW:
        yield from _rows(unit, window, offset)
    elif kind == "item":
        cut = _end_of_item(window, start, end)
        head, _, rest = _source(unit, window, range(start, cut)).partition("\n")
        text = f"{_MARKER.sub('', head, count=1)}\n{textwrap.dedent(rest)}".strip()
        yield Block(kind, text, line, marker=first.info + first.markup if first.info else "-")
        if cut < end:
            yield Block("text", "\n".join(window[cut:end]).strip(), cut + offset)
    elif first.type == "code_block":
        yield Block(kind, first.content.rstrip(), line)
    else:
        yield Block(kind, _source(unit, window, range(start, end)).strip(), line)


def _end_of_item(window: list[str], start: int, end: int) -> int:
    """Markdown takes an unindented line as part of the item above. More often it heads the next list."""
    last = end - 1
    while last > start and not window[last].strip():
        last -= 1
    line = window[last].rstrip()
    heads_list = end < len(window) and _MARKER.match(window[end]) and not ends_sentence(line.rstrip("."))
    is_apart = not line[:1].isspace() and (not line[:1].islower() or line.endswith(":"))
    return last if last > start and heads_list and is_apart else end


def _source(unit: list[Token], window: list[str], numbers: range) -> str:
    """Give the unit's lines, with those that were only wrapped joined again."""
    in_item = unit[0].type == "list_item_open"
    wrapped = set()
    for start, end in (_span(token) for token in unit if token.type == "paragraph_open"):
        is_prose = not window[start].lstrip()[:1].islower() and ends_sentence(window[end - 1].rstrip(": "))
        for number in range(start + 1, end):
            previous, line = window[number - 1], window[number]
            if previous.endswith(("  ", "\\")) or line.lstrip().startswith((">", "|")):
                continue
            if (is_prose or (in_item and line[:1].isspace())) and _runs_on(previous, line):
                wrapped.add(number)
    pieces: list[str] = []
    for number in numbers:
        line = window[number].rstrip()
        if number in wrapped:
            line = line.lstrip()
            pieces += ["" if _is_unspaced(pieces[-1][-1:]) and _is_unspaced(line[:1]) else " ", line]
        else:
            pieces += ["\n", line]
    return "".join(pieces[1:])


def _runs_on(previous: str, line: str) -> bool:
    """Say whether a break is plainly inside a sentence. Keeping any other never changes a meaning."""
    previous, first = previous.rstrip(), line.lstrip()[:1]
    if ends_sentence(previous) or previous.endswith((":", "：")) or re.match(r"\s*\w[.)] ", line):
        return False
    return first.islower() or previous.endswith((",", "，")) or (_is_unspaced(first) and line[:1].isspace())


def _is_unspaced(character: str) -> bool:
    return "\u3000" <= character <= "\u9fff" or "\uff00" <= character <= "\uffef"


def _rows(unit: list[Token], window: list[str], offset: int) -> Iterator[Block]:
    """Write each row as a statement that carries its column names."""
    rows: list[tuple[int, list[str]]] = []
    for token in unit:
        if token.type == "tr_open":
            rows.append((_span(token)[0], []))
        elif token.type == "inline":
            rows[-1][1].append(token.content)
    (header_line, names), *body = rows
    if not body:
        yield Block("row", "; ".join(filter(None, names)), header_line + offset)
    # A column that is empty throughout still has its name.
    filled = {at for _, cells in body for at, cell in enumerate(cells) if cell}
    unused = [f"{name}:" for at, name in enumerate(names) if name and at not in filled]
    for number, cells in body:
        written = _CELL_BORDER.split(window[number].strip().removeprefix("|").removesuffix("|"))
        if len(written) > len(names):
            # The parser drops cells beyond the header's, as when a pipe in a command is not escaped.
            cells[-1] = "|".join(written[len(names) - 1 :]).strip()
        pairs = (f"{name}: {cell}" if name else cell for name, cell in zip(names, cells, strict=True) if cell)
        yield Block("row", "; ".join([*pairs, *unused]), number + offset)


def with_tags_as_headings(lines: list[str]) -> list[str]:
    """Respell tags around sections, such as <testing>, as headings, line for line.

    Only a tag on a line of its own counts, outside code, and only with its partner.
    """
    result = lines.copy()
    opened: dict[str, list[int]] = {}
    fence = ""
    for number, line in enumerate(lines):
        text = line.strip()
        if fence:
            fence = "" if text.startswith(fence) and not text.strip(fence[0]) else fence
        elif opening := _FENCE.match(text):
            fence = opening[0]
        elif tag := _TAG.fullmatch(text):
            waiting = opened.setdefault(tag[2].split()[0], [])
            if (
                not tag[1]
                and sum(map(len, opened.values())) < _DEEPEST
                and (line[0] == "<" or len(opened) > 1 or waiting)
            ):
                waiting.append(number)
            elif tag[1] and waiting:
                start = waiting.pop()
                result[start] = f"# {OPENS}{lines[start].strip()[1:-1]}"
                result[number] = f"# {CLOSES}{tag[2]}"
            if not waiting:
                del opened[tag[2].split()[0]]
    return result
