"""The roster as a record type: it changes through the one workflow, like any other state."""

import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.presenter import Presenter, SyncWatch
from t2a.capsule.tools.task import OUTPUT_TEXT
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.language.invisible import visible
from t2a.constraints.model.violation import Violation
from t2a.store import disk
from t2a.store.cache.enrolling import fault_in, grants_in
from t2a.store.cache.view import View
from t2a.store.format.admission import TRUST_TOOL
from t2a.store.format.event import Event, Json
from t2a.store.format.roster import ACCEPT, ADMIN, NAME_TEXT, REVOKE, START, Roster

ACCEPTED_FILE = "accepted-roster"
"""In a home. An event would not do: before a roster, anyone who can push can forge its approval."""
_LISTED = 20


class _TrustPresenter(Presenter):
    def describe(self, view: View, commit: Event) -> str:
        name = view.text(commit, NAME_TEXT)
        return _in_words(view, commit.data["effect"], name.decode(errors="replace") if name else "(purged)")

    def explain_hold(self, view: View, validation: Event) -> list[str]:
        event = view.event(validation.data["proposal"])
        proposal = json.loads((event and view.text(event, OUTPUT_TEXT)) or b"{}")
        if proposal.get("op") == ACCEPT:
            return ["Ask its admin, by another channel, whether `t2a trust list` prints this root there."]
        keys = [] if proposal["op"] == REVOKE else [grant.fingerprint for grant in grants_in(proposal)]
        return [f"It would {_in_words(view, proposal, proposal.get('name'))}.", *(f"  {key}" for key in keys)]

    def watch_sync(self, view: View) -> SyncWatch:
        return _Withdrawals(view)


class TrustTool(RecordType):
    """A proposal is its effect, with the `name` of an enrolment, or the `admins` of an arriving roster."""

    name = TRUST_TOOL
    task_prefix = "trust"
    ruleset = "1"
    presenter = _TrustPresenter()

    def review(self, case: Case) -> Review:
        proposal, roster = case.output, case.view.roster
        if proposal["op"] == ACCEPT:
            reason = (
                "another replica has started a roster, which would decide who may write and approve here."
            )
            hold = Violation("trust", "unpinned_roster", "", reason)
            return Review(holds=[hold], effect={"op": ACCEPT, "root": str(proposal["root"])})
        fields = ("op", "keys", "since" if proposal["op"] == REVOKE else "holder")
        effect = {**{name: proposal.get(name) for name in fields}, "requires": ["roster"]}
        if fault := fault_in(effect) or _objection(case.view, roster, effect, proposal.get("name")):
            return Review([Violation("trust", "cannot_apply", "", f"{fault}.")])
        hold = Violation("trust", "changes_roster", "", "only an admin's signature changes the roster.")
        texts = {} if effect["op"] == REVOKE else {NAME_TEXT: proposal["name"].encode()}
        return Review(holds=[hold], effect=effect, texts=texts)

    def needs_approval(self, view: View, commit: Event) -> bool:
        return True

    def outcome(self, effect: Mapping[str, Any]) -> str:
        return str(effect["op"])

    def after_commit(self, workflow: Workflow, commit: Event) -> None:
        if commit.data["effect"]["op"] == ACCEPT:
            disk.replace_file(workflow.home.path / ACCEPTED_FILE, commit.data["effect"]["root"].encode())


def fault_in_name(name: object) -> str | None:
    is_sound = isinstance(name, str) and 0 < len(name) <= 64 and name == " ".join(visible(name).split())
    if is_sound and "/" not in str(name) and not str(name).startswith("SHA256:"):
        return None
    return "a name has 1 to 64 printable characters, with no `/` and no space at either end"


def _objection(view: View, roster: Roster | None, effect: Json, name: object) -> str | None:
    if (effect["op"] == START) == bool(roster):
        return "this ledger has a roster already" if roster else "this ledger has no roster"
    if effect["op"] == REVOKE:
        assert roster
        if not (view.event(effect["since"]) and roster.keys.keys() >= set(effect["keys"])):
            return "it names a key or a point that this ledger lacks"
        others = roster.keys.keys() - effect["keys"]
        is_last = not any(roster.allows(key, ADMIN) for key in others)
        return "the last admin cannot be removed. Enrol another first" if is_last else None
    for fingerprint, _, roles in grants_in(effect):
        if roster and (key := roster.keys.get(fingerprint)):
            if fingerprint in roster.revoked:
                return f"{fingerprint} was revoked, and that is for good. Enrol a new key"
            if key.roles and key.holder != effect["holder"]:
                return f"{fingerprint} is enrolled under another name. `t2a trust list` shows which"
            if key.roles >= set(roles):
                return f"{fingerprint} is enrolled as that already"
    return fault_in_name(name)


def _in_words(view: View, effect: Json, name: str) -> str:
    if effect["op"] == ACCEPT:
        return f"accept the roster {effect['root']!s:.12}"
    if effect["op"] == REVOKE:
        names = dict.fromkeys(view.key_names.get(key, key) for key in effect["keys"])
        keys = ", ".join(key[:15] for key in effect["keys"])
        return f"revoke {', '.join(names)} ({keys}) after {effect['since'][:12]}"
    roles = ", ".join(sorted({role for roles in effect["keys"].values() for role in roles}))
    return f"{'start the roster with' if effect['op'] == START else 'enrol'} {name} as {roles}"


class _Withdrawals(SyncWatch):
    def __init__(self, view: View) -> None:
        self._before = view.withdrawn

    def report(self, view: View) -> Json:
        if not view.roster:
            return {}
        return {
            "withdrawn": changes_among(view, view.withdrawn - self._before),
            "reinstated": changes_among(view, self._before - view.withdrawn),
        }

    def notes(self, report: Json, home_flag: str) -> Iterator[str]:
        for field, label in (("withdrawn", "Void"), ("reinstated", "No longer void")):
            changes = report.get(field, [])
            for change in changes[:_LISTED]:
                why = f"by {change['signer']}" if change["signer"] else "which nobody signed"
                yield f"{label}: {change['outcome']}, {why}. `t2a show {change['task_id']}{home_flag}`"
            if changes[_LISTED:]:
                yield f"{label}: {len(changes) - _LISTED:,} more changes. `t2a verify --json` lists them."


def changes_among(view: View, event_ids: Collection[str]) -> list[Json]:
    return [
        {
            "event": c.id,
            "task_id": c.task_id,
            "outcome": c.outcome,
            "actor": c.actor,
            "signer": view.signer_of(c),
        }
        for c in view.admitted(event_ids)
    ]
