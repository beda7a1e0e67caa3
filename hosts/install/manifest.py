"""What t2a made for one host, so that an upgrade or an uninstall touches nothing else."""

import json
import os
from collections import defaultdict
from contextlib import suppress
from hashlib import sha256
from pathlib import Path

from t2a.capsule.protocol.decoding import decode_text
from t2a.hosts.settings.files import BadFile, read_file

ITSELF = ""
"""Among the parts of a file or folder that t2a made: the whole of it."""
WAS_EMPTY = "was empty: "
"""Among the parts of a file that held no settings. The file's text follows, for an uninstall to put back."""


class Manifest:
    """The list of what t2a made. Its paths are relative to the skills folder, so that a project can be moved.

    A lost or damaged manifest claims nothing, which only makes t2a leave more alone.
    """

    def __init__(self, skills: Path) -> None:
        self.path = skills / ".t2a-receipt.json"
        self.digests: dict[str, str] = {}
        self.hosts: set[str] = set()
        """Those that the skills were installed for. t2a 0.1 did not record them."""
        self._made: defaultdict[str, set[str]] = defaultdict(set)
        with suppress(OSError, BadFile, ValueError, TypeError, KeyError, AttributeError):
            stored = json.loads(read_file(self.path).text or "")
            self.digests = dict(stored["files"])
            self._made.update({name: set(map(str, parts)) for name, parts in stored["made"].items()})
            self.hosts = set(map(str, stored["hosts"]))

    def made_in(self, path: Path) -> set[str]:
        """Return the sections of a file that t2a made, as a set to edit. ITSELF stands for the whole file."""
        return self._made[self.name_of(path)]

    def name_of(self, path: Path) -> str:
        try:
            return Path(os.path.relpath(path, self.path.parent)).as_posix()
        except ValueError:  # On another Windows drive.
            return path.as_posix()

    def to_text(self) -> str:
        made = {name: sorted(parts) for name, parts in self._made.items() if parts}
        stored = {"files": self.digests, "hosts": sorted(self.hosts), "made": made}
        return json.dumps(stored, indent=2, sort_keys=True) + "\n"


def digest_of(text: str) -> str:
    """Hash a text regardless of its line ends, which Git may convert."""
    return sha256(decode_text(text.encode()).encode()).hexdigest()
