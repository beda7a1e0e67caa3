"""`t2a rule`."""

import json
from collections.abc import Callable, Sequence
from typing import TypeVar

import click

from t2a.agents.rules.language import BLOCK, Breach, FileEdit, ToolRule, command_line
from t2a.agents.rules.reading import OFTEN, Standing, in_force, require_fetched, standings
from t2a.cli import output
from t2a.cli.memory.publishing import annotation, at_most_ten, listing
from t2a.cli.options import TEXT, Call, command, inline_option
from t2a.cli.program import examples
from t2a.memory.evidence.project import Project
from t2a.records.model import RULE_TOOL
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Json

T = TypeVar("T")
_LISTED = 100


@click.group(epilog=examples("t2a rule add no-force-push.json", "t2a rule check --base origin/main"))
def rule() -> None:
    """Keep rules that stop an agent's tool calls."""


@command("t2a rule add no-force-push.json", writes=True, group=rule)
@click.argument("file", metavar="FILE|-")
def add(call: Call, file: str) -> None:
    """Propose a rule, which then waits for approval (exit 3). Reusing a name makes a new version.

    \b
    {"name": "no-force-push", "reason": "Push a new commit.", "effect": "block",
     "command": ["git", "push", ["--force", "-f"]],
     "breaks": ["git push -f"], "passes": ["git push"]}
    """
    from t2a.agents.rules.tool import propose
    from t2a.cli.records.edit import read_json

    if verdict := propose(call.workflow(), read_json(file)):
        output.finish(verdict, call.as_json)
    if call.as_json:
        return output.say_json({"status": "unchanged"})
    return output.say("That rule is in force already.")


@command("t2a rule remove no-force-push", writes=True, group=rule)
@click.argument("name", type=TEXT)
def remove(call: Call, name: str) -> None:
    """Propose to end a rule, and wait for a person (exit 3). Its history stays."""
    from t2a.agents.rules.tool import propose_removal

    homes = call.homes()
    workflow = homes.named(_named(call, name)[0][0])
    output.finish(homes.labelled(workflow, propose_removal(workflow, name)), call.as_json)


@command("t2a rule list", name="list", group=rule)
def list_(call: Call) -> None:
    """List the rules in force, who approved each, and how often it has fired."""
    _warn_of_missing(call)
    found = _read(call, standings)
    if call.as_json:
        return output.say_json({"rules": [_as_json(*each) for each in found]})
    lines = [_summary(*each) for each in found]
    return output.say("\n".join(lines) or "No rule is in force. `t2a rule add` and `suggest` propose some.")


@command("t2a rule show no-force-push", group=rule)
@click.argument("name", type=TEXT)
def show(call: Call, name: str) -> None:
    """Print a rule in full, who approved it, and when it fired."""
    found = _named(call, name)
    if call.as_json:
        return output.say_json(_as_json(*found[0]))
    for home, standing in found:
        output.say(_summary(home, standing))
        for field, value in standing.rule.to_json().items():
            if field not in ("name", "reason", "effect"):
                output.say(f"  {field}: {json.dumps(value, ensure_ascii=False)}")
        output.say(f"  proposed by {standing.proposed_by}, in {standing.task_id}")
    return None


@command('t2a rule test "git push -f"', "t2a rule test --path src/app.py --line 'print(1)'", group=rule)
@click.argument("text", metavar="[COMMAND]", required=False, type=TEXT)
@click.option("--path", type=TEXT, metavar="FILE", help="Test an edit of this file.")
@click.option("--line", "lines", multiple=True, type=TEXT, help="A line that the edit adds; repeatable.")
def test(call: Call, text: str | None, path: str | None, lines: Sequence[str]) -> None:
    """Say which rules a command or an edit would break, and exit 1 if there are any. Nothing is run."""
    from t2a.agents.rules.checkout import paths_in

    if (text is None) == (path is None) or (lines and path is None):
        raise InputError("Give either a command in quotes, or --path FILE with any --line TEXT.")
    homes, broken = call.homes(), []
    added = [line for given in lines for line in given.split("\n")]
    for reading in homes.read(in_force):
        rules = [each.rule for each in reading.result]
        paths = paths_in(homes.named(reading.home).home, path) if path else ()
        calls = [command_line(text, rules)] if text else [FileEdit.adding(each, added) for each in paths]
        broken += [each.screened() for each in rules if any(map(each.is_broken_by, calls))]
    if not broken:
        require_fetched(call.home())
    _warn_of_missing(call)
    if call.as_json:
        output.say_json({"broken": [each.to_json() for each in broken]})
    else:
        output.say("\n".join(map(_heading, broken)) or "It breaks no rule.")
    if broken:
        raise click.exceptions.Exit(1)


