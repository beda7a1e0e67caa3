"""`t2a records`, and the diff of `t2a show --patch`."""

import sys
from itertools import islice

from t2a.agents.ask import records as ledger_records
from t2a.capsule.protocol.screening import IncompleteCopy, secret_in
from t2a.capsule.reading.describe import one_line
from t2a.capsule.tools.task import find_task
from t2a.cli.options import Call, at_option, command, newest_option
from t2a.cli.output import finish, plural, say, say_json, say_styled, styled
from t2a.store.cache.view import View


@command("t2a records", "t2a records -n 5 --json")
@newest_option
@at_option
def records(call: Call, limit: int | None, at: str | None) -> None:
    """List the accepted answers to `t2a ask`, newest first."""
    listed, label = call.workflow().read(
        lambda view: (list(islice(ledger_records.entries(view), limit)), view.label), at
    )
    if label:
        say(f"As of {label}")
    for entry in listed:
        hunks = f", {plural(entry['hunks'], 'hunk')}" if entry["hunks"] else ""
        origin = f"{entry['at'][:10]} {entry['kind']} by {entry['specialist']}{hunks}"
        say_styled(styled(entry["task_id"], fg="yellow"), styled(origin))
        say(f"  Task:  {one_line(entry['objective'] or '(purged)', 200)}")
        say(f"  Claim: {one_line(entry['claim'] or '(purged)', 200)}")
    if not listed:
        say("There are no checked records. `t2a ask` starts a task.")
    finish({"records": listed, **({"as_of": label} if label else {})})


def say_patch(call: Call, task_id: str, with_secrets: bool) -> None:
    from t2a.agents.ask import stored_patch
    from t2a.agents.ask.names import PATCH_TEXT

    def look(view: View) -> bytes:
        diff, commit = stored_patch.patch(view, task_id), view.commit_of(find_task(view, task_id).id)
        # One that was not stored is made from the user's own files, and may quote what they hold.
        if commit and PATCH_TEXT in commit.texts and not with_secrets and secret_in(diff):
            raise IncompleteCopy(f"`t2a purge {task_id}`")
        return diff

    diff = call.homes().holding(find_task, task_id).read(look)
    if call.as_json:
        say_json({"task_id": task_id, "patch": diff.decode(errors="surrogateescape")})
    elif sys.stdout.isatty():
        say(diff.decode(errors="backslashreplace").replace("\r\n", "\n").removesuffix("\n"))
    else:
        sys.stdout.buffer.write(diff)  # `git apply` needs every byte as it is.
