"""For systems that give each class an activity and a direction in every frame: their targets and their events."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

import numpy as np

from seldkit.events import Event, Point, runs
from seldkit.geometry import Array, degrees_between, to_vectors
from seldkit.labels.rows import covered_frames, sample_events

_MAX_STEP_DEGREES = 60  # A longer step from one frame to the next is another source.


def class_vectors(events: Sequence[Event], classes: Sequence[str], frames: int, frames_per_s: int) -> Array:
    """Unit vectors of shape (frames, classes, 3), zero where a class is silent. Of two at once, the older counts."""
    events = sorted(events, key=lambda event: event.start)
    rows = sample_events(events, [covered_frames(event, frames_per_s) for event in events], classes, frames_per_s)
    rows = rows.take(rows.frame < frames)
    rows = rows.take(np.unique(rows.frame * len(classes) + rows.label, return_index=True)[1])
    vectors = np.zeros((frames, len(classes), 3), np.float32)
    vectors[rows.frame, rows.label] = to_vectors(rows.azimuth, rows.elevation)
    return vectors


def link_frames(
    blocks: Iterable[tuple[Array, Array, Array]], thresholds: Array, classes: Sequence[str], frames_per_s: int
) -> list[Event]:
    """Events from consecutive blocks of activity, azimuth and elevation, each (frames, classes).

    Confidence is the mean activity.
    """
    found: list[list[_Run]] = [[] for _ in classes]
    origin = 0
    for activity, azimuth, elevation in blocks:
        above = activity > thresholds
        for index in np.flatnonzero(above.any(axis=0)):
            own, active, around, up = found[index], above[:, index], azimuth[:, index], elevation[:, index]
            jumps = np.append(False, degrees_between(around[1:], up[1:], around[:-1], up[:-1]) > _MAX_STEP_DEGREES)
            for start, stop in runs(active * (1 + np.cumsum(jumps))):
                if not active[start]:
                    continue
                if start or not (own and own[-1].goes_on_with(origin, around[0], up[0])):
                    own.append(_Run(origin + start))
                times = ((origin + np.arange(start, stop) + 0.5) / frames_per_s).tolist()
                own[-1].path += map(Point, times, around[start:stop].tolist(), up[start:stop].tolist(), strict=False)
                own[-1].activity += float(activity[start:stop, index].sum(dtype=np.float64))
        origin += len(activity)
    return [run.event(name, frames_per_s) for name, own in zip(classes, found, strict=True) for run in own]


@dataclass
class _Run:
    start: int
    path: list[Point] = field(default_factory=list)
    activity: float = 0

    def goes_on_with(self, frame: int, azimuth: float, elevation: float) -> bool:
        step = degrees_between(self.path[-1].azimuth, self.path[-1].elevation, azimuth, elevation)
        return frame == self.start + len(self.path) and bool(step <= _MAX_STEP_DEGREES)

    def event(self, label: str, frames_per_s: int) -> Event:
        times = self.start / frames_per_s, (self.start + len(self.path)) / frames_per_s
        return Event(label, *times, tuple(self.path), min(self.activity / len(self.path), 1.0))