@command("t2a rule check --base origin/main --format github", group=rule)
@click.option("--base", required=True, type=TEXT, metavar="REV", help="The branch to compare with.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "markdown", "github"]),
    default="text",
    help="For a pull request, without personal rules: markdown is its comment, github annotates its lines.",
)
def check(call: Call, base: str, form: str) -> None:
    """Check a branch's added lines and changed paths, and exit 1 if one breaks a `block` rule.

    Uncommitted changes count too, so this catches an edit that was made through the shell.
    """
    from t2a.agents.rules.checkout import branch_edits

    call = call if form == "text" else call.for_publishing()
    home = call.home()
    require_fetched(home)
    edits = branch_edits(str(Project(home).top), base)
    rules = [each.rule for _, each in _read(call, in_force)]
    found = [(each.screened(), breach) for each in rules for edit in edits for breach in each.breaches(edit)]
    found.sort(key=lambda pair: pair[0].effect != BLOCK)
    blocked = sum(each.effect == BLOCK for each, _ in found)
    reminded = len(found) - blocked
    summary = f"{output.plural(blocked, 'change')} against `block` rules, {reminded:,} against `remind`."
    if call.as_json:
        listed = [{"rule": r.name, "effect": r.effect, "reason": r.reason, **b._asdict()} for r, b in found]
        output.say_json({"breaches": listed})
    elif form == "markdown":
        output.say("\n\n".join(["## Rules", *listing([_reported(*pair, form) for pair in found]), summary]))
    elif form == "github":
        output.say("\n".join([*at_most_ten([_reported(*pair, form) for pair in found]), summary]))
    else:
        lines = [_reported(*pair, form) for pair in found[:_LISTED]]
        more = f" The first {_LISTED} are listed; --json gives all." if found[_LISTED:] else ""
        output.say("\n".join([*lines, summary + more]))
    if blocked:
        raise click.exceptions.Exit(1)


@command("t2a rule suggest", writes=True, group=rule)
@inline_option
def suggest(call: Call, inline: bool) -> None:
    """Ask the calling agent to propose rules from the rule files, pins, decisions and lessons.

    `t2a commit DIR` takes the answer. Each rule then waits for its own approval.
    """
    from t2a.agents.rules.suggest import suggest as issue

    output.say_handoff(issue(call.workflow()), inline, "There is no rule file, pin, decision or lesson here.")


def _read(call: Call, reader: Callable[[View], list[T]]) -> list[tuple[str | None, T]]:
    return [(reading.home, each) for reading in call.homes().read(reader) for each in reading.result]


def _warn_of_missing(call: Call) -> None:
    """Mention the rules that a reader may expect, but that are not in force here."""
    from t2a.capsule.workflow.approvals import queue

    call.warn_if_unfetched()
    if count := sum(held.task.tool == RULE_TOOL for _, held in _read(call, queue)):
        output.warn(f"Rule changes waiting for approval, so not in force: {count:,}. See `t2a approvals`.")


def _named(call: Call, name: str) -> list[tuple[str | None, Standing]]:
    """Find the project's rule of this name, and then the user's."""
    if found := [(home, each) for home, each in _read(call, standings) if each.rule.name == name]:
        return found
    raise InputError(f"No rule {name!r:.80} is in force. `t2a rule list` names those that are.")


def _as_json(home: str | None, standing: Standing) -> Json:
    return standing.to_json() | ({"home": home} if home else {})


def _heading(each: ToolRule) -> str:
    return f"{each.name} ({each.effect}): {output.indented(each.reason, '    | ')}"


def _summary(home: str | None, standing: Standing) -> str:
    counts = standing.to_json()
    facts = [
        f"{home or ''} version {standing.version}".strip(),
        f"approved by {standing.approved_by} on {standing.approved_at[:10]}",
        f"fired {output.plural(counts['fired'], 'time')}",
        f"retried in {output.plural(counts['retried'], 'session')}",
    ]
    often = f"\n  FIRES OFTEN: {OFTEN} times or more this week. Check that it stops only what it should."
    return f"{_heading(standing.rule)}\n  {', '.join(facts)}{often if standing.fires_often else ''}"


def _reported(each: ToolRule, breach: Breach, form: str) -> str:
    if form == "github":
        level = "error" if each.effect == BLOCK else "warning"
        return annotation(breach.path, breach.line, f"Rule {each.name}", each.reason, level)
    place = output.indented(breach.path) + (f":{breach.line}" if breach.line else "")
    return f"{place}: {_heading(each)}" + (f"\n+ {breach.text[:200]}" if breach.text else "")
