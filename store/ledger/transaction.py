"""Events that are appended together, or not at all."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING

from t2a.store import clock
from t2a.store.cache.tables import Cache
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format import admission
from t2a.store.format.event import PERSON_TEXT, Event, Json, StoredEvent, digest, encode, salted
from t2a.store.format.parsing import parse
from t2a.store.format.upgrade import FORMAT
from t2a.store.home import Home

if TYPE_CHECKING:
    from t2a.store.format.roster import Roster
    from t2a.store.keys.device import Device

Screen = Callable[[bytes], None]
"""Sees every text before it is appended, and raises to keep it out."""


class Transaction(View):
    """A view of the head that also appends. It sees its own events at once; others see them when durable."""

    home: Home | None = None
    """It is given, since the cache may be a copy that lies in no home."""

    def __init__(self, cache: Cache, actor: str, screen: Screen | None, home: Home | None) -> None:
        now = clock.now()
        super().__init__(cache.db, now.timestamp())
        self.home = home
        self.actor = actor
        self.person: str | None = None
        """The Git identity to record beside the actor."""
        self.records: list[StoredEvent] = []
        self.parent = self.head()
        self._cache = cache
        self._at = clock.stamp(now)
        self._screen = screen
        self.device: Device | None = None
        """The key that signs it. It is this device's wherever there is a roster."""

    def append(
        self,
        event_type: str,
        task_id: str | None = None,
        outcome: str = "",
        *,
        data: Json | None = None,
        texts: Mapping[str, bytes] | None = None,
        assets: Mapping[str, bytes] | None = None,
        salts: Mapping[str, str] | None = None,
    ) -> Event:
        """Free text belongs in `texts`, which can be erased; `outcome` and `data` stay for ever."""
        if event_type != "genesis":
            self.begin_ledger()
        if self._screen and texts:
            for text in texts.values():
                self._screen(text)
        if self.roster:
            fingerprint = self.sign_as_device()
            is_change = event_type == "commit" and (data or {}).get("tool") != admission.TRUST_TOOL
            closes = (
                outcome in ("denied", "cancelled") and self.task(task_id or "")[0].id not in self.withdrawn
            )
            if is_change or closes:
                _require_standing(self.roster, fingerprint)
        signer = self.device.public.fingerprint if self.device else None
        if self.person and self._begins_work(event_type, task_id):
            texts = {**(texts or {}), PERSON_TEXT: self.person.encode(errors="replace")}
        stored = {name: salted(text, (salts or {}).get(name)) for name, text in (texts or {}).items()}
        event = new_event(
            event_type,
            [self.parent.order] if self.parent else [],
            self._at,
            self.actor,
            signer=signer,
            continues=bool(signer and self.records),
            task_id=task_id,
            outcome=outcome,
            data=data,
            texts={name: digest(content) for name, content in stored.items()},
            assets={name: digest(content) for name, content in (assets or {}).items()},
        )
        record = StoredEvent(event, stored, dict(assets or {}))
        for failure in self._cache.add(record):
            raise failure
        if event.type in admission.DECISIVE and (reason := self.refusal_of(event.id)):
            raise ValueError(f"a replay would refuse this {event.type}: {reason}")
        self.records.append(record)
        self.parent = event
        if event.type == "commit" and event.data["tool"] == admission.TRUST_TOOL:
            for name in ("roster", "withdrawn", "void", "key_names"):
                vars(self).pop(name, None)
        return event

    def _begins_work(self, event_type: str, task_id: str | None) -> bool:
        """Tell whether an event must name the person, and may.

        A commit's texts were fixed by its validation. A purge names nobody, or one's own name could never go.
        """
        if event_type in ("genesis", *admission.DECISIVE) or (task_id or "").startswith("purge-"):
            return False
        return not (task_id and self.records and self.records[-1].event.task_id == task_id)

    def begin_ledger(self) -> None:
        """Append the genesis, if there is no event yet. Its nonce tells apart ledgers begun at one moment."""
        if self.parent is None:
            self.append("genesis", data={"nonce": os.urandom(16).hex()})

    def sign_as_device(self) -> str:
        """Sign what is appended from now on. Returns the key's fingerprint."""
        self.device = self.device or _own_device()
        return self.device.public.fingerprint

    def enrolment_warning(self) -> str | None:
        """Return a warning if this device has written, and the roster does not know it."""
        if not (self.device and self.roster) or self.roster.knows(self.device.public.fingerprint, "writer"):
            return None
        return (
            "This device is not enrolled, so its writes stay in this home until it is. Send an admin the "
            "output of `t2a trust key`, and ask them to run `t2a trust add NAME FILE --role writer`."
        )

    def sealed(self) -> list[StoredEvent]:
        """Sign and return its records, once all are appended. One signature on the last covers them all."""
        if self.device and self.records:
            last = self.records[-1]
            signature = self.device.sign(last.event.id)
            self.db.execute("UPDATE events SET signature = ? WHERE id = ?", (signature, last.event.id))
            self.records[-1] = last._replace(signature=signature)
        return self.records


def new_merge(
    parents: Sequence[tuple[int, str]], actor: str, *, is_signed: bool, outcome: str = "", **data: object
) -> StoredEvent:
    """Make a merge event. Empty fields of `data` are left out."""
    device = _own_device() if is_signed else None
    signer = device.public.fingerprint if device else None
    data = {name: value for name, value in data.items() if value}
    merge = new_event(
        "merge", parents, clock.stamp(clock.now()), actor, signer=signer, outcome=outcome, data=data
    )
    return StoredEvent(merge, {}, {}, device.sign(merge.id) if device else None)


def _own_device() -> Device:
    from t2a.store.keys import device

    return device.own()


def _require_standing(roster: Roster, fingerprint: str) -> None:
    """Refuse a change that would be void at once, rather than acknowledge it."""
    if fingerprint in roster.revoked or fingerprint in roster.lapsed("writer"):
        raise InputError(
            f"This device's key, {fingerprint}, was revoked or is not validly enrolled, so nothing was "
            "written. Make another with `t2a trust key --new`, and ask an admin to enrol it."
        )


def new_event(
    event_type: str, parents: Sequence[tuple[int, str]], at: str, actor: str, **more: object
) -> Event:
    """Make an event. `parents` are depths and ids, and empty fields of `more` are left out."""
    optional = {"clock": "T2A_NOW" if clock.is_overridden() else None, **more}
    fields = {
        "format": FORMAT,
        "type": event_type,
        "parents": sorted(event_id for _, event_id in parents),
        "depth": 1 + max((depth for depth, _ in parents), default=-1),
        "at": at,
        "actor": actor,
        **{name: value for name, value in optional.items() if value},
    }
    return parse(encode(fields))
