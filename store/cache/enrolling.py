"""Keep the roster's tables as events arrive, and say which commits a roster does not admit."""

import json
import sqlite3
from collections.abc import Callable, Collection

from t2a.store.cache.roster import VOUCH, Row, ancestry, beyond, roster_in, withdrawn
from t2a.store.cache.view import View
from t2a.store.format import admission
from t2a.store.format.admission import TRUST_TOOL
from t2a.store.format.event import Event, Json, is_fingerprint
from t2a.store.format.roster import ACCEPT, ADMIN, APPROVER, CARRY, ENROL, REVOKE, ROLES, START, WRITER, Grant

Lookup = Callable[[str], Event | None]


class Enrolling:
    """For one cache, whose caller owns the SQL transaction."""

    def __init__(self, db: sqlite3.Connection, lookup: Lookup) -> None:
        self._db, self._lookup = db, lookup
        self._revocations: dict[str, list[str]] = {}
        """Those that name each key, whether they apply or not."""
        for event_id, facts in db.execute("SELECT id, facts FROM roster WHERE op = ?", (REVOKE,)):
            self._note_revocation(event_id, json.loads(facts)[2])

    def refusal(self, commit: Event) -> str | None:
        """Say why the roster refuses an admissible commit. Every replay checks a person's signature here."""
        tool, effect = commit.data["tool"], commit.data["effect"]
        if commit.signer and tool != TRUST_TOOL and "approval" not in commit.data:
            return None
        roster = View(self._db, 0).governing(commit).roster
        if roster and not commit.signer:
            return "it is not signed, though its past has a roster"
        is_entry = tool == TRUST_TOOL and effect.get("op") != ACCEPT
        if is_entry and (fault := fault_in(effect) or self._misplacement(commit, has_roster=bool(roster))):
            return fault
        approval = admission.approval_of(commit, self._lookup)
        if not (is_entry or (roster and "approval" in commit.data)):
            return None
        if approval is None or "signature" not in approval.data:
            is_excused = admission.passes_on_a_purge(commit.type, effect)
            return None if is_excused and not is_entry else "no person signed its approval"
        signed = signature_on(commit, approval, roster.root if roster else None)
        if signed is None:
            return "the signature on its approval is not valid for it"
        key, role = signed[0], ADMIN if is_entry else APPROVER
        if roster:
            return None if roster.knows(key, role) else f"its approver's key lacks the role {role}"
        roles = {grant.fingerprint: grant.roles for grant in grants_in(effect)}
        if ADMIN in roles.get(key, ()) and WRITER in roles.get(commit.signer or "", ()):
            return None
        return "it starts a roster that lacks the keys which signed it"

    def _misplacement(self, commit: Event, *, has_roster: bool) -> str | None:
        effect = commit.data["effect"]
        if commit.type != "commit" or (effect["op"] == START) == has_roster:
            return "its past has a roster already" if has_roster else "its past has no roster"
        if effect["op"] == REVOKE and effect["since"] not in ancestry(self._db, commit.parents):
            return "the event after which it revokes a key is not in its past"
        return None

    def may_change_roster(self, event: Event) -> bool:
        is_entry = event.type == "commit" and event.data["tool"] == TRUST_TOOL
        return is_entry or event.type == "merge" or event.outcome == CARRY

    def note(self, event: Event) -> None:
        """Update the roster's tables for a new event. A refused commit is never given."""
        keys = [event.signer]
        if event.type == "merge":
            self._note_merge(event)
        elif (event.type, event.outcome) == ("note", CARRY):
            self._note_carried(event)
        elif event.type in admission.DECISIVE and "approval" in event.data:
            person = self._note_approval(event)
            if person and event.data["tool"] == TRUST_TOOL and event.data["effect"].get("op") != ACCEPT:
                self._note_entry(event, person)
                keys = []
            keys.append(person)
        if self._revocations and event.type != "purge":
            earlier = {each for key in keys for each in self._revocations.get(key or "", ())} - {event.id}
            for revocation in earlier:
                self._note_beyond(revocation, [event.id])

    def _note_beyond(self, revocation: str, event_ids: Collection[str]) -> None:
        self._db.executemany("INSERT INTO beyond VALUES (?, ?)", [(revocation, each) for each in event_ids])
        (reach,) = self._db.execute("SELECT reach FROM roster WHERE id = ?", (revocation,)).fetchone()
        total = sum(int(number, 16) for number in (reach, *event_ids))
        self._db.execute("UPDATE roster SET reach = ? WHERE id = ?", (f"{total:x}", revocation))

    def _note_approval(self, commit: Event) -> str | None:
        approval = admission.approval_of(commit, self._lookup)
        is_entry = commit.data["tool"] == TRUST_TOOL and commit.data["effect"].get("op") != ACCEPT
        # With no roster in its past, nothing has checked the signature.
        if not (approval and "signature" in approval.data and (is_entry or self._has_roster(commit.parents))):
            return None
        row = commit.id, commit.type, approval.id, approval.data["key"]
        self._db.execute("INSERT INTO approved VALUES (?, ?, ?, ?)", row)
        return str(row[3])

    def _note_entry(self, commit: Event, admin: str) -> None:
        effect, roster = commit.data["effect"], View(self._db, 0).governing(commit).roster
        by = admin if not roster or roster.allows(admin, ADMIN) else ""
        event_id, *row = row_for(commit.id, effect, by)
        self._db.execute("INSERT INTO roster VALUES (?, ?, ?, ?, ?, '0')", (event_id, commit.depth, *row))
        if effect["op"] == REVOKE:
            self._note_beyond(commit.id, beyond(self._db, effect["keys"], effect["since"]))
            self._note_revocation(commit.id, effect["keys"])

    def _note_revocation(self, event_id: str, fingerprints: list[str]) -> None:
        for fingerprint in fingerprints:
            self._revocations.setdefault(fingerprint, []).append(event_id)

    def _note_merge(self, merge: Event) -> None:
        outside = [parent for parent in merge.parents if not self._has_roster([parent])]
        if not outside or not (roster := View(self._db, 0).governing(merge).roster):
            return
        by = merge.signer if merge.data.get("vouches") is True else None
        self._db.execute(
            "INSERT INTO roster VALUES (?, ?, ?, ?, '', '0')", (merge.id, merge.depth, VOUCH, by or "")
        )
        brought = filter(
            None, map(self._lookup, ancestry(self._db, outside) - ancestry(self._db, [roster.root]))
        )
        self._db.executemany(
            "INSERT INTO vouched VALUES (?, ?, ?, ?)",
            [(merge.id, _rests_on_approval(event), event.id, event.type) for event in brought],
        )

    def _note_carried(self, note: Event) -> None:
        past = View(self._db, 0).governing(note)
        if not (note.signer and past.roster and past.roster.allows(note.signer, WRITER)):
            return
        effect = {"op": ENROL, "keys": note.data.get("keys"), "holder": past.roster.keys[note.signer].holder}
        if fault_in(effect) or any(roles != [WRITER] for roles in note.data["keys"].values()):
            return
        row = note.id, note.depth, CARRY, note.signer, row_for(note.id, effect, "")[3]
        self._db.execute("INSERT INTO roster VALUES (?, ?, ?, ?, ?, '0')", row)
        # Such a key may have vouched for the home's own unsigned work, which must not become void with it.
        carried = {grant.fingerprint for grant in grants_in(effect)}
        merges = self._db.execute("SELECT id, by FROM roster WHERE op = ?", (VOUCH,)).fetchall()
        self._db.executemany(
            "INSERT OR IGNORE INTO vouched SELECT ?, is_approved, id, type FROM vouched WHERE voucher = ?",
            [(note.id, merge) for merge, by in merges if by in carried and past.sees(merge)],
        )

    def _has_roster(self, event_ids: list[str]) -> bool:
        return bool(View(self._db, 0).roots_before(event_ids))


