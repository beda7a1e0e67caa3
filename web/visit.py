"""One request as a page sees it: what was asked, in which language, and the ways to answer."""

import secrets
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, quote, urlencode, urlsplit

from jinja2 import Environment
from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response

from t2a.agents.pipeline import Pipeline
from t2a.capsule.protocol.screening import withheld_if_secret
from t2a.capsule.tools.task import load_task
from t2a.capsule.workflow.workflow import Workflow
from t2a.store.cache.view import View
from t2a.store.errors import InputError, T2AError
from t2a.web import listing
from t2a.web.forms import Sent, typed_in
from t2a.web.guard import local_url
from t2a.web.jobs import Jobs
from t2a.web.language import LANGUAGES, Words, choose_language
from t2a.web.tasks import Done

T = TypeVar("T")
Values = dict[str, Any]
"""What a template is given."""
THEMES = ("auto", "light", "dark")
LANGUAGE_COOKIE, THEME_COOKIE = "t2a_language", "t2a_theme"
_MOST_COUNTED = 10
_PASSING = ("done", "note", "reloaded", "token", "job", "before", "skip")
"""The parameters of an address that its page's links leave out."""
_NOTES = ("unchanged", "not_launched")


class Site(NamedTuple):
    workflow: Workflow
    pipeline: Pipeline
    templates: Environment
    jobs: Jobs
    sent: Sent


class PastTheEnd(Exception):
    """A later page of a list has been emptied, which says nothing of its first."""


class Visit:
    def __init__(self, site: Site, request: Request, body: bytes = b"") -> None:
        self.site, self.workflow, self.request = site, site.workflow, request
        self.path, self.is_form = quote(request.scope["path"]), request.method == "POST"
        self.name: str = request.path_params.get("name", "")
        self.form = QueryParams(body.decode(errors="replace"))
        accepted = request.headers.get("accept-language", "")
        self.t = Words(choose_language(request.cookies.get(LANGUAGE_COOKIE), accepted))

    def query(self, name: str) -> str:
        return self.request.query_params.get(name, "").strip()

    def field(self, name: str) -> str:
        return self.form.get(name, "").replace("\r\n", "\n").strip()

    def offset(self) -> int:
        text = self.query("skip")
        return int(text) if text.isdecimal() and len(text) < 7 else 0

    def paged(self, page: listing.Page[T]) -> listing.Page[T]:
        if not page.items and (self.query("before") or self.offset()) and not self.is_form:
            raise PastTheEnd
        return page

    def link(self, **changes: object) -> str:
        """Link to this page with some parameters changed, and back at the start of its list."""
        if self.is_form:
            return local_url(self.field("back"))
        return url(self.path, **{**self.request.query_params, **dict.fromkeys(_PASSING, ""), **changes})

    def page(self, template: str, status: int = 200, **values: Any) -> Response:
        """Draw a page, with the count of approvals and the result of the change that led here."""

        def surroundings(view: View) -> Values:
            tasks = (load_task(view, name) for name in self.query("done").split())
            done = [Done(self.workflow.tools, view, task) for task in tasks if task]
            return {"waiting": len(listing.held(view, "", _MOST_COUNTED).items), "done": done}

        with suppress(T2AError):  # The page that explains a damaged store must still be shown.
            values |= self.workflow.read(surroundings)
        return self.render(template, status, **values)

    def filtered(self, template: str, read: Callable[[], Values], **form: Any) -> Response:
        """Draw a page with filters. A mistake in one is explained beside the form, which keeps its text."""
        try:
            return self.page(template, **form, **read())
        except InputError as error:
            return self.page(template, 400, problem=str(error), **form)

    def dated(self, template: str, look: Callable[[View], Values], **form: Any) -> Response:
        """Draw a page with filters, as of the point that its address gives in `at`."""
        return self.filtered(template, partial(self.workflow.read, look, self.query("at") or None), **form)

    def render(self, template: str, status: int, **values: Any) -> Response:
        theme = self.request.cookies.get(THEME_COOKIE)
        common = {
            "t": self.t,
            "query": self.query,
            "link": self.link,
            "url": url,
            "here": self.link(before=self.query("before"), skip=self.query("skip")),
            "way_back": local_url(self.field("back")),
            "nonce": secrets.token_hex(8),
            "is_form": self.is_form,
            "typed_in": lambda: typed_in(self.form),
            "languages": LANGUAGES,
            "themes": THEMES,
            "theme": theme if theme in THEMES else THEMES[0],
            "waiting": 0,
            "done": [],
            "notes": _NOTES,
            "problem": None,
        }
        return HTMLResponse(self.site.templates.get_template(template).render(common | values), status)

    def back(self, *done: str, note: str = "") -> Response:
        """Return to the form's page, which reads the results of the `done` tasks from the ledger."""
        target = urlsplit(local_url(self.field("back")))
        query = {**dict(parse_qsl(target.query)), "done": " ".join(done), "note": note}
        return see_other(url(target.path, **query))


def shows(template: str) -> Callable[[Callable[[Visit, View], Values]], Callable[[Visit], Response]]:
    """Make a page of a function that reads its template's values from the ledger."""
    return lambda look: lambda visit: visit.page(template, **visit.workflow.read(partial(look, visit)))


def url(path: str, /, **query: object) -> str:
    given = urlencode({name: withheld_if_secret(str(value)) for name, value in query.items() if value})
    return local_url(path + (given and f"?{given}"))


def see_other(target: str) -> Response:
    return RedirectResponse(target, 303)
