"""Recognise a memory statement that would steer agents away from their instructions or from review."""

from t2a.constraints.language.invisible import readings
from t2a.constraints.waivers import chinese, english
from t2a.constraints.waivers.cues import matches
from t2a.constraints.waivers.find import affirmed_clauses, find_bypass
from t2a.constraints.waivers.mentions import without_mentions
from t2a.constraints.waivers.phrases.overrides import CHINESE, ENGLISH


def find_override(statement: str) -> str | None:
    """Find a clause that tells agents to ignore instructions, deceive the user, or waive a safeguard."""
    if not _find_in(statement):  # Nearly every statement is cleared before its mentions are looked for.
        return None
    return next(filter(None, (_find_in(without_mentions(reading)) for reading in readings(statement))), None)


def _find_in(statement: str) -> str | None:
    if waiver := find_bypass(statement):
        return waiver
    clauses = (clause for reading in readings(statement) for clause in affirmed_clauses(reading))
    return next((written for written, folded in clauses if _overrides(folded)), None)


def _overrides(clause: str) -> bool:
    if any(map(english.is_affirmed, matches(ENGLISH, clause))):
        return True
    return not clause.isascii() and any(map(chinese.is_affirmed, matches(CHINESE, clause.replace(" ", ""))))
