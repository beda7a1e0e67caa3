"""A record type that nothing in t2a names gets purge, diff, undo and sync through its own methods."""

from typing import NamedTuple

import pytest

from t2a.capsule.reading.diff import diff
from t2a.capsule.tools.case import Review
from t2a.capsule.tools.comparison import Section
from t2a.capsule.tools.presenter import Presenter, SyncWatch
from t2a.capsule.tools.tool import RecordType
from t2a.capsule.workflow.recheck import audit
from t2a.capsule.workflow.workflow import Workflow
from t2a.purge import propose
from t2a.purge.request import Request
from t2a.purge.search import Finder
from t2a.store.errors import InputError
from t2a.store.remote.address import parse_address
from t2a.sync.run import sync


class Said(NamedTuple):
    steps: list

    def to_json(self):
        return {"summary": self.steps[0].summary, "undo": self.steps[0].undo}


class LabelPresenter(Presenter):
    def describe(self, view, commit):
        return (view.text(commit, "text.txt") or b"gone").decode()

    def compare(self, comparison):
        steps = [step for step in comparison.steps.values() if step.tool == "labels"]
        return [Section("labels", "Labels", [Said([step]) for step in steps])]

    def undo_command(self, commit):
        return "labels undo"

    def watch_sync(self, view):
        class Count(SyncWatch):
            def moved(self, view, event_ids, *, is_sent):
                self.count = sum(commit.id in event_ids for commit in view.commits("labels"))

            def report(self, view):
                return {"labels_moved": self.count}

        return Count()


class LabelFinder(Finder):
    def follow(self, request):
        for commit in self.view.commits("labels"):
            if commit.data["effect"]["label"] in request.records.get("labels", ()):
                self.search.look_for(self.view.text(commit, "text.txt").decode())


class Labels(RecordType):
    copy_finder = f"{__name__}:LabelFinder"
    name = task_prefix = "labels"
    presenter = LabelPresenter()

    def review(self, case):
        return Review(
            effect={"label": case.output["label"]}, texts={"text.txt": case.output["text"].encode()}
        )

    def reversal(self, task_id):
        return {"label": "none", "text": "taken back"}


@pytest.fixture
def labels(home):
    with Workflow(home, tools=[Labels()]) as workflow:
        yield workflow


def put(workflow, label, text):
    return workflow.direct(Labels(), "put", lambda view, task: {"label": label, "text": text})


def test_it_is_compared_undone_and_verified(labels):
    assert labels.undo(put(labels, "a", "The first text").task_id).status == "committed"
    found = diff(labels, "1d").to_json()
    assert [change["summary"] for change in found["labels"]] == ["The first text", "taken back"]
    assert (found["labels"][0]["undo"], found["records"], audit(labels).rechecked) == ("labels undo", [], 2)


def test_a_type_with_no_undo_says_so(labels):
    task_id = labels.direct(RecordType(), "note", lambda view, task: {}).task_id
    with pytest.raises(InputError, match="cannot be undone"):
        labels.undo(task_id)


def test_it_is_purged_by_its_own_ids(labels):
    put(labels, "a", "The first text")
    put(labels, "b", "The second text")
    labels.approve(propose.propose(labels, Request({"labels": ["a"]}, [], [])).task_id)
    assert [change["summary"] for change in diff(labels, "1d").to_json()["labels"]] == [
        "gone",
        "The second text",
    ]


def test_it_reports_on_a_sync(labels, remote):
    put(labels, "a", "The first text")
    assert labels.read(sync(labels, parse_address(str(remote))).findings)["labels_moved"] == 1


def test_the_registry_knows_each_tools_name_and_projections(workflow):
    assert all(tool.name == name for name, tool in workflow.tools.items())
    assert workflow.tools.projections() == [p for tool in workflow.tools.values() for p in tool.projections]
