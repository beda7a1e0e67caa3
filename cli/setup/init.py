"""`t2a init`."""

import os
from contextlib import closing
from pathlib import Path

import click

from t2a.cli.options import Call, command
from t2a.cli.output import finish, say, warn
from t2a.store.errors import InputError
from t2a.store.format.event import Json
from t2a.store.home import FOLDER, Home, checkout_root, find_home, is_personal
from t2a.store.ledger.ledger import Ledger
from t2a.store.remote.sharing import DEFAULT_REF, FILE, SharedProject, project_around


@command("t2a init", "t2a init --share origin", "t2a init --auto-sync", writes=True)
@click.option("--share", metavar="REMOTE", help=f"Share the home through this Git remote, and write {FILE}.")
@click.option("--ref", metavar="REF", help=f"With --share: a branch or ref instead of {DEFAULT_REF}.")
@click.option(
    "--auto-sync/--no-auto-sync",
    default=None,
    help="In this clone, sync in the background when an agent starts and ends its work.",
)
@click.option(
    "--checkpoint",
    metavar="FILE",
    help="Trust the decisions up to this `t2a checkpoint`, and fail unless history continues it. "
    "Without it, those up to the project's memory-checkpoint.json are trusted.",
)
def init(
    call: Call, share: str | None, ref: str | None, auto_sync: bool | None, checkpoint: str | None
) -> None:
    """Make the project's .t2a folder (its home), and fetch the team's memory if it is shared.

    Git ignores the folder. It goes at the top of the main checkout, or here if there is no checkout.
    `init` also checks rule files such as AGENTS.md. It sends nothing until you run `t2a sync`.
    """
    here, project = Path.cwd(), project_around()
    home = find_home(call.named_home) if call.named_home else Home((checkout_root(here) or here) / FOLDER)
    project = project if project and _is_shared(project, home, share) else None
    if ref is not None and share is None:
        raise InputError("--ref goes with --share REMOTE.")
    if project is None and (share is not None or auto_sync or checkpoint is not None):
        raise InputError(
            f"{home.path} is your personal memory, which is never shared through a project."
            if is_personal(home)
            else "Nothing is shared here. Run `t2a init --share REMOTE` in a Git checkout that has a remote."
        )
    if project and share is not None:
        from t2a.store.remote.project_remote import refuse_sha256

        refuse_sha256(project, share)
    is_new = not home.has_ledger
    with closing(Ledger(home)) as ledger:
        ledger.create()
    # Ignoring itself leaves the project's own .gitignore alone.
    ignore = home.path / ".gitignore"
    if not ignore.exists() and not (home.path / ".git").exists():
        ignore.write_text("*\n")
    say(f"Made the home {home.path}. Git ignores it." if is_new else f"{home.path} is already a home.")
    report: Json = {"home": str(home.path), "created": is_new}
    if project:
        from t2a.cli.ledger.verify import read_checkpoint
        from t2a.cli.setup.team import set_up

        proof = None if checkpoint is None else read_checkpoint(checkpoint)
        report |= set_up(call._replace(named_home=str(home.path)), project, share, ref, auto_sync, proof)
    report |= _check_rule_files(call)
    if not call.named_home and os.environ.get("T2A_HOME"):
        warn("T2A_HOME is set, and comes before a project's home. Unset it to use this one.")
    finish(report)


def _check_rule_files(call: Call) -> Json:
    """Report what the project's rule files name and it has lost. Nothing that is found fails `init`."""
    from t2a.memory.evidence.project import Project
    from t2a.memory.transfer.rule_files import rule_files

    found = rule_files(Project(call.home())).files if checkout_root(Path.cwd()) else []
    if not (files := [os.path.relpath(path) for path in found]):
        return {}
    from t2a.cli.memory.documents import check_documents

    try:
        return {"rule_files": check_documents(files)}
    except InputError as error:
        warn(f"The rule files were not checked. {error}")
        return {}


def _is_shared(project: SharedProject, home: Home, share: str | None) -> bool:
    is_offered = os.path.lexists(project.file) and not project.agreement()
    return not is_personal(home) and (share is not None or is_offered or project.shares(home))
