"""The API for tool authors: put a question to the calling agent, in place of a call to a model."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Generic, cast

from pydantic_core import to_jsonable_python
from typing_extensions import TypeVar

from t2a.capsule.authoring.record_type import AuthoredTool
from t2a.capsule.protocol import limits
from t2a.capsule.protocol.core_check import check_folder
from t2a.capsule.protocol.folder import (
    TASK_DIR,
    TASK_FILE,
    CapsuleFolder,
    Handoff,
    folder_named,
    task_file,
    write_files,
)
from t2a.capsule.protocol.json_text import answer_bytes, dump_json, parse_json
from t2a.capsule.protocol.schema_check import check_against
from t2a.capsule.protocol.screening import secret_in
from t2a.capsule.protocol.verdict import Refused, Verdict
from t2a.capsule.tools.added_checks import Fault
from t2a.capsule.tools.task import INPUT_TEXT, Erased, answer_behind
from t2a.capsule.tools.tool import Capsule
from t2a.capsule.workflow import judge
from t2a.capsule.workflow.submit_folder import submit_folder
from t2a.capsule.workflow.workflow import Workflow
from t2a.store import disk
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.home import FOLDER, Home, find_home, home_of_task

T = TypeVar("T", default=Any)
PathName = str | os.PathLike[str]


class Question(Generic[T]):
    """One step of a tool that needs reasoning: `issue` hands it to the agent, and `answer` takes the result.

    `output` is a pydantic model, any other type that pydantic can validate, or a JSON Schema.
    Each of `checks` is called with the typed answer and the inputs, and yields a message, or a JSON Pointer
    and a message, for each fault. `resume` is the command that the agent runs next, with `{task_dir}` for the
    capsule's folder. `ledger` is a home in which to record every step, or True for the usual one; without
    it, capsules are plain folders in `tasks`, by default ./.t2a/tasks.
    """

    def __init__(
        self,
        name: str,
        prompt: str,
        output: type[T] | Mapping[str, Any] | bool,
        *,
        checks: Sequence[Callable[[T, Any], Iterable[Fault] | None]] = (),
        resume: Sequence[str] = (),
        ledger: bool | PathName | None = None,
        tasks: PathName | None = None,
    ) -> None:
        if ledger and tasks:
            raise InputError("Give `ledger` or `tasks`, not both: a ledger keeps capsules in its own home.")
        self._tool = AuthoredTool(name, output, checks, resume)
        self._prompt = prompt
        self._ledger = ledger
        self._tasks = tasks

    def issue(self, inputs: Any) -> Handoff:
        """Write a capsule that holds `inputs` as input.json. Raises Refused if it would hold a secret."""
        files = self._files(inputs)
        screened = {**files, "the resume command": " ".join(self._tool.resume_command).encode()}
        if self._ledger:
            with self._workflow() as workflow:
                request = {INPUT_TEXT: files["input.json"]}
                return workflow.hand_off(self._tool, request, lambda *_: Capsule(files), also_screen=screened)
        task_id = f"{self._tool.name}-{os.urandom(6).hex()}"
        for name, text in screened.items():
            if violation := secret_in(text, name):
                raise Refused(Verdict("rejected", task_id, (violation,)))
        validate = ("t2a", "validate", "--no-record", TASK_DIR)
        files[TASK_FILE] = task_file(task_id, self._tool.name, [*files], validate, self._tool.resume_command)
        folder = self._tasks_folder() / task_id
        try:
            if self._tasks is None and not folder.parent.exists():
                disk.make_private(folder.parent.parent)
                write_files(folder.parent, {".gitignore": b"*\n"})
            write_files(folder, files)
        except OSError as error:
            raise InputError(
                f"Cannot write the capsule {folder}: {error.strerror}. Run the tool in a writable folder."
            ) from None
        return Handoff(task_id, folder, files)

    def answer(self, task_dir: PathName) -> T:
        """Check the capsule's output.json, and return it typed. A ledger commits it. Calling again is safe.

        Raises Refused, whose `verdict` says what to repair, while the answer is missing or rejected.
        """
        if not self._ledger:
            return self._checked(CapsuleFolder(task_dir), None)
        with self._workflow(home_of_task(folder_named(task_dir))) as workflow:
            return self._committed(workflow, submit_folder(workflow, task_dir))

    def submit(self, task_id: str, output: Any) -> T:
        """Do as `answer` does, for an answer that came inline: a JSON value, or its text or bytes."""
        # The id may come from a remote caller, and must never act as a path.
        if not re.fullmatch(f"{self._tool.name}-[0-9a-f]{{12}}", task_id):
            raise InputError(f"{task_id!r:.80} is no task of {self._tool.name}. Give the handoff's task_id.")
        if not self._ledger:
            return self._checked(CapsuleFolder(self._tasks_folder() / task_id), answer_bytes(output))
        with self._workflow() as workflow:
            return self._committed(workflow, workflow.submit(task_id, answer_bytes(output)))

    def answers(self, at: str | None = None) -> dict[str, T]:
        """Return the committed answers by task id, oldest first. `at` is an event id or a time.

        Purged ones are left out.
        """
        if not self._ledger:
            raise InputError("Only a ledger keeps answers. Give the Question `ledger=True`.")

        def recorded(view: View) -> dict[str, bytes | None]:
            return {c.task_id or "": answer_behind(view, c) for c in view.commits(self._tool.name)}

        with self._workflow() as workflow:
            texts = workflow.read(recorded, at)
        return {task: self._tool.typed(parse_json(text)) for task, text in texts.items() if text}

    def _files(self, inputs: Any) -> dict[str, bytes]:
        self._tool.require_usable_schema()
        try:
            content = dump_json(to_jsonable_python(inputs))
            parse_json(content)
        except ValueError as error:
            raise InputError(f"The inputs cannot be written as JSON: {error}") from None
        files = {
            "prompt.md": self._prompt.rstrip("\n").encode(errors="backslashreplace") + b"\n",
            "input.json": content,
            "output.schema.json": dump_json(self._tool.schema),
        }
        for name, text in files.items():
            if len(text) > limits.CAPSULE_FILE_BYTES:
                most = limits.CAPSULE_FILE_BYTES >> 20
                raise InputError(f"{name} would be over the limit of {most} MiB. Split the task.")
        return files

    def _tasks_folder(self) -> Path:
        return Path(os.path.abspath(os.path.expanduser(self._tasks or Path(FOLDER, "tasks"))))

    def _workflow(self, owner: Home | None = None) -> Workflow:
        named = None if isinstance(self._ledger, bool) else self._ledger
        return Workflow(owner or find_home(named), tools=[self._tool])

    def _committed(self, workflow: Workflow, verdict: Verdict) -> T:
        """Read a committed answer from the ledger, since the folder may have changed since."""
        commit = workflow.read(lambda view: view.commit_of(verdict.task_id))
        if verdict.status != "committed" or commit is None:
            raise Refused(verdict)
        text = workflow.read(lambda view: answer_behind(view, commit))
        if text is None:
            raise Erased(commit)
        return cast(T, self._tool.typed(parse_json(text)))

    def _checked(self, folder: CapsuleFolder, output: bytes | None) -> T:
        folder.require_present()
        if not folder.violations and folder.task.get("tool") != {"name": self._tool.name}:
            raise InputError(
                f"{self._tool.name} did not issue {folder.path}. `t2a inspect DIR` says which tool did."
            )
        verdict, answer = check_folder(folder, output)
        if verdict.status == "accepted":
            # No record vouches for the folder's schema, so the tool's own has the last word.
            faults = check_against(self._tool.schema, answer) or self._tool.faults(answer, _inputs_in(folder))
            if not faults:
                return cast(T, self._tool.typed(answer))
            reasons = judge.rejection(self._tool, None, "domain", faults).violations
            verdict = folder.report(Verdict("rejected", verdict.task_id, reasons))
        raise Refused(verdict)


def _inputs_in(folder: CapsuleFolder) -> Any:
    name = folder.names["input"]
    try:
        return parse_json(folder.files.get(name, b""))
    except ValueError:
        raise InputError(f"{folder.path / name} is missing or damaged. Issue the capsule again.") from None
