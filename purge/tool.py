"""Purging as a tool of the one workflow. Its records name texts by id, and never quote them."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from t2a.capsule.tools.case import Case, Review
from t2a.capsule.tools.presenter import Presenter
from t2a.capsule.tools.task import OBSERVED_TEXT, OUTPUT_TEXT, require_text
from t2a.capsule.tools.tool import RecordType
from t2a.constraints.model.violation import Violation
from t2a.purge.request import NAME, OLD_OBJECTS, TASK_PREFIX, Request, request_in
from t2a.store.cache.view import View
from t2a.store.format.event import Event, Json
from t2a.store.home import Home

if TYPE_CHECKING:
    from t2a.purge.search import CopySearch


class _PurgePresenter(Presenter):
    def __init__(self, tool: PurgeTool) -> None:
        self._tool = tool

    def describe(self, view: View, commit: Event) -> str:
        effect = commit.data["effect"]
        names = request_in(effect).names
        line = f"erased {_texts(len(effect['texts']))}"
        if extended := effect.get("extends"):
            return f"{line} that another replica copied, under the approval of purge {extended[0][:12]}"
        return line + (f": {', '.join(names)}" if names else "")

    def touched(self, commit: Event) -> Sequence[str]:
        return request_in(commit.data["effect"]).record_ids

    def details(self, view: View, commit: Event) -> Json:
        count = len(commit.data["effect"]["texts"])
        notes = [
            f"Erased {_texts(count)} from the ledger, the cache and the task folders.",
            f"`t2a sync` passes the purge on. {OLD_OBJECTS}",
        ]
        return {"erased": count, "notes": notes}

    def explain_hold(self, view: View, validation: Event) -> list[str]:
        """List what approving the purge would erase, as things stand now."""
        from t2a.purge.listing import listing

        proposal = view.event(validation.data["proposal"])
        assert proposal
        found = self._tool.find(view, request_in(json.loads(require_text(view, proposal, OUTPUT_TEXT))))
        lines: list[str] = listing(found)["notes"]
        listed = json.loads(view.text(validation, OBSERVED_TEXT) or "{}").get("texts", [])
        if grown := len(found.texts.keys() - set(map(tuple, listed))):
            lines.append(f"{grown:,} of these texts appeared after the purge was requested.")
        return lines


class PurgeTool(RecordType):
    """Decides on purges. A proposal holds a Request, and `affected`: the records listed as losing a text.

    It may also name purges: `arriving` ones that it carries out here, or those that it `extends` to copies.
    """

    name = NAME
    task_prefix = TASK_PREFIX
    ruleset = "1"
    event_type = "purge"

    def __init__(self, tools: Mapping[str, RecordType]) -> None:
        self._tools = tools
        self.presenter = _PurgePresenter(self)

    @classmethod
    def made_for(cls, home: Home, tools: Mapping[str, RecordType]) -> RecordType:
        return cls(tools)

    def find(self, view: View, request: Request) -> CopySearch:
        from t2a.purge.search import CopySearch

        return CopySearch(view, self._tools.values(), request)

    def observe(self, case: Case) -> Json:
        if "extends" in case.output:  # Its texts were found where the purged text could still be read.
            events = filter(None, (case.view.event(event_id) for event_id, _ in case.output["texts"]))
            tasks = sorted({event.task_id for event in events if event.task_id})
            return {"texts": case.output["texts"], "tasks": tasks, "affected": []}
        found = self.find(case.view, request_in(case.output))
        return {
            "texts": sorted(map(list, found.texts)),
            "tasks": sorted(found.folders()),
            "affected": sorted(found.affected),
        }

    def review(self, case: Case) -> Review:
        proposal, found = case.output, case.observed
        if not found["texts"]:
            return Review([Violation("purge", "nothing_left", "", "all of it has been purged already.")])
        # Further copies simply go too, but nobody agreed to lose another record.
        if unlisted := sorted(set(found["affected"]) - set(proposal.get("affected", []))):
            message = (
                f"since it was listed, {', '.join(unlisted[:5])} has come to hold the text too. Nothing was "
                f"erased. Run the {'sync' if 'arriving' in proposal else 'purge'} again for a new list."
            )
            return Review([Violation("purge", "list_outdated", "", message)])
        effect = {
            name: proposal[name]
            for name in (*request_in(proposal).records, "events", "arriving", "extends")
            if proposal.get(name)
        }
        reason = "a purge erases text for ever."
        if "arriving" in proposal:
            reason = "another replica purged text that this one holds. Sync waits until it is erased here."
        return Review(
            holds=[Violation("purge", "erases_text", "", reason)],
            effect={**effect, "texts": found["texts"], "tasks": found["tasks"]},
        )

    def outcome(self, effect: Mapping[str, Any]) -> str:
        return f"erased {len(effect['texts'])}"


def _texts(count: int) -> str:
    return f"{count:,} text{'' if count == 1 else 's'}"
