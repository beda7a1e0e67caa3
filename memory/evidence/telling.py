"""Choose which of a memory's wordings a checkout is told. Every read and every write decides it here.

1. A checkout is told the newest wording that holds in it.
2. If none holds, it is told the newest that it once had, or that cannot be checked.
3. If there is none, the memory is `elsewhere`.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from t2a.memory.model.citation import DOUBTED, ELSEWHERE, HOLDS, CitationFinding, evidence_of
from t2a.memory.model.fields import FACT
from t2a.memory.model.state import ALIVE, FORGOTTEN, State
from t2a.memory.model.wordings import RETIRED, RETIRED_IN, UNPROVEN, Wording

if TYPE_CHECKING:
    from t2a.memory.evidence.checkout import Checkout

_OTHER_BRANCH = "was reworded on a branch that does not have these lines"


def told(checkout: Checkout, states: Sequence[State], *, lines: bool = False) -> list[State]:
    """Give each state the text, the rivals and the findings that it has in a checkout.

    One that was retired here comes back as forgotten, and so does an imported rule that its file does not
    state. Without `lines`, findings hold no new text.
    """
    watched = [state for state in states if state.is_watched]
    chosen = weighed(checkout, watched, newest_only=True, lines=lines)
    # The older ones are weighed only where they could matter.
    unsure = {name for name, (newest,) in chosen.items() if newest.evidence != HOLDS or newest.concurrent}
    undecided = [state for state in watched if state.id in unsure and state.wordings[1:]]
    chosen |= {name: sides(each) for name, each in weighed(checkout, undecided, lines=lines).items()}
    return [_as_told(state, chosen[state.id]) if state.id in chosen else state for state in states]


def explained(checkout: Checkout, state: State) -> State:
    """Add to each doubt of a state that the checkout was told its new lines, and the commit behind it."""
    is_doubted = evidence_of(state.findings) in DOUBTED
    return state._replace(findings=checkout.explained(state.text)) if is_doubted else state


def applies(state: State) -> bool:
    """Say whether a state that a checkout was told is in use there."""
    return state.life == ALIVE and evidence_of(state.findings) != ELSEWHERE


def weighed(
    checkout: Checkout, states: Sequence[State], *, newest_only: bool = False, lines: bool = False
) -> dict[str, list[Wording]]:
    """List the wordings of each memory, by its id, with their findings in a checkout."""
    start = -1 if newest_only else 0
    found = iter(checkout.weigh([each.text for s in states for each in s.wordings[start:]], lines=lines))
    return {s.id: [_corrected(checkout, s, each, next(found)) for each in s.wordings[start:]] for s in states}


def _corrected(
    checkout: Checkout, state: State, wording: Wording, findings: Sequence[CitationFinding]
) -> Wording:
    """Give a wording its findings, corrected for its kind and for what its writers and confirmers saw."""
    if UNPROVEN in wording.marks and evidence_of(findings) == HOLDS:
        findings = [each._replace(evidence=ELSEWHERE, note=_OTHER_BRANCH) for each in findings]
    elif wording.marks:
        pairs = zip(findings, checkout.new_contexts(wording.text), strict=True)
        findings = [_in_context(finding, context, wording.marks) for finding, context in pairs]
    # A decision or a lesson often names code that was turned down, and so never reached any branch.
    if not (wording.text.citations or UNPROVEN in wording.marks or state.shown(wording.text).kind == FACT):
        findings = [each for each in findings if each.evidence != ELSEWHERE]
    return wording._replace(findings=tuple(findings))


def _in_context(finding: CitationFinding, context: str, marks: Sequence[str]) -> CitationFinding:
    if RETIRED_IN + context in marks:
        return finding._replace(evidence=ELSEWHERE, note="no longer bears this out", context_changed=False)
    return finding._replace(context_changed=False) if context in marks else finding


def sides(wordings: Sequence[Wording]) -> list[Wording]:
    """Choose the wording to tell, which comes last, and those that are in conflict with it here."""
    here = [each for each in wordings if each.evidence != ELSEWHERE]
    holding = [each for each in here if each.evidence == HOLDS]
    chosen = (holding or here or wordings)[-1]
    rivals = [each for each in here if each.commit in chosen.concurrent]
    if holding:
        rivals = [each for each in rivals if each.evidence not in DOUBTED]
    said = {each.text.statement: each for each in (*rivals, chosen)}
    return sorted(said.values(), key=lambda each: each.number)


def _as_told(state: State, chosen: list[Wording]) -> State:
    *rivals, own = chosen
    is_retired = own.evidence in DOUBTED and RETIRED in own.marks
    is_retired |= own.evidence == ELSEWHERE and any(each.rule for each in own.text.citations)
    return state._replace(
        text=own.text,
        rivals=[each.text for each in rivals],
        findings=() if is_retired else own.findings,
        life=FORGOTTEN if is_retired else ALIVE,
    )
