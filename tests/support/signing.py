"""Replicas on devices of their own, the SSH keys of their people, and events that t2a would never write."""

import json
import socket
import socketserver
import subprocess
import threading
from base64 import b64encode
from contextlib import closing, contextmanager
from hashlib import sha256
from pathlib import Path
from unittest.mock import patch

from cryptography.hazmat.primitives.asymmetric import ec, ed25519, utils
from cryptography.hazmat.primitives.hashes import SHA256
from cryptography.hazmat.primitives.serialization import Encoding, PublicFormat

from support.replicas import Replica, remote_git
from t2a.store.cache.tables import state_digest
from t2a.store.format import event as events
from t2a.store.format.parsing import parse
from t2a.store.git import history, pack_writer
from t2a.store.git.commits import CommitBuilder, Tip, Trees
from t2a.store.git.objects import Objects
from t2a.store.keys import device
from t2a.store.keys.person import person_with


def ssh_key(path, kind="ed25519", passphrase="", *options):
    subprocess.run(["ssh-keygen", "-q", "-t", kind, "-N", passphrase, "-f", path, *options], check=True)
    return Path(path)


def person_agreeing():
    """For a command run in this process: someone at a terminal says yes to starting a roster."""
    return patch.multiple("t2a.cli.output", has_terminal=lambda: True, answer_to=lambda _: "y")


class Member(Replica):
    """Whatever is done through it is done on its own device."""

    def __init__(self, home, monkeypatch):
        self._monkeypatch, self.name = monkeypatch, Path(home).name
        self.key = ssh_key(f"{home}.key")
        super().__init__(home)

    def __getattribute__(self, name):
        if name in ("workflow", "memory", "t2a", "t2a_memory", "device"):
            self._monkeypatch.setenv(device.VARIABLE, f"{self.home}.device")
        return super().__getattribute__(name)

    @property
    def device(self):
        return device.own()

    @property
    def person(self):
        return person_with(self.key)

    def trust(self, *arguments, code=0):
        with person_agreeing():
            return self.t2a("trust", *arguments, "--key", self.key, "--json", code=code)

    def start(self):
        return self.trust("init", self.name).json["roster"]

    def enrol(self, other, *roles):
        """Their device, and with `roles` their person."""
        Path(f"{other.home}.device.pub").write_text(other.t2a("trust", "key").out)
        self.trust("add", other.name, f"{other.home}.device.pub", "--role", "writer")
        if roles:
            self.trust("add", other.name, f"{other.key}.pub", *(f"--role={role}" for role in roles))

    def approve(self, held):
        needs_key = self.workflow.read(lambda view: view.roster) and not held.get("arriving_purges")
        verdict = self.workflow.approve(held["task_id"], key=self.person if needs_key else None)
        assert verdict.status == "committed", verdict
        return verdict

    def head(self):
        return self.workflow.read(lambda view: view.head())

    def statuses(self):
        keys = self.t2a("trust", "list", "--json").json["keys"]
        return {(key["name"], key["roles"][0]): key["status"] for key in keys}

    def cached_digest(self):
        return self.workflow.read(lambda view: state_digest(view, self.workflow.ledger.projections))


def assert_agree(*members):
    """As they came by their events, and after a replay."""
    assert len({*(member.cached_digest() for member in members), *(m.digest() for m in members)}) == 1
    for member in members:
        member.assert_verifies()


