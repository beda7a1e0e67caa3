"""The rules in force in a home, and how often each has fired."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from t2a.agents.rules.language import ToolRule
from t2a.records import queries
from t2a.records.model import RULES
from t2a.store.cache.view import View
from t2a.store.clock import stamp
from t2a.store.errors import InputError
from t2a.store.format.event import Json
from t2a.store.home import Home

if TYPE_CHECKING:
    from t2a.memory.sessions.contents import Firing

OFTEN = 20
"""A version that stops so many calls within a week is shown to a person."""
_WEEK = 7 * 86400


class InForce(NamedTuple):
    rule: ToolRule
    version: int
    record_id: str
    """Names the rule in receipts, since its name may be purged."""
    commit_id: str


class RuleStanding(NamedTuple):
    """A rule in force, with who stands behind it and what it has done."""

    rule: ToolRule
    version: int
    task_id: str
    proposed_by: str
    approved_by: str
    approved_at: str
    firings: list[Firing]
    """One for each session and version, oldest first."""
    fires_often: bool

    def to_json(self) -> Json:
        facts = {name: value for name, value in self._asdict().items() if name != "rule"}
        return {
            **self.rule.to_json(),
            **facts,
            "fired": sum(firing.stopped for firing in self.firings),
            "retried": sum(firing.retried for firing in self.firings),
            "firings": [firing._asdict() for firing in self.firings],
        }


def in_force(view: View) -> list[InForce]:
    """List each rule's latest approved version that is not void, by name."""
    shown = map(queries.shown_of, filter(None, queries.heads_in(view, RULES)))
    return [
        InForce(ToolRule(**value), v.number, v.record_id, v.event_id) for v in shown if (value := v.value)
    ]


def require_fetched(home: Home) -> None:
    """Raise for a clone that lacks its team's ledger, which would pass for a project with no rules."""
    if home.is_shared and not home.has_ledger:
        raise InputError("The team's rules are not here yet, so none is checked. Run `t2a init`.")


def standings(view: View) -> list[RuleStanding]:
    """List the rules in force, each with its approver and its firings."""
    from t2a.capsule.tools.credit import credit_of, named
    from t2a.memory.sessions.lookup import Receipts

    rules, found, since = in_force(view), [], stamp(view.time - _WEEK)
    fired = Receipts(view).firings() if rules else []
    for each in rules:
        (commit,) = view.admitted([each.commit_id])
        credit, ids = credit_of(view, commit), queries.record_ids(view, RULES, [each.rule.name])
        own = [firing for firing in fired if firing.rule in ids]
        origin = commit.task_id or "", named(credit.actor, credit.signer), credit.approved_by or "", commit.at
        lately = sum(f.stopped for f in own if f.version == each.version and f.at >= since)
        found.append(RuleStanding(each.rule.screened(), each.version, *origin, own, lately >= OFTEN))
    return found
