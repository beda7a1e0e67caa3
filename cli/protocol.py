"""`t2a inspect`, `validate`, `continue`, `commit` and `schema`: the protocol, for any tool's capsule."""

from pathlib import Path

import click

from t2a.capsule.protocol.core_check import check_folder
from t2a.capsule.protocol.folder import CapsuleFolder
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.reading import inspect as inspecting
from t2a.cli.answering import finish_answer, output_option, submit
from t2a.cli.options import Call, command, task_dir_argument
from t2a.cli.output import finish, indented, say, say_file, say_verdict, say_violations
from t2a.schemas.published import schema_bytes, schema_names
from t2a.store.errors import InputError, shell_words

_SCHEMA_ALIASES = {"handoff-result": "handoff", "validation-report": "validation", "memory": "memory-output"}
no_record_option = click.option("--no-record", is_flag=True, help="Use no ledger, and record nothing.")


@command("t2a inspect ~/.t2a/tasks/memory-3f9a1c07b2d4")
@task_dir_argument
def inspect(call: Call, task_dir: Path) -> None:
    """Show a capsule (a task's folder) and its state. A deleted one is restored from the ledger."""
    found = inspecting.inspect(call.workflow(task_dir), task_dir)
    folder = found.folder
    say(f"Task:    {found.task_id}" + ("" if found.is_recorded else " (not recorded in this home)"))
    say(f"State:   {found.state.replace('_', ' ')}")
    say(f"Folder:  {folder.path}")
    say(f"Read:    {', '.join(path for path in folder.files if path != 'task.json')}")
    say(f"Write:   {folder.names['output']}")
    if resume := _resume_line(folder):
        say(f"Resume:  {resume}")
    if found.restored:
        say(f"Restored from the ledger: {', '.join(found.restored)}")
    say_violations(found.violations)
    finish(found.to_json())


@command("t2a validate ~/.t2a/tasks/memory-3f9a1c07b2d4", writes=True)
@task_dir_argument
@no_record_option
def validate(call: Call, task_dir: Path, no_record: bool) -> None:
    """Check a capsule's task.json, and check its answer against the schema.

    Another tool's capsule is recorded the first time. Exits 3 while there is no answer.
    """
    finish_answer(call, _validated(call, task_dir, no_record), task_dir)


@command("t2a continue .t2a/tasks/demo", writes=True)
@task_dir_argument
@no_record_option
def continue_(call: Call, task_dir: Path, no_record: bool) -> None:
    """Validate a capsule, then print how to resume its tool. Never runs that command."""
    verdict = _validated(call, task_dir, no_record)
    if verdict.status != "accepted":
        finish_answer(call, verdict, task_dir)
    folder = CapsuleFolder(task_dir)
    say_verdict(verdict)
    if resume := _resume_line(folder):
        say(f"To resume, the capsule says to run:\n  {indented(resume)}")
    else:
        say("The capsule names no command to resume with. Run the tool that issued it again.")
    finish({**verdict.to_json(), "resume": inspecting.declared_command(folder, "resume")})


@command(
    "t2a commit ~/.t2a/tasks/ask-3f9a1c07b2d4",
    "t2a commit ~/.t2a/tasks/ask-3f9a1c07b2d4 --output - < answer.json",
    writes=True,
)
@task_dir_argument
@output_option
@click.option("--check", "only_check", is_flag=True, help="Run every check, and commit nothing.")
def commit(call: Call, task_dir: Path, answer_file: str | None, only_check: bool) -> None:
    """Check the answer in a task's folder against your files, and record it if it passes.

    It never edits your files. Trying again with the same answer is safe. It also takes memory's tasks.
    """
    finish_answer(call, submit(call, task_dir, "domain" if only_check else "commit", answer_file), task_dir)


@command("t2a schema memory-output")
@click.argument("name", required=False)
def schema(call: Call, name: str | None) -> None:
    """Print a published JSON Schema, or list their names."""
    names = schema_names()
    if name is None:
        say(*names)
        finish({"schemas": names})
    wanted = name.removesuffix(".schema.json").replace("_", "-")
    wanted = _SCHEMA_ALIASES.get(wanted, wanted)
    if wanted not in names:
        raise InputError(f"There is no schema {name!r}. The schemas are {', '.join(names)}.")
    say_file(schema_bytes(wanted).decode())


def _validated(call: Call, task_dir: Path, no_record: bool) -> Verdict:
    if not no_record:
        return submit(call, task_dir, "core")
    return check_folder(CapsuleFolder(task_dir))[0]


def _resume_line(folder: CapsuleFolder) -> str | None:
    declared = inspecting.declared_command(folder, "resume")
    return shell_words(*declared) if isinstance(declared, list) else declared
