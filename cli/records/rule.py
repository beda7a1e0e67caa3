"""`t2a rule`."""

import json
from collections.abc import Callable, Sequence
from typing import TypeVar

import click

from t2a.agents.rules.checkout import branch_edits, paths_in
from t2a.agents.rules.language import BLOCK, Breach, FileEdit, ToolRule, command_line
from t2a.agents.rules.reading import OFTEN, RuleStanding, in_force, require_fetched, standings
from t2a.capsule.workflow.approvals import queue
from t2a.cli.memory.publishing import FORMS, annotation, format_option, publish
from t2a.cli.options import TEXT, Call, command, command_group, inline_option
from t2a.cli.output import finish, finish_with, indented, plural, say, say_first, say_handoff, warn
from t2a.memory.evidence.project import Project
from t2a.records.model import RULE_TOOL
from t2a.store.cache.view import View
from t2a.store.errors import InputError
from t2a.store.format.event import Json

T = TypeVar("T")
_LISTED = 100


rule = command_group(
    "rule",
    "Keep rules that stop an agent's tool calls.",
    "t2a rule add no-force-push.json",
    "t2a rule check --base origin/main",
)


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
        finish_with(verdict)
    say("That rule is in force already.")
    finish({"status": "unchanged"})


@command("t2a rule remove no-force-push", writes=True, group=rule)
@click.argument("name", type=TEXT)
def remove(call: Call, name: str) -> None:
    """Propose to end a rule, and wait for a person (exit 3). Its history stays."""
    from t2a.agents.rules.tool import propose_removal

    homes = call.homes()
    workflow = homes.named(_named(call, name)[0][0])
    finish_with(homes.labelled(workflow, propose_removal(workflow, name)))


@command("t2a rule list", group=rule)
def list_(call: Call) -> None:
    """List the rules in force, who approved each, and how often it has fired."""
    _warn_of_missing(call)
    found = _read(call, standings)
    lines = [_summary(*each) for each in found]
    say("\n".join(lines) or "No rule is in force. `t2a rule add` and `suggest` propose some.")
    finish({"rules": [_as_json(*each) for each in found]})


@command("t2a rule show no-force-push", group=rule)
@click.argument("name", type=TEXT)
def show(call: Call, name: str) -> None:
    """Print a rule in full, who approved it, and when it fired."""
    found = _named(call, name)
    for home, standing in found:
        say(_summary(home, standing))
        for field, value in standing.rule.to_json().items():
            if field not in ("name", "reason", "effect"):
                say(f"  {field}: {json.dumps(value, ensure_ascii=False)}")
        say(f"  proposed by {standing.proposed_by}, in {standing.task_id}")
    finish(_as_json(*found[0]))


@command('t2a rule test "git push -f"', "t2a rule test --path src/app.py --line 'print(1)'", group=rule)
@click.argument("text", metavar="[COMMAND]", required=False, type=TEXT)
@click.option("--path", type=TEXT, metavar="FILE", help="Test an edit of this file.")
@click.option("--line", "lines", multiple=True, type=TEXT, help="A line that the edit adds; repeatable.")
def test(call: Call, text: str | None, path: str | None, lines: Sequence[str]) -> None:
    """Say which rules a command or an edit would break, and exit 1 if there are any. Nothing is run."""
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
    say("\n".join(map(_heading, broken)) or "It breaks no rule.")
    finish({"broken": [each.to_json() for each in broken]}, 1 if broken else 0)


@command("t2a rule check --base origin/main --format github", group=rule)
@click.option("--base", required=True, type=TEXT, metavar="REV", help="The branch to compare with.")
@format_option(f"For a pull request, without personal rules: {FORMS}", "github")
def check(call: Call, base: str, form: str) -> None:
    """Check a branch's added lines and changed paths, and exit 1 if one breaks a `block` rule.

    Uncommitted changes count too, so this catches an edit that was made through the shell.
    """
    call = call if form == "text" else call.for_publishing()
    home = call.home()
    require_fetched(home)
    edits = branch_edits(str(Project(home).top), base)
    rules = [each.rule for _, each in _read(call, in_force)]
    found = [(each.screened(), breach) for each in rules for edit in edits for breach in each.breaches(edit)]
    found.sort(key=lambda pair: pair[0].effect != BLOCK)
    blocked = sum(each.effect == BLOCK for each, _ in found)
    reminded = len(found) - blocked
    summary = f"{plural(blocked, 'change')} against `block` rules, {reminded:,} against `remind`."
    lines = [_breach_line(*pair) for pair in found]
    if form == "text":
        say_first(lines, indent="", most=_LISTED)
        say(summary)
    else:
        publish(form, {"Rules": lines}, [_annotation(*pair) for pair in found], summary)
    listed = [{"rule": r.name, "effect": r.effect, "reason": r.reason, **b._asdict()} for r, b in found]
    finish({"breaches": listed}, 1 if blocked else 0)


@command("t2a rule suggest", writes=True, group=rule)
@inline_option
def suggest(call: Call, inline: bool) -> None:
    """Ask the calling agent to propose rules from the rule files, pins, decisions and lessons.

    `t2a commit DIR` takes the answer. Each rule then waits for its own approval.
    """
    from t2a.agents.rules.suggest import suggest as issue

    say_handoff(issue(call.workflow()), inline, "There is no rule file, pin, decision or lesson here.")


def _read(call: Call, reader: Callable[[View], list[T]]) -> list[tuple[str | None, T]]:
    return [(reading.home, each) for reading in call.homes().read(reader) for each in reading.result]


def _warn_of_missing(call: Call) -> None:
    """Mention the rules that a reader may expect, but that are not in force here."""
    call.warn_if_unfetched()
    if count := sum(held.task.tool == RULE_TOOL for _, held in _read(call, queue)):
        warn(f"Rule changes waiting for approval, so not in force: {count:,}. See `t2a approvals`.")


def _named(call: Call, name: str) -> list[tuple[str | None, RuleStanding]]:
    """Find the project's rule of this name, and then the user's."""
    if found := [(home, each) for home, each in _read(call, standings) if each.rule.name == name]:
        return found
    raise InputError(f"No rule {name!r:.80} is in force. `t2a rule list` names those that are.")


def _as_json(home: str | None, standing: RuleStanding) -> Json:
    return standing.to_json() | ({"home": home} if home else {})


def _heading(each: ToolRule) -> str:
    return f"{each.name} ({each.effect}): {indented(each.reason, '    | ')}"


def _summary(home: str | None, standing: RuleStanding) -> str:
    counts = standing.to_json()
    facts = [
        f"{home or ''} version {standing.version}".strip(),
        f"approved by {standing.approved_by} on {standing.approved_at[:10]}",
        f"fired {plural(counts['fired'], 'time')}",
        f"retried in {plural(counts['retried'], 'session')}",
    ]
    often = f"\n  FIRES OFTEN: {OFTEN} times or more this week. Check that it stops only what it should."
    return f"{_heading(standing.rule)}\n  {', '.join(facts)}{often if standing.fires_often else ''}"


def _breach_line(each: ToolRule, breach: Breach) -> str:
    place = indented(breach.path) + (f":{breach.line}" if breach.line else "")
    return f"{place}: {_heading(each)}" + (f"\n+ {breach.text[:200]}" if breach.text else "")


def _annotation(each: ToolRule, breach: Breach) -> str:
    level = "error" if each.effect == BLOCK else "warning"
    return annotation(breach.path, breach.line, f"Rule {each.name}", each.reason, level)
