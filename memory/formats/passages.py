"""Group Markdown blocks into passages that make sense alone.

Only the layout decides, so it works in any language. Where that leaves a doubt, the text stays together.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator
from itertools import chain, pairwise
from typing import Any, NamedTuple

from t2a.memory.formats.blocks import CLOSES, OPENS, Block, blocks, ends_sentence, with_tags_as_headings
from t2a.memory.formats.entries import MAX_PREFIX, MAX_STATEMENT, Parsed

_LONGEST_LEAD = 300
_LONGEST_TITLE = 60
_SENTENCE_WORDS = 4
_LISTED = ("item", "row")
_TAG = re.compile(r"</?[A-Za-z][^<>:@]*>|<\w+ [^<>]*>")
FORBIDDING = (
    r"\b(?:don['’]?ts?|do not|must not|never|avoid|forbidden|prohibited|banned|deprecated|anti-?patterns?)\b"
    r"|禁止|不要|避免|❌|🚫"
)
_PROHIBITION = re.compile(rf"{FORBIDDING}|\b(?:not to|bad|mistakes)\b", re.IGNORECASE)
# Numbers and bullets that Markdown does not know.
_LOOSE_MARKER = re.compile(r"[(（]?\w{1,2}[)）、．]|\w\. |\w{1,12} ?\d{1,2} ?[:.：)] ?\D|[•·‣・–—>]")

Part = tuple[int, str]
"""A block's line, and its text with whatever separates it from the part before."""


class Passage(NamedTuple):
    parts: tuple[Part, ...]
    headings: tuple[Block, ...]
    lead: str
    """The text that introduces this passage, to be put in front of it."""
    title: str = ""
    """Of a section that has no heading."""

    @property
    def line(self) -> int:
        return self.parts[0][0]

    @property
    def text(self) -> str:
        return "".join(text for _, text in self.parts)


def passages(
    lines: list[str], found: Parsed, stands_alone: Callable[[str], bool] = lambda _: False
) -> Iterator[Passage]:
    """An item for which `stands_alone` holds is a whole record, which nothing introduces."""
    headings: tuple[Block, ...] = ()
    # By depth: the text above a section's subsections, where it introduces them.
    leads: dict[int, str] = {}
    section: list[Block] = []
    is_new = False
    # A last heading closes the last section.
    for block in chain(blocks(with_tags_as_headings(lines)), [Block("heading", "", 0, -1)]):
        if block.kind != "heading":
            section += _visible(block, found)
            continue
        following, depth = _headings_after(block, headings), len(headings)
        inherited = _context_of(headings) + "".join(leads.values())
        content = [each for each in section if each.kind != "rule"]
        if len(following) > depth and content and _introduces_sections(content[-1], depth):
            leads[depth] = _as_lead(content[-1].text)
            section.remove(content.pop())
        if content:
            yield from _section(section, headings, inherited, stands_alone, found)
        elif is_new and len(following) <= depth:
            yield from _bare_heading(headings, inherited, found)
        if block.text.startswith(CLOSES):
            found.note_once(block.line, f"the tag {block.text[1:]!r} is read as a heading")
        leads = {outer: lead for outer, lead in leads.items() if outer < len(following)}
        headings, section, is_new = following, [], not block.text.startswith(CLOSES)


def _context_of(headings: tuple[Block, ...]) -> str:
    """Return the headings that a statement must repeat, since they forbid or introduce it."""
    return "".join(
        _as_lead(heading.text, is_title=True)
        for heading in headings
        if _PROHIBITION.search(heading.text) or _ends_in_colon(heading.text)
    )


def add_passage(
    found: Parsed, passage: Passage, topic: str, keywords: list[str], prefix: str, **fields: Any
) -> None:
    """Add a passage. A long one is split between its blocks, and its first line is repeated on each part."""
    prefix, parts = prefix + passage.lead, list(passage.parts)
    opening, _, rest = parts[0][1].partition("\n")
    may_govern = not opening[:1].isdigit() if parts[1:] else bool(rest)  # A first step governs nothing.
    if len(prefix + passage.text) > MAX_STATEMENT and may_govern and len(prefix + opening) < MAX_PREFIX:
        prefix += f"{opening}\n"
        parts[:1] = [(passage.line, rest)] if rest else []
    packs = parts[:1]
    for line, text in parts[1:]:
        if len(prefix + packs[-1][1] + text) > MAX_STATEMENT:
            packs.append((line, text))
        else:
            packs[-1] = packs[-1][0], packs[-1][1] + text
    if packs[1:]:
        found.note(passage.line, f"split into {len(packs)} memories of at most {MAX_STATEMENT:,} characters")
    for line, text in packs:
        found.add(line, text, topic, keywords, prefix, **fields)


