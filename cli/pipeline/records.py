"""`t2a records`."""

from itertools import islice

from t2a.agents.ask import records as ledger_records
from t2a.capsule.reading.describe import one_line
from t2a.cli.options import Call, at_option, command, newest_option
from t2a.cli.output import finish, plural, say, say_styled, styled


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
