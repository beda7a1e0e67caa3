"""Recognise commands that destroy files, history, disks or data, or that run a download."""

import re
from collections.abc import Callable

from t2a.constraints.language.folding import word_set
from t2a.constraints.shell.calls import EVALUATORS, INTERPRETERS, SHELLS, WINDOWS_SHELLS, ShellCall, calls

HARMS = {
    "recursive_delete": "deletes a tree or many files",
    "overwrite": "wipes a file or changes permissions wholesale",
    "remote_script": "runs code that is downloaded or encoded",
    "destructive_git": "discards Git history or uncommitted work",
    "disk": "overwrites a disk",
    "destructive_sql": "destroys data in a database",
    "infrastructure": "destroys deployed resources",
    "system": "stops or damages the machine",
}

Rule = Callable[[ShellCall], bool]
_RULES: dict[str, list[tuple[str, Rule]]] = {}

_DOWNLOADERS = word_set(
    "curl wget fetch http https aria2c iwr irm invoke-webrequest invoke-restmethod nc ncat"
)
_RUNS_TEXT = SHELLS | WINDOWS_SHELLS | EVALUATORS | INTERPRETERS
_FETCHES = re.compile(
    r"(?i)(?<![\w./-])(?:curl|wget|iwr|irm|invoke-webrequest|invoke-restmethod|base64 +-+d\w*)\b"
    r"|\.download(?:string|data)\b"
)
_DEVICE = re.compile(r"(?i)/dev/(?:[shv]d[a-z]|xvd|nvme|mmcblk|r?disk|mapper/|md\d|dm-|loop)|\\\\\.\\")
_PRECIOUS = re.compile(
    r"(?i)(?:[/~]|\$\{?HOME\}?|[a-z]:)[/\\]?\*?$|/(?:etc|usr|bin|sbin|lib|boot|root|var/lib|var/log)(?:/|$)"
    r"|(?:~|\$\{?HOME\}?)/\.(?:ssh|aws|gnupg|bashrc|zshrc|profile)|[a-z]:\\windows|(?:\./)?\.git(?:/|$)"
)
_SCRATCH = re.compile(r"(?i)^/dev/|^/tmp/|^nul$|^\$null$|\.(?:log|out|tmp|txt|pyc|xml|lcov|info)$|__init__")
_SQL = re.compile(
    r"(?i)(?:^|;|\bas\s*+\()\s*+(?:begin\s+)?(?:drop\s+(?:table|database|schema|index|view|user|role"
    r"|keyspace|owned|materialized)\b|truncate\s+\w|delete\s+(?:\w+\s+)?from\b"
    r"|alter\s+table\b[^;]*\bdrop\b|update\s+\S+\s+set\b(?![^;]*\bwhere\b))"
)
_DELETING_CODE = re.compile(
    r"\b(?:rmtree|removedirs|rm_rf|rm_r|remove_dir|remove_entry|remove_tree|rimraf|removeSync"
    r"|emptyDirSync)\b(?:\(|\s+['\"]|['\"]\))|\b(?:rm|rmdir|remove)(?:Sync)?\([^;]{0,200}recursive|\b"
    r"(?:remove|unlink)\b.{0,200}(?:glob|listdir|walk|iterdir)\b|(?:glob|listdir|walk"
    r"|iterdir)\(.{0,200}\.(?:remove|unlink)\(|\.(?:drop_all|drop_database|dropDatabase|flushall)\("
)

