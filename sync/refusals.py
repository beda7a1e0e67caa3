"""The reasons to refuse a sync whose signatures are sound: the wrong roster, or a change nobody approved."""

from collections.abc import Collection, Iterable
from functools import cache
from typing import NamedTuple, Protocol, runtime_checkable

from t2a.capsule.workflow.workflow import Workflow
from t2a.purge.request import request_behind
from t2a.purge.tool import PurgeTool
from t2a.store.cache.roster import ancestry
from t2a.store.cache.view import View
from t2a.store.errors import T2AError
from t2a.store.format.admission import approval_of, purged_texts
from t2a.store.format.event import Event
from t2a.store.remote.address import Address
from t2a.store.remote.incoming import BadRemote, Incoming, Repairable

_RULE_TOOL = "t2a-rule"
_TO_REPAIR = " To set that aside and put yours back, sync again with --repair."


@runtime_checkable
class DefersToRemote(Protocol):
    """A record type that, before a push, makes its changes yield where the remote's came first."""

    def defer_to_remote(self, workflow: Workflow, their_events: Collection[str]) -> None: ...


class RosterCheck(NamedTuple):
    address: Address
    ours: str | None
    """The root of the home's roster."""
    pinned: str
    vouches: bool
    """Whether the person has asked to sign for the remote's unsigned events."""
    had_ours: bool
    """Whether this home has seen its roster there. If not, another there may simply have come first."""

    def check(self, incoming: Incoming) -> str | None:
        """Refuse a remote whose roster may not pass. Returns the root of a roster that is new to the home."""
        theirs = incoming.roster
        refusal = Repairable if self.ours and incoming.shared else BadRemote
        to_repair = _TO_REPAIR if refusal is Repairable else ""
        if theirs and self.ours and theirs != self.ours and not self.had_ours:
            may_repair = refusal is Repairable and self.pinned == self.ours
            otherwise = (
                "Only if the pin that your team has checked in is yours, sync again with --repair."
                if may_repair
                else "If not, sync with a new remote, or repair this one from a home that has synced there."
            )
            raise (Repairable if may_repair else BadRemote)(
                f"{self.address} trusts another list of keys (roster {theirs[:12]}) than this ledger "
                f"({self.ours[:12]}). Nothing was changed. This home never saw its own there, so ask who "
                "started the other. If it is your team's, `t2a-memory export` what only this home holds, and "
                f"sync a new home. {otherwise}"
            )
        if theirs and (expected := self.ours or self.pinned) and theirs != expected:
            raise refusal(
                f"{self.address} trusts another list of keys (roster {theirs[:12]}) than "
                f"{'this ledger has' if self.ours else 'the project pins'} ({expected[:12]}). "
                "Nothing was changed. Ask your admin which is the team's. If it is the remote's, sync a "
                f"new home.{to_repair}"
            )
        self.require_pin(self.ours or theirs)
        if self.ours and not theirs and incoming.new and not self.vouches:
            raise refusal(
                f"{self.address} holds {len(incoming.new):,} events that no enrolled key signed. Nothing was "
                "changed. If a teammate pushed them before the team began to sign its history, "
                f"`--vouch --dry-run` lists them, and --vouch takes them in under your signature.{to_repair}"
            )
        return None if self.ours else theirs

    def require_pin(self, root: str | None) -> None:
        """Refuse unless `root`, of the roster that the home has or is about to have, is the pinned one."""
        if self.pinned and root != self.pinned:
            found = f"this home has {root[:12]}" if root else f"{self.address} has none"
            raise BadRemote(
                f"The project pins the roster {self.pinned[:12]}, but {found}. Nothing was changed. Its "
                "admin may not have run `t2a sync` yet. Otherwise find out who rewrote the ledger or the pin."
            )


