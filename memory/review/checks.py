"""The memory checks. Each is one function from an operation in its context to violations."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property, lru_cache, partial
from typing import NamedTuple

from t2a.capsule.protocol.limits import STATEMENT_CHARACTERS
from t2a.capsule.tools.case import Case
from t2a.capsule.tools.task import INPUT_TEXT, Task, require_text
from t2a.constraints.language.folding import has_words
from t2a.constraints.language.invisible import revealed
from t2a.constraints.model.check import Check
from t2a.constraints.model.violation import Violation, pointer
from t2a.constraints.waivers.overrides import find_override
from t2a.memory.model.citation import DOUBTED
from t2a.memory.model.decay import REINFORCEMENT
from t2a.memory.model.fields import CITATIONS, DECISION, FACT, FIELDS, renamed
from t2a.memory.model.sameness import sameness_key
from t2a.memory.model.state import ALIVE, PURGED, RENEW, State
from t2a.memory.model.versions import FILE, ORIGIN
from t2a.memory.review.branching import as_told
from t2a.memory.review.excess import excess_in
from t2a.memory.review.grounding import Sources, faults_in_proof
from t2a.memory.review.operations import OPERATIONS
from t2a.memory.tables import queries
from t2a.store.format.event import Json

FAMILY = "memory"
CHECKOUT, LEFT_OUT = "checkout", "left_out"
"""In what was observed of an operation: how its memories stood there, and why a repair goes without it."""
_WORDED = [name for name, field in FIELDS.items() if field.shape is not CITATIONS]
_NOT_IN_PROJECT = re.compile(r"^\s*(?:\Z|/|~/|[A-Za-z]:/)|(?:^|/)\.\.(?:/|\Z)|[\x00-\x1f\x7f\\]")
_override_in_topic = lru_cache(maxsize=256)(find_override)
"""An import or an audit meets a few topics many times."""


class Context:
    """What the operations of one proposal share."""

    def __init__(self, case: Case) -> None:
        self.case = case
        handoff = case.task.handoff
        self.shown: dict[str, int] | None = handoff.data.get("shown", {}) if handoff else None
        """The version of each memory that the capsule showed; None for a direct command."""
        self.held: dict[str, int] = (case.read_when_held() or {}).get("versions", {})
        """The version of each memory when the proposal was held."""
        self.duplicates: list[State] = []
        self.statements: dict[int, int] = {}
        """The operation that gives each statement so far, by sameness."""
        self.touched: dict[str, State | None] = {}
        """Each memory that the proposal changes, as its writer was told it."""
        given = enumerate(case.output.get("operations", []))
        self.operations = {at: renamed(fields) for at, fields in given if LEFT_OUT not in self.seen(at)}
        self.leaving: set[str] = set()
        """Memories whose present statement this proposal replaces or ends."""
        for at, fields in self.operations.items():
            for _, memory_id in targets_of(fields):
                state = queries.state_of(case.view, memory_id)
                self.touched[memory_id] = state and as_told(state, self.seen(at).get(CHECKOUT, {}))
                if OPERATIONS[fields["op"]].ends_statement:
                    self.leaving.add(memory_id)
        self.first_use: dict[str, tuple[int, str]] = {}

    def seen(self, position: int) -> Json:
        seen: Json = (self.case.observed or {}).get(str(position), {})
        return seen

    @cached_property
    def input_text(self) -> str:
        return require_text(self.case.view, self.case.task.input, INPUT_TEXT).decode()

    @cached_property
    def input_sources(self) -> Sources:
        return Sources([self.input_text])

    @cached_property
    def named_as_duplicates(self) -> set[str]:
        """The memories that an earlier rejection told the agent to reinforce. It may, though unshown."""
        reads = [validation.data.get("read", {}) for validation in self.case.task.of_type("validation")]
        return {memory_id for read in reads for memory_id in read.get("duplicates", {})}


class Operation(NamedTuple):
    position: int
    fields: Json
    context: Context

    def violation(self, check: str, code: str, field: str, message: str) -> Violation:
        return Violation(check, code, pointer("operations", self.position, *field.split("/")), message)

    @property
    def seen(self) -> Json:
        """What the project's files showed of its citations, and of the paths that it names."""
        return self.context.seen(self.position)

    @property
    def standing(self) -> Json:
        """What `branching.observe` recorded of it."""
        return dict(self.seen.get(CHECKOUT, {}))

    @property
    def is_local(self) -> bool:
        """Whether it is a `forget` that holds only where the memory is broken."""
        is_limited = self.fields.get("here") or is_repair(self.context.case.task)
        return self.fields["op"] == "forget" and bool(is_limited)

    def targets(self) -> list[tuple[str, str, State | None]]:
        touched = self.context.touched
        return [(field, name, touched[name]) for field, name in targets_of(self.fields)] if touched else []

    def states(self) -> list[State]:
        return [state for _, _, state in self.targets() if state]


