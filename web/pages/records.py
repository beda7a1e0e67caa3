"""Collections: their records, a record's versions, and their rules."""

import json
from contextlib import suppress
from typing import Any

from starlette.responses import Response

from t2a.capsule.protocol.json_text import BadJson, parse_json
from t2a.capsule.protocol.screening import without_secrets
from t2a.capsule.tools.reverts import undone_by
from t2a.capsule.tools.task import Erased
from t2a.records import feed, queries
from t2a.records.diff import RecordChange
from t2a.records.model import Record
from t2a.records.unreviewed import marked
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.web import listing
from t2a.web.visit import Values, Visit

_FIRST_COLUMNS = 5


def collection(visit: Visit) -> Response:
    """Show the collection that the address names, or else the first."""
    named, key = visit.name, visit.request.query_params.get("key")
    known = [defined.name for defined in visit.workflow.read(queries.definitions)]
    if named and named not in known:
        raise InputError(visit.t("collections.missing"))
    name = named or next(iter(known), None)

    def look(view: View) -> Values:
        found = _record(visit, view, name, key) if name and key else _records(visit, view, name or "")
        return {**found, "time": view.time}

    template = "record.html" if name and key else "collection.html"
    return visit.dated(template, look, name=name, key=key, known=known)


def _records(visit: Visit, view: View, name: str) -> Values:
    field, is_test, text = visit.query("q").partition("=")
    values: list[Any] = [text.strip()]
    with suppress(BadJson):
        values.append(parse_json(text))
    where, prefix = ({field.strip(): values}, "") if is_test else ({}, field)
    found = queries.find(view, name, where, prefix=prefix)
    page = visit.paged(listing.sliced(found, visit.offset()))
    objects = [record.value for record in page.items if isinstance(record.value, dict)]
    fields = list(dict.fromkeys(field for value in objects for field in value))
    rules, defined = None, queries.definition(view, name)
    with suppress(Erased):
        rules = defined and json.dumps(queries.rules_in(view, defined), indent=2, ensure_ascii=False)
    return {
        "records": [
            each._replace(value=without_secrets(each.value)) for each in marked(view, name, page.items)
        ],
        "next": page.next,
        "count": queries.count(view, name),
        "columns": fields if visit.query("columns") == "all" else fields[:_FIRST_COLUMNS],
        "has_many_columns": len(fields) > _FIRST_COLUMNS,
        "column_count": len(fields),
        "defined": defined,
        "rules": rules,
    }


def _record(visit: Visit, view: View, name: str, key: str) -> Values:
    known = queries.versions(view, name, key)
    bases = {version.event_id: version.bases.split() for version in known}
    page = visit.paged(listing.sliced(reversed(feed.history(view, name, key)), visit.offset()))
    versions = []
    for made in page.items:
        old = queries.record_of([version for version in known if version.event_id in bases[made.event_id]])
        new = None if made.value is None else Record(key, made.value, made.version)
        versions.append((made, RecordChange(name, key, old, new, []), undone_by(view, made.event_id)))
    record = queries.get(view, name, key)
    return {"record": record and next(marked(view, name, [record])), "versions": versions, "next": page.next}