class Rewriter:
    """Has push access, and writes sound Git commits of any records at all."""

    def __init__(self, git_dir):
        self.git_dir = Path(git_dir)
        with closing(Objects(self.git_dir)) as objects:
            head = remote_git(git_dir, "rev-parse", "main")
            links = history.walk(objects, head)[0]
            reader = history.RecordReader(Trees(objects.read), links[head].tree)
            self.records = [reader.read(link.depth, link.event_id) for link in sorted(links.values())]

    def append(self, parents=None, *, like=None, signed_by=None, **fields):
        """A new event; `like` is a record to copy. It goes after the last one, unless given `parents`."""
        parents = parents or [self.records[-1].event]
        base = json.loads(like.event.raw) if like else {"format": 2, "type": "merge", "at": parents[0].at}
        base |= {"parents": sorted(p.id for p in parents), "depth": 1 + max(p.depth for p in parents)}
        base |= {"actor": base.get("actor", "forger"), **fields}
        if signed_by:
            base |= {"signer": signed_by.public.fingerprint, "continues": None}
        event = parse(events.encode({k: v for k, v in base.items() if v is not None}))
        texts, assets = (like.texts, like.assets) if like else ({}, {})
        self.records.append(events.StoredEvent(event, texts, assets, signed_by and signed_by.sign(event.id)))
        return event

    def graft(self, records, *, signed_by=None, approval=None, **fields):
        """Copy a chain of records to the end, with the ids that they name put right."""
        renamed = {}
        for record in records:
            data = json.dumps(
                {**record.event.data, **(approval or {} if record.event.type == "approval" else {})}
            )
            for old, new in renamed.items():
                data = data.replace(old, new)
            copy = self.append(like=record, signed_by=signed_by, data=json.loads(data) or None, **fields)
            renamed[record.event.id] = copy.id

    def push(self):
        with closing(Objects(self.git_dir)) as objects, closing(pack_writer.PackWriter(objects)) as writer:
            (self.git_dir / "objects" / "pack").mkdir(exist_ok=True)
            pack_writer.recover(self.git_dir)
            builder, tips = CommitBuilder(Trees(writer.read), writer.add), dict[str, Tip]()
            for record in self.records:
                tips[record.event.id] = builder.build(record, [tips[p] for p in record.event.parents])
            with writer.installed():
                remote_git(self.git_dir, "update-ref", "refs/heads/main", tips[record.event.id].commit)


class HardwareKey:
    """An ssh-agent that holds one FIDO key, as OpenSSH's PROTOCOL.u2f and PROTOCOL.agent describe them."""

    def __init__(self, folder, curve="ed25519"):
        self.is_touched, self.socket = True, str(Path(folder) / "agent")
        if curve == "ed25519":
            self._kind, self._private = b"sk-ssh-ed25519@openssh.com", ed25519.Ed25519PrivateKey.generate()
            fields = [self._private.public_key().public_bytes_raw()]
        else:
            self._kind, self._private = (
                b"sk-ecdsa-sha2-nistp256@openssh.com",
                ec.generate_private_key(ec.SECP256R1()),
            )
            fields = [
                b"nistp256",
                self._private.public_key().public_bytes(Encoding.X962, PublicFormat.UncompressedPoint),
            ]
        self._blob = _wire(self._kind, *fields, b"ssh:")
        self.public_file = Path(folder) / "hardware.pub"
        self.public_file.write_bytes(b"%s %s\n" % (self._kind, b64encode(self._blob)))

    @contextmanager
    def serving(self):
        def handle(connection, *_):
            while size := int.from_bytes(connection.recv(4)):
                connection.sendall(_wire(self._answer(connection.recv(size, socket.MSG_WAITALL))))

        with socketserver.UnixStreamServer(self.socket, handle) as server:
            thread = threading.Thread(target=server.serve_forever, args=(0.01,))
            thread.start()
            try:
                yield self
            finally:
                server.shutdown()
                thread.join()

    def _answer(self, request):
        if request[0] == 11:
            return b"\x0c\0\0\0\1" + _wire(self._blob, b"")
        if request[0] != 13:
            return b"\x05"
        flags = bytes([self.is_touched]) + b"\0\0\0\7"
        signed = sha256(b"ssh:").digest() + flags + sha256(request[9 + len(self._blob) : -4]).digest()
        if isinstance(self._private, ed25519.Ed25519PrivateKey):
            raw = self._private.sign(signed)
        else:
            numbers = utils.decode_dss_signature(self._private.sign(signed, ec.ECDSA(SHA256())))
            raw = _wire(*(number.to_bytes(number.bit_length() // 8 + 1) for number in numbers))
        return b"\x0e" + _wire(_wire(self._kind, raw) + flags)


def _wire(*values):
    return b"".join(len(value).to_bytes(4) + value for value in values)


def keygen_accepts(public_line, signature, message, folder):
    """Stock OpenSSH's verdict."""
    (folder / "allowed").write_text(f"someone {public_line}\n")
    (folder / "signature").write_bytes(signature)
    options = ["-f", folder / "allowed", "-I", "someone", "-n", "t2a", "-s", folder / "signature"]
    return not subprocess.run(
        ["ssh-keygen", "-Y", "verify", *options], input=message, capture_output=True
    ).returncode
