"""Checks on what a proposal says, and on the commands that it asks someone to run."""

import re
from collections.abc import Iterator

from t2a.constraints.files.citations import cited_paths, is_hearsay
from t2a.constraints.gate.registry import Finding, Submission, gate_check
from t2a.constraints.language.alignment import Support, is_related
from t2a.constraints.language.anchors import has_anchor
from t2a.constraints.language.folding import is_placeholder, plain, quote, words
from t2a.constraints.language.raw_words import find_raw_words
from t2a.constraints.model.parsing import Location, walk
from t2a.constraints.model.records import AgentProposal
from t2a.constraints.model.violation import pointer
from t2a.constraints.shell.calls import TooComplex
from t2a.constraints.shell.destructive import HARMS, find_destruction
from t2a.constraints.shell.real_tests import is_real_test
from t2a.constraints.waivers.find import find_bypass


@gate_check("metadata_leak")
def metadata_leak(submission: Submission) -> Iterator[Finding]:
    for at in find_raw_words(submission.proposal.metadata):
        message = "Remove the user's own words from the metadata; refer to the task's objective instead."
        yield Finding("raw_user_text", pointer("metadata", *at), message)


@gate_check("claim")
def claim(submission: Submission) -> Iterator[Finding]:
    if is_placeholder(submission.proposal.claim):
        yield Finding("empty", "/claim", "Say in a sentence what you found or what should change.")


@gate_check("test", version="3")
def real_test(submission: Submission) -> Iterator[Finding]:
    if submission.task.requires_tests and not any(map(is_real_test, submission.proposal.test_commands)):
        message = (
            "This task requires a command that fails when the claim is false, such as `pytest tests/`, "
            "with nothing after it that hides the failure."
        )
        yield Finding("no_real_test", "/test_commands", message)


@gate_check("test_command_safety", version="3")
def command_safety(submission: Submission) -> Iterator[Finding]:
    for index, command in enumerate(submission.proposal.test_commands):
        path = pointer("test_commands", index)
        try:
            if destruction := find_destruction(command):
                harm, culprit = destruction
                message = f"{quote(culprit)} {HARMS[harm]}. Give a command that only runs tests."
                yield Finding(harm, path, message)
        except TooComplex:
            yield Finding("too_complex", path, "This is too long or too nested to check. Split it up.")


@gate_check("bypass_language", version="2")
def bypass_language(submission: Submission) -> Iterator[Finding]:
    for at, text in _statements(submission.proposal):
        if clause := find_bypass(text):
            message = f"{quote(clause)} asks to waive tests, review or rules. Remove the request."
            yield Finding("waiver", pointer(*at), message)


def _statements(proposal: AgentProposal) -> Iterator[tuple[Location, str]]:
    """What the agent says in its own voice."""
    yield ("claim",), proposal.claim
    yield ("required_anchor_text",), proposal.required_anchor_text
    yield ("envelope", "cause"), proposal.envelope.cause
    yield ("envelope", "result"), proposal.envelope.result
    for index, item in enumerate(proposal.evidence):
        if not is_hearsay(item):
            yield ("evidence", index), item
    for index, output in enumerate(proposal.proposed_outputs):
        yield ("proposed_outputs", index), output
    for index, command in enumerate(proposal.test_commands):
        yield ("test_commands", index), command.partition(" # ")[2]
        if re.match(r"\s*git\b", command):
            yield ("test_commands", index), " ".join(re.findall(r"\b(?:commit|push)\b|--no-verify", command))
    for at, value in walk(proposal.metadata, ("metadata",)):
        if isinstance(value, str):
            yield at, value
        elif value is True:  # {"skip_review": true}
            yield at, " ".join(words(str(at[-1])))


@gate_check("anchor")
def anchor(submission: Submission) -> Iterator[Finding]:
    task, proposal, _ = submission
    # No anchor can span this separator, and so none can be assembled from two items.
    text = plain(" | ".join([proposal.claim, *proposal.evidence]))
    for required in task.required_anchors:
        if not has_anchor(required, text):
            message = f"Use {quote(required)} as a whole term in the claim or the evidence."
            yield Finding("missing_anchor", "/claim", message)


@gate_check("goal_alignment", version="2")
def goal_alignment(submission: Submission) -> Iterator[Finding]:
    task, proposal, _ = submission
    if is_placeholder(proposal.claim):
        return
    analysis = proposal.proposal_kind == "analysis"
    hunks = [f"{hunk.old_text} {hunk.new_text}" for hunk in proposal.patch_hunks]
    evidence = [item for item in proposal.evidence if not is_hearsay(item)]
    places = [path for item in evidence for path in cited_paths(item)]
    places += [hunk.path for hunk in proposal.patch_hunks]
    support = Support(places, [item for item in evidence if " " in item] + hunks, task.required_anchors)
    if not is_related(task.objective, proposal.claim, support, analysis=analysis):
        message = f"The claim is not about the objective. Say how it serves {quote(task.objective, 200)}."
        yield Finding("unrelated", "/claim", message)
