"""The smallest T2A tool: it summarizes a file, with no model and no API key.

python summarize.py notes.txt          prints a handoff
python summarize.py --resume TASK_DIR  prints the agent's summary, once it is valid
"""

import json
import sys
from pathlib import Path

from pydantic import BaseModel, Field

from t2a.capsule import Question, Refused
from t2a.store import T2AError


class Summary(BaseModel):
    title: str = Field(min_length=1, max_length=80)
    points: list[str] = Field(min_length=1, max_length=5)


SUMMARY = Question(
    "summarize",
    "Summarize `text` in input.json: a title, and up to five points.",
    Summary,
    resume=[sys.executable, __file__, "--resume", "{task_dir}"],
)

if __name__ == "__main__":
    try:
        match sys.argv[1:]:
            case ["--resume", task_dir]:
                summary = SUMMARY.answer(task_dir)
                print(summary.title, *summary.points, sep="\n- ")
            case [file] if Path(file).is_file():
                text = Path(file).read_text(encoding="utf-8-sig", errors="replace")
                print(json.dumps(SUMMARY.issue({"text": text}).to_json()))
            case _:
                sys.exit(__doc__)
    except Refused as refusal:
        print(json.dumps(refusal.verdict.to_json()))
        sys.exit(refusal.exit_code)
    except T2AError as error:
        print(error, file=sys.stderr)
        sys.exit(error.exit_code)