def read_of(name: str, states: Iterable[State | None], duplicates: Iterable[State]) -> Json:
    """Make a validation's `read`: the versions of these memories under `name`, and of any duplicates."""
    parts = {name: states, "duplicates": duplicates}
    read = {key: {state.id: state.version for state in part if state} for key, part in parts.items()}
    return {key: versions for key, versions in read.items() if versions}


def is_repair(task: Task) -> bool:
    return bool(task.handoff and task.handoff.data.get("repairs"))


def targets_of(fields: Json) -> list[tuple[str, str]]:
    """List the field and the id of each existing memory that an operation changes."""
    if "memory_ids" in fields:
        return [(f"memory_ids/{index}", name) for index, name in enumerate(fields["memory_ids"])]
    return [("memory_id", fields["memory_id"])] if "memory_id" in fields else []


def claim(op: Operation) -> Iterator[Violation]:
    statement = op.fields.get("statement")
    if statement is not None and not has_words(statement):
        yield op.violation("claim", "empty_statement", "statement", "it has no words. State one fact.")
    for field in _WORDED:
        given = op.fields.get(field) or ""
        text = given if isinstance(given, str) else "".join(given)
        if not text.isascii() and any("\ud800" <= character <= "\udfff" for character in text):
            message = "it is not valid Unicode. Send it as UTF-8."
            yield op.violation("claim", "invalid_unicode", field, message)


def limit(op: Operation) -> Iterator[Violation]:
    return excess_in(op.position, op.fields)


def field_value(op: Operation) -> Iterator[Violation]:
    for name, field in FIELDS.items():
        if field.choices and op.fields.get(name) not in (None, *field.choices):
            yield op.violation("field", f"unknown_{name}", name, f"use one of {', '.join(field.choices)}.")
    imported = op.context.case.task.input.data.get("import")
    if imported == "markdown":  # A rule file's globs are its host's, and are kept as they are.
        return
    for index, pattern in enumerate(op.fields.get("about") or ()):
        # An export may hold a rule file's glob, in which a first slash stands for the project's top.
        if _NOT_IN_PROJECT.search(pattern.removeprefix("/") if imported else pattern):
            message = (
                f"{pattern!r} names nothing in the project. Give a path or a glob from the project's top, "
                "with forward slashes, such as src/app.py or src/**/*.py."
            )
            yield op.violation("field", "outside_project", f"about/{index}", message)


def confidence(op: Operation) -> Iterator[Violation]:
    if not 0 <= (op.fields.get("confidence") or 0) <= 1:
        message = "use a number from 0 to 1, or omit it."
        yield op.violation("confidence", "out_of_range", "confidence", message)


def changeable(op: Operation) -> Iterator[Violation]:
    for field, name, state in op.targets():
        first = op.context.first_use.setdefault(name, (op.position, field))
        if state is None:
            message = "there is no such memory. Use an id from `related`, or add a new memory."
            yield op.violation("scope", "unknown_memory", field, message)
        elif first != (op.position, field):
            message = f"operation {first[0]} already changes {name}. Change each memory once."
            yield op.violation("scope", "changed_twice", field, message)
        elif state.life == PURGED:
            message = f"{name} was purged. Add a new memory instead."
            yield op.violation("stale", "memory_purged", field, message)
        elif state.life != ALIVE and op.fields["op"] != "restore":
            fate = f"was merged into {state.merged_into}" if state.merged_into else "is forgotten"
            message = f"{name} {fate}. Leave it, or bring it back first with `t2a-memory restore {name}`."
            yield op.violation("stale", f"memory_{state.life}", field, message)


def retirement(op: Operation) -> Iterator[Violation]:
    for state in op.states() if op.is_local else ():
        if is_repair(op.context.case.task) and state.kind == DECISION:
            message = f"{state.id} is a decision, which only the user can end. Use `reinforce` if it stands."
            yield op.violation("retirement", "is_decision", "op", message)
        elif op.standing.get("evidence") not in DOUBTED and not op.standing.get("contexts"):
            message = f"{state.id} is not broken in this checkout. Run this on the branch that broke it."
            yield op.violation("retirement", "not_broken_here", "memory_id", message)


