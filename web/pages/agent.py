"""The agent command, which is local to this machine."""

import shlex
from contextlib import suppress

from starlette.responses import Response

from t2a.agents.ask import running
from t2a.agents.ask.records import TOOL_NAME
from t2a.agents.command import config
from t2a.agents.command.config import AgentCommand
from t2a.agents.command.grants import current_command, granted_launch, set_command, unset_command
from t2a.agents.command.tools import AgentTool
from t2a.capsule.protocol.json_text import parse_json
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.workflow.workflow import Workflow
from t2a.store.errors import InputError, T2AError
from t2a.web import listing
from t2a.web.visit import Visit, see_other, url


def command_in_force(workflow: Workflow) -> tuple[AgentCommand | None, str | None]:
    """The command, or else why the one that is set may not run."""
    try:
        return current_command(workflow), None
    except T2AError as error:
        return None, str(error)


def form(visit: Visit) -> Response:
    typed = {"command": "", "timeout": f"{config.DEFAULT_TIMEOUT_SECONDS:g}", "unattended": ""}
    return visit.page("agent.html", typed=typed)


def change(visit: Visit) -> Response:
    if visit.field("action") == "unset":
        command = command_in_force(visit.workflow)[0]
        if command and visit.field("shown") not in ("", command.fingerprint):
            raise InputError(visit.t("agent.replaced"))
        return visit.back(unset_command(visit.workflow).task_id)
    try:
        return _propose(visit)
    except InputError as error:
        line = "" if secret_in(visit.field("command")) else visit.field("command")
        typed = {"command": line, "timeout": visit.field("timeout"), "unattended": visit.field("unattended")}
        return visit.page("agent.html", 400, problem=str(error), typed=typed)


def stop(visit: Visit) -> Response:
    running.stop(visit.workflow.home, visit.name)
    return visit.back()


def launch(visit: Visit, task_id: str, *, commit: bool = True) -> None:
    """Have the command answer a task's capsule, in the job `ask TASK_ID`. Its result is the verdict."""
    pipeline, folder = visit.site.pipeline, visit.workflow.home.tasks / task_id
    visit.site.jobs.start(f"ask {task_id}", lambda job: pipeline.answer(folder, commit=commit))


def launch_granted(visit: Visit, request_id: str) -> Response:
    """Start the run that an approval allows, and go to its page. A graph must be run again by its owner."""
    command = command_in_force(visit.workflow)[0]
    granted = visit.workflow.read(lambda view: granted_launch(view, request_id, command)) if command else None
    if granted is None or not (visit.workflow.home.tasks / granted[0].id).is_dir():
        return visit.back(request_id, note="not_launched")
    task, commit = granted
    launch(visit, task.id, commit=commit)
    return see_other(
        url("/ask", task=task.id, job=task.id) if task.tool == TOOL_NAME else f"/tasks/{task.id}"
    )


def _propose(visit: Visit) -> Response:
    try:
        argv, timeout = _words(visit.field("command")), float(visit.field("timeout"))
    except ValueError:
        raise InputError(visit.t("agent.malformed")) from None
    workflow, wanted = visit.workflow, config.new_command(argv, timeout, bool(visit.field("unattended")))

    def is_wanted(command: AgentCommand | None) -> bool:
        return command is not None and command._replace(salt=wanted.salt) == wanted

    if is_wanted(command_in_force(workflow)[0]):
        return visit.back(note="unchanged")
    for held in workflow.read(lambda view: list(listing.waiting(view))):
        with suppress(InputError):  # Its file was edited, so it cannot be approved.
            is_set = held.task.tool == AgentTool.name
            if is_set and is_wanted(config.load(workflow.home, parse_json(held.output)["command"])):
                return visit.back(held.task.id)
    verdict = set_command(workflow, argv, timeout=timeout, unattended=wanted.unattended)
    if verdict.status == "rejected":
        raise InputError(verdict.violations[0].message)
    return visit.back(verdict.task_id)


def _words(line: str) -> list[str]:
    """Quotes group words, and nothing else is special: a backslash may be part of a Windows path."""
    lexer = shlex.shlex(line, posix=True)
    lexer.whitespace_split, lexer.commenters, lexer.escape = True, "", ""
    return list(lexer)
