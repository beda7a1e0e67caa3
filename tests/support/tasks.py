"""Tasks for the tests of specialists."""

from pathlib import Path

from t2a.agents.firewall.read import read_request
from t2a.agents.issue import build_task


def task_for(request, scopes=("src/billing/",), anchors=()):
    task = build_task(read_request(request, scopes), scopes, anchors, Path())
    return task.model_copy(update={"task_id": "task-1"})
