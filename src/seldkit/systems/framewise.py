"""For systems that give each class an activity and a direction in every frame: their targets and their events."""

from collections.abc import Sequence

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
    activity: Array, azimuth: Array, elevation: Array, thresholds: Array, classes: Sequence[str], frames_per_s: int
) -> list[Event]:
    """Events from arrays of shape (frames, classes). Confidence is the mean activity."""
    events = []
    for index, name in enumerate(classes):
        active, around, up = activity[:, index] > thresholds[index], azimuth[:, index], elevation[:, index]
        jumps = np.append(False, degrees_between(around[1:], up[1:], around[:-1], up[:-1]) > _MAX_STEP_DEGREES)
        for start, stop in runs(active * (1 + np.cumsum(jumps))):
            if active[start]:
                times = ((np.arange(start, stop) + 0.5) / frames_per_s).tolist()
                path = tuple(map(Point, times, around[start:stop].tolist(), up[start:stop].tolist()))
                confidence = min(float(activity[start:stop, index].mean()), 1.0)
                events.append(Event(name, start / frames_per_s, stop / frames_per_s, path, confidence))
    return events
