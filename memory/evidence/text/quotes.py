"""Find a quote in a file, whatever a formatter has done to it."""

import re
from collections.abc import Iterator
from functools import lru_cache

from t2a.memory.evidence.text.source import MARGIN, Role, Source, Word
from t2a.memory.model.citation import Citation

MOST_PLACES = 200
_LONGEST_LINE = 400
_MOST_ADDED = 12
_TYPED = (".py", ".pyi", ".ts", ".tsx")
_CONTINUING = r"[ \t]*(?:[.?|+%]|&&|\* |/ |(?i:and|or)\b)"
"""How a line begins that carries on the statement above it."""
_DIRECTIVE = r"(?<=\S) +(?:#|//) *(?:type: ignore|noqa|nolint|pragma:|pylint:|eslint-|pyright:).*"
"""A comment for a linter, which says nothing of what the line does."""
_UNDECODED = "\ufffd"
"""Stands for any byte that is not UTF-8, in a quote that an agent copied or that 0.2 stored."""


def places(citation: Citation, source: Source) -> list[range]:
    """List the lines of each place where the quote stands as it did when it was cited."""
    quote = re.sub(_DIRECTIVE, "", citation.quote.strip())
    wanted = _wanted(source.path, quote, citation.in_comment)
    variables = _variables(wanted) if citation.section_digest and "\n" in quote else set()
    needed, found = [word.lower() for word in telling_words(quote) if word not in variables], []
    for words in _stretches(needed, quote, source) if wanted else ():
        for first, word in enumerate(words):
            if word.role is Role.LAYOUT or not (_is_same(wanted[0], word) or wanted[0].text in variables):
                continue
            last = _last_of(wanted, variables, words, first, citation, source)
            if last is not None and (citation.is_part or _stands_alone(quote, words, first, last, source)):
                found.append(range(source.line_at(word.start), source.line_at(words[last].start) + 1))
    return found[:MOST_PLACES]


def whole_statement(citation: Citation, source: Source, lines: range) -> range:
    """Add the lines that close a bracket or carry on a statement, unless the quote too broke off."""
    if source.is_prose or _depth(citation.quote.strip().rpartition("\n")[2]) > 0:
        return lines
    last = source.lines[lines[-1]]
    may_go_on = not (citation.is_part or last.rstrip().endswith(":"))
    for stop in range(lines.stop, lines.stop + _MOST_ADDED + 1):
        following = "".join(source.lines[stop : stop + 1])
        is_open = sum(map(_depth, source.lines[lines.start : stop])) > 0
        if not (is_open or (may_go_on and following.strip() and _carries_on(following, last))):
            return range(lines.start, stop)
    return lines


def telling_words(quote: str) -> list[str]:
    """List words that any spelling of the quote has, in some case. The longest comes first."""
    words = set(re.findall(r"\w+", re.sub(r"\\n|\\x..", " ", quote), re.ASCII)) - {"var", "let", "const"}
    return sorted(words or set(re.findall(r"\w", quote)), key=lambda word: (-len(word), word))


@lru_cache(maxsize=256)
def _wanted(path: str, quote: str, in_comment: bool) -> list[Word]:
    """Give the words that a place must have. A part of a comment cannot be lexed as code."""
    fragment = Source(path, quote.strip().rstrip(",;\\"))
    words = fragment.words(0, len(fragment.text))
    if in_comment:
        words = [word._replace(role=Role.COMMENT) for word in words if word.text not in ("\\\n", "\\n")]
    return [word for word in words if word.role is not Role.LAYOUT and not _is_margin(word, fragment)]


def _variables(wanted: list[Word]) -> set[str]:
    """Find the local variables that a quote both sets and uses. Renaming one throughout changes nothing."""
    spellings = ["", *(word.text for word in wanted), "", ""]
    assigned, excluded = set(), set()
    for at, word in enumerate(wanted, 1):
        is_assigned = spellings[at + 1] == "=" and spellings[at + 2] != "=" and _gap(word, wanted[at])
        is_attribute_or_keyword = spellings[at - 1] == "." or (
            is_assigned and spellings[at - 1] in ("(", ",")
        )
        if is_attribute_or_keyword:
            excluded.add(word.text)
        elif is_assigned and word.role is Role.CODE and word.text[0].islower():
            assigned.add(word.text)
    return {name for name in assigned - excluded if spellings.count(name) > 1}


def _stretches(needed: list[str], quote: str, source: Source) -> Iterator[list[Word]]:
    """Give the words around each use of the quote's rarest word, so that a long file is mostly skipped."""
    text = source.text.replace("İ", "I").lower()  # That letter alone would grow, and shift the offsets.
    if not needed or not all(word in text for word in needed):
        return
    reach = 3 * len(quote) + 120 * quote.count("\n") + 40
    spans: list[list[int]] = []
    rarest, at = min(needed[:12], key=text.count), 0
    for before in text.split(rarest, 10 * MOST_PLACES)[:-1]:
        at += len(before) + len(rarest)
        start, end = max(0, at - len(rarest) - reach), at + reach
        start = max(text.rfind("\n", 0, start) + 1, start - _LONGEST_LINE)
        end = min(text.find("\n", end) + 1 or len(text), end + _LONGEST_LINE)
        if spans and start < spans[-1][1]:
            spans[-1][1] = end
        else:
            spans.append([start, end])
    for start, end in spans:
        if all(word in text[start:end] for word in needed):
            yield source.words(start, end)


