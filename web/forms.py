"""A form is acted on once, however often it is sent, and what was typed into it can be given back."""

import threading
from collections.abc import Callable
from functools import lru_cache
from hashlib import sha256
from typing import Any

from starlette.datastructures import QueryParams
from starlette.responses import RedirectResponse, Response

from t2a.capsule.protocol.json_text import dump_json
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.protocol.verdict import Refused, Verdict
from t2a.capsule.reading.preview import preview_hold
from t2a.capsule.tools.task import Task
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow.workflow import TaskInput, Workflow
from t2a.store.cache.view import View
from t2a.web import listing

_KEPT = 500
_TYPED = (
    *("request", "scopes", "anchors", "output", "command", "checkpoint"),
    *("statement", "topic", "keywords", "cite", "reason"),
)


class _Sending:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.redirect: Response | None = None


class Sent:
    """Where each of the latest forms led. Each drawing of a page gives its forms a new `nonce`."""

    def __init__(self) -> None:
        self._sending = lru_cache(_KEPT)(lambda digest: _Sending())
        self._lock = threading.Lock()

    def once(self, form: str, act: Callable[[], Response]) -> Response:
        """Act on a form. A repeat waits for the first, and goes where it went, unless that one failed."""
        with self._lock:
            sending = self._sending(sha256(form.encode()).digest())
        with sending.lock:
            response = sending.redirect or act()
            sending.redirect = response if isinstance(response, RedirectResponse) else None
            return response


def without_secrets(form: QueryParams) -> list[tuple[str, str]]:
    return [(name, value) for name, value in form.multi_items() if name not in _TYPED or not secret_in(value)]


def typed_in(form: QueryParams) -> list[str]:
    return [value for name, value in without_secrets(form) if name in _TYPED and value.strip()]


class NoDuplicateHolds(Workflow):
    def direct(
        self, tool: RecordType, request: TaskInput, propose: Callable[[View, Task], Any], **options: Any
    ) -> Verdict:
        """Make a change, unless the same proposal is held and can still be approved: return that one."""

        def propose_if_new(view: View, task: Task) -> Any:
            proposal = propose(view, task)
            output = dump_json(proposal, indent=tool.proposal_indent).decode()
            for held in listing.waiting(view):
                is_same = (held.task.tool, held.output) == (tool.name, output)
                if is_same and not preview_hold(self.tools, view, held).refusals:
                    raise Refused(Verdict("needs_approval", held.task.id, tuple(held.reasons)))
            return proposal

        try:
            return super().direct(tool, request, propose_if_new, **options)
        except Refused as repeat:  # The new task has been rolled back.
            return repeat.verdict
