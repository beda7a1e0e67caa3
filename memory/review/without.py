"""Work out the state that a memory would have without some commits, by making its other changes again.

A change counts for a field only if it gave that field another value. An undo is no change of its own: it
takes other commits out, until it is undone itself. docs/memory.md states the rule for each field.
"""

from collections.abc import Collection, Sequence
from functools import cache

from t2a.capsule.tools.reverts import reverts_of, undone_by
from t2a.memory.model.decay import Strength, reinforced
from t2a.memory.model.fields import Text
from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import (
    ALIVE,
    FORGOTTEN,
    NO_TEXT,
    RENEW,
    State,
    Version,
    advance,
    ancestors,
    can_advance,
    resolve,
)
from t2a.memory.model.wordings import Wording
from t2a.memory.review.operations import DEFAULT_TOPIC, REVERT
from t2a.memory.tables import stored
from t2a.store.cache.view import View

_DEFAULTS = NO_TEXT._replace(topic=DEFAULT_TOPIC)
_WORDING = ("statement", "watched")
"""The watched paths are read from the statement, so the two go together."""


class _Timeline:
    """A memory's versions so far, oldest first, and the state after each."""

    def __init__(self, start: Version) -> None:
        self.versions = [start]
        self._states = {start.event_id: advance(None, start)}

    def before(self, version: Version) -> State:
        is_fork = bool(version.bases[1:])
        state = resolve(ancestors(self.versions, version)) if is_fork else self._states[version.bases[0]]
        assert state
        return state

    def add(self, version: Version, before: State) -> None:
        self.versions.append(version)
        state = advance(before, version) if can_advance(before, version) else resolve(self.versions)
        assert state
        self._states[version.event_id] = state


class Without:
    """Memory as it would be without these commits, and without all that stays undone."""

    def __init__(self, view: View, commit_ids: Collection[str]) -> None:
        self._view = view
        self._event = cache(view.event)
        self.is_undone = cache(lambda each: each in commit_ids or bool(undone_by(view, each, commit_ids)))

    def state(self, now: State) -> State:
        versions = stored.standing(self._view, stored.versions_of(self._view, now.id))
        state = resolve(self._made_again(versions, now), self._view.void)
        assert state
        state = state._replace(wordings=_as_stored(state.wordings, versions))
        sides = [side for side in (*state.rivals, state.text) if side.statement]
        if not sides:  # Nobody else's words are there to go back to.
            return now._replace(life=FORGOTTEN) if now.life == ALIVE else now
        said = {side.statement for side in (*now.rivals, now.text)}
        sides = [side for side in sides if side.statement in said] or sides
        if sides[1:] and now.rivals:  # One text would settle a conflict whose other sides are still open.
            return state._replace(text=now.text, rivals=now.rivals)
        return state._replace(text=sides[-1], rivals=[])

    def _made_again(self, versions: list[Version], now: State) -> list[Version]:
        strength = now.strength._replace(base=1.0, since=versions[0].time)
        start = Version(-1, "", 0, now.id, "add", 0, "", [], _DEFAULTS, None, strength, None, None)
        was, would = _Timeline(start), _Timeline(start)
        # By task, since two replicas may have committed the same one.
        undone = {version.source for version in versions if self.is_undone(version.event_id)}
        is_sealed = any(version.words is not None for version in versions)
        worded = (version for version in versions if version.text and version.op != REVERT)
        undos_of_words = {undo for version in worded for undo in reverts_of(self._view, version.event_id)}
        is_ended_by_undo = False
        for recorded in versions:
            text = _DEFAULTS if recorded.text == NO_TEXT else recorded.text
            version = recorded._replace(bases=recorded.bases or [start.event_id], text=text)
            before, instead = was.before(version), would.before(version)
            again = _blank(version)
            if version.source not in undone or version.op == RENEW:
                again = self._again(version, before, instead)
                if version.op == "restore" and is_ended_by_undo and not instead.text.statement:
                    again = again._replace(text=before.text)  # Who brings undone words back adopts them.
                if version.life:
                    is_ended_by_undo = version.life == FORGOTTEN and version.event_id in undos_of_words
            if is_sealed and again.text and instead.pinned:
                again = again._replace(words=[])
            was.add(version, before)
            would.add(again, instead)
        return would.versions

    def _again(self, version: Version, before: State, instead: State) -> Version:
        """Return what a version that followed `before` would have written after `instead`."""
        kept = _blank(version) if version.op == REVERT else version
        text = kept.text and _text_again(kept.text, *(_revised(each, version) for each in (before, instead)))
        had, has = ({each.commit for each in state.wordings} for state in (before, instead))
        if set(kept.beside) - has:  # What it left standing is undone, so what that had replaced stands.
            kept = kept._replace(beside=sorted(has & set(kept.beside) | has - had))
        return kept._replace(text=text, strength=self._strength_again(version, before, instead))

    def _strength_again(self, version: Version, before: State, instead: State) -> Strength | None:
        strength = version.strength
        if version.op == "unpin":
            restarted = (strength or instead.strength)._replace(since=version.time)
            return restarted._replace(base=instead.strength.base) if instead.pinned else None
        if strength is None or (version.op == RENEW and before.text != instead.text):
            return None
        if version.op == REVERT:  # It counts only where it unpinned a corrected rule, and began its decay.
            begins_decay = version.pinned is False and strength.since == version.time
            return strength._replace(base=instead.strength.base) if begins_decay else None
        if version.op == "reinforce" and (commit := self._event(version.event_id)):
            stated = commit.data["effect"]["changes"][version.position].get("base")
            return strength._replace(base=reinforced(instead.confidence(version.time), stated))
        is_inherited = version.op in ("update", RENEW) and strength.base == before.strength.base
        return strength._replace(base=instead.strength.base) if is_inherited else strength


def _blank(version: Version) -> Version:
    """Keep a version's place among the others, and nothing that it wrote."""
    blank = Version(*version[:8], text=None, pinned=None, strength=None, life=None, merged_into=None)
    return blank._replace(is_said=version.is_said)


def _revised(state: State, version: Version) -> State:
    """Give a state the text from which a version was made, if that stands in it."""
    revised = (each.text for each in state.wordings if each.commit == version.revises)
    return state._replace(text=next(revised, state.text))


def _as_stored(wordings: Sequence[Wording], versions: list[Version]) -> tuple[Wording, ...]:
    """Point each earlier wording at a commit that has its statement, since a revert writes only one text."""
    stored = []
    for each in (each for each in wordings if each.text.statement):
        same = [v for v in versions if v.text and v.text.statement == each.text.statement]
        if same and each.commit not in (version.event_id for version in same):
            each = each._replace(commit=same[-1].wording_id)
        stored.append(each)
    return tuple(stored)


def _text_again(text: Text, before: State, instead: State) -> Text:
    """Apply to `instead` the fields in which a text differs from `before`."""
    old, other = (
        next((side for side in state.rivals if side.statement == text.statement), state.text)
        for state in (before, instead)
    )
    changed = [name for name in Text._fields if getattr(text, name) != getattr(old, name)]
    written = [name for name in changed if name not in _WORDING]
    # Other case or punctuation does not make somebody else's words one's own.
    key = sameness_key(text.statement)
    if key != sameness_key(old.statement) or key == sameness_key(other.statement):
        written += _WORDING
    return other._replace(**{name: getattr(text, name) for name in written})
