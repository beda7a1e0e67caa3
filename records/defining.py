"""Decide on a collection's definition, and on which of two that were made apart holds."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import takewhile
from typing import Any

from t2a.capsule.protocol.bounded_schema import BoundedSchema, UnusableSchema, bounded
from t2a.capsule.protocol.json_text import dump_json
from t2a.capsule.tools.added_checks import MEMORY
from t2a.capsule.tools.case import Case, Review
from t2a.capsule.workflow.workflow import Workflow
from t2a.constraints.model.violation import Violation
from t2a.records import queries
from t2a.records.model import DEFINITION_TEXT, FEATURE, NAME
from t2a.store.audit.known import beyond
from t2a.store.cache.view import View
from t2a.store.ledger.transaction import Transaction


def compiled(schema: Any) -> BoundedSchema:
    return bounded(json.dumps(schema))


def review(case: Case) -> Review:
    name, schema, transitions = (case.output.get(field) for field in ("name", "schema", "transitions"))
    if not isinstance(name, str) or not re.fullmatch(NAME, name) or name == MEMORY:
        message = (
            "a collection's name stays in the ledger for ever, so it must be at most 64 lower-case letters, "
            f"digits, _ and -, begin with a letter, and not be `{MEMORY}`."
        )
        return Review([Violation("collection", "bad_name", "/name", message)])
    rules = {"schema": schema} | ({} if transitions is None else {"transitions": transitions})
    for field, rule in rules.items():
        try:
            compiled(rule)
        except UnusableSchema as error:
            what = "the schema" if field == "schema" else "the schema of transitions"
            return Review([Violation("collection", "invalid_schema", f"/{field}", f"{what} {error}.")])
    before, holds = queries.definition(case.view, name), []
    read = {"definition": before.event_id} if before else {}
    if case.read_when_held() not in (None, read):
        message = f"the definition of {name} has changed since this was proposed. Read it, and propose again."
        return Review([Violation("stale", "changed_since_held", "", message)], read=read)
    if before:
        message = (
            f"it changes the definition of {name}. Existing records keep the version they were made under."
        )
        holds.append(Violation("collection", "changes_definition", "", message))
    effect = {"requires": [FEATURE], "collection": name, "version": before.version + 1 if before else 1}
    return Review(holds=holds, effect=effect, texts={DEFINITION_TEXT: dump_json(rules)}, read=read)


def defer_to_remote(workflow: Workflow, their_events: Collection[str]) -> None:
    """Record that such definitions yield, since replacing the remote's takes an approval."""

    def record(transaction: Transaction) -> None:
        for event_id in list(_unaware(transaction, their_events)):
            transaction.append("note", None, queries.DEFERRED, data={"definition": event_id})

    if workflow.read(lambda view: any(_unaware(view, their_events))):
        workflow.write(record)


def _unaware(view: View, their_events: Collection[str]) -> Iterator[str]:
    """Yield the unsent definitions that outrank the remote's, and have none of those in their past."""
    collections = queries.definitions(view)
    unsent = beyond(view, their_events) if collections else set()
    for name in (each.name for each in collections if each.event_id in unsent):
        ranked = [each.event_id for each in queries.ranked_definitions(view, name)]
        theirs = set(ranked) - unsent
        for commit in view.admitted(takewhile(unsent.__contains__, ranked)) if theirs else ():
            if queries.can_be_deferred(commit) and theirs.isdisjoint(view.governing_ids(commit.parents)):
                yield commit.id
