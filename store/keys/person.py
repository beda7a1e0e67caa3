"""A person's own SSH key. Another program signs with it, so that a passphrase or a touch guards it."""

import os
import shutil
import subprocess
from base64 import b64decode
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from t2a.store.errors import InputError
from t2a.store.keys import sshsig

_KEYGEN = "ssh-keygen"
_LITERAL = "key::"
_PRIVATE = b"PRIVATE KEY-----"
_LARGEST_FILE = 64 * 1024


class Person(NamedTuple):
    name: str
    """A private key's file, a public key's file, or `key::` and a public key, as in Git's settings."""
    public: sshsig.PublicKey
    is_private_file: bool = False
    program: str = _KEYGEN
    """It takes the arguments of `ssh-keygen -Y sign`, as Git's `gpg.ssh.program` does."""

    def sign(self, message: bytes) -> tuple[bytes, sshsig.Signed]:
        """Have the program sign a message. It may wait for the person, so no lock may be held."""
        with TemporaryDirectory(prefix="t2a-") as folder:
            text, key = Path(folder, "approval"), self.name
            text.write_bytes(message)
            options = []
            if key.startswith(_LITERAL):
                options.append("-U")  # As Git does, to say that an agent holds the private key.
                Path(key := os.path.join(folder, "key.pub")).write_text(self.public.line)
            # A hardware key asks for its touch on stderr.
            arguments = "-Y", "sign", "-n", sshsig.NAMESPACE, "-f", key, *options
            ran = _keygen(*arguments, text, program=self.program, aloud=self.public.is_hardware)
            with suppress(FileNotFoundError):
                signature = text.with_suffix(".sig").read_bytes().replace(b"\r", b"")
                if (signed := sshsig.verify(signature, message)) and signed.key.blob == self.public.blob:
                    return signature, signed
        raise InputError(
            f"{self.program} did not sign with {self.name}{_reason(ran)}. Nothing was approved. Run "
            "this at a terminal to type the key's passphrase, or load the key with `ssh-add`."
        )

    def unguarded_file(self) -> str | None:
        """Return the private key's file, if any program under this login could sign with it."""
        private = self.name.removesuffix(".pub")
        if self.public.is_hardware or not os.path.isfile(private):
            return None
        return None if _keygen("-y", "-P", "", "-f", private).returncode else private


def person_with(name: str | os.PathLike[str]) -> Person:
    name = os.fspath(name)
    if name.startswith(_LITERAL):
        return Person(name, public_key_in("Git's user.signingkey", name.removeprefix(_LITERAL).encode()))
    name = os.path.abspath(os.path.expanduser(name))
    try:
        with open(name, "rb") as file:
            content = file.read(_LARGEST_FILE)
    except OSError as error:
        raise InputError(f"Cannot read {name}: {error.strerror}. Check the path.") from None
    if _PRIVATE not in content:
        return Person(name, public_key_in(name, content))
    ran = _keygen("-e", "-f", name)
    with suppress(ValueError):
        lines = (line for line in ran.stdout.decode().splitlines() if not set(line) & set('-: \\"'))
        return Person(name, sshsig.key_in(b64decode("".join(lines))), is_private_file=True)
    raise InputError(
        f"{name} is not a key that t2a can use{_reason(ran)}. Make one with `ssh-keygen -t ed25519`."
    )


def public_key_in(name: str, content: bytes) -> sshsig.PublicKey:
    """Return the one key of a `.pub` file, which is UTF-16 if Windows PowerShell's `>` wrote it."""
    if _PRIVATE in content:
        raise InputError(f"{name} holds a private key, which its owner should keep. Give the `.pub` file.")
    text = content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", "replace")
    lines = [line for line in map(str.strip, text.splitlines()) if line and not line.startswith("#")]
    try:
        if len(lines) != 1 or len(lines[0].split()) < 2:
            raise ValueError("it must have one line, such as `ssh-ed25519 AAAA...`")
        return sshsig.public_key(lines[0])
    except ValueError as error:
        raise InputError(
            f"{name} is not an SSH public key: {str(error).rstrip('.')}. Give a `.pub` file, or the output "
            "of `t2a trust key`."
        ) from None


def _keygen(
    *arguments: str | Path, program: str = _KEYGEN, aloud: bool = False
) -> subprocess.CompletedProcess[bytes]:
    if not (path := shutil.which(program)):
        remedy = "Install OpenSSH 8.2 or later" if program == _KEYGEN else "Correct Git's `gpg.ssh.program`"
        raise InputError(f"Signing as a person takes `{program}`, which was not found. {remedy}.")
    # It asks for a passphrase on the terminal itself, and only if its stdin is one.
    return subprocess.run(
        [path, *arguments],
        stdin=None if os.isatty(0) else subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=None if aloud else subprocess.PIPE,
    )


def _reason(ran: subprocess.CompletedProcess[bytes]) -> str:
    lines = (ran.stderr or b"").decode(errors="replace").strip().splitlines()
    return f" ({lines[-1].strip()})" if ran.returncode and lines else ""
