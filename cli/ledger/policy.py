"""`t2a policy show` and `t2a policy set`."""

import click

from t2a.capsule.workflow.policy import format_setting, policy_at
from t2a.capsule.workflow.set_policy import set_policy
from t2a.cli.options import Call, at_option, command, command_group
from t2a.cli.output import finish, finish_with, say

policy = command_group("policy", "Read and change the policy in the ledger.", "t2a policy show")


@command("t2a policy show", group=policy)
@at_option
def show(call: Call, at: str | None) -> None:
    """Print the policy in force."""
    settings, label = call.workflow().read(lambda view: (policy_at(view).to_json(), view.label), at)
    if label:
        say(f"As of {label}")
    say(*(f"{key} = {format_setting(value)}" for key, value in settings.items()))
    finish({**settings, **({"as_of": label} if label else {})})


@command(
    "t2a policy set disabled_checks anchor,test",
    "t2a policy set disabled_checks gate.bypass_language",
    "t2a policy set disabled_checks none",
    "t2a policy set decay_rate 0.02",
    "t2a policy set review pinned",
    "t2a policy set approval_needs second_person,touch",
    writes=True,
    group=policy,
)
@click.argument("key")
@click.argument("value")
def set_(call: Call, key: str, value: str) -> None:
    """Change disabled_checks, decay_rate, prune_threshold, review or approval_needs.

    review is none, pinned or all. In a signed ledger, approval_needs lists second_person, touch or both.
    Loosening a setting, or moving a number away from its default, needs approval (exit 3).
    """
    from t2a.cli.pipeline.check import installed_checks

    finish_with(set_policy(call.workflow(), key, value, installed_checks()))
