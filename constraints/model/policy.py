"""The settings that live in the ledger, and what counts as weakening them."""

from typing import Any, NamedTuple

from t2a.constraints.model.violation import Violation

ALWAYS_ON = "secret"
MEMORY_CHECKS = ("task_mismatch", "evidence", "scope", "stale", "duplicate", "grounding", "bypass_language")
"""Those that policy can disable."""
SHARED_CHECKS = ("task_mismatch", "evidence", "scope", "bypass_language")
"""The gate and memory each have a check of these names."""
FAMILIES = ("gate", "memory")
REVIEW_LEVELS = ("none", "pinned", "all")
"""From the loosest to the strictest."""
SECOND_PERSON, TOUCH = APPROVAL_NEEDS = ("second_person", "touch")


class Policy(NamedTuple):
    disabled_checks: tuple[str, ...] = ()
    """Each as `gate.X` or `memory.X`, or as a bare `X` for both."""
    decay_rate: float = 0.05
    """The share of its confidence that a memory loses in a day."""
    prune_threshold: float = 0.15
    review: str = "none"
    """Which changes of memory wait for a person."""
    approval_needs: tuple[str, ...] = ()
    """What a signed approval must show, in a ledger with a roster."""
    newer: tuple[tuple[str, Any], ...] = ()
    """The settings of keys that a newer t2a added. They are kept, and change nothing here."""

    def to_json(self) -> dict[str, Any]:
        known = dict(zip(KEYS, self, strict=False))
        lists = {"disabled_checks": list(self.disabled_checks), "approval_needs": list(self.approval_needs)}
        return {**known, **lists, **dict(self.newer)}

    def with_setting(self, key: str, value: Any) -> "Policy":
        if key not in KEYS:
            return self._replace(newer=tuple({**dict(self.newer), key: value}.items()))
        kind = type(self._field_defaults[key])
        settled: Any = tuple(sorted(set(value))) if kind is tuple else kind(value)
        return self._replace(**{key: settled})

    def disables(self, family: str, check_id: str) -> bool:
        return check_id in self.disabled_checks or f"{family}.{check_id}" in self.disabled_checks

    def has_disabled(self, name: str) -> bool:
        """Tell whether every check that a name in `disabled_checks` would stand for is off."""
        family, _, check_id = name.partition(".")
        if family in FAMILIES:
            return self.disables(family, check_id)
        if name in SHARED_CHECKS:
            return all(self.disables(owner, name) for owner in FAMILIES)
        return self.disables("memory" if name in MEMORY_CHECKS else "gate", name)


KEYS = Policy._fields[:-1]


def check_setting(key: object, value: object) -> list[Violation]:
    if key not in KEYS:
        return [Violation("policy", "unknown_key", "/key", f"the keys are {', '.join(KEYS)}.")]
    if key == "review":
        if value in REVIEW_LEVELS:
            return []
        return [Violation("policy", "out_of_range", "/value", "review must be none, pinned or all.")]
    if key == "approval_needs":
        if isinstance(value, list) and all(need in APPROVAL_NEEDS for need in value):
            return []
        return [Violation("policy", "out_of_range", "/value", "give second_person, touch, both or none.")]
    if key != "disabled_checks":
        if isinstance(value, int | float) and not isinstance(value, bool) and 0 <= value < 1:
            return []
        return [Violation("policy", "out_of_range", "/value", f"{key} must be at least 0, and less than 1.")]
    if not (isinstance(value, list) and all(map(_is_check_id, value))):
        return [Violation("policy", "not_check_ids", "/value", "give a list of check ids, such as anchor.")]
    if {ALWAYS_ON, *(f"{family}.{ALWAYS_ON}" for family in FAMILIES)} & set(value):
        message = f"the {ALWAYS_ON} check cannot be disabled. Leave it out of the list."
        return [Violation("policy", "cannot_disable", "/value", message)]
    return []


def weakening(before: Policy, after: Policy) -> str | None:
    """Say how a change weakens policy. Return None if it does not."""
    if disabled := [name for name in after.disabled_checks if not before.has_disabled(name)]:
        named = (f"{n} (both gate.{n} and memory.{n})" if n in SHARED_CHECKS else n for n in disabled)
        return f"it disables {', '.join(named)}"
    if REVIEW_LEVELS.index(after.review) < REVIEW_LEVELS.index(before.review):
        return f"it loosens review from {before.review} to {after.review}"
    if dropped := [need for need in before.approval_needs if need not in after.approval_needs]:
        return f"an approval no longer needs {', '.join(dropped)}"
    # Either direction does harm: one keeps unconfirmed claims for ever, the other loses sound ones.
    for key in ("decay_rate", "prune_threshold"):
        old, new, default = getattr(before, key), getattr(after, key), getattr(Policy(), key)
        if not min(old, default) <= new <= max(old, default):
            return f"it moves {key} from {old:g} to {new:g}, away from the default of {default:g}"
    return None


def stricter(ours: Policy, theirs: Policy) -> Policy:
    """Combine two policies, taking for each key the stricter value, or theirs where neither is stricter."""
    names = (*ours.disabled_checks, *theirs.disabled_checks)
    both = [name for name in names if ours.has_disabled(name) and theirs.has_disabled(name)]
    policy = theirs._replace(newer=tuple(dict(ours.newer + theirs.newer).items()))
    combined = {"disabled_checks": both, "approval_needs": ours.approval_needs + theirs.approval_needs}
    for key in KEYS:
        candidate = policy.with_setting(key, combined.get(key, getattr(ours, key)))
        if weakening(candidate, policy) and not weakening(policy, candidate):
            policy = candidate
    return policy


def _is_check_id(name: object) -> bool:
    if not isinstance(name, str) or len(name) > 64:
        return False
    return name.replace(".", "_").replace("-", "_").isidentifier()
