"""The memory inspector."""

import re
from collections.abc import Sequence
from typing import Any

from starlette.responses import Response

from t2a.capsule.protocol.json_text import BadJson, parse_json
from t2a.capsule.protocol.verdict import Verdict
from t2a.constraints.model.violation import Violation
from t2a.memory.api import Memory
from t2a.memory.evidence.here import Here
from t2a.memory.model.citation import HOLDS
from t2a.memory.model.record import MemoryRecord
from t2a.memory.reading.history import history
from t2a.memory.review.direct import lines_at
from t2a.memory.sessions.exposure import exposure
from t2a.memory.tables import queries, stored
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.web import listing
from t2a.web.curve import Curve
from t2a.web.facts import branches_told, citation_now, weighed
from t2a.web.forms import without_secrets
from t2a.web.templating import fingerprint
from t2a.web.visit import Values, Visit

_ACTIONS = ("pin", "unpin", "reinforce", "restore")
_MOST_RECEIPTS = 200
_EDITED = ("statement", "topic", "keywords", "cite")


def memories(visit: Visit) -> Response:
    shelf = visit.query("show") if visit.query("show") in listing.SHELVES else "in_use"
    words = visit.query("q")

    def look(view: View) -> Values:
        if words:
            page = listing.matches(view, shelf, words, visit.offset())
        else:
            page = listing.memories(view, shelf, visit.query("before"))
        records, _ = weighed(visit.site, visit.paged(page).items, view.time)
        return {"records": records, "next": page.next, "time": view.time}

    return visit.dated("memories.html", look, shelf=shelf, shelves=listing.SHELVES)


def memory(visit: Visit, refusals: Sequence[Violation] = ()) -> Response:
    """Show one memory. `refusals` are those of an edit, whose form comes back as it was typed."""
    memory_id = visit.workflow.read(lambda view: queries.find(view, visit.name).id)

    def look(view: View) -> Values:
        state = queries.state_of(view, memory_id)
        if state is None:
            return {"record": None, "time": view.time}
        [record], failure = weighed(visit.site, [state], view.time)
        [state] = Here(visit.site.pipeline.workspace).told(view, [state])
        changes = history(view, memory_id)
        versions = visit.paged(listing.sliced(reversed(changes), visit.offset()))
        return {
            "record": record,
            "failure": failure,
            "sides": [state.text, *state.rivals],
            "branches": branches_told(visit.site, state),
            "numbers": {version.commit_id: version.version for version in changes},
            "strength": state.strength,
            "curve": Curve(stored.versions_of(view, memory_id), view.void, state, view.time),
            "versions": versions.items,
            "next": versions.next,
            "showings": exposure(view, [memory_id], _MOST_RECEIPTS)[::-1],
            "most": _MOST_RECEIPTS,
            "draft": _typed(visit, record, refusals) if refusals else _draft(record),
            "time": view.time,
        }

    if refusals:
        return visit.page(
            "memory.html", 400, memory_id=memory_id, refusals=refusals, **visit.workflow.read(look)
        )
    return visit.dated("memory.html", look, memory_id=memory_id, refusals=[])


def change(visit: Visit) -> Response:
    store, action = Memory(visit.workflow), visit.field("action")
    record = store.get(visit.name)
    expect = _version(visit)
    if action == "settle":
        sides = {fingerprint(side): side for side in (record.statement, *record.conflicts)}
        if not record.conflicts or visit.field("side") not in sides:
            raise InputError(visit.t("memory.side_gone"))
        return visit.back(store.update(record.id, sides[visit.field("side")], expect=expect).task_id)
    if action == "edit":
        try:
            verdict = _edit(visit, store, record)
        except InputError as error:
            return memory(visit, [Violation("form", "bad_input", "", str(error))])
        if verdict is None:
            return visit.back(note="unchanged")
        if verdict.status == "rejected":
            return memory(visit, verdict.violations)
        return visit.back(verdict.task_id)
    if action == "recite":
        # The same words may stand on another line by now, which the reviewer has not seen.
        if set(visit.form.getlist("keep")) - set(map(citation_now, record.findings)):
            raise InputError(visit.t("memory.lines_changed"))
        return visit.back(store.update(record.id, citations=_citations(visit), expect=expect).task_id)
    if action == "forget":
        return visit.back(store.forget(record.id, here=bool(visit.field("here")), expect=expect).task_id)
    if action not in _ACTIONS:
        raise InputError(visit.t("error.form"))
    return visit.back(getattr(store, action)(record.id, expect=expect).task_id)


def _draft(record: MemoryRecord) -> Values:
    return {
        "statement": record.statement,
        "topic": record.topic,
        "keywords": ", ".join(record.keywords),
        "cite": "",
        "keep": None,
        "version": record.version,
    }


def _typed(visit: Visit, record: MemoryRecord, refusals: Sequence[Violation]) -> Values:
    """Return a refused form as it was typed. It names a newer version once its sender was told of that."""
    form, was_told = dict(without_secrets(visit.form)), any(found.check == "stale" for found in refusals)
    return {name: form.get(name, "") for name in _EDITED} | {
        "keep": visit.form.getlist("keep"),
        "version": record.version if was_told else visit.field("version"),
    }


def _version(visit: Visit) -> int | None:
    """Return the version that the form's page showed."""
    return int(text) if re.fullmatch("[0-9]{1,9}", text := visit.field("version")) else None


def _edit(visit: Visit, store: Memory, record: MemoryRecord) -> Verdict | None:
    """Save the edit form. None if it changes nothing."""
    citations = _citations(visit)
    citations += [lines_at(place.strip()) for place in visit.field("cite").splitlines() if place.strip()]
    if None in citations:
        raise InputError(visit.t("memory.bad_place"))
    keywords = [word.strip() for word in re.split("[,，]", visit.field("keywords")) if word.strip()]
    statement, topic = visit.field("statement"), " ".join(visit.field("topic").split()) or record.topic
    # A browser sends every line end back as CRLF.
    sides = [side.splitlines() for side in (record.statement, *record.conflicts)]
    is_as_shown = visit.field("keywords") == _draft(record)["keywords"]
    are_keywords_kept = is_as_shown or keywords == list(record.keywords)
    holding = [citation_now(found) for found in record.findings if found.old and found.evidence == HOLDS]
    are_citations_kept = not visit.field("cite") and (
        visit.field("cited") == "elsewhere"
        or (visit.form.getlist("keep") == holding and len(holding) == len(record.citations))
    )
    is_text_kept = statement.splitlines() == sides[0] and topic == record.topic
    if is_text_kept and are_keywords_kept and are_citations_kept:
        return None
    if record.conflicts and statement.splitlines() in sides:
        raise InputError(visit.t("memory.settle_first"))
    return store.update(
        record.id,
        statement,
        topic=topic,
        keywords=None if are_keywords_kept else keywords,
        expect=_version(visit),
        citations=None if visit.field("cited") == "elsewhere" and not citations else citations,
    )


def _citations(visit: Visit) -> list[Any]:
    try:
        return [parse_json(text) for text in visit.form.getlist("keep")]
    except BadJson:
        raise InputError(visit.t("error.form")) from None
