"""`t2a serve`."""

import sys
from pathlib import Path

import click

from t2a.capsule.workflow.workflow import resolve_actor
from t2a.cli.options import Call, command
from t2a.cli.output import say, say_json, warn
from t2a.store.errors import InputError


@command("t2a serve", "t2a serve --port 0", writes=True)
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8012,
    metavar="N",
    help="Default: 8012. With 0, reuse the last port or take a free one.",
)
def serve(call: Call, port: int) -> None:
    """Serve the dashboard on 127.0.0.1 and print its URL. Whoever has the URL can approve changes."""
    try:
        from t2a.web.server import Dashboard
    except ModuleNotFoundError as error:
        raise InputError(
            f"The dashboard needs the web extra, and {error.name} is not installed. "
            "In a clone, run: pip install '.[web]'"
        ) from None
    workflow, actor = call.workflow(), resolve_actor(call.actor)
    dashboard = Dashboard(workflow, Path.cwd(), port)
    warn(f"Serving {workflow.home.path}; changes are recorded as {actor}. Ctrl+C stops it.")
    if call.as_json:
        say_json({"url": dashboard.url})
    say(dashboard.url)
    sys.stdout.flush()
    dashboard.run()
