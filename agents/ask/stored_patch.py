"""The patch of a checked record."""

import json

from t2a.agents.ask.observe import patch_of, read_files
from t2a.agents.ask.records import PATCH_TEXT, committed_proposal, find_ask, question_of
from t2a.capsule.tools.task import OBSERVED_TEXT, Erased, Task, require_text
from t2a.constraints.files.facts import workspace_facts
from t2a.store.cache.view import View
from t2a.store.errors import InputError, shell_words
from t2a.store.format.event import Event
from t2a.store.home import Home


def patch(view: View, name: str) -> bytes:
    """Return a checked record's diff, against the files as they were when it was committed."""
    task = find_ask(view, name)
    commit = view.commit_of(task.id)
    if commit is None:
        raise InputError(f"Task {task.id} has no checked record yet. `t2a show {task.id}` says why.")
    if not commit.data["effect"]["hunks"]:
        raise InputError(f"The record of {task.id} has no patch hunks. `t2a show {task.id}` prints it.")
    if PATCH_TEXT in commit.texts:
        return require_text(view, commit, PATCH_TEXT)
    return _patch_from_workspace(view, task, commit)


def apply_command(view: View, home: Home, task_id: str) -> str:
    """Write the command that applies a patch. It names the workspace: elsewhere Git skips files silently."""
    workspace = question_of(view, find_ask(view, task_id))["workspace"]
    show = shell_words("t2a", "show", task_id, "--home", home.path, "--patch")
    return f"{show} | {shell_words('git', '-C', workspace, 'apply')}"


def _patch_from_workspace(view: View, task: Task, commit: Event) -> bytes:
    """Make a diff that could not be stored, provided that the files are still those that were checked."""
    proposal, validation = committed_proposal(view, commit), view.event(commit.data["validation"])
    if proposal is None or validation is None:
        raise Erased(commit)
    question = question_of(view, task)
    files = read_files(question, {**proposal, "evidence": [], "evidence_provenance": []})[0]
    then = json.loads(require_text(view, validation, OBSERVED_TEXT))["files"]["sha256"]
    if not workspace_facts(proposal, files)["sha256"].items() <= then.items():
        raise InputError(
            f"The diff of {task.id} was not stored, as it is very large or would quote a secret, and its "
            f"files have changed since. `t2a show {task.id}` prints its hunks."
        )
    if diff := patch_of(question, proposal, files):
        return diff
    raise InputError(f"The hunks of {task.id} change nothing in its files. `t2a show {task.id}` prints them.")
