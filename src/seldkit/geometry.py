"""Directions: x front, y left, z up; azimuth +90 degrees at the left, elevation +90 overhead."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]

GRID_DEGREES = 10


def to_vectors(azimuth: ArrayLike, elevation: ArrayLike) -> Array:
    """Unit vectors, with (x, y, z) on a new last axis."""
    around, up = np.radians(azimuth), np.radians(elevation)
    return np.stack([np.cos(around) * np.cos(up), np.sin(around) * np.cos(up), np.sin(up)], axis=-1)


def to_angles(vectors: ArrayLike) -> tuple[Array, Array]:
    """Azimuth and elevation of vectors of any length. The zero vector points straight ahead."""
    xyz = np.asarray(vectors, dtype=np.float64)
    x, y, z = xyz[..., 0], xyz[..., 1], xyz[..., 2]
    return np.degrees(np.arctan2(y, x)), np.degrees(np.arctan2(z, np.sqrt(x * x + y * y)))


def cosine_between(azimuth_a: ArrayLike, elevation_a: ArrayLike, azimuth_b: ArrayLike, elevation_b: ArrayLike) -> Array:
    up_a, up_b = np.radians(elevation_a), np.radians(elevation_b)
    apart = np.radians(azimuth_a) - np.radians(azimuth_b)
    return np.asarray(np.sin(up_a) * np.sin(up_b) + np.cos(up_a) * np.cos(up_b) * np.cos(apart))


def cosine_to_degrees(cosine: ArrayLike) -> Array:
    return np.asarray(np.degrees(np.arccos(np.clip(cosine, -1, 1))))


def degrees_between(
    azimuth_a: ArrayLike, elevation_a: ArrayLike, azimuth_b: ArrayLike, elevation_b: ArrayLike
) -> Array:
    return cosine_to_degrees(cosine_between(azimuth_a, elevation_a, azimuth_b, elevation_b))


def wrap_azimuth(azimuth: ArrayLike) -> Array:
    """The same azimuths in [-180, 180)."""
    return np.asarray((np.asarray(azimuth) + 180) % 360 - 180)


def fold_to_front(azimuth: ArrayLike) -> Array:
    """Mirror the back half onto the front, which stereo cannot tell from it."""
    wrapped = wrap_azimuth(azimuth)
    return np.where(np.abs(wrapped) > 90, np.copysign(180, wrapped) - wrapped, wrapped)


def snap_to_grid(azimuth: ArrayLike, elevation: ArrayLike) -> tuple[Array, Array]:
    """The nearest angles on the grid of TAU 2019."""
    around, up = (np.round(np.asarray(angle) / GRID_DEGREES) * GRID_DEGREES + 0.0 for angle in (azimuth, elevation))
    return wrap_azimuth(around), up
