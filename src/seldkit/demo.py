"""A short scene made from formulas, so that detection can be tried without any data.

The first two sounds were shaped until the starter knew them, so the demo shows the output, not how good the model is.
"""

import numpy as np

from seldkit.events import Event
from seldkit.geometry import Array, to_vectors

RATE_HZ = 24_000
DURATION_S = 12
EVENTS = (
    Event.still("rain", 0.5, 4.0, 60, 0),
    Event.still("chainsaw", 4.5, 8.5, -100, 10),
    Event.still("warble", 9.0, 11.5, 160, -10),
)


def _rain(times_s: Array, rng: np.random.Generator) -> Array:
    """A hiss with some fifty drops a second."""
    hertz = np.fft.rfftfreq(len(times_s), 1 / RATE_HZ)
    spectrum = np.fft.rfft(rng.standard_normal(len(times_s))) * (hertz > 200) / (1 + hertz / 4000)
    return np.asarray(np.fft.irfft(spectrum, len(times_s)) * (1 + 8 * (rng.random(len(times_s)) < 0.002)))


def _engine(times_s: Array, rng: np.random.Generator) -> Array:
    """A rough sawtooth whose pitch wanders."""
    pitch_hz = 170 + 25 * np.sin(2 * times_s)
    return np.asarray(np.cumsum(pitch_hz) / RATE_HZ % 1 - 0.5 + 0.1 * rng.standard_normal(len(times_s)))


def _warble(times_s: Array, rng: np.random.Generator) -> Array:
    """A tone that jumps between two pitches, and is of no class that the starter has."""
    pitch_hz = np.where(times_s * 3 % 1 < 0.5, 1500, 3000) + rng.normal(0, 5, len(times_s))
    phase = 2 * np.pi * np.cumsum(pitch_hz) / RATE_HZ
    return np.asarray(sum(np.sin(harmonic * phase) / harmonic for harmonic in (1, 2, 3)))


def make_recording() -> Array:
    """`EVENTS` in a small room with a little noise: AmbiX of shape (samples, 4)."""
    rng = np.random.default_rng(0)
    length = DURATION_S * RATE_HZ
    diffuse = np.array([1, 3**-0.5, 3**-0.5, 3**-0.5])[:, None]
    pink = np.maximum(np.fft.rfftfreq(length, 1 / RATE_HZ), 50) ** -0.5
    scene = np.fft.rfft(rng.standard_normal((4, length))) * pink * diffuse * 3
    for event in EVENTS:
        make_sound = {"rain": _rain, "chainsaw": _engine, "warble": _warble}[event.label]
        sound = make_sound(np.arange(0, event.end - event.start, 1 / RATE_HZ), rng)
        dry = np.pad(sound / sound.std(), (round(event.start * RATE_HZ), 0))
        response = 0.02 * diffuse * rng.standard_normal((4, RATE_HZ // 2)) * np.exp(-np.arange(RATE_HZ // 2) / 1400)
        x, y, z = to_vectors(event.azimuth, event.elevation)
        response[:, 0] = 1, y, z, x
        scene += np.fft.rfft(dry, length) * np.fft.rfft(response, length)
    audio = np.fft.irfft(scene, length).T
    return np.asarray(0.5 * audio / np.abs(audio).max(), np.float32)
