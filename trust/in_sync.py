"""What a sync does about keys: hold a roster that arrives with no pin, and carry unenrolled keys' events."""

import json

from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.workflow import approvals
from t2a.capsule.workflow.workflow import Workflow
from t2a.store import disk
from t2a.store.cache.view import View
from t2a.store.format.admission import TRUST_TOOL
from t2a.store.format.event import Json
from t2a.store.format.roster import ACCEPT, ADMIN, CARRY, WRITER
from t2a.store.home import Home
from t2a.store.keys import device
from t2a.store.ledger.transaction import Transaction
from t2a.trust.tool import ACCEPTED_FILE


def introduction(view: View) -> Json:
    """Give what a person needs to tell whether a roster is their team's."""
    roster = view.roster
    assert roster
    admins = (key for key in roster.keys if roster.allows(key, ADMIN))
    return {"root": roster.root, "admins": [f"{view.key_names.get(k, '(purged)'):.64} {k}" for k in admins]}


def is_accepted(home: Home, root: str) -> bool:
    return disk.read_or_empty(home.path / ACCEPTED_FILE) == root.encode()


def hold(workflow: Workflow, introduced: Json) -> Verdict:
    """Ask a person to accept a roster, unless the same request waits already."""
    proposal = {"op": ACCEPT, **introduced}
    for held in workflow.read(approvals.queue):
        if held.task.tool == TRUST_TOOL and json.loads(held.output) == proposal:
            return Verdict("needs_approval", held.task.id, tuple(held.reasons))
    request = f"accept the roster {introduced['root'][:12]} (from another replica)"
    data = {"arriving": [introduced["root"]]}
    return workflow.direct(workflow.tools[TRUST_TOOL], request, lambda view, task: proposal, data=data)


def can_carry(view: View) -> bool:
    """Tell whether this device is an enrolled writer."""
    own = device.existing()
    return bool(own and view.roster and view.roster.allows(own.public.fingerprint, WRITER))


def carry(keys: list[str], transaction: Transaction) -> None:
    """Pass on what these keys signed in this home, so that an enrolled device's later work can follow it.

    A container that mounts the checkout writes with a key of its own. An event's past cannot change, so its
    events must go to the remote too. They go as void, and count once an admin enrols their key.
    """
    transaction.append("note", None, CARRY, data={"keys": {key: [WRITER] for key in keys}})
