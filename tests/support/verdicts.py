"""The recorded verdicts on the project's own cases, which tie each check's behaviour to its version.

To record new cases, or a raised version: `cd tests && python -m support.verdicts`.
"""

import hashlib
import json
import sys
from collections import defaultdict

from support import ROOT
from support.gate_cases import FOLDER, cases, documented_examples, fired
from t2a.agents.ask.tool import AskTool
from t2a.constraints import check
from t2a.constraints.language.folding import has_words
from t2a.constraints.language.invisible import revealed
from t2a.memory.model.sameness import sameness_key
from t2a.memory.review.grounding import Sources
from t2a.memory.tool import MemoryTool

RECORD = FOLDER.parent / "verdicts.json"
MEMORY_FOLDER = ROOT / "tests" / "memory" / "review" / "cases"
MEMORY_FIRES = {
    "claim": lambda statement: not has_words(statement),
    "duplicate": lambda first, second: sameness_key(first) == sameness_key(second),
    "grounding": lambda source, statement: any(Sources([source]).ungrounded(revealed(statement))),
}


def current():
    """The version of each rule, and for each case, by its digest, the rules that fire with their codes."""
    found = {}
    for path in FOLDER.glob("*.txt"):
        for text, _ in cases(path):
            found[path.stem, text] = [
                ("memory.bypass_language" if name == "override" else f"gate.{name}", code)
                for name, code in fired(path.stem, text)
            ]
    for name, _, task, proposal in documented_examples():
        found[name, json.dumps([task, proposal])] = [
            (f"gate.{v.check}", v.code) for v in check(task, proposal)
        ]
    for name, fires in MEMORY_FIRES.items():
        for text, _ in cases(MEMORY_FOLDER / f"{name}.txt"):
            found[f"memory.{name}", text] = [(f"memory.{name}", "")] * fires(*text.split(" => "))
    verdicts = defaultdict(list)
    for case, pairs in found.items():
        verdict = " ".join(sorted(set(map(":".join, pairs)))) or "accepted"
        verdicts[verdict].append(hashlib.sha256(json.dumps(case).encode()).hexdigest()[:8])
    return {
        "versions": {
            name: rule.version for tool in (AskTool(), MemoryTool()) for name, rule in tool.rules().items()
        },
        "verdicts": {verdict: " ".join(sorted(keys)) for verdict, keys in sorted(verdicts.items())},
    }


def recorded():
    return json.loads(RECORD.read_text())


def unversioned_changes(before, after):
    """The rules that give some case another verdict, although their version has stayed the same."""
    old, new = (
        {key: set(verdict.split()) for verdict, keys in record["verdicts"].items() for key in keys.split()}
        for record in (before, after)
    )
    changed = {reason.partition(":")[0] for key in old.keys() & new.keys() for reason in old[key] ^ new[key]}
    raised = {name for name, version in after["versions"].items() if before["versions"].get(name) != version}
    return sorted(changed - raised - {"accepted"})


def main():
    record = current()
    if stale := unversioned_changes(recorded(), record):
        sys.exit(f"Verdicts have changed. First raise the version of: {', '.join(stale)}.")
    RECORD.write_text(json.dumps(record, indent=2) + "\n")


if __name__ == "__main__":
    main()
