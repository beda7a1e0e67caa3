"""Look at a home with stock Git."""

import re
import subprocess
from pathlib import Path


def git(home, *arguments, stdin=None, text=True):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    command = ["git", *identity, "--git-dir", str(Path(home) / "ledger.git"), *map(str, arguments)]
    ran = subprocess.run(command, input=stdin, capture_output=True, text=text)
    assert ran.returncode == 0, (arguments, ran.stdout, ran.stderr)
    return ran.stdout


def assert_git_is_sound(home):
    git(home, "fsck", "--strict", "--no-dangling")


def clone_home(home, target):
    """A new home that has nothing but a plain clone of the ledger."""
    Path(target).mkdir(exist_ok=True)
    source, copy = Path(home) / "ledger.git", Path(target) / "ledger.git"
    subprocess.run(["git", "clone", "-q", "--bare", "--no-local", source, copy], check=True)
    return Path(target)


def places_holding(home, text):
    """The files of a home that hold a text, and "git objects" if any object does, reachable or not."""
    plain = re.escape(text.encode())
    if re.fullmatch("[0-9a-f]+", text):  # A port's digits turn up by chance inside an id.
        plain = rb"(?<![0-9a-f])%s(?![0-9a-f])" % plain
    needles = [plain, re.escape(text.encode("utf-16-le"))]
    contents = {str(path): path.read_bytes() for path in Path(home).rglob("*") if path.is_file()}
    contents["git objects"] = git(home, "cat-file", "--batch-all-objects", "--batch", text=False)
    return sorted(name for name, content in contents.items() if any(re.search(n, content) for n in needles))
