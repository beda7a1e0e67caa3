"""Extend a purge to copies that its own replica did not hold.

Another replica may have copied the text before it heard of the purge. Only that replica still has the text,
so its events are the ones to search. A person approved erasing every copy, so nobody is asked again.
"""

from collections.abc import Collection, Iterable, Sequence
from functools import partial

from t2a.capsule.tools.task import find_task
from t2a.capsule.workflow import steps
from t2a.purge.propose import submit
from t2a.purge.request import request_behind
from t2a.purge.tool import PurgeTool
from t2a.store.format.event import Event, Json
from t2a.store.ledger.transaction import Transaction
from t2a.store.recovery.pool import texts_of
from t2a.store.recovery.rebuild import Rebuild


def extend(
    tool: PurgeTool,
    purges: Sequence[Event],
    fields: Json,
    transaction: Transaction,
    title: str = "purge further copies",
) -> str:
    """Record an approved purge of what `fields` lists, as an extension of `purges`, and return its id."""
    proposal = {**fields, "extends": sorted(purge.id for purge in purges)}
    task = find_task(transaction, submit(transaction, tool, title, proposal).task_id)
    return str(steps.approve(transaction, tool, task, task.of_type("proposal")[0]).details["event_id"])


def erase_copies(tool: PurgeTool, rebuild: Rebuild, replicas: Iterable[Collection[str]]) -> None:
    """Take the copies out of a history that unites some replicas' events, before it is installed."""
    for events in replicas:
        unheard = [purge for purge in rebuild.purges if purge.id in rebuild.kept and purge.id not in events]
        if not unheard:
            continue
        with rebuild.view_of(events) as view:
            found = tool.find(view, request_behind(unheard)).texts
        if copies := sorted(found.keys() - texts_of(rebuild.purges)):
            rebuild.append(partial(extend, tool, unheard, {"texts": copies}))
