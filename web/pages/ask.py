"""Ask: a request goes through the firewall to a specialist, and its answer through the gate."""

import re
import secrets
from contextlib import suppress
from typing import Any, NamedTuple

from starlette.responses import Response

from t2a.agents.ask.notes import REASON_TEXT
from t2a.agents.ask.records import OPENED, SANITIZED, find_ask
from t2a.agents.ask.report import missing_scopes, run_state, task_report, validation_behind
from t2a.agents.ask.stored_patch import apply_command
from t2a.capsule.protocol.folder import CapsuleFolder
from t2a.capsule.protocol.json_text import BadJson, answer_bytes, parse_json
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.protocol.verdict import Refused, Verdict
from t2a.capsule.tools.task import OUTPUT_TEXT, Task, load_task
from t2a.capsule.workflow.approvals import held_in
from t2a.capsule.workflow.submit_folder import submit_folder
from t2a.store.cache.view import View
from t2a.store.errors import InputError, T2AError
from t2a.web import listing
from t2a.web.jobs import Job
from t2a.web.pages.agent import command_in_force, launch
from t2a.web.pages.approvals import Card
from t2a.web.tasks import Summary
from t2a.web.visit import Values, Visit, see_other, url

_DRAFT = ("request", "scopes", "anchors", "specialist", "no_tests")
_MOST_SHOWN = 4000


class _NoTask(NamedTuple):
    """Nothing was recorded, so the form comes back as it was typed."""

    draft: dict[str, str]
    reply: str | None = None
    """The kind of the firewall's reading."""
    problem: str | None = None


_BLANK = _NoTask(dict.fromkeys(_DRAFT, ""))


def ask(visit: Visit) -> Response:
    job, name = visit.site.jobs.get(f"ask {visit.query('job')}"), visit.query("task")
    if name:
        return _page(visit, _BLANK._replace(problem=job.error if job else None), name, job and job.result)
    if job and job.is_running and job.task_id:
        return see_other(url("/ask", task=job.task_id, job=visit.query("job")))
    if job and job.is_running:
        return visit.page("working.html", section="ask", title=visit.t("ask.working"), job=job)
    if job and isinstance(job.result, str):
        return see_other(job.result)
    if job and isinstance(job.result, _NoTask):
        return _page(visit, job.result)
    lost = visit.t("ask.lost") if visit.query("job") else None
    return _page(visit, _BLANK._replace(problem=job.error if job else lost))


def _page(
    visit: Visit, attempt: _NoTask, name: str = "", verdict: object = None, typed: str = "", status: int = 200
) -> Response:
    """`verdict` is that of a run of the agent command, and `typed` an answer that the ledger lacks."""
    pipeline, (command, _) = visit.site.pipeline, command_in_force(visit.workflow)

    def look(view: View) -> Values:
        page = visit.paged(listing.events(view, visit.query("before"), outcome=SANITIZED))
        tasks = (load_task(view, note.task_id or "") for note in page.items)
        earlier = [Summary(visit.workflow.tools, view, task) for task in tasks if task]
        validation = (
            validation_behind(view, verdict) if isinstance(verdict, Verdict) else visit.query("verdict")
        )
        shown = _exchange(visit, view, find_ask(view, name), validation, typed) if name else {}
        return {"earlier": earlier, "next": page.next, "report": None, "run": None, **shown}

    return visit.page(
        "ask.html",
        status,
        **attempt._asdict(),
        **visit.workflow.read(look),
        workspace=str(pipeline.workspace),
        specialists=pipeline.registry.specialist_ids,
        has_command=command is not None,
    )


def submit(visit: Visit) -> Response:
    draft = {name: visit.field(name) for name in _DRAFT}

    def work(job: Job) -> str | _NoTask:
        try:
            result = visit.site.pipeline.submit(
                draft["request"],
                _lines(draft["scopes"]),
                _lines(draft["anchors"]),
                specialist=draft["specialist"] or None,
                requires_tests=not draft["no_tests"],
                on_task=job.work_on,
            )
        except Refused as refusal:
            return url("/ask", done=refusal.verdict.task_id)
        except T2AError as error:
            return _NoTask(draft, problem=str(error))
        return url("/ask", task=result.task.task_id) if result.task else _NoTask(draft, result.status)

    name = secrets.token_hex(8)
    visit.site.jobs.start(f"ask {name}", work)
    return see_other(url("/ask", job=name))


