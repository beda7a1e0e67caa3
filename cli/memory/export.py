"""`t2a-memory export`."""

import os
from pathlib import Path

import click

from t2a.agents.rules.language import ToolRule
from t2a.agents.rules.reading import in_force
from t2a.capsule.protocol.screening import IncompleteCopy, secret_in
from t2a.cli.options import Call, command, secrets_option
from t2a.cli.output import plural, say, say_file, warn
from t2a.hosts.settings.files import BadFile, read_file
from t2a.memory.tables import shortlist
from t2a.memory.transfer.exporter import EXPORT_FORMATS
from t2a.store.errors import InputError, shell_words


@command(
    "t2a-memory export > memory.jsonl",
    "t2a-memory export --format agents --into AGENTS.md",
    "t2a-memory export --format agents --into AGENTS.md --check",
)
@click.option(
    "--format",
    type=click.Choice([*EXPORT_FORMATS, "agents"]),
    help="jsonl, the default, imports again whole. markdown is for people, agents for agents without t2a.",
)
@click.option("--all", "with_pruned", is_flag=True, help="Include pruned memories.")
@click.option("--into", type=Path, metavar="FILE", help="With --format agents: update its block in FILE.")
@click.option("--check", is_flag=True, help="With --into: write nothing, and exit 1 if the block is stale.")
@secrets_option
def export(
    call: Call, format: str | None, with_pruned: bool, into: Path | None, check: bool, with_secrets: bool
) -> None:
    """Print this home's active memories. `import` reads the JSON Lines back intact."""
    format = format or ("agents" if into else "jsonl")
    if call.as_json and format != "jsonl":
        raise click.UsageError("--json prints JSON Lines. Leave out either it or --format.")
    if (check and not into) or (into and format != "agents"):
        raise click.UsageError("--check goes with --into FILE, and --into with --format agents.")
    if into:
        _keep_current(call, into, check)
    elif format == "agents":
        say_file(_block(call, None) + "\n")
    else:
        lines = call.memory().export(format, pruned=with_pruned).split("\n")
        # Markdown withholds a secret as reads do, and its escapes would make a placeholder look like one.
        is_whole = with_secrets or format == "markdown"
        shown = lines if is_whole else [line for line in lines if not secret_in(line)]
        say_file("\n".join(shown))
        if not with_pruned and (left_out := call.workflow().read(shortlist.tally).pruned):
            warn(f"Left out {plural(left_out, 'pruned memory', 'pruned memories')}; see --all.")
        if shown != lines:
            raise IncompleteCopy('`t2a-memory purge ID`. `t2a-memory read --json` marks it "not shown"')


def _block(call: Call, into: Path | None) -> str:
    from t2a.memory.reading.homes import Homes
    from t2a.memory.transfer.for_agents import for_agents

    workflow = call.for_publishing().workflow()
    if not workflow.home.has_ledger:  # Else a fresh clone would empty the team's block.
        raise InputError(
            f"{workflow.home.path} is no home yet. Run `t2a init`, which fetches the team's memory."
        )
    rules = [_in_words(each.rule.screened()) for each in workflow.read(in_force)]
    return for_agents(Homes(workflow), rules, into)


def _in_words(rule: ToolRule) -> str:
    example = rule.breaks[0]
    if not isinstance(example, str):
        example = ": ".join(filter(None, (example["path"], example.get("line"))))
    needs = " ".join(word if isinstance(word, str) else word[0] for word in rule.needs)
    first = f" unless `{needs}` has passed since the last edit" if needs else ""
    return f"{rule.name}: {rule.reason} This breaks it{first}: `` {example} ``"


def _keep_current(call: Call, into: Path, check: bool) -> None:
    from t2a.memory.transfer.for_agents import with_block

    block = _block(call, Path(os.path.realpath(into)))
    try:
        file = read_file(into)
        old, new = file.text, with_block(file.text or "", block)
        if new != old and not check:
            file.replace(new)
    except BadFile as error:
        raise InputError(f"Cannot update {into}: {error}") from None
    except OSError as error:
        raise InputError(f"Cannot update {into}: {error.strerror}. Check the path.") from None
    if new != old and check:
        say(f"{into} is stale. Run `t2a-memory export --format agents --into {shell_words(into)}`.")
        raise click.exceptions.Exit(1)
    say(f"{into} is current." if new == old else f"Updated {into}.")
