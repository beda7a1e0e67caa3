"""A memory's confidence over time, as coordinates from 0 to 100 for an SVG."""

from collections.abc import Collection, Sequence
from itertools import accumulate

from t2a.memory.model.decay import DAY
from t2a.memory.model.state import ALIVE, State, Version, resolve

_MOST_VERSIONS = 50
_SAMPLES = 120
_FURTHEST = 3650 * DAY

Point = tuple[float, float]


class Curve:
    def __init__(self, versions: Sequence[Version], void: Collection[str], state: State, now: float) -> None:
        first = max(0, len(versions) - _MOST_VERSIONS)
        stages = [s for count in range(first, len(versions)) if (s := resolve(versions[: count + 1], void))]
        # Order decides, not time: under a skewed clock a version takes effect when the one before it did.
        times = list(accumulate((max(stage.changed, stage.strength.since) for stage in stages), max))
        present, expiry = max(now, times[-1]), max(state.expiry(), times[-1])
        is_alive = state.life == ALIVE
        prunes = is_alive and expiry - present < _FURTHEST
        horizon = max(present, expiry) if prunes else present + 14 * DAY
        self.start, self.end = times[0], times[0] + max(horizon - times[0], 7 * DAY) * 1.08
        """The times at the two edges."""

        stretches = list(map(self._stretch, stages, times, [*times[1:], present]))
        self.past = [point for points in stretches for point in points]
        self.future = self._stretch(state, present, self.end) if is_alive else []
        """Where it goes if nobody confirms it."""
        self.versions = [points[0] for points in stretches]
        self.now = self.past[-1] if is_alive else None
        self.pruning = self._point(expiry, state.confidence(expiry)) if prunes else None
        self.threshold = self._point(self.start, state.strength.threshold)[1]

    def _point(self, time: float, confidence: float) -> Point:
        return round(100 * (time - self.start) / (self.end - self.start), 2), round(100 * (1 - confidence), 2)

    def _stretch(self, stage: State, begin: float, finish: float) -> list[Point]:
        steps = 1 + int(_SAMPLES * (finish - begin) / (self.end - self.start))
        moments = (begin + (finish - begin) * step / steps for step in range(steps + 1))
        return [self._point(time, stage.confidence(time) if stage.life == ALIVE else 0) for time in moments]
