"""`t2a-memory status`."""

from t2a.capsule.reading import escaped
from t2a.capsule.reading.describe import summary
from t2a.capsule.tools.task import open_tasks
from t2a.cli.options import Call, command
from t2a.cli.output import finish, plural, say, say_first
from t2a.memory.evidence.here import Here
from t2a.memory.tables import queries
from t2a.store.cache.view import View
from t2a.store.format.event import Json

_TASKS_SHOWN = 20


@command("t2a-memory status")
def status(call: Call) -> None:
    """Count memories by status, and list the tasks that still wait for an answer or an approval."""
    workflow = call.workflow()

    def look(view: View) -> Json:
        head, waiting = view.head(), open_tasks(view, list(workflow.tools))
        counts = queries.counts(view)
        apart = counts["conflict"] - len(list(Here().conflicts(view)))  # Their sides hold on other branches.
        return {
            "home": str(workflow.home.path),
            "head": head.id if head else None,
            "events": view.count(),
            "memories": counts | {"conflict": counts["conflict"] - apart, "active": counts["active"] + apart},
            "open_tasks": [
                {
                    "task_id": task.id,
                    "at": task.input.at,
                    "task_dir": str(workflow.home.tasks / task.id),
                    "summary": summary(workflow, view, task.input),
                }
                for task in waiting
            ],
            "approvals": [held.task.id for held in escaped.waiting(view)],
        }

    state: Json = workflow.read(look) | {"omitted_pins": call.memory().brief().omitted_pins}
    say(f"Home:        {state['home']}")
    say(f"Events:      {state['events']:,}" + (f", head {state['head'][:12]}" if state["head"] else ""))
    tally = [f"{count:,} {name}" for name, count in state["memories"].items() if count or name == "active"]
    say(f"Memories:    {', '.join(tally)}")
    if state["omitted_pins"]:
        say(f"Brief:       {pins_warning(state['omitted_pins'])}")
    say(f"Approvals:   {', '.join(state['approvals']) or 'none waiting'}")
    say(f"Open tasks:  {len(state['open_tasks']) or 'none'}")
    tasks = [f"{task['task_id']}  {task['at'][:10]}  {task['summary']}" for task in state["open_tasks"]]
    say_first(tasks, most=_TASKS_SHOWN)
    finish(state)


def pins_warning(omitted: int) -> str:
    return (
        f"{plural(omitted, 'pin')} will not fit in the brief, whose last lines name the topics. "
        "Search still finds them. To make room, run `t2a-memory unpin ID` or `t2a-memory forget ID`."
    )
