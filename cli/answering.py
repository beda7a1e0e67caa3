"""Take an agent's answer to a capsule: `t2a-memory validate` and `commit`, and steps that `t2a` shares."""

from contextlib import suppress
from pathlib import Path
from typing import NoReturn

import click

from t2a.capsule.protocol import limits
from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.tools.task import Erased
from t2a.capsule.workflow.steps import Stage
from t2a.capsule.workflow.submit_folder import submit_folder
from t2a.cli.options import Call, command, read_bytes, task_dir_argument
from t2a.cli.output import finish, indented, say, say_verdict
from t2a.store.errors import shell_words

output_option = click.option(
    "--output", "answer_file", metavar="FILE", help="Take the answer from this file, or from stdin for `-`."
)


@command("t2a-memory validate ~/.t2a/tasks/memory-3f9a1c07b2d4", writes=True)
@task_dir_argument
@output_option
def validate(call: Call, task_dir: Path, answer_file: str | None) -> None:
    """Check an answer against the schema and the memory checks, and commit nothing."""
    finish_answer(call, submit(call, task_dir, "domain", answer_file), task_dir)


@command(
    "t2a-memory commit ~/.t2a/tasks/memory-3f9a1c07b2d4",
    "t2a-memory commit ~/.t2a/tasks/memory-3f9a1c07b2d4 --output - < answer.json",
    writes=True,
)
@task_dir_argument
@output_option
def commit(call: Call, task_dir: Path, answer_file: str | None) -> None:
    """Validate an answer, and commit it. Trying again with the same answer is safe."""
    finish_answer(call, submit(call, task_dir, "commit", answer_file), task_dir)


def submit(call: Call, task_dir: Path, stage: Stage, answer_file: str | None = None) -> Verdict:
    """Take the folder's output.json, or `answer_file` in its place, as far as `stage`."""
    answer = None if answer_file is None else read_bytes(answer_file, limits.CAPSULE_FILE_BYTES)
    return submit_folder(call.workflow(task_dir), task_dir, stage, answer)


def finish_answer(call: Call, verdict: Verdict, task_dir: Path | None = None) -> NoReturn:
    """Print a verdict, with the next step."""
    is_about_answer = not any(v.check in ("agent_command", "specialist") for v in verdict.violations)
    say_verdict(verdict, "output.json" if is_about_answer else "")
    details = verdict.details
    if "claim" in details:
        say(f"  {indented(details['claim'])}")
    if details.get("hunks"):
        from t2a.agents.ask.stored_patch import apply_command

        workflow = call.workflow(task_dir)
        with suppress(Erased):
            line = workflow.read(lambda view: apply_command(view, workflow.home, verdict.task_id))
            say(f"  No file was changed. To apply it: {line}")
    if "answers" in details:
        say(f"  Once it is approved: {shell_words('t2a', 'answer', details['task_dir'])}")
    finish(verdict.to_json(), verdict.exit_code)
