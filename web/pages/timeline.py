"""The timeline, one actor's part of it, a task's story, and a single event."""

from starlette.responses import Response

from t2a.capsule.reading import describe
from t2a.capsule.tools.task import OUTPUT_TEXT, Task, find_task
from t2a.capsule.workflow.approvals import held_in, violations_of
from t2a.memory.api import Memory
from t2a.memory.tables import queries
from t2a.store import clock
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import PERSON_TEXT, TYPES, Event
from t2a.web import listing
from t2a.web.annotating import LONGEST_TEXT, Annotated
from t2a.web.tasks import STATES, Summary, undo_of_task
from t2a.web.visit import Values, Visit, shows

FILTERS = ("outcome", "actor", "type", "since", "until")


def timeline(visit: Visit) -> Response:
    def moment(name: str) -> float | None:
        text = visit.query(name)
        return clock.require_time(text, day_starts=name == "since").timestamp() if text else None

    def read() -> Values:
        outcome, actor, event_type = map(visit.query, FILTERS[:3])
        return _rows(visit, listing.Wanted(outcome, actor, event_type, moment("since"), moment("until")))

    form = {"types": TYPES, "states": STATES, "is_filtered": any(map(visit.query, FILTERS))}
    return visit.filtered("timeline.html", read, **form)


def actor(visit: Visit) -> Response:
    """List an actor's tasks. The preview of an undo reads them all, so it is made only when asked for."""
    if not (name := visit.query("name")):
        raise InputError(visit.t("error.no_page"))

    def read() -> Values:
        if not visit.query("preview"):
            return _rows(visit, listing.Wanted(actor=name))
        verdict = Memory(visit.workflow).revert_by(name, since=visit.query("since") or None, dry_run=True)
        page = visit.paged(listing.sliced(verdict.details["memories"], visit.offset()))
        kept_ids = verdict.details["kept"][: listing.PAGE]
        kept = visit.workflow.read(lambda view: [queries.find(view, each) for each in kept_ids])
        return {"verdict": verdict, "kept": kept, "memories": page.items, "next": page.next}

    return visit.filtered("actor.html", read, name=name)


def undo_actor(visit: Visit) -> Response:
    """Carry out the plan that the form showed, and no other."""
    name, plan, since, reason = map(visit.field, ("name", "plan", "since", "reason"))
    if not (name and plan):
        raise InputError(visit.t("error.form"))
    verdict = Memory(visit.workflow).revert_by(name, since=since or None, reason=reason, expect=plan)
    if not verdict.task_id:
        raise InputError(verdict.violations[0].message)
    return visit.back(verdict.task_id)


@shows("task.html")
def task(visit: Visit, view: View) -> Values:
    task = find_task(view, visit.name)
    summary = Summary(visit.workflow.tools, view, task)
    proposals = task.of_type("proposal")
    attempts = {event.id: _attempt(view, task, event, n) for n, event in enumerate(proposals, 1)}
    commit, tool = summary.commit, visit.workflow.tools.named(task.tool)
    return {
        "summary": summary,
        # A validation is told with its proposal, if it has one.
        "events": [e for e in task.events if e.type != "validation" or "proposal" not in e.data],
        "attempts": attempts,
        "texts": {e.id: _texts(view, e) for e in task.events if e.type not in ("proposal", "commit")},
        "lines": {e.id: describe.summary(visit.workflow, view, e) for e in task.events},
        "changes": tool.presenter.changes_in(view, commit, listing.PAGE) if commit else [],
        "total": len(tool.presenter.touched(commit)) if commit else 0,
        "undo": undo_of_task(visit.workflow.tools, view, summary),
        "signers": {event.id: view.signer_of(event) for event in task.events},
        "people": {event.id: view.person_of(event) for event in task.events},
        "held": held_in(view, task),
        "longest": LONGEST_TEXT,
    }


@shows("event.html")
def event(visit: Visit, view: View) -> Values:
    found = view.find(visit.name)
    if found is None:
        raise InputError(visit.t("event.missing"))
    names = listing.sliced(list(found.texts), visit.offset())
    return {
        "event": found,
        "signer": view.signer_of(found),
        "person": view.person_of(found),
        "git_commit": view.git_commit(found.id),
        "texts": {name: _text(view, found, name) for name in names.items},
        "next": names.next,
    }


def _rows(visit: Visit, wanted: listing.Wanted) -> Values:
    tools, cursor = visit.workflow.tools, visit.query("before")
    page = visit.paged(visit.workflow.read(lambda view: listing.timeline(tools, view, cursor, wanted)))
    return {"rows": page.items, "next": page.next}


def _attempt(view: View, task: Task, proposal: Event, number: int) -> Values:
    validation = next(reversed(task.of_type("validation", proposal)), None)
    violations = violations_of(view, validation) if validation else []
    annotated = Annotated(view.text(proposal, OUTPUT_TEXT), violations)
    return {"number": number, "validation": validation, "proposal": annotated}


def _texts(view: View, event: Event) -> dict[str, str | None]:
    names = event.texts.keys() - {PERSON_TEXT}
    prose_first = sorted(names, key=lambda name: (not name.endswith(".txt"), name))
    return {name: _text(view, event, name) for name in prose_first[: listing.PAGE]}


def _text(view: View, event: Event, name: str) -> str | None:
    text = view.text(event, name)
    return None if text is None else describe.readable(text)
