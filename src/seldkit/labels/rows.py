"""Labels frame by frame, as the scorers count them, and their conversion from and to events."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from seldkit.errors import SeldkitError
from seldkit.events import Event, Point
from seldkit.geometry import Array, snap_to_grid
from seldkit.labels.classes import class_indices
from seldkit.labels.editions import Edition, Role
from seldkit.limits import MAX_HOURS


class Rows(NamedTuple):
    """One entry for each source in each frame, in file order. What a file does not give is NaN."""

    frame: Array
    label: Array  # class index; -1 for a name outside the classes
    track: Array
    azimuth: Array
    elevation: Array
    distance_m: Array
    onscreen: Array

    @property
    def size(self) -> int:
        return len(self.frame)

    @staticmethod
    def of(frame: Array, label: Array, azimuth: Array, elevation: Array, **known: Array) -> Rows:
        unknown = np.full(len(frame), np.nan)
        track = known.get("track", np.zeros(len(frame)))
        return Rows(
            frame.astype(np.int64),
            label.astype(np.int64),
            track.astype(np.int64),
            azimuth,
            elevation,
            known.get("distance_m", unknown),
            known.get("onscreen", unknown),
        )

    @staticmethod
    def join(parts: Iterable[Rows]) -> Rows:
        return Rows(*map(np.concatenate, zip(_NO_ROWS, *parts, strict=True)))

    def take(self, selection: Array) -> Rows:
        return Rows(*(column[selection] for column in self))


_NO_ROWS = Rows.of(*np.empty((4, 0)))


def covered_frames(event: Event, frames_per_s: int) -> range:
    """The frames whose middle lies in the event; at least one."""
    first = round(event.start * frames_per_s)
    return range(first, max(round(event.end * frames_per_s), first + 1))


def sample_events(events: Sequence[Event], spans: Sequence[range], classes: Sequence[str], frames_per_s: int) -> Rows:
    """Each event's position in each frame of its span. Events are numbered as tracks."""
    parts = []
    labels = class_indices((event.label for event in events), classes)
    for track, (event, span, label) in enumerate(zip(events, spans, labels, strict=True)):
        if event.end > MAX_HOURS * 3600:
            raise SeldkitError(f"An event ends at {event.end:g} s, past the limit of {MAX_HOURS} hours.")
        frames = np.arange(span.start, span.stop)
        _, *places = event.points_at((frames + 0.5) / frames_per_s)
        parts.append(Rows(frames, np.full(len(span), label), np.full(len(span), track), *places))
    rows = Rows.join(parts)
    return rows.take(np.argsort(rows.frame, kind="stable"))


def to_rows(events: Sequence[Event], classes: Sequence[str], edition: Edition, role: Role) -> Rows:
    """Events as the edition counts them."""
    rate = edition.frames_per_s
    if edition.year != 2019:
        return sample_events(events, [covered_frames(event, rate) for event in events], classes, rate)
    # 2019 includes every frame that an event touches. For references, its rounding errors are part of the rule.
    slack = 0 if role == "reference" else 1e-6
    spans = [range(math.floor(e.start * rate + slack), math.ceil(e.end * rate - slack) + 1) for e in events]
    rows = sample_events(events, spans, classes, rate)
    if role == "reference":
        return rows
    azimuth, elevation = snap_to_grid(rows.azimuth, rows.elevation)  # The scorer would round them down.
    return rows._replace(azimuth=azimuth, elevation=elevation)


def to_events(rows: Rows, classes: Sequence[str], frames_per_s: int) -> list[Event]:
    """Join rows of one class and track in consecutive frames.

    Where a track number stands twice in a frame, each row goes on with the event whose direction was nearest.
    """
    paths: list[tuple[int, int, list[Point]]] = []
    waiting: dict[tuple[int, int, int], list[list[Point]]] = {}
    in_time_order = (column.tolist() for column in rows.take(np.argsort(rows.frame, kind="stable")))
    for frame, label, track, azimuth, elevation, distance, onscreen in zip(*in_time_order, strict=True):
        point = Point(
            (frame + 0.5) / frames_per_s,
            azimuth,
            elevation,
            None if math.isnan(distance) else distance,
            None if math.isnan(onscreen) else bool(onscreen),
        )
        candidates = waiting.pop((frame, label, track), [])
        if len(candidates) > 1:
            candidates.sort(key=lambda path: -_rough_degrees(path[-1], point))
            waiting[frame, label, track] = candidates
        if candidates:
            path = candidates.pop()
        else:
            path = []
            paths.append((frame, label, path))
        path.append(point)
        waiting.setdefault((frame + 1, label, track), []).append(path)
    return [
        Event(classes[label], first / frames_per_s, (first + len(path)) / frames_per_s, tuple(path))
        for first, label, path in paths
    ]


def _rough_degrees(a: Point, b: Point) -> float:
    return math.hypot(math.remainder(a.azimuth - b.azimuth, 360), a.elevation - b.elevation)
