"""The dashboard's routes. A GET only reads; every change is a POST that goes through the workflow."""

import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from t2a.agents.pipeline import Pipeline
from t2a.capsule.workflow.workflow import Workflow
from t2a.store.errors import StoreError, T2AError
from t2a.web.facts import citation_now, refusal_of
from t2a.web.forms import Sent, without_secrets
from t2a.web.guard import Guard
from t2a.web.jobs import Jobs
from t2a.web.pages import agent, approvals, ask, diff, memory, overview, records, sessions, settings, timeline
from t2a.web.templating import environment
from t2a.web.visit import PastTheEnd, Site, Visit, see_other

Handler = Callable[[Visit], Response]
ROUTES: list[tuple[str, str, Handler]] = [
    ("GET", "/", overview.overview),
    ("GET", "/timeline", timeline.timeline),
    ("GET", "/tasks/{name}", timeline.task),
    ("POST", "/tasks/{name}/stop", agent.stop),
    ("GET", "/events/{name}", timeline.event),
    ("GET", "/memory", memory.memories),
    ("GET", "/memory/{name}", memory.memory),
    ("POST", "/memory/{name}", memory.change),
    ("GET", "/rules", sessions.rules),
    ("GET", "/usage", sessions.usage),
    ("GET", "/lookup", sessions.lookup),
    ("GET", "/collections", records.collection),
    ("GET", "/collections/{name}", records.collection),
    ("GET", "/diff", diff.diff),
    ("POST", "/undo", diff.undo),
    ("GET", "/actor", timeline.actor),
    ("POST", "/actor", timeline.undo_actor),
    ("GET", "/approvals", approvals.approvals),
    ("POST", "/approvals/{name}", approvals.decide),
    ("GET", "/ask", ask.ask),
    ("POST", "/ask", ask.submit),
    ("POST", "/ask/{name}", ask.answer),
    ("GET", "/settings", settings.settings),
    ("POST", "/policy", settings.policy),
    ("GET", "/agent", agent.form),
    ("POST", "/agent", agent.change),
    ("GET", "/verify", settings.verifying),
    ("POST", "/verify", settings.verify),
    ("POST", "/preferences", settings.preferences),
]
_log = logging.getLogger("t2a")
_LARGEST_FORM = 1 << 20
"""Holds the longest request, percent-encoded."""


def create_app(workflow: Workflow, root: Path, token: str, port: int) -> ASGIApp:
    """Make the dashboard. `root` is the workspace, to which the scopes of a request are relative."""
    pipeline = Pipeline(workflow, workspace=root)
    for warning in pipeline.registry.load_entry_points():
        _log.warning(warning)
    templates = environment()
    templates.filters["citation_now"] = citation_now
    templates.globals["refusal_of"] = partial(refusal_of, workflow)
    site = Site(workflow, pipeline, templates, Jobs(), Sent())

    def refuse(request: Request, error: Exception) -> Response:
        assert isinstance(error, HTTPException)
        visit = Visit(site, request)
        message = visit.t("error.too_large") if error.status_code == 413 else visit.t("error.no_page")
        return visit.page("error.html", error.status_code, message=message)

    async def locked(request: Request) -> Response:
        """A form from before a restart is handed back, to be sent again once the new link is open."""
        try:
            visit = Visit(site, request, await _body(request))
        except HTTPException:
            visit = Visit(site, request)
        fields = without_secrets(visit.form)
        again = fields if visit.is_form and fields == visit.form.multi_items() else []
        return visit.render("locked.html", 401, again=again, action=visit.path)

    static = StaticFiles(directory=Path(__file__).with_name("static"), follow_symlink=True)
    routes = [*(_route(site, *route) for route in ROUTES), Mount("/static", static)]
    app = Starlette(routes=routes, exception_handlers={HTTPException: refuse})
    return Guard(app, token, port, locked)


def _route(site: Site, method: str, path: str, handler: Handler) -> Route:
    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(_answer, handler, Visit(site, request, await _body(request)))

    return Route(path, endpoint, methods=[method])


async def _body(request: Request) -> bytes:
    body = bytearray()
    try:
        async for chunk in request.stream():
            # Read on past the limit, or the browser shows a broken connection.
            body += chunk[: _LARGEST_FORM + 1 - len(body)]
    except ClientDisconnect:
        raise HTTPException(400) from None
    if len(body) > _LARGEST_FORM:
        raise HTTPException(413)
    return bytes(body)


def _answer(handler: Handler, visit: Visit) -> Response:
    try:
        if visit.is_form and visit.field("nonce"):
            return visit.site.sent.once(f"{visit.path}?{visit.form}", lambda: handler(visit))
        return handler(visit)
    except PastTheEnd:
        return see_other(visit.link(done=visit.query("done")))
    except T2AError as error:
        wrong_request = 400 if visit.is_form else 404
        status = 503 if isinstance(error, StoreError) else wrong_request
        return visit.page("error.html", status, message=str(error))
    except Exception as error:
        _log.error("internal error: %r", error, exc_info=bool(os.environ.get("T2A_DEBUG")))
        return visit.render("error.html", 500, message=visit.t("error.internal", error=repr(error)))
