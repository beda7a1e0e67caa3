"""`t2a log` and `t2a show`."""

import json
import sys
from functools import partial
from itertools import islice
from typing import Any

import click

from t2a.capsule.protocol.screening import IncompleteCopy, secret_in
from t2a.capsule.reading import describe
from t2a.capsule.tools.credit import events_by, for_person, named
from t2a.capsule.tools.task import Task, find_task, load_task
from t2a.capsule.workflow.workflow import Workflow
from t2a.cli.options import TEXT, Call, by_option, command, newest_option, secrets_option
from t2a.cli.output import finish, indented, say, say_json, say_styled, styled, to_the_second
from t2a.store import clock
from t2a.store.cache.view import View
from t2a.store.errors import InputError, UnknownId
from t2a.store.format.event import TYPES, Event, Json

_COLOURS = {"commit": "green", "purge": "red", "approval": "magenta", "merge": "blue"}
_LONGEST_TEXT = 20_000


@command("t2a log -n 20", "t2a log --type commit --since 7d", "t2a log --by cursor --grep staging")
@click.option(
    "--type", "types", multiple=True, type=click.Choice(TYPES), metavar="TYPE", help="Only this type."
)
@click.option("--task", metavar="TASK_ID", help="Only this task's events.")
@by_option("Only this actor's events, and the commits that it proposed.")
@click.option("--grep", type=TEXT, metavar="TEXT", help="Only events that contain this text, ignoring case.")
@click.option("--since", metavar="TIME", help="From this ISO 8601 time, or an age such as 7d.")
@click.option("--until", metavar="TIME", help="Up to this time.")
@newest_option
@click.option("--reverse", is_flag=True, help="Oldest first.")
@click.option("--actor", type=TEXT, metavar="NAME", help="Only this actor's events.")
def log(call: Call, task: str | None, by: str | None, grep: str | None, **options: Any) -> None:
    """List events, newest first. --json prints one object per line."""
    workflow = call.homes().holding(find_task, task) if task else call.workflow()
    since, until = options["since"], options["until"]
    start = clock.require_time(since, day_starts=True).timestamp() if since else None
    end = clock.require_time(until).timestamp() if until else None

    def entries(view: View) -> list[Json]:
        task_id = _whole_task_id(view, task) if task else None
        listing = view.events if by is None else partial(events_by, view, by)
        events = listing(types=options["types"], task_id=task_id, actor=call.actor, since=start, until=end)
        if grep is not None:
            events = (event for event in events if describe.mentions(workflow, view, event, grep))
        return [describe.entry(workflow, view, event) for event in islice(events, options["limit"])]

    listed = workflow.read(entries)
    actor_width = max((len(_who(entry)) for entry in listed), default=0)
    task_width = max((len(entry["task_id"] or "") for entry in listed), default=0)
    for entry in reversed(listed) if options["reverse"] else listed:
        if call.as_json:
            say_json(entry)
            continue
        say_styled(
            styled(entry["id"][:10], fg="yellow"),
            to_the_second(entry["at"]),
            styled(_who(entry).ljust(actor_width), fg="cyan"),
            styled(entry["type"].ljust(10), fg=_colour(entry)),
            styled((entry["task_id"] or "").ljust(task_width), dim=True),
            styled(entry["summary"] + _remarks(entry)),
        )


@command("t2a show memory-3f9a1c07b2d4", "t2a show 8c41e0a7")
@click.argument("name", metavar="ID", type=TEXT)
@click.option("--patch", is_flag=True, help="Print only a checked record's hunks, as a diff for `git apply`.")
@secrets_option
def show(call: Call, name: str, patch: bool, with_secrets: bool) -> None:
    """Show one event, or all the events of one task, with their texts."""
    if patch:
        _say_patch(call, name, with_secrets)
        return
    workflow = call.homes().holding(find_event_or_task, name)
    shown = workflow.read(lambda view: _event_or_task(workflow, view, name, with_secrets))
    if "events" in shown:
        say(f"Task {shown['task_id']} of {shown['tool']}\n")
    for entry in shown.get("events", [shown]):
        _say_event(entry, in_full="events" not in shown)
    finish(shown)


def _say_patch(call: Call, task_id: str, with_secrets: bool) -> None:
    from t2a.agents.ask import stored_patch
    from t2a.agents.ask.records import PATCH_TEXT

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


def find_event_or_task(view: View, name: str) -> Event | Task:
    if not load_task(view, name) and (event := view.find(name)):
        return event
    try:
        return find_task(view, name)
    except InputError:
        raise UnknownId("event or task", name) from None


def _whole_task_id(view: View, name: str) -> str:
    try:
        return find_task(view, name).id
    except InputError:
        return name  # A filter that matches nothing is no error.


def _event_or_task(workflow: Workflow, view: View, name: str, with_secrets: bool) -> Json:
    full_entry = partial(describe.full_entry, workflow, view, with_secrets=with_secrets)
    if isinstance(found := find_event_or_task(view, name), Event):
        return full_entry(found)
    return {"task_id": found.id, "tool": found.tool, "events": list(map(full_entry, found.events))}


def _say_event(entry: Json, *, in_full: bool) -> None:
    say_styled(
        styled(entry["type"], fg=_colour(entry), bold=True),
        styled(entry["id"] if in_full else entry["id"][:10], fg="yellow"),
        styled(f"by {_who(entry)} at {to_the_second(entry['at'])}{_remarks(entry)}"),
    )
    if in_full:
        fields = {"task": entry["task_id"], "parents": " ".join(entry["parents"]), "git": entry["git_commit"]}
        fields |= {"Git identity": entry["person"], "vouched for by": entry["vouched_by"]}
        for name, value in {**fields, **entry["data"], **entry["assets"]}.items():
            if value:
                say(f"  {name}: {_bounded(value if isinstance(value, str) else json.dumps(value))}")
    if entry["type"] != "input" or not entry["texts"] or entry["void"]:
        say(f"  {entry['summary']}")
    # In a task's story, the envelope and the thousandth text of an import would bury what happened.
    texts = [(name, text) for name, text in entry["texts"].items() if in_full or name != "task.json"]
    for name, text in texts if in_full else texts[:20]:
        body = "(purged)" if text is None else text.rstrip()
        say(f"  {name}:\n    {indented(body if in_full else _bounded(body), '    ')}")
    if texts[20:] and not in_full:
        say(f"  and {len(texts) - 20:,} more texts: `t2a show {entry['id'][:10]}`")
    say("")


def _bounded(text: str) -> str:
    return text if len(text) <= _LONGEST_TEXT else f"{text[:_LONGEST_TEXT]}... (--json prints all of it)"


def _who(entry: Json) -> str:
    return for_person(entry["proposed_by"] or named(entry["actor"], entry["signer"]), entry["person"])


def _remarks(entry: Json) -> str:
    remarks = [f"{fate} by {entry[f'{fate}_by']}" for fate in ("approved", "undone") if entry[f"{fate}_by"]]
    writer = named(entry["actor"], entry["signer"])
    if not entry["approved_by"] and entry["proposed_by"] not in (None, writer):
        remarks.insert(0, f"committed by {writer}")
    return f" ({', '.join(remarks)})" if remarks else ""


def _colour(entry: Json) -> str | None:
    return "red" if entry["outcome"] in ("rejected", "denied", "withheld") else _COLOURS.get(entry["type"])
