"""The sample rate of scenes, and the few signal tools that their parts share."""

from collections.abc import Sequence

import numpy as np
import soxr
from scipy import fft

from seldkit.geometry import Array

RATE_HZ = 24_000
DIFFUSE_GAINS = np.array([1, 3**-0.5, 3**-0.5, 3**-0.5], np.float32)[:, None]
_LOWEST_HZ = 50
_MOST_POINTS = 150_000  # A curve over more is drawn in small steps.


def frequencies_hz(samples: int) -> Array:
    return np.asarray(fft.rfftfreq(samples, 1 / RATE_HZ), np.float32)


def octaves(samples: int) -> Array:
    """Each bin's height above 50 Hz, from 0 to about 8."""
    return np.asarray(np.log2(np.maximum(frequencies_hz(samples), _LOWEST_HZ) / _LOWEST_HZ))


def through(knots: Array, places: Array) -> Array:
    """Straight lines through evenly spaced knots, at `places` that rise from 0."""
    stride = 1 + len(places) // _MOST_POINTS
    values = np.interp(places[::stride], np.linspace(0, places[-1], len(knots)), knots).astype(np.float32)
    return np.asarray(values.repeat(stride)[: len(places)])


def mixed(matrix: Array, channels: Array) -> Array:
    """`matrix @ channels`, without the threads that NumPy would start beside those that make scenes."""
    return np.asarray(np.einsum("ab,bn->an", matrix.astype(channels.dtype), channels))


def norm(values: Array) -> float:
    flat = np.ascontiguousarray(values).view(np.float32)
    return float(np.sqrt(np.square(flat).sum())) + 1e-20


def from_db(level_db: Array | float) -> Array:
    """A gain on amplitude."""
    return np.asarray(np.exp(np.asarray(level_db, np.float32) * np.float32(np.log(10) / 20)))


def noise_spectra(rng: np.random.Generator, channels: int, samples: int) -> Array:
    """The spectra of white noise with a power of 1."""
    parts = rng.random((channels, 2 * (samples // 2 + 1)), np.float32)  # Uniform is faster, and Gaussian in time too.
    parts -= 0.5
    parts *= (6 * samples) ** 0.5
    return parts.view(np.complex64)


def one_of[Item](choices: Sequence[Item], rng: np.random.Generator) -> Item:
    return choices[int(rng.integers(len(choices)))]


def at_speed(sound: Array, speed: float) -> Array:
    """As a tape would play it: faster is shorter and higher."""
    return sound if speed == 1 else np.asarray(soxr.resample(sound, round(RATE_HZ * speed, -2), RATE_HZ, "MQ"))


def faded(sound: Array, samples: int = RATE_HZ // 200) -> Array:
    """Without clicks where it was cut."""
    ramp = np.arange(1, len(sound) + 1, dtype=np.float32) / samples
    return np.asarray(sound * np.minimum(np.minimum(ramp, ramp[::-1]), 1))
