"""Settings and health: policy, the agent command, verification, and rejections by check."""

import json
import shlex
from collections import Counter
from contextlib import suppress
from itertools import zip_longest

from starlette.responses import Response

from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.workflow.policy import format_setting, policy_at
from t2a.capsule.workflow.recheck import audit
from t2a.capsule.workflow.set_policy import parse_setting, set_policy
from t2a.constraints.gate.plugins import PluginError, load_plugins
from t2a.constraints.gate.run import check_ids
from t2a.constraints.model.policy import (
    ALWAYS_ON,
    FAMILIES,
    MEMORY_CHECKS,
    REVIEW_LEVELS,
    SHARED_CHECKS,
    Policy,
)
from t2a.store.audit.checkpoint import Checkpoint, checkpoint_from, checkpoint_of
from t2a.store.audit.report import AuditReport
from t2a.store.cache.view import View
from t2a.store.errors import InputError, StoreError
from t2a.store.progress import DECIDING, READING, reporting_to
from t2a.web.jobs import Job
from t2a.web.language import LANGUAGES
from t2a.web.pages.agent import command_in_force
from t2a.web.visit import LANGUAGE_COOKIE, THEME_COOKIE, THEMES, Values, Visit, see_other

_LATEST_REJECTIONS = 200
_ALWAYS_ON_MEMORY = ("claim", "limit", "confidence", "citation", "proof", "returned")
_YEAR = 365 * 86400


def settings(visit: Visit) -> Response:
    job = visit.site.jobs.get("verify")
    report: AuditReport | None = job.result if job else None

    def look(view: View) -> Values:
        policy = policy_at(view)
        rejected = list(view.events(outcome="rejected", limit=_LATEST_REJECTIONS))
        checks = (dict.fromkeys(v["check"] for v in event.data.get("violations", [])) for event in rejected)
        return {
            "policy": policy,
            "checks": _known_checks(policy),
            "rejected": len(rejected),
            "rejections": Counter(check for names in checks for check in names).most_common(),
            "events": view.count(),
            "is_outdated": bool(report and report.head and not view.event(report.head)),
            "checkpoint": json.dumps(checkpoint_of(view).to_json()),
        }

    try:
        state = visit.workflow.read(look)
    except StoreError as error:  # This is when Verify is needed most.
        state = {"policy": None, "problem": str(error), "is_outdated": bool(report and report.is_ok())}
    command, fault = command_in_force(visit.workflow)
    return visit.page(
        "settings.html",
        command=command,
        command_line=shlex.join(command.argv) if command else "",
        command_fault=fault,
        home=str(visit.workflow.home.path),
        job=job,
        defaults=Policy(),
        always_on=ALWAYS_ON,
        always_on_memory=_ALWAYS_ON_MEMORY,
        family_of=_family_of,
        reviews=REVIEW_LEVELS,
        **state,
    )


def policy(visit: Visit) -> Response:
    """Propose each setting that the form changes. It has a `key`, a `value` and an `expect` for each."""
    current = visit.workflow.read(policy_at)
    known, edits = _known_checks(current), []
    if not visit.field("key"):
        raise InputError(visit.t("error.form"))
    for key, text, expect in zip_longest(*map(visit.form.getlist, ("key", "value", "expect"))):
        if key == "disabled_checks" and visit.form.getlist("offered"):
            text = _unticked(visit, expect)
        # All are parsed before any is proposed, so that a mistake in one saves none.
        wanted = format_setting(parse_setting(key, (text or "").strip(), known))
        if wanted not in (expect, format_setting(current.to_json()[key])):
            edits.append((key, wanted, expect))
    verdicts = [set_policy(visit.workflow, key, text, known, expect=expect) for key, text, expect in edits]
    return visit.back(*(verdict.task_id for verdict in verdicts), note="" if verdicts else "unchanged")


def _unticked(visit: Visit, shown: str | None) -> str:
    """List the checks to disable. If no box was changed, keep the spelling of the setting that was shown."""
    offered = visit.form.getlist("offered")
    unticked = [check for check in offered if check not in visit.form.getlist("enabled")]
    if shown and unticked == list(filter(Policy(tuple(shown.split(","))).has_disabled, offered)):
        return shown
    return format_setting(unticked)


def verify(visit: Visit) -> Response:
    proof = _pasted_checkpoint(visit) if visit.field("checkpoint") else None

    def work(job: Job) -> AuditReport:
        with reporting_to(lambda stage, *count: job.report(*count) if stage in (READING, DECIDING) else None):
            report = audit(visit.workflow)
        if proof:
            proof.check(report)
        return report

    visit.site.jobs.start("verify", work, proof)
    return see_other("/verify")


def verifying(visit: Visit) -> Response:
    job = visit.site.jobs.get("verify")
    if job is None or not job.is_running:
        return see_other("/settings")
    return visit.page("working.html", section="settings", title=visit.t("health.running"), job=job)


def preferences(visit: Visit) -> Response:
    response = visit.back()
    for name, cookie, choices in (("language", LANGUAGE_COOKIE, LANGUAGES), ("theme", THEME_COOKIE, THEMES)):
        if visit.field(name) in choices:
            response.set_cookie(cookie, visit.field(name), _YEAR, httponly=True, samesite="strict")
    return response


def _known_checks(policy: Policy) -> list[str]:
    with suppress(PluginError):  # The next request that needs the gate explains it.
        load_plugins()
    names = {*check_ids(), *MEMORY_CHECKS}
    apart = {f"{family}.{name}" for family in FAMILIES for name in SHARED_CHECKS}
    others = {name for name in policy.disabled_checks if name.partition(".")[2] not in names}
    return sorted((names | apart | others) - set(SHARED_CHECKS))


def _family_of(check: str) -> str:
    return "memory" if check in MEMORY_CHECKS or check.startswith("memory.") else "gate"


def _pasted_checkpoint(visit: Visit) -> Checkpoint:
    try:
        return checkpoint_from(parse_json(visit.field("checkpoint")))
    except ValueError as error:
        raise InputError(visit.t("health.not_a_checkpoint", cause=str(error).rstrip("."))) from None
