"""`t2a-memory revert`, and its report on an actor's work."""

from collections.abc import Iterator
from typing import Any

import click

from t2a.capsule.protocol.verdict import Verdict
from t2a.capsule.reading.describe import one_line
from t2a.capsule.tools.credit import named
from t2a.cli.memory.receipts import commit_line
from t2a.cli.options import TEXT, Call, by_option, command
from t2a.cli.output import finish, finish_with, plural, progress, say, say_list, say_verdict
from t2a.store.errors import shell_words
from t2a.store.format.event import Json


@command(
    "t2a-memory revert memory-3f9a1c07b2d4",
    "t2a-memory revert --by cursor --since 14d --dry-run",
    writes=True,
)
@click.argument("task_ids", metavar="[TASK_ID]...", nargs=-1)
@by_option("Undo all of this actor's changes. Others' corrections stay.")
@click.option(
    "--since", metavar="TIME", help="With --by: only from this ISO 8601 time, or an age such as 14d."
)
@click.option("--dry-run", is_flag=True, help="With --by: list what it would do, and change nothing.")
@click.option("--reason", default="", type=TEXT, help="With --by: recorded with the commit.")
@click.option("--expect", metavar="PLAN", help="With --by: undo several people's work, as it was listed.")
def revert(call: Call, task_ids: tuple[str, ...], by: str | None, **options: Any) -> None:
    """Undo tasks, such as an import, or all of one actor's work. The undo is one new commit."""
    if bool(task_ids) == (by is not None) or (task_ids and any(options.values())):
        raise click.UsageError(
            "Give either TASK_ID, or --by ACTOR. --since, --dry-run, --reason and --expect go with --by."
        )
    memory = call.memory()
    with progress():
        verdict = memory.revert(*task_ids) if by is None else memory.revert_by(by, **options)
    if by is None:
        finish_with(verdict)
    _say_incident(verdict)
    finish(verdict.to_json(), verdict.exit_code)


def _say_incident(verdict: Verdict) -> None:
    details = verdict.details
    if verdict.task_id:
        say_verdict(verdict._replace(details={"home": details.get("home")}))
    else:
        say("Dry run: nothing has changed." if details["dry_run"] else "Nothing has changed.")
        for reason in verdict.violations:
            waits = "It would wait for a person: " if verdict.status == "needs_approval" else ""
            say(f"  [{reason.check}] {waits}{reason.message}")
    verb = "Undid" if verdict.status == "committed" else "It would undo"
    count = len(details["tasks"]) - details["already_undone"]
    undone = f"{verb} {plural(count, 'commit')}, changing these memories"
    say_list(undone, list(map(_change, details["memories"])), None if details["dry_run"] else 50)
    if count and not details["memories"] and verdict.status != "rejected":
        say(f"\n{verb} {plural(count, 'commit')} that others had overwritten. No memory changes.")
    say_list("Corrected by others since, and kept", details["kept"])
    say_list("Who was shown those versions", list(_audience(details["shown"])))
    made = {commit["id"]: commit for each in details["shown"] for commit in each["commits"]}
    say_list("The project's commits that those sessions then made", list(map(commit_line, made.values())))
    derived = [f"{each['task_id']} by {each['actor']}: {each['summary']}" for each in details["derived"]]
    say_list("Written from capsules that showed them, and not undone", derived)
    if details["tasks"] and not details["shown"]:
        say("\nNo receipt or capsule records that anybody was shown them.")
    say(*details["notes"])
    if details["choices"] and not verdict.task_id:
        choices = [f"--by {shell_words(choice)}" for choice in details["choices"]]
        say_list(f"To undo them all, add --expect {details['plan']}. For one person's, use", choices, None)


def _change(change: Json) -> str:
    before, after = change["before"], change["after"]
    remarks = [after["status"]] if after["status"] != "active" or before["status"] != "active" else []
    if "pinned" in change["fields"]:
        remarks.append("pinned" if after["pinned"] else "unpinned")
    old, new = change["old"], after["statement"] if after["status"] == "pruned" else change["new"]
    lines = [(" ", after["statement"])] if old == new else [("-", old), ("+", new)]
    lines += [(" ", remark) for remark in change["remarks"]]
    return f"{change['id']} {', '.join(remarks)}".rstrip() + "".join(
        f"\n    {sign} {one_line(text, len(text))}" for sign, text in lines if text
    )


def _audience(showings: list[Json]) -> Iterator[str]:
    groups: dict[tuple[str, str], list[Json]] = {}
    for each in showings:
        where = f"capsule {each['task_id']}" if each["task_id"] else f"session {each['session']}"
        groups.setdefault((named(each["actor"], None, each["person"]), where), []).append(each)
    for (actor, where), seen in groups.items():
        names = list(dict.fromkeys(each["memory_id"] for each in seen))
        more = f" and {len(names) - 5:,} more" if names[5:] else ""
        yield f"{actor} on {seen[0]['at'][:10]}, in {where}: {', '.join(names[:5])}{more}"
