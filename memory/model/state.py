"""A memory's state, resolved from its versions.

A version writes some of four registers: text, pin, strength and life. It names the versions that it was based
on, so their ancestry tells which writes are concurrent:

1. A write replaces those it descends from, except the texts that it names as standing `beside` it.
2. Concurrent texts that differ are a conflict, and all are kept until a later text descends from them.
3. Of concurrent pins or strengths, the later in order holds.
4. `forget` beats any concurrent change.
5. A text written concurrently with a merge survives it, since the merge never saw that text.
6. A renewal writes only strength, and only if it saw every other write of text or strength.
7. A pin made under review holds only for the words that its approver saw.
"""

import json
import math
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from t2a.memory.model.citation import CitationFinding
from t2a.memory.model.decay import Strength
from t2a.memory.model.fields import ALWAYS_STORED, DECISION, FACT, Text, text_from
from t2a.memory.model.wordings import OWN, Wording, left_beside, marked

ALIVE, FORGOTTEN, SUPERSEDED, PURGED = "alive", "forgotten", "superseded", "purged"
RENEW = "renew"
CONFIRMING = ("reinforce", RENEW)
_KEPT_SOURCES = 8
_encode = json.JSONEncoder(check_circular=False).encode
NO_TEXT = Text()


class Version(NamedTuple):
    """One commit's change to one memory. A register that it leaves alone is None."""

    depth: int
    event_id: str
    position: int
    """Its place among the commit's changes."""
    memory_id: str
    op: str
    time: float
    source: str
    bases: list[str]
    text: Text | None
    """NO_TEXT if it wrote one that has been purged."""
    pinned: bool | None
    strength: Strength | None
    life: str | None
    merged_into: str | None
    words: list[str] | None = None
    """If it was approved as pinned: the commits of the texts that this covers, besides its own."""
    is_said: bool = False
    """Whether it added the memory on the proof of the user's words."""
    beside: Sequence[str] = ()
    """The commits of the earlier texts that its own does not replace."""
    revises: str | None = None
    """The commit of the text from which an update was made, or that a revert writes again."""
    marks: Mapping[str, Sequence[str]] = {}
    """What it adds to the marks of each wording. A revert or a restore replaces them."""

    @property
    def wording_id(self) -> str:
        """The commit by which its text is known. One that a revert writes again keeps its first."""
        return self.revises if self.revises and self.op == "revert" else self.event_id


_Ancestry = Callable[[Sequence[Version]], set[str]]


class State(NamedTuple):
    id: str
    text: Text
    rivals: list[Text]
    """The other sides of a conflict."""
    pinned: bool
    strength: Strength
    life: str
    merged_into: str | None
    version: int
    """How many versions there are, renewals apart. It grows with every change, wherever that was made."""
    heads: list[str]
    """The commits of the versions that no other is based on."""
    sources: list[str]
    changed: float
    order: tuple[int, str, int]
    """Of the latest version."""
    is_said: bool = False
    """Whether it was captured on the proof of the user's words."""
    is_unreviewed: bool = False
    """Whether a change to it escaped review, and nobody has decided on it. Its versions do not tell."""
    is_clean: bool = False
    """Whether the projection scanned all its texts and found no secret. Otherwise a reader must scan them."""
    wordings: tuple[Wording, ...] = ()
    """Every text that stands, oldest first. `text` and `rivals` are the latest, whatever the checkout."""
    findings: tuple[CitationFinding, ...] = ()
    """Never stored. A state that a checkout is told has that checkout's text, and these."""

    @property
    def is_branched(self) -> bool:
        """Whether any change to it depended on its writer's branch. No change made by t2a 0.2 did."""
        return any(each.is_earlier or each.marks for each in self.wordings)

    @property
    def is_watched(self) -> bool:
        """Whether it cites or names a file, so that what it says depends on the checkout."""
        return self.life == ALIVE and any(each.text.is_watched for each in self.wordings)

    @property
    def told_version(self) -> int | None:
        """The number of the version that wrote its `text`, unless that is the latest wording."""
        is_latest = not self.wordings or self.text == self.wordings[-1].text
        return None if is_latest else self.wording.number

    @property
    def wording(self) -> Wording:
        """The wording that has its `text`."""
        return next((each for each in reversed(self.wordings) if each.text == self.text), self.wordings[-1])

    @property
    def texts(self) -> set[Text]:
        """Every text that it has, on any branch or side of a conflict."""
        return {self.text, *self.rivals, *(each.text for each in self.wordings)}

    @property
    def kind(self) -> str:
        return self.shown(self.text).kind

    def shown(self, text: Text) -> Text:
        """Fill in the kind of one of its texts: unless named, what the user said is a decision."""
        usual = DECISION if self.is_said else FACT
        return text if text.kind else text._replace(kind=usual)

    def confidence(self, time: float) -> float:
        return self.strength.base if self.pinned else self.strength.confidence(time)

    def expiry(self) -> float:
        return math.inf if self.pinned else self.strength.expiry()

    def status(self, time: float) -> str:
        if self.life != ALIVE:
            return self.life
        if time > self.expiry():
            return "pruned"
        return "conflict" if self.rivals else "active"

    def is_active(self, time: float) -> bool:
        return self.life == ALIVE and time <= self.expiry()