def answer(visit: Visit) -> Response:
    """Gate a pasted answer or the one in the task's folder, or have the agent command write one."""
    task_id = visit.workflow.read(lambda view: find_ask(view, visit.name).id)
    folder, typed = visit.workflow.home.tasks / task_id, visit.field("output")
    kept = "" if secret_in(typed) else typed
    try:
        match visit.field("source"):
            case "pasted" if typed:
                output: bytes | None = answer_bytes(typed)
                verdict = visit.site.pipeline.commit(task_id, typed)
            case "folder":
                verdict, output = submit_folder(visit.workflow, folder), CapsuleFolder(folder).output()[0]
                if verdict.status == "pending":
                    raise InputError(visit.t("ask.no_answer"))
            case "command":
                launch(visit, task_id)
                return see_other(url("/ask", task=task_id, job=task_id))
            case _:
                raise InputError(visit.t("error.form"))
    except InputError as error:
        return _page(visit, _BLANK._replace(problem=str(error)), task_id, typed=kept, status=400)
    validation = visit.workflow.read(lambda view: validation_behind(view, verdict, output))
    if verdict.status == "rejected" and not validation:  # The folder's file could not even be read.
        return _page(visit, _BLANK._replace(problem=verdict.violations[0].message), task_id, status=400)
    if any(found.check == "limit" for found in verdict.violations):  # So the ledger does not have it.
        return _page(visit, _BLANK, task_id, verdict, kept)
    return see_other(url("/ask", task=task_id, verdict=validation))


def _run_of(visit: Visit, view: View, task: Task) -> str | None:
    job = visit.site.jobs.get(f"ask {visit.query('job') or task.id}")
    return "running" if job and job.is_running else run_state(view, task)


def _exchange(visit: Visit, view: View, task: Task, validation_id: str, typed: str) -> Values:
    report, notes = task_report(view, task.id, validation_id), task.of_type("note")
    opening = max((note.depth for note in notes if note.outcome == OPENED), default=0)
    reason = next(filter(None, (view.text(n, REASON_TEXT) for n in notes[::-1] if n.depth > opening)), None)
    scopes = report["task"]["allowed_scopes"] if report["task"] else []
    is_open = report["state"] not in ("committed", "cancelled")
    sent, run = _answer_in(view, report["validation"]), _run_of(visit, view, task)
    fields = _fields_of(sent)
    faults = [found for row in report["checks"] for found in row["violations"]]
    is_applicable = report["verdict"] == "committed" and fields.get("patch_hunks") and report["task"]
    return {
        "report": report,
        "is_open": is_open,
        "run": run,
        "answer": fields,
        "faults": [(found, _hunk_at(fields, found["path"])) for found in faults],
        "typed": typed or (sent.decode(errors="replace") if report["verdict"] == "rejected" else ""),
        "apply": apply_command(view, visit.workflow.home, task.id) if is_applicable else None,
        "folder": str(visit.workflow.home.tasks / task.id),
        "failure": reason.decode(errors="replace") if reason and run == "failed" else None,
        "launch": _held_launch(visit, view, task) if is_open else None,
        "missing": missing_scopes(report["workspace"], scopes) if is_open else [],
    }


def _answer_in(view: View, validation_id: str | None) -> bytes:
    """The answer that a validation is about; empty if it was withheld or purged."""
    validation = view.event(validation_id) if validation_id else None
    proposal = view.event(validation.data.get("proposal", "")) if validation else None
    return (proposal and view.text(proposal, OUTPUT_TEXT)) or b""


def _fields_of(answer: bytes) -> Values:
    with suppress(BadJson):
        value = parse_json(answer)
        return value if isinstance(value, dict) else {}
    return {}


def _hunk_at(fields: dict[str, Any], pointer: str) -> dict[str, str] | None:
    """The hunk that a violation points into, as far as it is well formed."""
    match, hunks = re.match(r"/patch_hunks/(\d+)", pointer), fields.get("patch_hunks")
    hunk = dict(enumerate(hunks)).get(int(match[1])) if match and isinstance(hunks, list) else None
    if not isinstance(hunk, dict):
        return None
    texts = {name: hunk.get(name) for name in ("path", "old_text", "new_text")}
    return {name: text[:_MOST_SHOWN] if isinstance(text, str) else "" for name, text in texts.items()}


def _held_launch(visit: Visit, view: View, task: Task) -> Card | None:
    requests = [note.data["request"] for note in task.of_type("note") if "request" in note.data]
    request = load_task(view, requests[-1]) if requests else None
    held = held_in(view, request) if request else None
    return Card(visit.workflow, view, held) if held else None


def _lines(text: str) -> list[str]:
    return [line.strip() for line in text.splitlines() if line.strip()]