def withdrawn_with(view: View, revocation: Json, admin: str) -> frozenset[str] | None:
    """All that would be withdrawn if an admin made this revocation now. None if it would not apply."""
    rows = view.db.execute("SELECT id, op, by, facts FROM roster ORDER BY depth, id").fetchall()
    cut = beyond(view.db, revocation["keys"], revocation["since"])
    pairs = [("new", row[0]) for row in rows if row[0] in cut]
    roster = roster_in(view.db, [*rows, row_for("new", revocation, admin)], pairs)
    return withdrawn(view.db, roster, view.sees, cut) if "new" in roster.applying else None


def _rests_on_approval(event: Event) -> bool:
    return event.type == "commit" and "approval" in event.data and event.data.get("tool") != TRUST_TOOL


def signature_on(commit: Event, approval: Event, root: str | None) -> tuple[str, bool] | None:
    """Return the fingerprint of the key that signed this very change, and whether it was touched."""
    from t2a.store.keys import sshsig

    data, signature = commit.data, approval.data.get("signature")
    effect = admission.effect_digest(commit.type, data["tool"], data["effect"], commit.texts)
    statement = admission.approval_statement(root, data["proposal"], effect)
    signed = (
        sshsig.verify(signature.encode(errors="replace"), statement) if isinstance(signature, str) else None
    )
    if signed and signed.key.fingerprint == approval.data.get("key"):
        return signed.key.fingerprint, signed.was_touched
    return None


def fault_in(effect: Json) -> str | None:
    """Return what is wrong with the shape of a change to the roster."""
    op, keys = effect.get("op"), effect.get("keys")
    try:
        if op == REVOKE:
            is_sound = isinstance(keys, list) and all(map(is_fingerprint, keys))
            is_sound = is_sound and isinstance(effect["since"], str)
        else:
            roles = [grant.roles for grant in grants_in(effect)]
            is_sound = op in (START, ENROL) and bool(is_fingerprint(effect["holder"]))
            is_sound = is_sound and all(
                isinstance(each, list) and each and set(each) <= set(ROLES) for each in roles
            )
    except (KeyError, TypeError, ValueError, AttributeError):
        is_sound = False
    return None if is_sound and keys else "it is not a well-formed change to the roster"


def grants_in(effect: Json) -> list[Grant]:
    from t2a.store.keys.sshsig import public_key

    keys = ((public_key(line), roles) for line, roles in sorted(effect["keys"].items()))
    return [Grant(key.fingerprint, key.line, roles) for key, roles in keys]


def row_for(event_id: str, effect: Json, by: str) -> Row:
    facts = [[], "", effect["keys"]] if effect["op"] == REVOKE else [grants_in(effect), effect["holder"], []]
    return event_id, effect["op"], by, json.dumps(facts)
