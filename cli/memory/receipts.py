"""`t2a-memory exposure` and `usage`: what the receipts of agents' sessions say."""

import click

from t2a.capsule.reading.describe import one_line
from t2a.capsule.tools.credit import named
from t2a.cli.options import TEXT, Call, command
from t2a.cli.output import finish, plural, say, say_list, to_the_second
from t2a.memory.sessions.exposure import exposure as showings_of
from t2a.memory.sessions.known import known_at
from t2a.memory.sessions.usage import usage as count
from t2a.memory.tables import queries
from t2a.store.format.event import Json

_MOST_RECALLED = 10
_MATCHES = {
    "same": "It was made during",
    "rewritten": "It is a rebased or amended copy of a commit that was made during",
    "squashed": "It is taken for a squash of commits that were made during",
}
_CANNOT_TELL = (
    "Cannot tell what its agent knew: no receipt here names this commit. It may be a person's own, or from a "
    "session that had no hooks, was shown nothing, or is not yet synced. For a squash, give --branch."
)


@command("t2a-memory exposure m-3f9a1c07b2d4", "t2a-memory exposure --commit HEAD")
@click.argument("memory_id", metavar="[ID]", required=False)
@click.option("--commit", type=TEXT, metavar="REV", help="Instead, list what this commit's agent was shown.")
@click.option("--branch", type=TEXT, metavar="NAME", help="With --commit: the branch that it squashes.")
def exposure(call: Call, memory_id: str | None, commit: str | None, branch: str | None) -> None:
    """List the sessions that were shown a memory, and the commits that they then made."""
    if commit is not None and memory_id is None:
        known = known_at(call.homes(), commit, branch)
        _say_known(known)
        finish(known)
    if memory_id is None or commit is not None or branch is not None:
        raise click.UsageError("Give either a memory's ID, or --commit REV.")
    workflow = call.homes().holding(queries.find, memory_id)
    name = workflow.read(lambda view: queries.find(view, memory_id).id)
    showings = workflow.read(lambda view: showings_of(view, [name]))
    for each in showings:
        where = f"task {each.task_id}" if each.task_id else f"session {each.session}"
        where += f" on {each.branch}" if each.branch else ""
        where += "" if each.event_id else " (no receipt yet)"
        when, who = to_the_second(each.at), named(each.actor, None, each.person)
        say(f"{when}  version {each.version}  {who}  by {one_line(f'{each.via}, {where}', 500)}")
        for made in each.commits:
            say(f"    then committed {commit_line(made)}")
    if not showings:
        say(f"No hook, MCP server or capsule is known to have shown {name}.")
    finish({"memory_id": name, "showings": [each._asdict() for each in showings]})


@command("t2a-memory usage --since 30d")
@click.option("--since", metavar="TIME", help="From this ISO 8601 time, or an age such as 30d.")
def usage(call: Call, since: str | None) -> None:
    """Report which memories were recalled, never shown or later corrected, and which rules fired."""
    found = count(call.homes(), since)
    period = f" since {found['since'][:10]}" if since else ""
    if not found["sessions"]:
        say(f"No session has left a receipt{period}. `t2a-memory install --hook` sets that up.")
        finish(found)
    say(f"{plural(found['sessions'], 'session')} left receipts{period}.")
    if (sent := found["bytes_sent"])["total"]:
        say(f"A session was sent {sent['median']:,} bytes at the median, and {sent['most']:,} at most.")
    say_list("Recalled most", list(map(_counted, found["recalled"])), _MOST_RECALLED)
    say_list("Never shown", list(map(_memory, found["never_shown"])))
    say_list("Shown, and later corrected", list(map(_counted, found["corrected"])))
    rules = [
        f"{plural(row['sessions'], 'session')}  {one_line(row['name'] or '(purged)')} "
        f"stopped {plural(row['stopped'], 'call')}. "
        f"In {row['changed_course']:,} of those sessions, the agent did not break it again."
        for row in found["rules"]
    ]
    say_list("Rules that fired", rules)
    say("\nThese are counts. They do not show whether an agent's work was better for it.")
    finish(found)


def commit_line(commit: Json) -> str:
    branch = f" on {commit['branch']}" if commit["branch"] else ""
    return one_line(f"{commit['id'][:10]}{branch}: {commit['subject']}", 300)


def _say_known(known: Json) -> None:
    say(f"Commit {known['commit'][:10]}: {known['subject']}")
    if not known["match"]:
        return say(_CANNOT_TELL)
    say(f"{_MATCHES[known['match']]}:")
    for each in known["sessions"]:
        who, pending = named(each["actor"], each["signer"], each["person"]), " (still open)" * each["is_open"]
        say(f"  session {one_line(each['session'])} of {who}{pending}")
        for made in each["commits"]:
            say(f"    {commit_line(made)}")
    if known["sessions"][1:] and known["match"] == "same":
        say("These were open in one checkout at once. Cannot tell which made it, so all are listed.")
    memories = [f"version {row['version']} of {_memory(row)}" for row in known["memories"]]
    say_list("Memories shown by then", memories, None)
    rules = [
        one_line(f"{row['name']}, version {row['version']}{_fate(row)}: {row['reason']}", 500)
        for row in known["rules"]
    ]
    return say_list("Rules that had fired by then", rules, None)


def _counted(row: Json) -> str:
    return f"{plural(row['sessions'], 'session')}  {_memory(row)}"


def _memory(row: Json) -> str:
    now = f"\n    now: {one_line(row['now'], 300)}" if row.get("now") else ""
    return f"{row['memory_id']}{_fate(row)}: {one_line(row['statement'] or '(purged)', 300)}{now}"


def _fate(row: Json) -> str:
    if row.get("fate") == "doubted":
        return " [the code that it cites has since changed]"
    return f" [since {row['fate']}]" if row.get("fate") else ""
