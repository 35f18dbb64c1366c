"""A short scene made from formulas, so that detection can be tried without any data."""

import numpy as np

from seldkit.events import Event
from seldkit.geometry import Array, to_vectors

RATE_HZ = 24_000
DURATION_S = 8
EVENTS = (
    Event.still("knock", 0.6, 2.0, 60, 0),
    Event.still("phone", 2.8, 5.0, -100, 20),
    Event.still("knock", 5.8, 7.2, 150, -20),
)


def _knocks(times_s: Array, rng: np.random.Generator) -> Array:
    """Damped modes of a wooden panel, struck five times a second."""
    since_s = times_s % 0.2
    modes_hz = rng.uniform(90, 900, 24)[:, None]
    modes = np.sin(2 * np.pi * modes_hz * since_s) * np.exp(-since_s * (20 + modes_hz / 15)) * 100 / modes_hz
    return np.asarray(modes.sum(axis=0) + 0.5 * rng.standard_normal(len(times_s)) * np.exp(-since_s * 250))


def _ring(times_s: Array, rng: np.random.Generator) -> Array:
    """An electronic ringer that warbles between two pitches."""
    pitch_hz = np.where(times_s * 12 % 1 < 0.5, 1050, 1350) + rng.uniform(-20, 20)
    phase = 2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ
    return np.asarray(sum(np.sin(harmonic * phase) / harmonic for harmonic in range(1, 7)))


def make_recording() -> Array:
    """`EVENTS` in a small room with a little noise: AmbiX of shape (samples, 4)."""
    rng = np.random.default_rng(0)
    length = DURATION_S * RATE_HZ
    diffuse = np.array([1, 3**-0.5, 3**-0.5, 3**-0.5])[:, None]
    pink = np.maximum(np.fft.rfftfreq(length, 1 / RATE_HZ), 50) ** -0.5
    scene = np.fft.rfft(rng.standard_normal((4, length))) * pink * diffuse
    for event in EVENTS:
        sound = {"knock": _knocks, "phone": _ring}[event.label](np.arange(0, event.end - event.start, 1 / RATE_HZ), rng)
        dry = np.pad(sound / sound.std(), (round(event.start * RATE_HZ), 0))
        response = 0.02 * diffuse * rng.standard_normal((4, RATE_HZ // 2)) * np.exp(-np.arange(RATE_HZ // 2) / 1400)
        x, y, z = to_vectors(event.azimuth, event.elevation)
        response[:, 0] = 1, y, z, x
        scene += np.fft.rfft(dry, length) * np.fft.rfft(response, length)
    audio = np.fft.irfft(scene, length).T
    return np.asarray(0.5 * audio / np.abs(audio).max(), np.float32)