def _headings_after(block: Block, headings: tuple[Block, ...]) -> tuple[Block, ...]:
    """A tag is a heading of level 0, which only its closing tag ends."""
    if block.level < 0:
        return ()
    tags = [at for at, heading in enumerate(headings) if heading.level == 0]
    if block.text.startswith(OPENS):
        return (*headings, block._replace(text=block.text[1:], level=0))
    if block.text.startswith(CLOSES):
        return headings[: tags[-1]] if tags else headings
    kept = tags[-1] + 1 if tags else 0
    return (*headings[:kept], *(each for each in headings[kept:] if each.level < block.level), block)


def _visible(block: Block, found: Parsed) -> list[Block]:
    text = block.text
    if OPENS in text or CLOSES in text:
        # A line of code or HTML, which was no heading after all.
        text = re.sub(f"# ({OPENS}|{CLOSES})(.*)", lambda tag: f"<{'/' * (tag[1] == CLOSES)}{tag[2]}>", text)
    if block.kind == "html" and text.startswith("<!--") and "-->" in text:
        comment, _, text = text.partition("-->")
        found.note(block.line, f"skipped the HTML comment {comment[4:].strip()!r}")
    elif block.kind in ("html", "text") and text.startswith("<") and not _TAG.sub("", text).strip():
        found.note(block.line, f"skipped HTML with no text: {text!r}")
        return []
    if block.kind == "html":
        block, text = block._replace(kind="text"), text.strip()
    return [block._replace(text=text)] if text or block.kind == "rule" else []


def _bare_heading(headings: tuple[Block, ...], lead: str, found: Parsed) -> Iterator[Passage]:
    """A heading with nothing under it is a rule when it reads as a sentence."""
    heading = headings[-1]
    is_long = len(heading.text.split()) >= _SENTENCE_WORDS and not _is_surely_title(heading.text)
    if heading.level and (is_long or ends_sentence(heading.text)):
        lead = _context_of(headings[:-1]) + lead.removeprefix(_context_of(headings))
        yield Passage(((heading.line, heading.text),), headings[:-1], lead)
    else:
        path = lead.removeprefix(_context_of(headings)) + " / ".join(each.text for each in headings)
        found.note(heading.line, f"skipped the heading {path!r}, which has nothing under it")


def _section(
    section: list[Block],
    headings: tuple[Block, ...],
    context: str,
    stands_alone: Callable[[str], bool],
    found: Parsed,
) -> Iterator[Passage]:
    groups = _groups(section)
    lead = title = outer = ""
    at = 0
    while at < len(groups):
        group, at = groups[at], at + 1
        first, parts = group[0], _parts(group)
        text = "".join(text for _, text in parts)
        if first.kind in _LISTED:
            yield Passage(parts, headings, context + ("" if stands_alone(text) else outer + lead), title)
            continue
        lead, title = "", first.text.strip("*_:： ") if _is_title(first) else ""
        following = groups[at][0] if at < len(groups) else None
        is_title = bool(title) and len(group) == 1
        if following and following.kind in _LISTED and not stands_alone(following.text):
            if len(text) <= _LONGEST_LEAD:
                lead = _as_lead(text)
                continue
            end = next((n for n in range(at, len(groups)) if groups[n][0].kind not in _LISTED), len(groups))
            parts, at = _parts(list(chain(group, *groups[at:end]))), end
        elif is_title and following and _is_title(following) and _heads_titles(first, groups[at : at + 2]):
            outer = _as_lead(text)
            continue
        elif is_title and _is_surely_title(text):
            path = " / ".join([*(each.text for each in headings), context + outer + text])
            found.note(first.line, f"skipped the title {path!r}, which has nothing under it")
            continue
        prefix = context + outer
        if all(block.kind == "code" for block in group):
            # Code with no text around it has only its heading to say what it is for.
            prefix = prefix or (_as_lead(headings[-1].text, is_title=True) if headings else "")
        yield Passage(
            parts, headings, prefix.rstrip() + "\n" if prefix and first.kind == "code" else prefix, title
        )


def _groups(section: list[Block]) -> list[list[Block]]:
    """Group the blocks that are never parted."""
    content = [block for block in section if block.kind != "rule"]
    after_rule = {block for before, block in pairwise(section) if before.kind == "rule"}
    groups: list[list[Block]] = []
    # Steps stay together with whatever stands between them.
    last_step: dict[int, int] = {}
    for at, block in enumerate(content):
        following = content[at + 1] if at + 1 < len(content) else None
        number = _number(block)
        if number is not None and number - 1 in last_step:
            start = last_step[number - 1]
            groups[start].extend(chain(*groups[start + 1 :], [block]))
            del groups[start + 1 :]
        elif groups and _continues(groups[-1], block, following, block in after_rule):
            groups[-1].append(block)
        else:
            groups.append([block])
        if number is not None:
            last_step = {number: len(groups) - 1}
    return groups


