"""What a purge will erase, for the person who decides."""

import os
from collections.abc import Iterator

from t2a.capsule.tools.task import LOCATION_TEXT
from t2a.purge.request import OLD_OBJECTS
from t2a.purge.search import CopySearch
from t2a.store.format.event import Json

_RECORDS_LISTED = 20
_TEXTS_LISTED = 40


def listing(found: CopySearch) -> Json:
    """List what a search found: as data, and in words under `notes`."""
    texts = [
        {"event": event.id, "type": event.type, "task_id": event.task_id, "name": name}
        for (_, name), event in sorted(found.texts.items(), key=lambda text: (text[1].depth, text[0]))
    ]
    notes = [*_of_records(found), *_of_texts(texts), *_of_folders(found), OLD_OBJECTS]
    affected, staying = sorted(found.affected), sorted(found.staying)
    return {"texts": texts, "memories": affected, "staying": staying, "notes": notes}


def _of_records(found: CopySearch) -> Iterator[str]:
    named = set(found.request.record_ids)
    affected = sorted(found.affected, key=lambda record_id: (record_id not in named, record_id))
    yield from (found.affected[record_id].fate_of(record_id) for record_id in affected[:_RECORDS_LISTED])
    if more := affected[_RECORDS_LISTED:]:
        yield f"{len(more):,} more memories or records lose some or all of their text."
    if staying := sorted(finder.name_of(record_id) for record_id, finder in found.staying.items()):
        yield (
            f"Not erased, though they may say the same: {', '.join(staying[:_RECORDS_LISTED])}. "
            "Read them with `t2a-memory history` or `t2a get --history`, and purge them too if they do."
        )


def _of_texts(texts: list[Json]) -> Iterator[str]:
    yield f"These texts will go ({len(texts):,}), with their tasks' folders and every old Git object:"
    for text in texts[:_TEXTS_LISTED]:
        yield f"  {text['event'][:12]}  {text['type']:<10}  {text['task_id'] or '(no task)'}  {text['name']}"
    if more := texts[_TEXTS_LISTED:]:
        yield f"  and {len(more):,} more"


def _of_folders(found: CopySearch) -> Iterator[str]:
    view = found.view
    for task_id in sorted(found.folders()):
        events = view.task(task_id)
        for location in filter(None, (view.text(event, LOCATION_TEXT) for event in events)):
            yield f"The capsule in {os.fsdecode(location)} is outside the home. Delete it yourself."
        if any(event.id in found.request.events for event in events):
            stored = {(e.id, name) for e in events for name in view.texts(e) if name != "task.json"}
            if stored - found.texts.keys():
                yield f"Other texts of {task_id} do not quote it, and stay. `t2a show {task_id}` prints them."
    if (home := view.home) and home.set_aside.exists():
        yield f"All of {home.set_aside} will go too: what was set aside cannot be searched for copies."
