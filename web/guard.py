"""Let in only the browser that was given the printed URL, and only from the dashboard's own pages."""

import hmac
import re
from collections.abc import Awaitable, Callable
from urllib.parse import quote, urlencode

from starlette.datastructures import MutableHeaders
from starlette.requests import Request
from starlette.responses import PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HEADERS = {
    # No script runs at all, so stored text could do nothing even if it escaped into the markup.
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; img-src 'self'; form-action 'self'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    # Not no-referrer, under which browsers send `Origin: null` with our own forms.
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    # Purged text must not live on in the browser's cache.
    "Cache-Control": "no-store",
}
# Any port, so that an SSH tunnel works: DNS rebinding shows in the name.
_is_loopback = re.compile(r"(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?", re.IGNORECASE).fullmatch
_PUBLIC = ("/static/style.css", "/static/icon.svg")
"""The page that asks for the token needs these."""


class Guard:
    def __init__(
        self, app: ASGIApp, token: str, port: int, locked: Callable[[Request], Awaitable[Response]]
    ) -> None:
        self._app, self._token, self._locked = app, token, locked
        # Browsers share cookies between ports, so two dashboards would sign each other out.
        self._cookie = f"t2a_token_{port}"

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        answer = await self._intercept(Request(scope, receive)) or self._app
        await answer(scope, receive, send_with_headers)

    async def _intercept(self, request: Request) -> Response | None:
        host = request.headers.get("host", "")
        if not _is_loopback(host):
            return PlainTextResponse("The dashboard answers only as 127.0.0.1 or localhost.\n", 403)
        is_read = request.method in ("GET", "HEAD")
        # Browsers send Origin with every POST, so a change without it is refused too.
        if request.headers.get("origin") not in (f"http://{host}", *([None] if is_read else [])):
            return PlainTextResponse("The request did not come from the dashboard's own pages.\n", 403)
        if is_read and self._is_token(request.query_params.get("token", "").strip()):
            return self._sign_in(request)
        if self._is_token(request.cookies.get(self._cookie, "")) or request.scope["path"] in _PUBLIC:
            return None
        return await self._locked(request)

    def _is_token(self, offered: str) -> bool:
        return hmac.compare_digest(offered.encode(errors="replace"), self._token.encode())

    def _sign_in(self, request: Request) -> Response:
        """Move the token out of the address bar, from where it would be copied and shared."""
        query = urlencode([pair for pair in request.query_params.multi_items() if pair[0] != "token"])
        response = RedirectResponse(local_url(quote(request.scope["path"]) + (query and f"?{query}")), 303)
        response.set_cookie(self._cookie, self._token, httponly=True, samesite="strict")
        return response


class LocalUrl(str):
    """An address on this server. Pages print it unscreened, since its `key=` would pass for a secret."""


def local_url(url: str) -> LocalUrl:
    """Return the URL if it stays on this server, or else the front page."""
    return LocalUrl(url if re.fullmatch(r"/(?!/)[!-\[\]-~]*", url) else "/")
