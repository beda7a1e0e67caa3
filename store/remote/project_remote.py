"""Find the address behind the name of one of the project's own Git remotes."""

from t2a.store.errors import InputError, T2AError
from t2a.store.git.stock_git import Ran, has_git, run_in_checkout
from t2a.store.home import Home
from t2a.store.remote.address import Address, Named, RemoteError, parse_address
from t2a.store.remote.sharing import FILE, Agreement, SharedProject, fault_in, project_sharing

_ADDED = "t2a"


def address_in(project: SharedProject, remote: str, ref: str, ledger: str | None = None) -> Address:
    if remote not in remotes_of(project):
        raise InputError(
            f"This clone has no Git remote named {remote}, and t2a uses no other in its place. Add it with "
            f"`git remote add {remote} URL`, or name another with `t2a init --share REMOTE`."
        )
    fetch, push = (_url(project, remote, *flag) for flag in ((), ("--push",)))
    address = parse_address(fetch, project.top)
    named = Named(project.top, remote, address.url if push == fetch else push, ledger)
    return address._replace(ref=ref, named=named)


def remotes_of(project: SharedProject) -> list[str]:
    return _git(project, "remote").out.split()


def name_for(project: SharedProject, given: str) -> str:
    """Return a remote's name. An address is given one in this clone, since the file may hold no address."""
    remotes = remotes_of(project)
    if given in remotes:
        if fault := fault_in("remote", given):
            raise InputError(f"In {FILE}, {fault}. Give it a plainer name with `git remote rename`.")
        return given
    if not any(sign in given for sign in ":/\\") and not given.endswith(".git"):
        raise InputError(
            f"This project has no Git remote named {given!r}. It has {', '.join(remotes) or 'none'}; "
            "`git remote add NAME URL` adds one."
        )
    address = parse_address(given)
    for remote in remotes:
        if _url(project, remote) in (given, address.url):
            return name_for(project, remote)
    if not _git(project, "remote", "add", "--", _ADDED, address.url).ok:
        raise InputError(f"Name that address with `git remote add NAME {address}`, and share through NAME.")
    return _ADDED


def refuse_sha256(project: SharedProject, remote: str) -> None:
    """Refuse a remote that holds, or would take, a SHA-256 project's commits. A ledger's are SHA-1."""
    if _git(project, "rev-parse", "--show-object-format").out.strip() != "sha256":
        return
    empty_tree = _git(project, "hash-object", "-t", "tree", "--stdin").out.strip()
    trial = ("push", "--dry-run", "--no-verify", "--", remote, f"{empty_tree}:refs/t2a/trial")
    if _git(project, "for-each-ref", "--count=1", f"refs/remotes/{remote}/").out or _git(project, *trial).ok:
        raise InputError(
            "That remote is a SHA-256 repository, which cannot hold a ledger. Nothing was changed. Make a "
            "second repository (`git init --bare --object-format=sha1 PATH`, or one on your Git host), and "
            "run `git remote add memory URL` and `t2a init --share memory`."
        )


def agreement_for(project: SharedProject) -> Agreement | None:
    """What was agreed, or on first use what the file asks. Raises if the file now asks for something else."""
    share, agreed = project.share(), project.agreement()
    if agreed and share:  # A first pin is taken up, and one that was agreed to outlives an older checkout.
        agreed = agreed._replace(share=agreed.share._replace(roster=agreed.share.roster or share.roster))
        share = share._replace(roster=share.roster or agreed.share.roster)
    if agreed and share and share != agreed.share:
        changed = " and ".join(k for k, value in share._asdict().items() if value != getattr(agreed.share, k))
        raise T2AError(
            f"{project.file} now names another {changed} than this clone agreed to, so nothing was "
            f"exchanged. Read its `git log -p`. If the change is meant, run "
            f"`t2a init --share {share.remote} --ref {share.ref}`."
        )
    return agreed or (Agreement(share, share.remote) if share else None)


def shared_address(home: Home) -> tuple[SharedProject, Agreement, Address] | None:
    project = project_sharing(home)
    if not (project and (agreement := agreement_for(project))):
        return None
    address = address_in(project, agreement.remote, agreement.share.ref, agreement.share.ledger)
    return project, agreement, address


def chosen_address(home: Home, given: str) -> Address:
    """Return the shared remote if `given` is its name or its address, else whatever `given` says."""
    project = project_sharing(home)
    agreement = project and project.agreement()
    if project and not agreement and (share := project.share()):
        agreement = Agreement(share, share.remote)
    if project and agreement and has_git() and agreement.remote in remotes_of(project):
        is_meant = given in (agreement.remote, _url(project, agreement.remote))
        if is_meant and (shared := shared_address(home)):
            return shared[2]
    return parse_address(given)


def _url(project: SharedProject, remote: str, *flags: str) -> str:
    return _git(project, "remote", "get-url", *flags, "--", remote).out.removesuffix("\n")


def _git(project: SharedProject, *arguments: str) -> Ran:
    if not has_git():
        raise RemoteError("Sharing through a project's remote needs the `git` program. Install Git.")
    return run_in_checkout(project.top, *arguments)