def digested(state: State) -> list[Any]:
    """Return what the state digest covers. A later register must not change the digest of an old ledger."""
    if not state.is_branched:
        return _registers(state)
    return [*_registers(state), [[each.commit, each.marks] for each in state.wordings]]


def _registers(state: State) -> list[Any]:
    return [
        state.id,
        _text_to_json(state.text),
        list(map(_text_to_json, state.rivals)),
        *(state.pinned, state.strength, state.life, state.merged_into, state.version),
        *(state.heads, state.sources, state.changed, state.order),
    ]


def state_to_json(state: State) -> str:
    wordings = [
        [each.commit, None if each.text == state.text else _text_to_json(each.text), *each[2:-1]]
        for each in state.wordings
    ]
    return _encode([*_registers(state), state.is_said, state.is_unreviewed, state.is_clean, wordings])


def state_from_json(stored: str) -> State:
    raw: Any = State(*json.loads(stored))
    text = _text_from_json(*raw.text)
    state: State = raw._replace(
        text=text,
        wordings=tuple(
            Wording(commit, _text_from_json(*own) if own else text, n, is_earlier, (*others,), (*marks,))
            for commit, own, n, is_earlier, others, marks in raw.wordings
        ),
        rivals=[_text_from_json(*rival) for rival in raw.rivals],
        strength=Strength(*raw.strength),
        order=tuple(raw.order),
    )
    return state


def _text_to_json(text: Text) -> list[Any]:
    further = text.stored()
    first = [further.pop(name) for name in ALWAYS_STORED]
    return [*first, further] if further else first


def _text_from_json(
    topic: str, statement: str, keywords: list[str], further: dict[str, Any] | None = None
) -> Text:
    if further:
        return text_from(further)._replace(topic=topic, statement=statement, keywords=tuple(keywords))
    return Text(topic, statement, tuple(keywords))


def can_advance(state: State, version: Version) -> bool:
    """Say whether `advance` will do. It will not where a text comes back, or has been purged."""
    if version.wording_id != version.event_id or (version.text == NO_TEXT and version.beside):
        return False
    return set(version.beside) <= {each.commit for each in state.wordings}


def advance(state: State | None, version: Version) -> State:
    """Compute in constant time what `resolve` gives after a version that is based on all before it."""
    if state is None:
        if version.text is None or version.strength is None:
            raise ValueError(f"{version.memory_id} is changed before it is added")
        state = State(
            version.memory_id, NO_TEXT, [], False, version.strength, ALIVE, None, 0, [], [], 0, (0, "", 0)
        )
    if version.op == RENEW:
        return state._replace(strength=version.strength or state.strength, heads=[version.event_id])
    life, merged_into = state.life, state.merged_into
    if version.life:
        life, merged_into = version.life, version.merged_into
    elif version.text and life == SUPERSEDED:
        life, merged_into = ALIVE, None
    wordings = state.wordings
    if version.text:
        own = Wording(version.event_id, version.text, state.version + 1)
        wordings = (*left_beside(wordings, version.beside), own)
    return State(
        state.id,
        version.text or state.text,
        [] if version.text else state.rivals,
        state.pinned if version.pinned is None else version.pinned,
        version.strength or state.strength,
        life,
        merged_into,
        state.version + 1,
        [version.event_id],
        [*state.sources, version.source][-_KEPT_SOURCES:] if version.strength else state.sources,
        version.time,
        version[:3],
        state.is_said or version.is_said,
        wordings=tuple(_marked(each, [version]) for each in wordings),
    )


