"""This device's key, which signs every write to a ledger that has a roster."""

import glob
import os
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from cryptography.exceptions import UnsupportedAlgorithm
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from t2a.store import disk
from t2a.store.errors import StoreError
from t2a.store.keys import sshsig

VARIABLE = "T2A_DEVICE_KEY"
_TRAILER = b"Event: "


class Device(NamedTuple):
    private: Ed25519PrivateKey
    public: sshsig.PublicKey

    def sign(self, event_id: str) -> bytes:
        """Make an `event.sig`. Its last line lets a repair find its event; `ssh-keygen` ignores it."""
        message = event_id.encode()
        return sshsig.sign(self.private, self.public, message) + b"%s%s\n" % (_TRAILER, message)


def signed_in(signature: bytes) -> tuple[str, str] | None:
    """Return the event that an `event.sig` signs, and the fingerprint of the key. None if it is not valid."""
    armoured, _, last = signature.rpartition(_TRAILER)
    signed = sshsig.verify(armoured, last[:-1])
    if signed and last.endswith(b"\n") and sshsig.is_canonical(armoured):
        return last[:-1].decode(errors="replace"), signed.key.fingerprint
    return None


def key_behind(signature: bytes) -> sshsig.PublicKey | None:
    """Return the public key that made an `event.sig`, if that is valid."""
    armoured, _, last = signature.rpartition(_TRAILER)
    signed = sshsig.verify(armoured, last[:-1])
    return signed.key if signed else None


def key_file() -> Path:
    """Return the key's place. Hosts do not pass XDG_CONFIG_HOME on to their servers, so it ignores that."""
    return Path(os.path.expanduser(os.environ.get(VARIABLE) or "~/.config/t2a/device-key"))


def existing() -> Device | None:
    try:
        return _read(key_file())
    except FileNotFoundError:
        return None
    except OSError as error:
        raise _unusable(f"cannot be read ({error.strerror}). Let this program read it") from None


def own() -> Device:
    """Return this device's key, and make it on first use."""
    if found := existing():
        return found
    path = key_file()
    draft = path.with_name(f".{path.name}.{os.urandom(4).hex()}")
    text = Ed25519PrivateKey.generate().private_bytes(Encoding.PEM, PrivateFormat.OpenSSH, NoEncryption())
    try:
        disk.make_private(path.parent)
        disk.write_file(draft, [text], mode=0o600)
        with suppress(FileExistsError):  # Another process came first.
            disk.publish_new(draft, path)
        os.chmod(path, 0o600)
        disk.remove(draft)
        disk.sync_folder(path.parent)
    except OSError as error:
        raise _unusable(
            f"cannot be made ({error.strerror}). Run `t2a trust key` outside any sandbox"
        ) from None
    return own()


def own_keys() -> dict[str, sshsig.PublicKey]:
    """Map fingerprints to this device's key and those that `renew` replaced, if they can be read."""
    path, found = key_file(), []
    for file in (*path.parent.glob(f"{glob.escape(path.name)}.old-*"), path):
        with suppress(OSError, StoreError):
            found.append(_read(file).public)
    return {key.fingerprint: key for key in found}


def renew() -> Path | None:
    """Make a new key. Returns where the old one was put, since it may be enrolled in other ledgers."""
    path, kept = key_file(), None
    if os.path.lexists(path):
        kept = path.with_name(f"{path.name}.old-{os.urandom(4).hex()}")
        try:
            os.rename(path, kept)
        except OSError as error:
            raise _unusable(f"cannot be moved ({error.strerror}). Run this outside any sandbox") from None
    own()
    return kept


def _read(path: Path) -> Device:
    with path.open("rb") as file:
        return _parsed(file.read(1 << 16))


@lru_cache(maxsize=8)
def _parsed(content: bytes) -> Device:
    private = None
    with suppress(ValueError, TypeError, UnsupportedAlgorithm):
        private = serialization.load_ssh_private_key(content, None)
    if not isinstance(private, Ed25519PrivateKey):
        raise _unusable("is not an Ed25519 key, or has a passphrase. Replace it with `t2a trust key --new`")
    line = private.public_key().public_bytes(Encoding.OpenSSH, PublicFormat.OpenSSH)
    return Device(private, sshsig.public_key(line.decode()))


def _unusable(cause_and_remedy: str) -> StoreError:
    return StoreError(
        f"This device's key, {key_file()}, {cause_and_remedy}, or name another file in {VARIABLE}. "
        "Nothing was written."
    )