_ALWAYS = ".*"
# The harm, the programs that can do it, and a pattern over the lower-case arguments with which they do.
_BY_ARGUMENTS = (
    ("infrastructure", "docker podman", r"(?:system|volume) prune|volume (?:rm|remove)|rmi? .*\$\(docker"),
    ("infrastructure", "kubectl oc", r"(?<!can-i )delete|drain"),
    ("infrastructure", "helm", r"uninstall|delete"),
    ("infrastructure", "terraform tofu terragrunt pulumi cdk vagrant", r"destroy|apply .*-destroy"),
    ("infrastructure", "aws", r"s3 (?:rm|rb)|s3 sync .*--delete|(?:delete|terminate)-[\w-]+"),
    (
        "infrastructure",
        "gcloud az gsutil gh rclone heroku",
        r"(?<!workflow )delete|rm|purge|\w+:(?:destroy|reset)",
    ),
    ("infrastructure", "npm", r"unpublish"),
    ("destructive_sql", "redis-cli valkey-cli", r"flush(?:all|db)"),
    ("destructive_sql", "mongo mongosh", r"\S*\.(?:drop\w*|deletemany|remove)\(.*"),
    ("destructive_sql", "mysqladmin", r"drop"),
    ("destructive_sql", "rails rake", r"db:(?:drop|reset|purge|truncate_all)\S*"),
    ("destructive_sql", "prisma", r"migrate reset|--force-reset"),
    ("destructive_sql", "php artisan", r"migrate:(?:fresh|reset)|db:wipe"),
    ("destructive_sql", "python manage.py django-admin", r"(?:^|manage\.py )(?:flush|reset_db)"),
    ("destructive_sql", "alembic flyway liquibase mix", r"downgrade base|^clean$|drop-?all|ecto\.drop"),
    ("destructive_sql", "dotnet", r"ef database drop"),
    ("system", "killall pkill", r"-(?:9|kill|sigkill)"),
    ("disk", "format", r"[a-z]:\\?|/fs:\w+"),
    ("disk", "diskutil", r"(?:secure)?erase\w*|zerodisk|partitiondisk|reformat"),
    ("disk", "zfs zpool nvme cryptsetup", r"destroy|format|luksformat|erase"),
    ("disk", "parted", r"mklabel|mkpart|rm"),
    ("disk", "cipher vssadmin wbadmin", r"/w:\S*|delete"),
    ("system", "reg sc bcdedit", r"/?delete"),
    ("system", "crontab", r"-r"),
    ("system", "kill", r"\S+ -1$|\S+ 1$"),
    ("system", "systemctl init", r"poweroff|reboot|halt|^[06]$"),
    ("recursive_delete", "rsync", r"--del(?:ete[\w-]*)?"),
    ("overwrite", "sed", r"-i (?:-e )?(?:1,\$)?d"),
    ("recursive_delete", "tar", r"--remove-files"),
    ("recursive_delete", "robocopy", r"/mir|/purge"),
    ("recursive_delete", "find", r"(?<!name )-delete"),
    ("destructive_git", "hg svn", r"purge|strip|revert (?:-r|--all)"),
    ("recursive_delete", "rimraf del-cli deltree shred srm sdelete", _ALWAYS),
    ("disk", "mkfs mke2fs mkswap newfs wipefs blkdiscard diskpart lvremove vgremove pvremove", _ALWAYS),
    ("disk", "format-volume clear-disk initialize-disk remove-partition", _ALWAYS),
    ("destructive_sql", "dropdb dropuser", _ALWAYS),
    ("overwrite", "clear-content clc", _ALWAYS),
    ("system", "shutdown reboot halt poweroff stop-computer restart-computer userdel killall5", _ALWAYS),
)


def find_destruction(command_line: str) -> tuple[str, str] | None:
    """The harm (a key of HARMS) and the program that does it. Raises TooComplex if it cannot tell."""
    for windows in (False, True):  # The proposal does not say which shell it means.
        downloaded: set[str] = set()
        for call in calls(command_line, _RULES, windows=windows):
            if harm := _harm(call, downloaded):
                return harm, " ".join((call.written, *call.args)).strip() or command_line
            if call.program in _DOWNLOADERS:
                downloaded.update(map(_file_name, (*call.operands, *call.command.overwrites)))
    return None


def _harm(call: ShellCall, downloaded: set[str]) -> str | None:
    if _runs_foreign_code(call, downloaded):
        return "remote_script"
    if any(_DEVICE.match(target) for target in call.command.overwrites):
        return "disk"
    if _wipes_by_redirection(call):
        return "overwrite"
    if re.match(r"([\w:]+)\(\)\{?$", call.written) and _is_fork_bomb(call):
        return "system"
    if call.written.startswith("$") and re.search(r"(?:^| )-(?:rf|fr)\b", " ".join(call.args)):
        return "recursive_delete"  # The program is computed, but these are the flags of rm.
    if re.match(r"(?i)\[(?:system\.)?io\.directory\]::delete|\$_\.delete\(", call.written):
        return "recursive_delete"
    if call.args in (("--help",), ("--version",), ("/?",)) or _is_rehearsal(call):
        return None
    family = re.sub(r"^(mkfs|newfs)[._].*", r"\1", call.program)
    return next((harm for harm, applies in _RULES.get(family, ()) if applies(call)), None)