def _last_of(
    wanted: list[Word], variables: set[str], words: list[Word], at: int, citation: Citation, source: Source
) -> int | None:
    """Find where the quote ends, if it starts at this word. Comments and types may have been added."""
    renamed: dict[str, str] = {}
    for position, ours in enumerate(wanted):
        while at < len(words) and _is_passed_over(words[at], ours, source):
            if position == 0:
                return None
            at += 1
        if ours.text in variables and ours.role is Role.CODE and at < len(words):
            name = words[at].text if _is_fresh_name(words[at], wanted) else ours.text
            ours = ours._replace(text=renamed.setdefault(ours.text, name))
        if at < len(words) and not _is_same(ours, words[at]) and source.path.endswith(_TYPED):
            at = _past_annotation(words, at, ours.text)
        if at == len(words) or not _is_same(ours, words[at]):
            return None
        if ours.role is Role.COMMENT and words[at].role is not Role.COMMENT and not citation.in_comment:
            return None
        if position and _is_respaced(wanted[position - 1], ours, words[at - 1], words[at]):
            return None
        at += 1
    return at - 1


def _is_fresh_name(word: Word, wanted: list[Word]) -> bool:
    return word.role is Role.CODE and word.text.isidentifier() and all(word.text != w.text for w in wanted)


def _is_passed_over(theirs: Word, ours: Word, source: Source) -> bool:
    if theirs.role is Role.LAYOUT:
        return ours.role is not Role.COMMENT or theirs.text != ours.text
    if ours.role is Role.COMMENT:
        return _is_margin(theirs._replace(role=Role.COMMENT), source)
    return theirs.role is Role.COMMENT or _is_margin(theirs, source)


def _is_same(ours: Word, theirs: Word) -> bool:
    if ours.text == _UNDECODED:
        return theirs.text == _UNDECODED or theirs.text.startswith("\\x")
    if theirs.role is Role.KEYWORD and ours.role is Role.COMMENT:
        return ours.text.lower() == theirs.text.lower()
    return ours.text == theirs.text


def _is_margin(word: Word, source: Source) -> bool:
    """Say whether a word only frames the text: a comment's `#`, or in prose a bullet or other markup."""
    if source.is_prose and source.text[word.start] in ":`":
        return True
    if word.text[0] not in "#/*-<!;>+" or not (word.role is Role.COMMENT or source.is_prose):
        return False
    start = source.starts[source.line_at(word.start)]
    margin = re.compile(rf"[ \t]*(?:{MARGIN}|[-+](?= ))").match(source.text, start)
    return bool(margin and word.start < margin.end())


def _is_respaced(ours_before: Word, ours: Word, theirs_before: Word, theirs: Word) -> bool:
    """Say whether a string's spacing differs, since there it is part of the value."""
    is_in_string = all(word.role is Role.STRING for word in (ours_before, ours, theirs_before, theirs))
    return is_in_string and _gap(ours_before, ours) != _gap(theirs_before, theirs)


def _gap(before: Word, word: Word) -> bool:
    return word.start > before.end


def _past_annotation(words: list[Word], at: int, wanted: str) -> int:
    """Step over a type that was added. One that the quote has must stay as it is."""
    is_result = [word.text for word in words[at : at + 2]] == ["-", ">"] and wanted == ":"
    if not (is_result or (words[at].text == ":" and wanted in ",)={")):
        return at
    depth = 0
    for end, word in enumerate(words[at + 1 :], at + 1):
        if depth == 0 and word.text in ",)={:;}" and word.role is not Role.LAYOUT:
            return end
        depth += (word.text in "[(") - (word.text in "])")
    return at


def _stands_alone(quote: str, words: list[Word], first: int, last: int, source: Source) -> bool:
    """Say whether no other code is joined to these words, as `not` before them or `* 60` after them."""
    if source.is_prose:  # Wrapping a paragraph again puts any word beside a sentence.
        return True
    start, end = words[first], words[last]
    line = source.line_at(start.start)
    before = [word for word in words[:first] if word.start >= source.starts[line]][-1:]
    if before and start.role is not Role.COMMENT and not _may_precede(before[0]):
        return False
    after = (word for word in words[last + 1 :] if word.role is not Role.COMMENT)
    following, later = next(after, None), next(after, None)
    if not following or end.role is Role.COMMENT or (end.text in ":([{" and end.role is not Role.STRING):
        return True
    line_end = source.starts[source.line_at(end.start) + 1]
    if following.start >= line_end:
        return not _carries_on(source.lines[source.line_at(following.start)], source.lines[line])
    if following.role is Role.STRING:
        return False
    if following.text == ",":
        return bool(before) or quote.endswith(",") or not later or later.start >= line_end
    return following.text in ";)]}"


def _may_precede(word: Word) -> bool:
    if word.role is Role.KEYWORD:
        return word.text not in ("not", "optional", "repeated", "unsigned")
    return word.role is not Role.STRING and word.text in "([{,;"


def _carries_on(line: str, first_line: str) -> bool:
    return indent_of(line) > indent_of(first_line) or bool(re.match(_CONTINUING, line))


def _depth(text: str) -> int:
    return sum(map(text.count, "([{")) - sum(map(text.count, ")]}"))


def indent_of(line: str) -> int:
    return len(line) - len(line.lstrip())
