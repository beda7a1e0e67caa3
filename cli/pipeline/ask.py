"""`t2a ask` and `t2a run`: one request, or a graph of them."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING, Any

import click

from t2a.cli import output
from t2a.cli.answering import finish_answer
from t2a.cli.options import TEXT, Call, command, inline_option, text_or_stdin
from t2a.cli.output import finish, plural, say, warn

if TYPE_CHECKING:
    from t2a.agents.graph.run import GraphResult, NodeReport
    from t2a.agents.pipeline import Pipeline

_COLOURS = {"committed": "green", "rejected": "red", "failed": "red"}
workspace_option = click.option(
    "--workspace", metavar="DIR", help="The folder that scopes are relative to. Default: the current one."
)


@command(
    't2a ask "Fix the rounding of yen invoices" --scope src/billing/ --anchor round_total',
    't2a ask "Find where invoices are rounded" --scope src/ tests/ --specialist local',
    writes=True,
)
@click.argument("request", type=TEXT)
@click.option("--scope", "scopes", multiple=True, metavar="PATH...", help="The task's files.")
@click.option("--anchor", "anchors", multiple=True, type=TEXT, metavar="TERM...", help="Terms to require.")
@click.option("--specialist", metavar="NAME", help="Who answers: host, command, local or a plugin.")
@click.option("--no-tests", is_flag=True, help="The answer need not name a test command, as for prose.")
@click.option("--provenance", is_flag=True, help="The answer must give the hash of each file that it cites.")
@workspace_option
@inline_option
def ask(call: Call, request: str, scopes: tuple[str, ...], workspace: str | None, **options: Any) -> None:
    """Turn a request (`-` is stdin) into a task for the calling agent, and print the task's folder.

    The agent follows prompt.md in the task folder, writes output.json there, and runs `t2a commit`.
    Any specialist but `host` answers at once, and the verdict is printed. Small talk gets a reply. A request
    with no goal or scope gets a question, and exits 2.
    """
    from t2a.agents.ask.report import missing_scopes

    result = _open_pipeline(call, workspace).submit(
        text_or_stdin(request),
        scopes,
        options["anchors"],
        specialist=options["specialist"],
        requires_tests=not options["no_tests"],
        requires_evidence_provenance=options["provenance"],
    )
    handoff, verdict = result.handoff, result.verdict
    if handoff is None or verdict is None:
        say(result.intent.reply)
        reply = {"type": "t2a.reply", "status": result.status, "reply": result.intent.reply}
        finish(reply, 0 if result.status == "small_talk" else 2)
    for scope in missing_scopes(os.path.expanduser(workspace or ""), scopes):
        warn(f"t2a: the scope {scope} does not exist in the workspace, so no file there can be cited.")
    if withheld := len(result.intent.notes()):
        clauses = plural(withheld, "clause")
        warn(f"t2a: the firewall withheld {clauses} from the task; see `t2a show {handoff.task_id}`.")
    if result.specialist == "host":
        output.say_handoff(handoff, options["inline"])
        return
    claim = {"claim": result.record.proposal.claim} if result.record else {}
    finish_answer(call, verdict.with_details(specialist=result.specialist, **claim))


def _spread_lists(context: click.Context, words: list[str]) -> list[str]:
    """After the request, `--scope a b` stands for `--scope a --scope b`, which is all that click reads."""
    takes_value = {name for p in ask.params if not getattr(p, "is_flag", False) for name in p.opts}
    spread: list[str] = []
    listing, has_request, is_value = None, False, False
    for index, word in enumerate(words):
        if is_value:
            is_value = False
        elif word == "--":
            spread += words[index:]
            break
        elif word.startswith("-") and word != "-":
            name = word.partition("=")[0]
            listing, is_value = name if name in ("--scope", "--anchor") else None, word in takes_value
        elif has_request and listing:
            spread.append(listing)
        else:
            has_request = True
        spread.append(word)
    return click.Command.parse_args(ask, context, spread)


ask.parse_args = _spread_lists  # type: ignore[assignment,method-assign]


@command("t2a run plan.json", "t2a run nightly.json --fresh --parallel 2", writes=True)
@click.argument("graph_file", metavar="GRAPH.json")
@click.option(
    "--parallel", type=click.IntRange(1, 64), default=4, metavar="N", help="Nodes at once. Default: 4."
)
@click.option("--fresh", is_flag=True, help="Do every node again, instead of resuming.")
@workspace_option
def run(call: Call, graph_file: str, parallel: int, fresh: bool, workspace: str | None) -> None:
    """Run a graph of requests. Independent ones run in parallel, and a failure stops the run.

    The file is {"nodes": [{"id", "request", "scopes", "anchors", "specialist", "depends_on"}]}, and the last
    three are optional. Exits 3 while a node waits for an answer or an approval. Running it again resumes.
    """

    def say_progress(node: NodeReport) -> None:
        if not node.resumed and node.state in _COLOURS:
            warn(f"t2a: {node.id}: {node.state}")

    pipeline = _open_pipeline(call, workspace)
    result = pipeline.run(graph_file, parallel=parallel, fresh=fresh, on_node=say_progress)
    _say_result(result)
    finish(result.to_json(), result.verdict.exit_code)


def _say_result(result: GraphResult) -> None:
    width = max(map(len, result.nodes))
    for node in result.nodes.values():
        state = output.styled(node.state.ljust(9), fg=_COLOURS.get(node.state, "yellow"))
        rest = "  ".join(filter(None, (node.task_id, output.indented(node.message))))
        output.say_styled(state, output.styled(f"{node.id.ljust(width)}  {rest}"))
        output.say_violations(node.violations)
        if node.state == "waiting" and node.task_dir:
            say(f"  Follow {node.task_dir / 'prompt.md'}")
    if result.status == "needs_approval":
        say(f"A person decides on the agent command: `t2a approve {result.verdict.task_id}`.")
    if result.status != "committed":
        first = "Then" if result.verdict.exit_code == 3 else "Put that right and"
        say(f"{first} run the graph again; committed nodes are not repeated.")


def _open_pipeline(call: Call, workspace: str | None) -> Pipeline:
    """Open the pipeline, with the specialists that other packages have installed."""
    from t2a.agents.pipeline import Pipeline

    pipeline = Pipeline(call.workflow(), workspace=workspace)
    for warning in pipeline.registry.load_entry_points():
        warn(warning)
    return pipeline