def resolve(versions: Sequence[Version], void: Collection[str] = ()) -> State | None:
    """Compute a memory's state from all its versions, in any order. `void` are commits that do not apply."""
    ordered = sorted(versions, key=lambda version: version[:3])
    if void:
        ordered = [_following_its_twin(v, ordered) if v.event_id in void else v for v in ordered]
    ancestry = partial(_ancestry, ordered)
    # Work that built on a void commit was acknowledged, so it keeps the version that it needs.
    applying = [version for version in ordered if version.event_id not in void]
    needed = ancestry(applying)
    counted = [v for v in ordered if v.event_id not in void or v.event_id in needed]
    if not counted:
        return None
    heads = sorted(version.event_id for version in counted if version.event_id not in needed)
    renewals = [version for version in counted if version.op == RENEW]
    counted = [version for version in counted if version.op != RENEW]

    def latest(register: str) -> list[Version]:
        writers = [version for version in counted if getattr(version, register) is not None]
        replaced = ancestry(writers)
        return [writer for writer in writers if writer.event_id not in replaced]

    texts, pins, strengths, lives = map(latest, ("text", "pinned", "strength", "life"))
    if not (texts and strengths and strengths[-1].strength):
        raise ValueError(f"{ordered[0].memory_id} is changed before it is added")
    renewed = {version.event_id for version in (*texts, *strengths)}
    current = (v.strength for v in reversed(renewals) if v.strength and renewed <= ancestry([v]))
    sides = list({v.text.statement: v.text for v in texts if v.text and v.text != NO_TEXT}.values())
    wordings = tuple(_marked(each, counted) for each in _standing(counted, texts, ancestry))
    sides = sides or [each.text for each in wordings[-1:]]  # A purge of the latest text leaves the others.
    merges = [version for version in lives if version.life == SUPERSEDED]
    seen_by_merges = ancestry(merges) | {merge.event_id for merge in merges}
    if any(version.life == FORGOTTEN for version in lives):
        life = FORGOTTEN
    else:
        life = SUPERSEDED if merges and all(text.event_id in seen_by_merges for text in texts) else ALIVE
    return State(
        counted[0].memory_id,
        sides[-1] if sides else NO_TEXT,
        sides[:-1],
        bool(pins and pins[-1].pinned) and not _has_pin_lapsed(counted, ancestry),
        next(current, strengths[-1].strength),
        life,
        merges[-1].merged_into if life == SUPERSEDED else None,
        sum(version.op != RENEW for version in ordered),
        heads,
        [version.source for version in counted if version.strength][-_KEPT_SOURCES:],
        counted[-1].time,
        counted[-1][:3],
        any(version.is_said for version in counted),
        wordings=wordings,
    )


def _standing(versions: Sequence[Version], latest: list[Version], ancestry: _Ancestry) -> list[Wording]:
    """List the latest texts, and those beside them. A text that any of the latest replaced is out."""
    heads = {version.wording_id for version in latest}
    named = heads.union(*(version.beside for version in latest))
    named -= set[str]().union(*(ancestry([version]) - set(version.beside) for version in latest)) - heads
    first = {v.event_id: (number, v) for number, v in enumerate(versions, 1) if v.event_id in named}
    texts = {v.wording_id: v.text for v in versions if v.wording_id in named and v.text and v.text != NO_TEXT}
    seen = {commit: ancestry([version]) for commit, (_, version) in first.items() if len(texts) > 1}

    def is_concurrent(one: str, other: str) -> bool:
        is_unseen = one not in seen.get(other, ()) and other not in seen.get(one, ())
        return one != other and (is_unseen or {one, other} <= heads)

    return [
        Wording(
            commit,
            text,
            first[commit][0] if commit in first else len(versions),
            commit not in heads,
            tuple(other for other in texts if is_concurrent(commit, other)),
        )
        for commit, text in texts.items()
    ]


def _marked(wording: Wording, versions: Sequence[Version]) -> Wording:
    """Give a wording the marks that these versions have for it."""
    for version in versions:
        given = version.marks.get(OWN if wording.commit == version.event_id else wording.commit)
        if given is not None:
            wording = marked(wording, given, replaces=version.op in ("revert", "restore"))
    return wording


def _has_pin_lapsed(versions: Sequence[Version], ancestry: _Ancestry) -> bool:
    """Tell whether the words approved as pinned were withdrawn, or others were written beside them."""
    pins = [version for version in versions if version.pinned or version.words is not None]
    replaced = ancestry(pins)
    approved = [pin for pin in pins if pin.words is not None and pin.event_id not in replaced]
    if not approved:
        return False
    texts = {version.event_id: version.text for version in versions}
    covered = {commit for pin in approved for commit in (pin.event_id, *(pin.words or ()))}
    if not covered <= texts.keys():
        return True
    seen, words = ancestry(approved), [texts[commit] for commit in covered]
    return any(text and commit not in seen and text not in words for commit, text in texts.items())


def _following_its_twin(version: Version, ordered: Sequence[Version]) -> Version:
    """Base a void version on its twin, the same change of one task that another replica committed."""
    first = next(v for v in ordered if (v.source, v.op, v.text) == (version.source, version.op, version.text))
    return version if first is version else version._replace(bases=[*version.bases, first.event_id])


def ancestors(versions: Sequence[Version], *later: Version) -> list[Version]:
    """List those of a memory's versions, given oldest first, that any of the `later` ones descends from."""
    commits = _ancestry(versions, later)
    return [earlier for earlier in versions if earlier.event_id in commits]


def erased(state: State) -> State:
    return state._replace(text=NO_TEXT, rivals=[], life=PURGED, merged_into=None, wordings=())


def _ancestry(ordered: Sequence[Version], versions: Sequence[Version]) -> set[str]:
    """Find the commits of every version that one of `versions` descends from."""
    found = {base for version in versions for base in version.bases}
    for version in reversed(ordered):
        if version.event_id in found:
            found.update(version.bases)
    return found
