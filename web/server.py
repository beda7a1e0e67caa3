"""Serve the dashboard on loopback."""

import errno
import secrets
import socket
from contextlib import suppress
from pathlib import Path

import uvicorn

from t2a.agents.command.config import local_folder
from t2a.capsule.workflow.workflow import Workflow
from t2a.store import disk
from t2a.store.errors import InputError
from t2a.web.app import create_app
from t2a.web.forms import NoDuplicateHolds

LOOPBACK = "127.0.0.1"


class Dashboard:
    """It listens from the moment it is made, so its `url` works as soon as anyone can know it."""

    def __init__(self, workflow: Workflow, root: Path, port: int) -> None:
        port_file = local_folder(workflow.home, "dashboards") / "port"
        self._socket = _listen(port) if port else _listen_as_before(port_file)
        self._workflow = NoDuplicateHolds(workflow.home, workflow.actor, workflow.tools.added)
        port, token = self._socket.getsockname()[1], secrets.token_urlsafe(32)
        with suppress(OSError):  # The next start then takes another port.
            disk.make_private(port_file.parent)
            disk.replace_file(port_file, str(port).encode())
        self.url = f"http://{LOOPBACK}:{port}/?token={token}"
        config = uvicorn.Config(
            create_app(self._workflow, root, token, port),
            access_log=False,  # It would print the token.
            log_level="error",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            server_header=False,
            timeout_graceful_shutdown=5,
        )
        self._server = uvicorn.Server(config)

    def run(self) -> None:
        """Until Ctrl+C or `stop`."""
        with self._workflow, self._socket, suppress(KeyboardInterrupt):
            self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _listen_as_before(port_file: Path) -> socket.socket:
    """Listen on the home's last port, so that an open tab still works; or else on any free one."""
    try:
        return _listen(int(port_file.read_bytes()))
    except (OSError, ValueError, OverflowError, InputError):
        return _listen(0)


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((LOOPBACK, port))
    except OSError as error:
        cause = "another program is using it" if error.errno == errno.EADDRINUSE else "it is not allowed here"
        raise InputError(
            f"Cannot listen on port {port}: {cause}. Choose another with --port; --port 0 picks a free one."
        ) from None
    # asyncio does not see that this socket is TCP, and without this each page waits 40 ms for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
