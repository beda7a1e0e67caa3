"""Where a ledger has a roster, an approval is a person's signature. These are the rules for whose."""

from collections.abc import Mapping
from typing import Any, NamedTuple

from t2a.capsule.tools.rules import CORE
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow.judge import Judgement
from t2a.capsule.workflow.policy import policy_at
from t2a.constraints.model.policy import SECOND_PERSON, TOUCH
from t2a.store.cache.enrolling import signature_on
from t2a.store.cache.view import View
from t2a.store.errors import InputError, shell_words
from t2a.store.format import admission
from t2a.store.format.admission import TRUST_TOOL
from t2a.store.format.event import Event, Json
from t2a.store.format.roster import ACCEPT, ADMIN, APPROVER, WRITER, Roster


class HeldChange(NamedTuple):
    """What is to be approved."""

    tool: str
    effect: Mapping[str, Any]
    proposal: Event

    @property
    def role(self) -> str:
        return ADMIN if self.tool == TRUST_TOOL and self.effect.get("op") != ACCEPT else APPROVER


class Signature(NamedTuple):
    key: str
    text: str
    statement: bytes
    was_touched: bool


def statement_for(view: View, proposal: Event, judgement: Judgement, key: str, was_touched: bool) -> bytes:
    """Make the statement that a person's key is to sign. Raise if its signature could not count."""
    change = HeldChange(judgement.data["tool"], judgement.review.effect, proposal)
    if not (view.roster or change.role == ADMIN):
        raise InputError("This ledger has no roster, so an approval takes no key. Leave the key out.")
    _require_fitness(view, change, key, was_touched)
    root = view.roster.root if view.roster else None
    return admission.approval_statement(root, proposal.id, judgement.data["effect"])


def fields_for(
    view: View, tool: RecordType, proposal: Event, judgement: Judgement, signature: Signature | None
) -> Json:
    """Return a signature's fields for an approval event. Raise if the signature is missing or unfit."""
    command = f"t2a approve {proposal.task_id}"
    if signature:
        key, text, statement, was_touched = signature
        if statement != statement_for(view, proposal, judgement, key, was_touched):
            raise InputError(f"Its effect changed during the signing, so it still waits. Run `{command}`.")
        return {"key": key, "signature": text}
    change = HeldChange(tool.name, judgement.review.effect, proposal)
    is_excused = admission.passes_on_a_purge(tool.event_type, change.effect)
    if change.role == ADMIN or (view.roster and not is_excused):
        home = f" --home {shell_words(view.home.path)}" if view.home else ""
        raise InputError(
            f"This ledger has a roster, so an approval takes the SSH key of an {change.role}. "
            f"Ask one to run `{command} --key FILE{home}`."
        )
    return {}


def require_role(view: View, fingerprint: str, role: str) -> None:
    if view.roster and not view.roster.allows(fingerprint, role):
        whose = f"{view.key_names[fingerprint]}'s key" if fingerprint in view.key_names else "The key"
        why = "was revoked" if fingerprint in view.roster.revoked else f"does not have the {role} role"
        raise InputError(
            f"{whose} {fingerprint} {why}, so nothing was approved. Give --key the key of an {role}. "
            "`t2a trust list` shows each key's roles."
        )


def _require_fitness(view: View, change: HeldChange, fingerprint: str, was_touched: bool) -> None:
    require_role(view, fingerprint, change.role)
    if view.roster and (need := _unmet(view, view.roster, change, fingerprint, was_touched)):
        raise InputError(f"The policy `approval_needs` asks for {need}, so nothing was approved.")


def policy_refusal(view: View, commit: Event) -> str | None:
    """Say how a commit's signed approval falls short of the policy `approval_needs`, if it does."""
    approval, past = admission.approval_of(commit, view.event), view.governing(commit)
    if not (approval and past.roster and policy_at(past).approval_needs):
        return None
    signed, proposal = signature_on(commit, approval, past.roster.root), view.event(commit.data["proposal"])
    if not (signed and proposal):
        return None
    change = HeldChange(commit.data["tool"], commit.data["effect"], proposal)
    validation = view.event(commit.data["validation"])
    # Under version 1 of the core rule, keys were one person's only if they had one holder.
    rules = validation and validation.data.get("rules")
    by_name = isinstance(rules, dict) and rules.get(CORE, "1") != "1"
    need = _unmet(past, past.roster, change, *signed, by_name)
    return need and f"the policy asks for {need}"


def _unmet(
    view: View, roster: Roster, change: HeldChange, fingerprint: str, was_touched: bool, by_name: bool = True
) -> str | None:
    needs = set(policy_at(view).approval_needs)
    is_about_needs = change.tool == "t2a-policy" and change.effect.get("key") == "approval_needs"
    # Any writer can tighten the policy, so an admin must always have a way to meet it or lift it.
    if change.role == ADMIN or (is_about_needs and roster.allows(fingerprint, ADMIN)):
        admins = (key for key in roster.keys.values() if roster.allows(key.fingerprint, ADMIN))
        needs &= {TOUCH} if any(key.public.startswith("sk-") for key in admins) else set()
    if TOUCH in needs and not was_touched:
        return "the touch of a hardware key"
    if SECOND_PERSON in needs:
        proposer = change.proposal.signer or ""
        if not roster.knows(proposer, WRITER):
            return "a second person, and no enrolled key signed the proposal"
        holders = roster.keys[proposer].holder, roster.keys[fingerprint].holder
        # Two admins who enrol one name at once give its keys two holders.
        names = [
            {view.key_names.get(k) for k, key in roster.keys.items() if key.holder == h} for h in holders
        ]
        if holders[0] == holders[1] or (by_name and any(names[0] & names[1])):
            return "an approver other than the proposer"
    return None
