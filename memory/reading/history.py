"""Why a memory says what it says: each version, and the events behind it."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from t2a.capsule.protocol.screening import withheld_if_secret
from t2a.capsule.reading.describe import readable, why_void
from t2a.capsule.tools.credit import credit_of
from t2a.capsule.tools.reverts import undone_by
from t2a.capsule.tools.task import INPUT_TEXT
from t2a.memory.model.fields import LABELS
from t2a.memory.model.record import screened
from t2a.memory.model.state import NO_TEXT
from t2a.memory.tables import queries, stored, unreviewed
from t2a.store.cache.view import View

_LONGEST_INPUT = 2000


class MemoryVersion(NamedTuple):
    version: int
    op: str
    at: str
    actor: str
    """Who proposed it."""
    task_id: str
    statement: str | None
    """None where the version left the text alone, or the text was purged."""
    topic: str | None
    confidence: float | None
    """The base that it set, from which decay starts."""
    input: str | None
    """The start of the text that led to it."""
    input_id: str
    proposal_id: str
    validation_id: str
    approval_id: str | None
    commit_id: str
    based_on: list[str]
    """The commits of the versions it followed. Two versions with the same ones were concurrent."""
    applies: bool
    """False if it is void: its task was committed first on another replica, or the roster withdrew it."""
    citations: Sequence[dict[str, str]] = ()
    origin: str | None = None
    """Of a captured fact: "user_words", which `input` then quotes, or "file"."""
    signer: str | None = None
    approved_by: str | None = None
    undone_by: str | None = None
    """The task that undid it."""
    why_void: str | None = None
    labels: Mapping[str, Any] = {}
    """Its `kind` and `about`. Each is None where `statement` is."""
    unreviewed: bool = False
    """Whether it escaped review, and nobody has decided on it."""
    stands: bool = False
    """Whether it stands beside a later text, for the branches where its citations hold."""
    person: str | None = None
    """The proposer's Git identity, which is a claim."""

    def to_json(self) -> dict[str, Any]:
        fields = self._asdict()
        labels = fields.pop("labels")
        return {**fields, **labels}


def history(view: View, memory_id: str) -> list[MemoryVersion]:
    entries, state = [], queries.state_of(view, memory_id)
    earlier = {each.commit for each in state.wordings if each.is_earlier} if state else set()
    undecided = unreviewed.undecided(view, [memory_id])
    for number, version in enumerate(stored.versions_of(view, memory_id), 1):
        commit, source = view.event(version.event_id), view.event(version.source)
        if commit is None:
            continue
        text = screened(version.text) if version.text and version.text != NO_TEXT else None
        given = state.shown(text).to_json() if state and text else {}
        request = view.text(source, INPUT_TEXT) if source else None
        credit = credit_of(view, commit)
        entries.append(
            MemoryVersion(
                version=number,
                op=version.op,
                at=commit.at,
                actor=credit.actor,
                task_id=commit.task_id or "",
                statement=text.statement if text else None,
                topic=text.topic if text else None,
                confidence=version.strength.base if version.strength else None,
                input=None if request is None else withheld_if_secret(readable(request))[:_LONGEST_INPUT],
                input_id=version.source,
                proposal_id=commit.data["proposal"],
                validation_id=commit.data["validation"],
                approval_id=commit.data.get("approval"),
                commit_id=commit.id,
                based_on=version.bases,
                applies=commit.id not in view.void,
                citations=[citation.to_json() for citation in text.citations] if text else [],
                origin=source.data.get("origin") if source else None,
                signer=credit.signer,
                approved_by=credit.approved_by,
                undone_by=undone_by(view, commit.id),
                why_void=why_void(view, commit.id),
                labels={name: given.get(name) for name in LABELS},
                unreviewed=commit.id in undecided,
                stands=commit.id in earlier,
                person=credit.person,
            )
        )
    return entries
