"""The first page: what needs a person, and then the latest tasks."""

from collections.abc import Iterable
from typing import Any

from starlette.responses import Response

from t2a.memory.evidence.here import Here
from t2a.memory.model.bookkeeping import is_bookkeeping
from t2a.memory.model.citation import DOUBTED
from t2a.memory.model.fields import DECISION
from t2a.memory.model.record import record_of
from t2a.memory.tables import shortlist
from t2a.records import queries as records
from t2a.store.cache.view import View
from t2a.web import listing
from t2a.web.facts import weighed
from t2a.web.pages import timeline
from t2a.web.tasks import Summary
from t2a.web.visit import Values, Visit

_KINDS = ("broken", "doubted", "conflicts", "fading")


def overview(visit: Visit) -> Response:
    if any(map(visit.query, (*timeline.FILTERS, "before"))):  # The timeline's older address.
        return timeline.timeline(visit)
    tools, only = visit.workflow.tools, visit.query("only") if visit.query("only") in _KINDS else None

    def page_of(kind: str, items: Iterable[Any]) -> listing.Page[Any]:
        if kind == only:
            return visit.paged(listing.sliced(items, visit.offset()))
        return listing.sliced(items, 0)

    def look(view: View) -> Values:
        facts, failure = weighed(visit.site, list(shortlist.watched(view)), view.time)
        doubted = [record for record in facts if record.evidence in DOUBTED]
        doubted.sort(key=lambda record: record.status == "pruned")
        held = listing.held(view, "")
        waiting = [(each, Summary(tools, view, each.task)) for each in held.items]
        here = Here(visit.site.pipeline.workspace)
        states = here.applying(view, shortlist.fading(view))
        fading = (record_of(state, view.time) for state in states if not is_bookkeeping(state))
        return {
            "needs": {
                "approvals": listing.Page(waiting, held.next),
                "broken": page_of("broken", (record for record in doubted if record.kind == DECISION)),
                "doubted": page_of("doubted", (record for record in doubted if record.kind != DECISION)),
                "conflicts": page_of("conflicts", _conflicts(view, here)),
                "fading": page_of("fading", fading),
            },
            "problem": failure,
            "latest": listing.timeline(tools, view, "", listing.Wanted()),
        }

    return visit.page("overview.html", only=only, offset=visit.offset(), **visit.workflow.read(look))


def _conflicts(view: View, here: Here) -> Iterable[Any]:
    """Yield the memories in conflict, and then the records, as their collection and key."""
    yield from (record_of(state, view.time) for state in here.conflicts(view))
    if any(view.events(types=["merge"], limit=1)):  # Spares a ledger that never merged the scan.
        yield from sorted(records.conflicted(view))
