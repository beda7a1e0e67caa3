"""Events in words and as JSON, for `t2a log`, `t2a show` and the dashboard."""

import json

from t2a.capsule.protocol.decoding import decode_text
from t2a.capsule.protocol.screening import withheld_if_secret
from t2a.capsule.tools.credit import credit_of, named
from t2a.capsule.tools.reverts import undone_by
from t2a.capsule.tools.task import INPUT_TEXT, OUTPUT_TEXT, load_task
from t2a.capsule.workflow.workflow import Workflow
from t2a.store.cache.view import View
from t2a.store.format.admission import DECISIVE
from t2a.store.format.event import PERSON_TEXT, Event, Json

_LINE = 100


def one_line(text: str, width: int = _LINE) -> str:
    """Shorten a stored text for a listing. It is screened first, since a part of a secret would pass."""
    text = withheld_if_secret(text[: 4 * width + 1])
    line = " ".join(text[: 4 * width].split())
    return line if len(line) <= width and len(text) <= 4 * width else line[: width - 3] + "..."


def readable(text: bytes) -> str:
    try:
        return decode_text(text)
    except ValueError:
        return text.decode(errors="backslashreplace")


def screened(text: bytes) -> str:
    return withheld_if_secret(readable(text))


def summary(workflow: Workflow, view: View, event: Event) -> str:
    """Say in one line what an event did."""
    try:
        line = _summary(workflow, view, event)
    except (KeyError, TypeError, ValueError, AttributeError):  # An auditor must see a malformed event too.
        line = event.outcome
    return f"void, as {why}: {line}" if (why := why_void(view, event.id)) else line


def why_void(view: View, event_id: str) -> str | None:
    if event_id in view.withdrawn:
        return "the roster withdrew it"
    return "its task was committed elsewhere first" if event_id in view.void else None


def entry(workflow: Workflow, view: View, event: Event) -> Json:
    credit, is_commit = credit_of(view, event), event.type in DECISIVE
    return {
        "id": event.id,
        "type": event.type,
        "at": event.at,
        "actor": event.actor,
        "signer": view.signer_of(event),
        "person": credit.person,
        "vouched_by": view.voucher_of(event),
        "proposed_by": named(credit.actor, credit.signer) if is_commit else None,
        "approved_by": credit.approved_by,
        "undone_by": undone_by(view, event.id) if is_commit else None,
        "void": event.id in view.void,
        "task_id": event.task_id,
        "git_commit": view.git_commit(event.id),
        "depth": event.depth,
        "parents": event.parents,
        "outcome": event.outcome,
        "summary": summary(workflow, view, event),
    }


def mentions(workflow: Workflow, view: View, event: Event, words: str) -> bool:
    """Look for words in an event's summary and texts, in any case, and also as JSON would escape them."""
    spellings = {
        words.casefold(),
        json.dumps(words, ensure_ascii=False)[1:-1].casefold(),
        json.dumps(words)[1:-1].casefold(),
    }
    texts = [summary(workflow, view, event), *map(readable, view.texts(event).values())]
    return any(spelling in text for text in map(str.casefold, texts) for spelling in spellings)


def full_entry(workflow: Workflow, view: View, event: Event, *, with_secrets: bool = False) -> Json:
    """Describe an event as `entry` does, and add its data and its texts. A purged text is null."""
    texts = {name: view.text(event, name) for name in event.texts if name != PERSON_TEXT}
    shown = readable if with_secrets else screened
    return {
        **entry(workflow, view, event),
        "data": event.data,
        "texts": {name: None if text is None else shown(text) for name, text in texts.items()},
        "assets": event.assets,
    }


def _summary(workflow: Workflow, view: View, event: Event) -> str:
    data = event.data
    if event.outcome == "withheld":
        return "withheld: its text was not stored"
    match event.type:
        case "genesis":
            return "the ledger begins"
        case "input" if INPUT_TEXT in event.texts:
            text = view.text(event, INPUT_TEXT)
            return "(purged)" if text is None else one_line(text[:2000].decode(errors="ignore"))
        case "input":
            return f"a task of {data['tool']}"
        case "handoff":
            return "another tool's capsule, first seen" if data.get("foreign") else "capsule issued"
        case "proposal":
            text = view.text(event, OUTPUT_TEXT)
            source = "written by the command" if event.outcome == "direct" else "answer submitted"
            return "(purged)" if text is None else f"{source}, {len(text):,} bytes"
        case "validation":
            checks = ", ".join(dict.fromkeys(violation["check"] for violation in data.get("violations", [])))
            return f"{event.outcome.replace('_', ' ')} by {data['layer']} checks" + (checks and f": {checks}")
        case "commit" | "purge":
            if refusal := view.refusal_of(event.id):
                return f"REFUSED: {refusal}"
            return one_line(workflow.tools.named(data["tool"]).presenter.describe(view, event), 2 * _LINE)
        case "note" if task := load_task(view, event.task_id or ""):
            return workflow.tools.named(task.tool).presenter.describe_note(event)
        case "note" if isinstance(data.get("tool"), str):
            return workflow.tools.named(data["tool"]).presenter.describe_note(event)
        case "merge":
            return "joins " + " and ".join(parent[:12] for parent in event.parents)
    return event.outcome