def refuse_unsigned_rule_purges(tool: PurgeTool, incoming: Incoming, view: View) -> None:
    """Raise if a rule would lose its text to a purge that only claims to pass on an approver's."""

    def erased_by(*, signed: bool) -> set[tuple[str, str]]:
        approvals = ((purge, approval_of(purge, incoming.view.event)) for purge in incoming.purges)
        chosen = [purge for purge, given in approvals if bool(given and "signature" in given.data) == signed]
        return set(tool.find(view, request_behind(chosen)).texts) if chosen else set()

    unsigned = erased_by(signed=False) if view.roster else set()
    commits = view.admitted(event_id for event_id, _ in (unsigned and unsigned - erased_by(signed=True)))
    for purge in incoming.purges:
        commits += (rule for rule in _unexplained_rules(purge, incoming) if not view.event(rule.id))
    if tasks := sorted({commit.task_id or "" for commit in commits if commit.data["tool"] == _RULE_TOOL}):
        raise T2AError(
            "A purge that no approver signed would erase a rule, so nothing was exchanged. To go on, run "
            f"`t2a purge {' '.join(tasks)}` in a home that has the rule, have an approver approve it, sync, "
            "and add the rule again. If no home has it any more, have an approver add it again in a home "
            "that took this purge, and sync."
        )


def _unexplained_rules(purge: Event, incoming: Incoming) -> list[Event]:
    """List the rules that an unsigned purge erases for no reason that a home without their text can see.

    There is a reason if a signed purge lists that version of the rule, or names the rule and could not know
    of that version. There is one too if an approver has since changed rules or purged, after this purge.
    """
    view = incoming.view

    def is_signed(commit: Event) -> bool:
        return bool((approval := approval_of(commit, view.event)) and "signature" in approval.data)

    if is_signed(purge) or not view.roots_before([purge.id]):
        return []
    erased = view.admitted({event_id for event_id, _ in purged_texts(purge)})
    rules = [commit for commit in erased if commit.data["tool"] == _RULE_TOOL]
    past = cache(lambda event_id: ancestry(incoming.cache.db, [event_id]))
    for other in (*view.commits(PurgeTool.name), *view.commits(_RULE_TOOL)) if rules else ():
        if not is_signed(other) and view.roots_before([other.id]):
            continue
        if purge.id in (seen := past(other.data["proposal"])):
            return []
        if other.type == "purge":
            listed = {event_id for event_id, _ in purged_texts(other)}
            named = {f"{record_id}.json" for record_id in request_behind([other]).record_ids}
            concurrent = (r for r in rules if r.id not in seen and other.id not in past(r.id))
            listed |= {rule.id for rule in concurrent if named >= rule.texts.keys()}
            rules = [rule for rule in rules if rule.id not in listed]
    return rules


def refuse_outside_purges(tool: PurgeTool, purges: Iterable[Event], team: View, where: str) -> None:
    """Raise if purges from outside a team's ledger or roster would erase text that the team still holds."""

    def repeats_the_teams(purge: Event) -> bool:
        repeated = purge.data["effect"].get("arriving") or purge.data["effect"].get("extends")
        return isinstance(repeated, list) and bool(repeated) and all(team.event(str(p)) for p in repeated)

    found = tool.find(team, request_behind(purge for purge in purges if not repeats_the_teams(purge)))
    if found.texts:
        holders = sorted(found.affected or {event.id[:12] for event in found.texts.values()})
        raise T2AError(
            f"A purge that the team never approved would erase text that {where} holds, in "
            f"{', '.join(holders)}. Nothing was exchanged. If the text must go, have the team purge it and "
            "sync, and then sync again. If not, `t2a-memory export` what only the home that purged it "
            "holds, and import that in a new home."
        )


def refuse_unreviewed_records(address: Address, joining: View) -> None:
    """Raise if a ledger that joins one under full review has unapproved changes of collections."""
    commits = (commit for tool in ("t2a-collection", "t2a-records") for commit in joining.commits(tool))
    if any("approval" not in commit.data for commit in commits):
        raise T2AError(
            f"{address} has a person approve every change, and nobody approved this home's collections. "
            "Nothing was exchanged. Sync a new home, and propose them there with `t2a collection add` and "
            "`t2a put`. `t2a-memory export` and `import` move memories."
        )