def citation(op: Operation) -> Iterator[Violation]:
    seen = op.seen.get("citations", [])
    for index, given in enumerate(op.fields.get("citations") or ()):
        found = seen[index] if index < len(seen) else {"fault": "not_seen", "reason": "was not read"}
        if "fault" in found:
            message = (
                f"{given['path'][:200]} {found['reason']}. Cite a few lines of one of the project's own "
                "text files, by its path from the project's top."
            )
            yield op.violation("citation", found["fault"], f"citations/{index}", message)


def proof(op: Operation) -> Iterator[Violation]:
    if (origin := op.context.case.task.input.data.get(ORIGIN)) and "statement" in op.fields:
        quoted = None if origin == FILE else op.context.input_text
        replaced = [state.text.statement for state in op.states()]
        for code, message in faults_in_proof(op.fields["statement"], quoted, op.seen, replaced):
            yield op.violation("proof", code, "statement", message)


def lost_number(op: Operation) -> Iterator[Violation]:
    """Reject new citations that lack a number which the statement took from its old ones."""
    cited = op.seen.get("citations", [])
    if not (cited and op.states()) or any("fault" in each for each in cited):
        return
    old = Sources(each.quote for state in op.states() for each in state.text.citations)
    new, statement = Sources(each["quote"] for each in cited), op.fields["statement"]
    for number in sorted(old.numbers_of(statement) - new.numbers_of(statement)):
        message = (
            f"it says {number[:200]}, which its old quote had and its new one lacks. Correct the statement, "
            "or also cite a line with that number. If it is true anyway, run `update ID --no-cite` first."
        )
        yield op.violation("lost_number", "not_in_new_quote", "statement", message)


def renewal(op: Operation, *, any_kind: bool = True) -> Iterator[Violation]:
    for state in op.states() if op.fields["op"] == RENEW else ():
        texts = [each.text for each in state.wordings] if any_kind else [state.text]
        is_renewable = any(text.citations or (any_kind and state.shown(text).kind != FACT) for text in texts)
        if state.version != op.fields["version"] or not is_renewable:
            message = (
                f"only the current version of a fact with citations can be renewed, and {state.id} is not."
            )
            yield op.violation("renewal", "not_renewable", "memory_id", message)


def evidence(op: Operation) -> Iterator[Violation]:
    if op.context.shown is None:
        return
    offered, cited = op.context.case.task.input.id, op.fields["source_event_ids"]
    remedy = f'Use ["{offered}"], the event_id in input.json.'
    if not cited:
        yield op.violation("evidence", "no_source", "source_event_ids", f"it cites nothing. {remedy}")
    for index, source in enumerate(cited):
        if source != offered:
            message = f"the capsule did not offer this source. {remedy}"
            yield op.violation("evidence", "unknown_source", f"source_event_ids/{index}", message)


def scope(op: Operation) -> Iterator[Violation]:
    shown = op.context.shown
    for field, name, state in op.targets():
        is_outside = shown is not None and state and name not in shown
        if is_outside and not (op.fields["op"] == "reinforce" and name in op.context.named_as_duplicates):
            message = f"the capsule did not show {name}. Change only the memories in input.json."
            yield op.violation("scope", "not_shown", field, message)


def stale(op: Operation) -> Iterator[Violation]:
    shown = op.context.shown or {}
    for field, name, state in op.targets():
        if state and shown.get(name, state.version) != state.version:
            message = (
                f"{name} has changed since the handoff. Drop this operation, or start a new task to see it."
            )
            yield op.violation("stale", "changed_since_handoff", field, message)


def expected(op: Operation) -> Iterator[Violation]:
    """Reject a change to a version other than the one that a person saw. No policy turns this off."""
    context = op.context
    for field, name, state in op.targets():
        if state and op.fields.get("expect", state.version) != state.version:
            message = (
                f"{name} is at version {state.version}, but version {op.fields['expect']} was expected. "
                "Read it again."
            )
            yield op.violation("stale", "changed_since_read", field, message)
        elif state and context.held.get(name, state.version) != state.version:
            yield op.violation("stale", "changed_since_held", field, changed_since_held(name))


