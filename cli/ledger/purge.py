"""`t2a purge`."""

import click

from t2a.cli.ledger.log import find_event_or_task
from t2a.cli.options import TEXT, Call, command
from t2a.cli.output import finish_with
from t2a.purge import propose
from t2a.purge.request import PEOPLE, Request
from t2a.records.queries import record_ids
from t2a.store.cache.view import View


@command(
    "t2a purge 3f9a1c07b2d4",
    "t2a purge memory-3f9a1c07b2d4",
    "t2a purge --collection tickets t-1",
    "t2a purge --person ada@example.com",
    writes=True,
)
@click.argument("names", metavar="EVENT_ID...", nargs=-1, required=True, type=TEXT)
@click.option("--collection", metavar="NAME", help="Erase records of this collection, named by their keys.")
@click.option("--person", is_flag=True, help="Erase people's Git identities, given by name or email address.")
def purge(call: Call, names: tuple[str, ...], collection: str | None, person: bool) -> None:
    """Erase an event's texts and every copy of them, for ever. A task's id stands for all its events.

    It lists what will go, and waits for `t2a approve` (exit 3).
    """
    homes = call.homes()
    # Only an id chooses a home: any home may have the same record's key, or the same person.
    workflow = homes.holding(find_event_or_task, *names) if collection is None and not person else homes.own

    def request(view: View) -> Request:
        if person:
            return Request({PEOPLE: propose.events_naming(view, names)}, [], [])
        if collection is not None:
            return Request({"records": record_ids(view, collection, names)}, [], [])
        return Request({}, propose.events_named(view, names), [])

    finish_with(homes.labelled(workflow, propose.propose(workflow, workflow.read(request))))