def _continues(group: list[Block], block: Block, following: Block | None, after_rule: bool) -> bool:
    first, last = group[0], group[-1]
    if block.kind == "code":
        return True
    if first.kind in _LISTED:
        if block.kind == "text":
            return _announces(last) and not _is_title(block)
        if _number(first) is not None:
            # Bullets under a step are its own, and some authors number every step 1.
            return not after_rule and (_number(block) is None or _number(last) is not None)
        # A list whose indentation was lost.
        return _announces(first) and not _announces(block) and _number(block) is None
    if block.kind != "text" or after_rule:
        return False
    if first.kind == "code" and last.kind == "code":
        return all(each.kind == "code" for each in group)
    if _is_loose_item(block) or (_announces(last) and not _is_title(last)):
        return True
    if _is_title(block):
        # A run of short lines under a colon is a list without bullets.
        heads_list = following is not None and following.kind in (*_LISTED, "code")
        return _announces(first) and last.kind == "text" and not heads_list and not _announces(block)
    if _announces(first):
        # It governs the next block, and then a run of short paragraphs.
        return last is first or (
            last.kind == "text" and "\n" not in last.text and len(block.text) <= _LONGEST_LEAD
        )
    return _is_title(first)


def _parts(group: list[Block]) -> tuple[Part, ...]:
    if sum(block.kind in _LISTED for block in group) == 1 and group[0].marker == "-":
        group = [group[0]._replace(marker=""), *group[1:]]
    parts: list[Part] = []
    for block in group:
        indent = "\n" + " " * (len(block.marker) + 1)
        text = f"{block.marker} {indent.join(block.text.split(chr(10)))}" if block.marker else block.text
        gap = "\n" if block.kind in _LISTED else "\n\n"
        parts.append((block.line, gap + text if parts else text))
    return tuple(parts)


def _number(block: Block) -> int | None:
    return int(block.marker[:-1]) if block.marker[:1].isdigit() else None


def _announces(block: Block) -> bool:
    is_one_line_item = block.kind == "item" and "\n" not in block.text
    return (block.kind == "text" or is_one_line_item) and _ends_in_colon(block.text)


def _ends_in_colon(text: str) -> bool:
    return bool(re.search(r"[:：][*_]{0,3}\Z", text[-4:]))


def _is_loose_item(block: Block) -> bool:
    is_symbol = unicodedata.category(block.text[0]) in ("So", "No")
    return (is_symbol and not _is_surely_title(block.text)) or bool(_LOOSE_MARKER.match(block.text))


def _is_title(block: Block) -> bool:
    text = block.text
    is_short = len(text) <= _LONGEST_TITLE and "\n" not in text and text[0] != "@"
    return block.kind == "text" and is_short and not ends_sentence(text)


def _is_surely_title(text: str) -> bool:
    """Tell a title by its capitals from a short rule, such as "Use TypeScript" or "NO MOCKS"."""
    words = text.strip("*_:： ").split()
    if not all(word.isalpha() or not any(map(str.isalnum, word)) for word in words) or not words:
        return False
    long_words = [word for word in words[1:] if len(word) > 3]
    is_capitalised = all(word.istitle() for word in (words[0], *long_words))
    return is_capitalised and (len(words) == 1 or len(long_words) > 1)


def _heads_titles(title: Block, groups: list[list[Block]]) -> bool:
    """Say whether a title stands above another that has something under it."""
    has_body = len(groups[0]) > 1 or (len(groups) > 1 and groups[1][0].kind in _LISTED)
    return has_body and (_announces(title) or len(title.text.split()) <= _SENTENCE_WORDS)


def _introduces_sections(block: Block, depth: int) -> bool:
    """Under a file's title a sentence mostly describes the project, and would be repeated on every rule."""
    is_short = block.kind == "text" and len(block.text) <= _LONGEST_LEAD
    return is_short and block.text[0] != "@" and (_announces(block) or (depth > 1 and "\n" not in block.text))


def _as_lead(text: str, *, is_title: bool = False) -> str:
    if _ends_in_colon(text):
        return f"{text} "
    return f"{text}\n" if not is_title and (ends_sentence(text) or "\n" in text) else f"{text}: "