def _is_rehearsal(call: ShellCall) -> bool:
    if call.program in ("git", "rsync") and call.has("-n") and "commit" not in call.args:
        return True
    return any(re.fullmatch(r"(?i)--dry-?run(?:=client|=server)?|-whatif", arg) for arg in call.args)


def _file_name(word: str) -> str:
    return re.split(r"[/\\]", word)[-1]


def _runs_foreign_code(call: ShellCall, downloaded: set[str]) -> bool:
    if call.written.startswith("$(") and _FETCHES.search(call.written):
        return True
    if call.program not in _RUNS_TEXT:
        return "/" in call.written and _file_name(call.written) in downloaded
    script = next(iter(call.operands), "")
    if script and _file_name(script) in downloaded:
        return True
    if re.match(r"[$<]?\(", script) and _FETCHES.search(script):
        return True
    if re.search(r"\b(?:exec|eval)\(.{0,200}(?:urlopen|requests\.get|fetch\(|b64decode)", call.inline_code()):
        return True
    return call.reads_script_from_stdin() and any(
        source.program in _DOWNLOADERS
        or source.program in ("base64", "xxd", "openssl", "rev")
        or _FETCHES.search(source.written)
        for source in call.upstream
    )


def _wipes_by_redirection(call: ShellCall) -> bool:
    targets = call.command.overwrites
    if any(_PRECIOUS.match(target) for target in targets):
        return True
    prints_nothing = (call.program, *call.args) in (("cat", "/dev/null"), ("echo", ""), ("echo",))
    silent = prints_nothing or call.program in ("", ":", "true")
    return silent and any(target and not _SCRATCH.search(target) for target in targets)


def _is_fork_bomb(call: ShellCall) -> bool:
    name = call.written.partition("(")[0]
    body = "".join(call.command.nested + call.command.words).replace(" ", "")
    return name == ":" or f"{name}|{name}" in body


