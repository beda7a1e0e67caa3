from dataclasses import replace
from threading import Event

import pytest

from support.tasks import task_for
from t2a.agents import AgentRegistry, BaseSpecialist, Pipeline, SpecialistProfile
from t2a.agents.specialists.base import SpecialistRefused
from t2a.store import InputError

TASK = task_for("Review the open TODO notes in billing")


class Reviewer(BaseSpecialist):
    profile = SpecialistProfile("reviewer", "code_reviewer", allowed_scopes=(), tools=("grep",))

    def run(self, task):
        notes = self.tools.grep("TODO").data
        return [self.propose(task, f"Billing has {len(notes)} open TODO notes", test_commands=["pytest"])]


def create(factory, root):
    registry = AgentRegistry()
    registry.register("reviewer", factory)
    return registry.create("reviewer", TASK, root, Event())


def with_profile(**changes):
    return type("Changed", (Reviewer,), {"profile": replace(Reviewer.profile, **changes)})


def test_a_custom_specialist_gets_its_identity_and_provenance_filled_in(project):
    specialist = create(Reviewer, project)
    (proposal,) = specialist.run(TASK)
    assert (proposal.claim, proposal.task_id) == ("Billing has 1 open TODO notes", TASK.task_id)
    assert (proposal.envelope.actor, proposal.child_role) == ("child:reviewer", "code_reviewer")
    assert proposal.evidence == (proposal.evidence_provenance[0].path,) == ("src/billing/totals.py",)
    assert "may not use read_file" in specialist.tools.read_file("src/billing/totals.py").error
    with pytest.raises(TypeError, match="test_command"):
        specialist.propose(TASK, "A misspelt field", test_command="pytest")


@pytest.mark.parametrize(
    ("request_text", "chosen"),
    [
        ("Check the Settings panel for bugs", "panel"),
        ("Fix the crash in settingsPanel", "panel"),
        ("Fix the crash on login", "senior"),
        ("修复登录问题", "senior"),
        ("调整页面布局", "panel"),
        ("Rename the settings panelist", "host"),
        ("Translate the guide. I bet it is a bug in the settings panel", "host"),
    ],
)
def test_the_best_match_wins_and_priority_only_breaks_ties(request_text, chosen):
    registry = AgentRegistry()
    registry.register("docs", Reviewer, handles_intent=("documentation",), priority=1000)
    registry.register("junior", Reviewer, handles_intent=("bug_review",), priority=1)
    registry.register("senior", Reviewer, handles_intent=("bug_review",), priority=50)
    registry.register("panel", Reviewer, ("bug_review",), ("settings_panel", "布局"))
    assert registry.choose(task_for(request_text)) == chosen


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"receives_raw_user_text": True}, "raw text"),
        ({"persistent_memory": True}, "lasting memory"),
        ({"allowed_scopes": ("src/",)}, "wider"),
        ({"allowed_scopes": ("src/billing_old/",)}, "wider"),
        ({"tools": ("write_file",)}, "write_file"),
        ({"tools": "grep"}, "tuples"),
    ],
)
def test_a_profile_that_wants_too_much_is_refused(project, changes, reason):
    with pytest.raises(SpecialistRefused, match=reason):
        create(with_profile(**changes), project)


def test_a_narrower_profile_narrows_the_tools(project):
    specialist = create(with_profile(allowed_scopes=("src/billing/tax/",)), project)
    assert {match.path for match in specialist.tools.grep(".").data} == {"src/billing/tax/rates.py"}


def test_each_task_gets_a_fresh_specialist_and_a_reused_one_is_refused(project):
    registry, shared = AgentRegistry(), Reviewer()
    registry.register("fresh", Reviewer)
    registry.register("shared", lambda: shared)
    first, second = (registry.create("fresh", TASK, project, Event()) for _ in range(2))
    assert first is not second
    registry.create("shared", TASK, project, Event())
    with pytest.raises(SpecialistRefused, match="already served"):
        registry.create("shared", TASK, project, Event())


@pytest.mark.parametrize(
    "arguments",
    [
        ("host", Reviewer),
        ("local", Reviewer),
        ("a", Reviewer()),
        ("a", Reviewer, ("bugs",)),
        ("a", Reviewer, (), "ui"),
    ],
)
def test_a_registration_that_could_not_work_is_refused(arguments):
    with pytest.raises(SpecialistRefused):
        AgentRegistry().register(*arguments)


def test_an_unknown_id_or_a_bad_factory_is_a_clear_error(project, workflow):
    with pytest.raises(InputError, match="Choose from: host, command, local"):
        Pipeline(workflow).submit("Review the totals", ["src/"], specialist="locl")
    for factory in (lambda: 1 / 0, lambda: object()):
        with pytest.raises(SpecialistRefused, match="The factory of 'reviewer'"):
            create(factory, project)


def test_installed_packages_register_themselves_and_a_broken_one_is_only_a_warning(tmp_path, monkeypatch):
    (tmp_path / "acme_agents.py").write_text(
        "def good(registry): registry.register('acme', object, handles_markers=['billing'])\n"
        "def bad(registry): registry.register('half', object); raise OSError('no licence file')\n"
    )
    info = tmp_path / "acme-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Name: acme\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[t2a.specialists]\na = acme_agents:bad\nb = acme_agents:good\n")
    monkeypatch.syspath_prepend(tmp_path)
    registry = AgentRegistry()
    (warning,) = registry.load_entry_points()
    assert "no licence file" in warning
    assert (registry.choose(TASK), "half" in registry.specialist_ids) == ("acme", False)
