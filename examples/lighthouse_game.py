"""A small game in which a model may narrate, but only rules and checked records change the state.

    python lighthouse_game.py "take key" "go up"

The game keeps no save file: its state is the rules applied to the ledger's checked records. Narration
is a checked record too, and the rules ignore whatever it claims. With --narrate, the agent command
narrates: set it first, as in `t2a agent set --unattended -- llm`.
"""

import sys
from typing import NamedTuple

from t2a.agents import AgentRegistry, BaseSpecialist, Pipeline, SpecialistProfile

SCOPE = ["lighthouse/"]


class State(NamedTuple):
    room: str = "shore"
    has_key: bool = False
    is_lit: bool = False


def after(state, move):
    """The rules: the next state, or None for a move that they do not allow."""
    match move, state:
        case "take key", State(room="shore", has_key=False):
            return state._replace(has_key=True)
        case "go up", State(room="shore", has_key=True):
            return state._replace(room="tower")
        case "light lamp", State(room="tower", is_lit=False):
            return state._replace(is_lit=True)
    return None


class Referee(BaseSpecialist):
    profile = SpecialistProfile("referee", "game_referee", tools=())

    def run(self, task):
        (move,) = task.required_anchors
        claim, evidence = f"The lighthouse move is: {move}", ["note: the rules allow it"]
        return [self.propose(task, claim, evidence=evidence, confidence=1.0, metadata={"move": move})]


def state_of(pipeline):
    """Who answered comes from the ledger, so a narrator gains nothing by signing as the referee."""
    state = State()
    for record in pipeline.records(specialist="referee"):
        state = after(state, record.proposal.metadata["move"]) or state
    return state


def play(pipeline, move):
    state = after(state_of(pipeline), move)
    if state is None:
        return "You cannot do that now."
    options = {"scopes": SCOPE, "requires_tests": False}
    pipeline.submit(f"Record the lighthouse move {move}", anchors=[move], specialist="referee", **options)
    scene = f"Narrate the lighthouse keeper's move in the {state.room}: {move}"
    told = pipeline.submit(scene, specialist="command", **options).record if "--narrate" in sys.argv else None
    return told.proposal.claim if told else f"You {move}."


if __name__ == "__main__":
    registry = AgentRegistry()
    registry.register("referee", Referee)
    with Pipeline(registry=registry) as pipeline:
        for move in sys.argv[1:]:
            if move != "--narrate":
                print(play(pipeline, move))
        print(state_of(pipeline))
