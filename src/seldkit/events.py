"""Events: what every system produces, and what label files and scorers speak."""

from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple, Self

import numpy as np

from seldkit.geometry import Array, to_angles, to_vectors

UNKNOWN = "unknown"  # the label of a sound that is of none of a model's classes


class Point(NamedTuple):
    """Where a source is at one time: seconds, degrees and metres."""

    time: float
    azimuth: float
    elevation: float
    distance: float | None = None
    onscreen: bool | None = None


@dataclass(frozen=True)
class Event:
    """One sound from `start` to `end` seconds. At any time it is at the nearest point of its `path`."""

    label: str
    start: float
    end: float
    path: tuple[Point, ...]
    confidence: float | None = None

    def __post_init__(self) -> None:
        if not (0 <= self.start <= self.end < np.inf and self.path):
            raise ValueError(f"An event needs 0 <= start <= end and a path; got {self.start} to {self.end} s.")

    @classmethod
    def still(
        cls,
        label: str,
        start: float,
        end: float,
        azimuth: float,
        elevation: float,
        *,
        distance: float | None = None,
        onscreen: bool | None = None,
        confidence: float | None = None,
    ) -> Self:
        """An event that does not move."""
        return cls(label, start, end, (Point(start, azimuth, elevation, distance, onscreen),), confidence)

    def points_at(self, times_s: Array) -> Array:
        """The fields of the nearest `Point` to each time, as (fields, times). What is not known is NaN."""
        path = self._path_in_order
        return np.asarray(path[np.searchsorted((path[1:, 0] + path[:-1, 0]) / 2, times_s)].T)

    @property
    def azimuth(self) -> float:
        """Azimuth of the mean direction."""
        return self._mean_direction[0]

    @property
    def elevation(self) -> float:
        """Elevation of the mean direction."""
        return self._mean_direction[1]

    @cached_property
    def _path_in_order(self) -> Array:
        path = np.array(self.path, dtype=np.float64)
        return path[np.argsort(path[:, 0], kind="stable")]

    @cached_property
    def _mean_direction(self) -> tuple[float, float]:
        if len(self.path) == 1:
            return self.path[0].azimuth, self.path[0].elevation
        _, azimuths, elevations, *_ = zip(*self.path, strict=True)
        azimuth, elevation = to_angles(to_vectors(azimuths, elevations).sum(axis=0))
        return float(azimuth), float(elevation)


def runs(values: Array) -> list[tuple[int, int]]:
    """Start and stop index of each stretch of equal values."""
    edges = [0, *(np.flatnonzero(values[1:] != values[:-1]) + 1).tolist(), len(values)]
    return list(pairwise(edges)) if len(values) else []
