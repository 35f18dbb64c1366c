"""From sightings to whole events: link them into tracks, cut a track where its class changes, and judge each piece."""

import copy
import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from seldkit.events import runs
from seldkit.geometry import Array
from seldkit.systems.spotlight.sightings import Sightings
from seldkit.systems.spotlight.tracking import Tracker, smooth_paths

_GATE_DEGREES, _MAX_GAP_STEPS = 36, 8
_PRESENT = 0.3
_BRIDGED_STEPS = 10
_CLASS_CHANGE_COST = 8  # in log probability, summed over steps
_SMOOTHING_STEPS = 4


class Candidate(NamedTuple):
    """An event before its confidence is known. Times count steps."""

    label: int
    start: float
    stop: float
    first_step: int
    path: Array  # a vector for each step from `first_step`
    presence: float
    naming: float  # probability of the label


class Tracks:
    """Takes sightings in order of time, in any portions, and holds only the tracks that may still go on."""

    def __init__(self, longest_steps: float = math.inf) -> None:
        self._longest_steps = longest_steps
        self._tracker = Tracker(_GATE_DEGREES, _MAX_GAP_STEPS)
        self._open: dict[int, list[Sightings]] = {}

    def add(self, sightings: Sightings, until_step: float) -> list[Candidate]:
        """The candidates of the tracks that have ended, given that all sightings before `until_step` are in."""
        numbers = self._tracker.link(sightings.step, sightings.direction)
        order = np.argsort(numbers, kind="stable")
        numbers, sightings = numbers[order], sightings.take(order)
        for start, stop in runs(numbers):
            self._open.setdefault(int(numbers[start]), []).append(sightings.take(slice(start, stop)))
        ended = [
            number
            for number, parts in self._open.items()
            if parts[-1].step[-1] + _MAX_GAP_STEPS + 1 < until_step
            or parts[-1].step[-1] - parts[0].step[0] > self._longest_steps
        ]
        tracks = [self._open.pop(number) for number in ended]
        present = (parts for parts in tracks if any(part.presence.max() > _PRESENT for part in parts))
        return _smoothed([piece for parts in present for piece in _candidates(Sightings.join(parts))])

    def preview(self, sightings: Sightings) -> list[Candidate]:
        """What the open tracks would give if these sightings were the last. Nothing changes."""
        twin = Tracks()
        twin._tracker, twin._open = copy.copy(self._tracker), {n: parts.copy() for n, parts in self._open.items()}
        return twin.add(sightings, math.inf)


def _smoothed(found: list[tuple[Candidate, Array]]) -> list[Candidate]:
    """All paths in one go, which costs little more than one."""
    if not found:
        return []
    candidates, presences = zip(*found, strict=True)
    vectors = np.concatenate([candidate.path for candidate in candidates])
    numbers = np.repeat(np.arange(len(found)), list(map(len, presences)))
    paths = smooth_paths(numbers, vectors, np.concatenate(presences) ** 2, _SMOOTHING_STEPS)
    return [c._replace(path=paths[start:stop]) for c, (start, stop) in zip(candidates, runs(numbers), strict=True)]


def _candidates(track: Sightings) -> Iterator[tuple[Candidate, Array]]:
    """Each with its path as sighted, and the presence along it."""
    steps = track.step - track.step[0]
    # With an empty step at either end.
    presence, vectors = np.zeros(steps[-1] + 3, np.float32), np.zeros((steps[-1] + 3, 3), np.float32)
    presence[steps + 1], vectors[steps + 1] = track.presence, track.direction
    origin = int(track.step[0]) - 1
    evidence = track.presence[:, None] * np.log(track.classes + 1e-3)
    for piece in _pieces_of_one_class(evidence):
        weights = track.presence[piece]
        votes = weights @ track.classes[piece] / weights.sum()
        on = steps[piece][track.presence[piece] > _PRESENT] + 1
        for stretch in np.split(on, np.flatnonzero(np.diff(on) > _BRIDGED_STEPS + 1) + 1) if len(on) else ():
            first, stop = int(stretch[0]), int(stretch[-1]) + 1
            inside, path = presence[first:stop], vectors[first:stop]
            start_at = first + 0.5 - _crossing(presence[first], presence[first - 1])
            stop_at = stop - 0.5 + _crossing(presence[stop - 1], presence[stop])
            times = origin + start_at, origin + stop_at, origin + first
            yield Candidate(int(votes.argmax()), *times, path, float(inside.mean()), float(votes.max())), inside


def _crossing(inside: float, outside: float) -> float:
    """How far from one step's middle to the next the presence falls to the threshold."""
    return float((inside - _PRESENT) / (inside - outside)) if 0 < outside <= _PRESENT else 0.5


def _pieces_of_one_class(evidence: Array) -> Iterator[slice]:
    """The best sequence of classes for log probabilities (steps, classes), where each change has a price."""
    if (evidence.max(axis=1).sum() - evidence.sum(axis=0).max()) <= _CLASS_CHANGE_COST:
        yield slice(None)
        return
    totals = np.empty_like(evidence)
    total = np.zeros(evidence.shape[1])
    for index, row in enumerate(evidence):
        totals[index] = total = np.maximum(total - total.max(), -_CLASS_CHANGE_COST) + row
    leaders, abandoned = totals.argmax(axis=1), totals < totals.max(axis=1, keepdims=True) - _CLASS_CHANGE_COST
    stop, label = len(evidence), leaders[-1]
    for index in range(len(evidence) - 2, -1, -1):
        if abandoned[index, label]:
            yield slice(index + 1, stop)
            stop, label = index + 1, leaders[index]
    yield slice(0, stop)
