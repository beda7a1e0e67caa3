"""`t2a-memory check` and `repair`: the facts that this checkout no longer bears out."""

from collections import Counter
from collections.abc import Iterator, Sequence

import click

from t2a.cli.memory.publishing import FORMS, annotation, format_option, publish
from t2a.cli.memory.showing import finding_lines, say_memory
from t2a.cli.options import TEXT, Call, command, inline_option
from t2a.cli.output import finish, indented, plural, say, say_handoff, say_json
from t2a.memory.evidence.project import Project
from t2a.memory.model.citation import DOUBTED, ELSEWHERE, HOLDS, UNCHECKED
from t2a.memory.model.fields import DECISION, FACT
from t2a.memory.model.record import MemoryRecord
from t2a.memory.reading.unimported import unimported, unimported_notice
from t2a.memory.tables import shortlist
from t2a.memory.transfer.rule_files import rule_paths
from t2a.store.errors import shell_words

_REMEDY = (
    '`t2a-memory repair` hands them to your agent; or run `update ID "CORRECTED STATEMENT" --cite PATH:LINE` '
    "or `forget ID --here`."
)
_MEND_THE_CODE = (
    "Mend the code, or ask whoever decided. If the code still keeps to a decision, or they have changed it, "
    'run `t2a-memory update ID "WHAT IS DECIDED NOW" --cite PATH:LINE`.'
)


@command(
    "t2a-memory check AGENTS.md",
    "t2a-memory check",
    "t2a-memory check --base origin/main --format github",
    writes=True,
)
@click.argument("files", metavar="[FILE]...", nargs=-1)
@click.option("--base", type=TEXT, metavar="REV", help="List only what this branch breaks since it left REV.")
@format_option(f"For a pull request, without personal memory: {FORMS}", "github", "json")
@click.option("--renew", is_flag=True, help="First bring back the pruned facts whose citations hold.")
def check(call: Call, files: Sequence[str], base: str | None, form: str, renew: bool) -> None:
    """List the facts whose cited lines or named paths have changed, and exit 1 if there are any.

    With FILE, check that Markdown file instead. List the paths, code names and scripts in it that the
    project no longer has. This works without any stored memory.
    """
    if files:
        from t2a.cli.memory.documents import check_documents

        if renew:
            raise click.UsageError("--renew is for stored facts. Leave out either it or FILE.")
        report = check_documents(files, base, form)
        finish(report, 1 if report["lost"] else 0)
    if form in ("markdown", "github"):
        call = call.for_publishing()
    call.warn_if_unfetched()
    memory = call.memory()
    renewed = memory.renew() if renew else []
    watched = memory.check(base=base)
    doubted = [each for each in watched if each.evidence in DOUBTED]
    decisions = [each for each in doubted if each.kind == DECISION]
    facts = [each for each in doubted if each.kind != DECISION]
    breaks = f"This branch breaks {plural(len(facts), 'fact')}."
    summary = _counts(watched, len(facts), renew) if base is None else breaks
    summary += f" {_REMEDY}" if facts else ""
    summary += f" Renewed {len(renewed):,}." if renew else ""
    if decisions:
        summary += f"\nThe code may have broken {plural(len(decisions), 'decision')}. {_MEND_THE_CODE}"
    gained = _unimported(call)
    summary += f"\n{unimported_notice(len(gained))}" if gained else ""
    if call.as_json:
        extras = ({"renewed": renewed} if renew else {}) | ({"unimported": gained} if gained else {})
        say_json({"memories": [m.to_json() for m in watched], **extras})
    elif form != "text":
        sections = {"Decisions that the code may have broken": [*map(_entry, decisions)]} if decisions else {}
        sections |= {"Doubted facts": [*map(_entry, facts)]} if facts or not decisions else {}
        annotations = [line for each in (*decisions, *facts) for line in _annotations(each)]
        publish(form, sections, annotations, summary)
    else:
        for each in (*decisions, *facts):
            say_memory(each, with_details=True)
        say(*(f"{indented(place)}: not imported" for place in gained), summary)
        if not watched and base is None and (names := rule_paths(Project(call.home()))):
            say(f"To check a rule file, run `{shell_words('t2a-memory', 'check', names[0])}`.")
    if doubted:
        raise click.exceptions.Exit(1)


@command("t2a-memory repair", writes=True)
@inline_option
def repair(call: Call, inline: bool) -> None:
    """Ask the calling agent to cite again, update or forget the facts whose code has changed."""
    say_handoff(call.memory().repair(), inline, "Nothing to repair: no fact is doubted here.")


def _unimported(call: Call) -> list[str]:
    """List the places of the rules that the project's rule files have gained since they were imported."""

    def others() -> Iterator[str]:
        yield from rule_paths(Project(call.home()))

    found = call.workflow().read(lambda view: sorted(unimported(view, shortlist.watched(view), others())))
    return [f"{each.path}:{each.line}" for each in found]


def _counts(watched: Sequence[MemoryRecord], doubted: int, has_renewed: bool) -> str:
    tally = Counter(each.evidence for each in watched)
    others = {ELSEWHERE: "about another branch", UNCHECKED: "unchecked", None: "about another project"}
    rest = "".join(f", {tally[state]:,} {words}" for state, words in others.items() if tally[state])
    counted = f"{doubted:,} doubted, {tally[HOLDS]:,} holding{rest}."
    proven = [each for each in watched if each.faded and each.is_proven]
    left = [each.id for each in proven if each.mark and each.kind == FACT]
    if faded := len(proven) - len(left):
        remedy = "which --renew cannot lift: `restore ID` can" if has_renewed else "which --renew brings back"
        counted += f" {faded:,} faded, {remedy}."
    if left:
        counted += (
            f" {len(left):,} faded with nearby code changed, which --renew leaves: {' '.join(left[:20])}."
            " If one is still true, run `t2a-memory reinforce ID --confidence 1`."
        )
    return counted


def _entry(memory: MemoryRecord) -> str:
    lines = [f"@@ {memory.id} {memory.evidence} @@", f"  {indented(memory.statement)}"]
    lines += [f"{sign or '#'} {line}" for sign, line in finding_lines(memory.findings)]
    return "\n".join(lines)


def _annotations(memory: MemoryRecord) -> Iterator[str]:
    title = "The code may have broken decision" if memory.kind == DECISION else "Doubted fact"
    for finding in (each for each in memory.findings if each.evidence in DOUBTED):
        lines = [memory.statement, *(f"{sign} {line}".strip() for sign, line in finding_lines([finding]))]
        yield annotation(finding.path, finding.line, f"{title} {memory.id}", "\n".join(lines))
