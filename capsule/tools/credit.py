"""Whose work an event is. A commit is its proposer's, though the approver's command may have written it."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from t2a.store.cache.view import View
from t2a.store.format.admission import DECISIVE
from t2a.store.format.event import Event, name_of


class Credit(NamedTuple):
    actor: str
    signer: str | None
    approved_by: str | None
    """With the signer, as `named` gives it."""
    person: str | None
    """The Git identity, as `Name <email>`. Like the actor, it is a claim."""


def named(actor: str, signer: str | None, person: str | None = None) -> str:
    """Name an event's author as `SIGNER/ACTOR`, or by the claim alone if nobody signed it."""
    return for_person(f"{signer}/{actor}" if signer else claimed(actor), person)


def for_person(author: str, person: str | None) -> str:
    return f"{author} for {claimed(name_of(person))}" if person else author


def claimed(actor: str) -> str:
    """Quote an actor that could pass for a signature, such as `ada/ada` or `ada (signed by ada)`."""
    if re.fullmatch(r"[\w .@:+'\[\]-]*", actor):
        return actor
    return f'"{actor}"'


def credit_of(view: View, event: Event) -> Credit:
    author, approval = _author(view, event), _part(view, event, "approval")
    approver = named(approval.actor, view.signer_of(approval), view.person_of(approval)) if approval else None
    return Credit(author.actor, view.signer_of(author), approver, view.person_of(author))


def is_credited(view: View, event: Event, by: str) -> bool:
    return view.is_by(_author(view, event), by)


def events_by(view: View, by: str, **filters: Any) -> Iterator[Event]:
    """List events as `view.events(by=...)` does, but count a commit as its proposer's."""
    candidates = view.events(by=by, or_proposed=True, **filters)
    return (event for event in candidates if is_credited(view, event, by))


def commits_by(view: View, by: str, tool: str | None = None, since: float | None = None) -> list[Event]:
    """List an actor's commits that apply, oldest first."""
    commits = events_by(view, by, types=["commit"], since=since)
    return [
        commit
        for commit in reversed(list(commits))
        if tool in (None, commit.data.get("tool")) and commit.id not in view.void
        if not view.refusal_of(commit.id)
    ]


def _author(view: View, event: Event) -> Event:
    proposal = _part(view, event, "proposal")
    writers = {(each.actor, each.signer, view.person_of(each)) for each in (proposal, event) if each}
    return proposal if proposal and len(writers) > 1 else event


def _part(view: View, event: Event, role: str) -> Event | None:
    """Find a commit's proposal or approval. A refused commit has none, whatever it names."""
    reference = event.data.get(role) if event.type in DECISIVE and not view.refusal_of(event.id) else None
    part = view.event(reference) if isinstance(reference, str) else None
    return part if part and (part.type, part.task_id) == (role, event.task_id) else None
