"""Start the roster, enrol a key, or revoke one: each a proposal, approved at once by an admin's signature."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from t2a.capsule.protocol.verdict import Refused, Verdict
from t2a.capsule.workflow.signed_approval import require_role
from t2a.capsule.workflow.workflow import Workflow
from t2a.store import clock
from t2a.store.cache.enrolling import withdrawn_with
from t2a.store.cache.view import View
from t2a.store.errors import InputError, T2AError
from t2a.store.format.admission import TRUST_TOOL
from t2a.store.format.event import Json
from t2a.store.format.roster import ADMIN, APPROVER, ENROL, REVOKE, START, WRITER, Roster
from t2a.store.keys import device
from t2a.store.keys.person import Person
from t2a.store.keys.sshsig import ED25519, PublicKey
from t2a.trust.tool import fault_in_name


def roster_of(view: View) -> Roster:
    if not view.roster:
        raise InputError(
            "This ledger has no roster. `t2a sync` fetches a team's, and `t2a trust init NAME` starts one."
        )
    return view.roster


def start(workflow: Workflow, name: str, admin: Person, confirm: Callable[[], None]) -> Verdict:
    """Start the roster. `confirm` asks a person, and raises unless they agree."""
    _require_name(name)
    if roster := workflow.read(lambda view: view.roster):
        raise InputError(f"This ledger has a roster already, {roster.root[:12]}. `t2a trust list` prints it.")
    own = device.own().public
    if own.blob == admin.public.blob:
        raise InputError("That is this device's key, which any program can use. Give your own SSH key.")
    confirm()
    keys = {admin.public.line: [APPROVER, ADMIN], own.line: [WRITER]}
    proposal = {"op": START, "name": name, "holder": admin.public.fingerprint, "keys": keys}
    return _signed(workflow, f"trust init {name}", proposal, admin)


def enrol(workflow: Workflow, name: str, key: PublicKey, roles: Sequence[str], admin: Person) -> Verdict:
    _require_name(name)
    if WRITER in roles and key.kind != ED25519:
        raise InputError("A writer's key is a device's. Give the output of `t2a trust key` on that device.")

    def holder(view: View) -> str:
        keys = sorted(roster_of(view).keys.values(), key=lambda other: other.fingerprint != key.fingerprint)
        named = (other.holder for other in keys if view.key_names.get(other.fingerprint) == name)
        return next(named, key.fingerprint)

    keys = {key.line: sorted(set(roles))}
    proposal = {"op": ENROL, "name": name, "holder": workflow.read(holder), "keys": keys}
    return _signed(workflow, f"trust add {name}", proposal, admin)


def revocation(view: View, who: str, since: str | None) -> Json:
    """Build the proposal. `who` is a name, for all its keys, or a fingerprint; `since` an event or a time."""
    roster = roster_of(view)
    keys = [key for key in roster.keys if view.key_names.get(key) == who]
    if not keys and len(prefix := who.removeprefix("SHA256:")) >= 8:
        keys = [key for key in roster.keys if key.startswith(f"SHA256:{prefix}")]
        keys = [] if keys[1:] else keys
    if not keys:
        raise InputError(f"The roster has no name or fingerprint {who!r:.80}. `t2a trust list` prints them.")
    if since is None and not (keys := [key for key in keys if key not in roster.revoked]):
        raise InputError(f"{who} is revoked already. To withdraw earlier changes too, add --since.")
    point = view.head_id() if since is None else _last_good_point(view, roster, keys, since)
    return {"op": REVOKE, "keys": sorted(keys), "since": point}


def preview_revocation(view: View, proposal: Json, admin: str) -> frozenset[str]:
    """Return the events that a revocation would withdraw. Raises if it would not apply."""
    require_role(view, admin, ADMIN)
    if (withdrawn := withdrawn_with(view, proposal, admin)) is not None:
        return withdrawn - view.withdrawn
    raise InputError(
        "That would remove the last admin, or undo the enrolment of your own key, so nothing was "
        "changed. Enrol another admin first, or give a later --since."
    )


def revoke(workflow: Workflow, proposal: Json, admin: Person) -> Verdict:
    return _signed(workflow, f"trust revoke {' '.join(proposal['keys'])}", proposal, admin)


def _last_good_point(view: View, roster: Roster, keys: Collection[str], since: str) -> str:
    if not (len(since) <= 5 and since.endswith("d")) and (event := view.find(since)):
        return event.id
    if (moment := clock.parse_time(since)) is None:
        raise InputError(f"{since!r:.80} is neither an event of this ledger nor a time. See `t2a log`.")
    # The keys' own clocks may be back-dated, and so may that of any key which they enrolled.
    doubted = set(keys)
    for commit in view.commits(TRUST_TOOL):
        if (approval := view.event(commit.data["approval"])) and view.key_of(approval) in doubted:
            doubted |= {key.fingerprint for key in roster.keys.values() if key.enrolment == commit.id}
    doubted -= device.own_keys().keys() - set(keys)
    doubted |= roster.revoked
    honest = (e.id for e in view.events(until=moment.timestamp()) if e.signer and e.signer not in doubted)
    return next(honest, roster.root)


def _signed(workflow: Workflow, request: str, proposal: Json, admin: Person) -> Verdict:
    workflow.read(lambda view: require_role(view, admin.public.fingerprint, ADMIN))
    held = workflow.direct(workflow.tools[TRUST_TOOL], request, lambda view, task: proposal)
    if held.status != "needs_approval":
        raise Refused(held)
    try:
        verdict = workflow.approve(held.task_id, key=admin)
    except BaseException:  # A wrong passphrase, or Ctrl-C, should leave nothing in the queue.
        with suppress(T2AError):
            workflow.write(lambda transaction: transaction.append("note", held.task_id, "cancelled"))
        raise
    if verdict.status != "committed":
        raise Refused(verdict)
    return verdict


def _require_name(name: str) -> None:
    if fault := fault_in_name(name):
        raise InputError(f"{name!r:.80} cannot be used as a name: {fault}.")