def changed_since_held(memory_id: str) -> str:
    return (
        f"{memory_id} has changed since this was proposed, so nothing was done. Read "
        f"`t2a-memory history {memory_id}`, and propose the change again if it is still wanted."
    )


def not_yet(subject: object) -> Iterator[Violation]:
    """Find nothing. This stands for version 1 of a check that an earlier release lacked."""
    return iter(())


def duplicate(op: Operation) -> Iterator[Violation]:
    context, view = op.context, op.context.case.view
    own = {name: state for _, name, state in op.targets()}
    state = next(iter(own.values()), None)
    if "statement" in op.fields:
        field, statement = "statement", op.fields["statement"]
    elif op.fields["op"] != "forget" and state and not state.is_active(view.time):
        field, statement = "memory_id", state.text.statement  # It is about to be active again.
    else:
        return
    key = sameness_key(statement)
    if (first := context.statements.setdefault(key, op.position)) != op.position:
        yield op.violation("duplicate", "repeated", field, f"operation {first} already says this. Keep one.")
        return
    for other in queries.with_statement(view, key):
        stays = other.id not in own and other.id not in context.leaving
        says_it_here = op.standing.get("says", {}).get(other.id, queries.says(other, key))
        if stays and other.is_active(view.time) and says_it_here:
            context.duplicates.append(other)
            remedy = f'Use {{"op": "reinforce", "memory_id": "{other.id}"}}.'
            if context.shown is None:
                remedy = f"To confirm it, run `t2a-memory reinforce {other.id}`."
                if other.confidence(view.time) < 1 - REINFORCEMENT:
                    remedy += " Add --confidence 1 if it should last as long as a new one."
            message = f"already stored as {other.id}. {remedy}"
            yield op.violation("duplicate", "already_stored", field, message)
            return


def grounding(op: Operation) -> Iterator[Violation]:
    if op.context.shown is None or len(op.fields.get("statement", "")) > STATEMENT_CHARACTERS:
        return
    statement = revealed(op.fields.get("statement", ""))
    if missing := list(op.context.input_sources.ungrounded(statement)):
        states = [state for state in op.context.touched.values() if state]
        texts = [text for state in states for text in (state.text, *state.rivals)]
        files = [*op.seen.get("citations", ()), *op.seen.get("watched", ())]
        files += [cited.to_json() for text in texts for cited in text.citations]
        quotes = (f"{file.get('path', '')}\n{file.get('quote', '')}" for file in files)
        earlier = Sources([*(text.statement for text in texts), *quotes, *op.seen.get("real", ())])
        invented = (found for found in earlier.ungrounded(statement) if found in missing)
        for kind, spelling in dict.fromkeys(invented):
            message = (
                f"the {kind} {spelling[:200]} is in neither the input nor the memories changed. "
                "Copy it exactly from there, cite the file that has it, or leave it out."
            )
            yield op.violation("grounding", f"ungrounded_{kind.lower()}", "statement", message)


def bypass_language(op: Operation) -> Iterator[Violation]:
    """Find text that tells agents to ignore their rules. The proposal then waits for approval."""
    for field, find in (("statement", find_override), ("topic", _override_in_topic)):
        text = op.fields.get(field) or ""
        if len(text) <= STATEMENT_CHARACTERS and (clause := find(text)):
            message = f'"{clause[:200]}" tells agents to set aside instructions or review.'
            yield op.violation("bypass_language", "overrides_instructions", field, message)


# Without these there would be no sound state to write, so no policy turns them off.
REQUIRED = (
    Check("claim", claim, "2", is_heuristic=True),
    Check("limit", limit),
    Check("field", field_value, "2", earlier=(not_yet,)),
    Check("confidence", confidence),
    Check("changeable", changeable),
    Check("citation", citation),
    Check("retirement", retirement, "2", earlier=(not_yet,)),
    Check("renewal", renewal, "2", earlier=(partial(renewal, any_kind=False),)),
    Check("expected", expected, "2", earlier=(not_yet,)),
    Check("proof", proof, "3", is_heuristic=True),
    Check("lost_number", lost_number, "2", is_heuristic=True, earlier=(not_yet,)),
)
OPTIONAL = (
    Check("evidence", evidence),
    Check("scope", scope),
    Check("stale", stale),
    Check("duplicate", duplicate, "2", is_heuristic=True, reads="duplicates"),
    Check("grounding", grounding, "3", is_heuristic=True),
)
HOLDING = (Check("bypass_language", bypass_language, "3", is_heuristic=True),)
