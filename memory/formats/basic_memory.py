"""A basic-memory note: prose, `- [category] observation #tag` and `- relation [[Other note]]`."""

import re

from t2a.memory.formats.entries import MAX_PREFIX, Parsed, naming, quoted
from t2a.memory.formats.front_matter import FrontMatter
from t2a.memory.formats.passages import add_passage, passages

# No checkbox, link, time or footnote is a category.
_OBSERVATION = re.compile(
    r"\[(?![ xX-]\]|[\d\W]+(?i:[ap]m)?\]|[\d-]+T[\d:.+Z-]+\])([^\[\]()\n]+)\]\s+(.+)", re.DOTALL
)
_RELATION = re.compile(r"([\w -]{0,60})\[\[([^\[\]\n]+)\]\]( \([^\n]*\))?")
_TAG = re.compile(r"(?<!\S)#([^\W\d][\w/-]*)")
# When an observation holds: a range with an end, or a whole year or month.
_VALIDITY = re.compile(
    r"@(?:effective|valid)?(?:[\[(][^,\s]*, ?(?P<end>\d{4}[\d-]*)[^\])\s]*(?P<bracket>[\])])"
    r"|:?(?P<period>\d{4}(?:-\d\d)?)(?=\s))"
)
_STRUCTURAL_HEADINGS = ("observations", "relations")


def read(lines: list[str], front: FrontMatter, file_stem: str, found: Parsed) -> None:
    title, tags = front.text("title") or file_stem, front.values("tags")
    front.note_unused(("title", "tags"), found)
    for passage in passages(lines, found, stands_alone=_is_structured):
        heading = passage.headings[-1].text if passage.headings else title
        text, category, own_tags = _unpacked(passage.text, title)
        if _has_expired(text, found.today):
            found.note(passage.line, f"skipped {quoted(text)}, which has expired")
            continue
        if text != passage.text:
            passage = passage._replace(parts=((passage.line, text),))
        topic = category or (title if heading.lower() in _STRUCTURAL_HEADINGS else heading)
        prefix = naming(title, passage.lead + text)
        add_passage(found, passage, topic, [*own_tags, *tags], prefix)


def _is_structured(text: str) -> bool:
    return bool(_OBSERVATION.fullmatch(text) or _RELATION.fullmatch(text))


def _unpacked(text: str, title: str) -> tuple[str, str, list[str]]:
    """Give the statement, with the category and the tags of an observation."""
    if observation := _OBSERVATION.fullmatch(text):
        return _without_final_tags(observation[2]), observation[1], _TAG.findall(observation[2])
    if relation := _RELATION.fullmatch(text):
        verb = relation[1].replace("_", " ").strip() or "links to"
        text = f"{title[:MAX_PREFIX]} {verb} {relation[2]}{relation[3] or ''}"
    return text, "", []


def _has_expired(text: str, today: str) -> bool:
    validity = _VALIDITY.match(text)
    if not validity:
        return False
    end = validity["end"] or validity["period"]
    now = today[: len(end)]
    return end < now or (end == now and validity["bracket"] == ")")


def _without_final_tags(text: str) -> str:
    """Tags inside a sentence are its words too; those after it are only labels."""
    words = text.split(" ")
    while len(words) > 1 and _TAG.fullmatch(words[-1]):
        words.pop()
    return " ".join(words)