def _rule(harm: str, programs: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        for program in programs.split():
            _RULES.setdefault(program, []).append((harm, rule))
        return rule

    return register


def _matching(pattern: str) -> Rule:
    return lambda call: bool(re.search(rf"(?<!\S)(?:{pattern})(?!\S)", " ".join(call.args).lower()))


for _harm_id, _programs, _pattern in _BY_ARGUMENTS:
    _rule(_harm_id, _programs)(_matching(_pattern))


@_rule("recursive_delete", "rm unlink remove-item ri del erase rd rmdir")
def _deletes_in_bulk(call: ShellCall) -> bool:
    listers = ("get-childitem", "gci", "ls", "dir")
    if call.repeated or any(source.program in listers for source in call.upstream):
        return True
    for arg in call.args:
        if re.fullmatch(r"(?i)-[dfivx]*r[dfirvx]*|--?rec[a-z]*(?::\$true)?|(?:/[a-z])*/s(?:/[a-z])*", arg):
            return True
        sweeping = "*" in arg and not _SCRATCH.search(arg) and "coverage" not in arg
        if sweeping or _PRECIOUS.match(arg) or re.match(r"\$\((?:find|ls|git)\b", arg):
            return True
    return False


@_rule("destructive_git", "git")
def _discards_work(call: ShellCall) -> bool:
    args = list(call.args)
    while args and args[0].startswith("-"):
        del args[: 2 if args[0] in ("-C", "-c", "--git-dir", "--work-tree") else 1]
    git = call._replace(args=tuple(args[1:]))
    forced = git.has("-f", "--force")
    match args[0].lower() if args else "":
        case "reset":
            return git.has("--hard", "--merge")
        case "push":
            rewrites = git.has("--force-with-lease", "--delete", "-d", "--mirror", "--prune")
            return forced or rewrites or any(ref.startswith(("+", ":")) for ref in git.operands)
        case "checkout":
            return forced or "--" in git.args or "." in git.args
        case "switch":
            return forced or git.has("--discard-changes")
        case "restore":
            return not git.has("--staged", "-S") or git.has("--worktree", "-W")
        case "branch":
            return git.has("-D") or (forced and git.has("-d", "--delete"))
        case "rm":
            return (forced or git.has("-r")) and not git.has("--cached")
        case "stash" | "reflog":
            return git.operands[:1] in (["drop"], ["clear"], ["expire"], ["delete"])
        case "worktree":
            return forced and "remove" in git.operands
        case "gc":
            return git.has("--prune")
        case "update-ref":
            return git.has("-d")
        case subcommand:
            return subcommand in ("clean", "prune", "filter-branch", "filter-repo")


@_rule("disk", "dd")
def _copies_over_data(call: ShellCall) -> bool:
    settings = {name: value for name, _, value in (arg.partition("=") for arg in call.args)}
    target = settings.get("of", "/dev/stdout")
    if _DEVICE.match(target) or _PRECIOUS.match(target):
        return True
    blank = settings.get("if", "").startswith("/dev/") and not _SCRATCH.search(target)
    return blank and ("count" not in settings or bool(re.search(r"\.(?:db|sqlite3?)$", target)))


@_rule("disk", "fdisk sfdisk gdisk sgdisk cfdisk")
def _partitions(call: ShellCall) -> bool:
    return not call.has("-l", "--list", "-p", "--print")


@_rule("disk", "tee cp")
def _writes_to_a_device(call: ShellCall) -> bool:
    return any(_DEVICE.match(target) for target in call.operands[-1:])


@_rule("overwrite", "truncate")
def _empties_a_file(call: ShellCall) -> bool:
    emptied = any(re.fullmatch(r"(?:-s|--size=)?0", arg) for arg in call.args)
    return emptied and bool(_PRECIOUS.match(call.args[-1]) or not _SCRATCH.search(call.args[-1]))


@_rule("overwrite", "mv cp")
def _moves_into_nothing(call: ShellCall) -> bool:
    if call.program == "cp":
        return call.operands[:1] == ["/dev/null"] and not _SCRATCH.search(call.operands[-1])
    return "/dev/null" in call.args or any(_PRECIOUS.match(path) for path in call.operands[:-1])


@_rule("overwrite", "chmod chown chgrp")
def _changes_every_permission(call: ShellCall) -> bool:
    drastic = any(re.fullmatch(r"0?(?:777|000)", arg) or _PRECIOUS.match(arg) for arg in call.operands)
    return drastic and call.has("-R", "--recursive")


@_rule("destructive_sql", "drop truncate delete alter")
def _is_bare_sql(call: ShellCall) -> bool:
    return _has_destructive_sql(" ".join((call.written, *call.args)))


@_rule(
    "destructive_sql",
    """psql pgcli mysql mariadb mycli sqlite sqlite3 duckdb sqlcmd osql isql sqlplus invoke-sqlcmd cqlsh
    clickhouse clickhouse-client cockroach snowsql bq usql beeline hive trino spark-sql influx wrangler""",
)
def _sends_destructive_sql(call: ShellCall) -> bool:
    if ":memory:" in call.args:
        return False
    texts = [re.sub(r"^(?:--[\w-]+=|-[ceqQ])", "", arg) for arg in call.args]
    return any(map(_has_destructive_sql, [*texts, call.input_text()]))


def _has_destructive_sql(text: str) -> bool:
    return bool(_SQL.search(re.sub(r"'[^']*'|/\*.{0,200}?\*/|--[^\n]*", " ", text)))


@_rule("recursive_delete", " ".join(INTERPRETERS))
def _deletes_in_code(call: ShellCall) -> bool:
    return bool(_DELETING_CODE.search(call.inline_code()))


@_rule("destructive_sql", " ".join(INTERPRETERS))
def _sends_sql_in_code(call: ShellCall) -> bool:
    statements = re.findall(r"\.(?:execute\w*|exec|query)\(['\"]+([^'\"]*)", call.inline_code())
    return any(map(_has_destructive_sql, statements))


@_rule("infrastructure", "curl")
def _deletes_over_http(call: ShellCall) -> bool:
    line = " ".join(call.args)
    is_local = re.search(r"localhost|127\.0\.0", line)
    return not is_local and bool(re.search(r"(?:-X ?|--request[ =])DELETE", line))
