"""The recorded verdicts on the project's own cases, which tie the gate's behaviour to RULESET.

To record new cases, or a new RULESET: `cd tests && python -m support.verdicts`.
"""

import hashlib
import json
import sys
from collections import defaultdict

from support.gate_cases import FOLDER, cases, documented_examples, fired
from t2a.constraints import RULESET, check

RECORD = FOLDER.parent / "verdicts.json"


def current():
    """The verdict on each case, by a short digest of the case."""
    found = {
        (path.stem, text): fired(path.stem, text) for path in FOLDER.glob("*.txt") for text, _ in cases(path)
    }
    for name, _, task, proposal in documented_examples():
        found[name, json.dumps([task, proposal])] = [violation[:2] for violation in check(task, proposal)]
    return {
        hashlib.sha256(json.dumps(case).encode()).hexdigest()[:8]: " ".join(map(":".join, verdict))
        or "accepted"
        for case, verdict in found.items()
    }


def recorded():
    record = json.loads(RECORD.read_text())
    return record["ruleset"], {
        key: verdict for verdict, keys in record["verdicts"].items() for key in keys.split()
    }


def changed(before, after):
    return {
        key: (before[key], after[key]) for key in before.keys() & after.keys() if before[key] != after[key]
    }


def main():
    verdicts = current()
    ruleset, before = recorded()
    if ruleset == RULESET and changed(before, verdicts):
        sys.exit("Verdicts have changed. Raise RULESET in constraints/check_ids.py first.")
    groups = defaultdict(list)
    for key, verdict in sorted(verdicts.items()):
        groups[verdict].append(key)
    record = {
        "ruleset": RULESET,
        "verdicts": {verdict: " ".join(groups[verdict]) for verdict in sorted(groups)},
    }
    RECORD.write_text(json.dumps(record, indent=2) + "\n")


if __name__ == "__main__":
    main()
