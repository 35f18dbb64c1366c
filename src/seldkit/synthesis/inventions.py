"""Sounds of no class, made from formulas. They teach a model that not everything is one of its classes."""

import numpy as np
from scipy import fft, signal

from seldkit.geometry import Array
from seldkit.synthesis.signals import RATE_HZ, at_speed, faded, from_db, octaves, one_of, through

_SCALE = 0, 2, 4, 5, 7, 9, 11


def invent(rng: np.random.Generator) -> Array:
    """An excitation, through a resonator, under an envelope."""
    make = (_voice, _music, _music, _hiss, _strikes)[rng.integers(5)]
    samples = fft.next_fast_len(int(RATE_HZ * _log_uniform(rng, 1.5 if make is _music else 0.25, 6)), real=True)
    times_s = np.arange(samples, dtype=np.float32) / RATE_HZ
    excitation = make(times_s, rng)
    sound = _resonated(excitation, rng) * _envelope(times_s, rng)
    loud = np.flatnonzero(np.abs(sound) >= 0.02 * np.abs(sound).max())
    return faded(sound[loud[0] : max(loud[-1], loud[0] + RATE_HZ // 10)].astype(np.float32))


def disguise(clip: Array, rng: np.random.Generator) -> Array:
    """A clip so changed that it is no longer of its class, though it keeps the grain of a recorded sound."""
    speed = _log_uniform(rng, 2, 3.5) ** rng.choice([-1, 1])
    sound = at_speed(np.tile(clip, 1 + RATE_HZ // 4 // len(clip)), speed)[: 4 * RATE_HZ][:: rng.choice([-1, 1])]
    return faded(_resonated(sound, rng))


def recast(clip: Array, rng: np.random.Generator) -> Array:
    """A near miss: the clip at a somewhat other pitch, or a scrap of it repeated or smeared into another rhythm."""
    clip, kind = np.tile(clip, 1 + RATE_HZ // 4 // len(clip)), rng.integers(3)
    if kind == 0:
        return faded(at_speed(clip, _log_uniform(rng, 1.6, 2.8) ** rng.choice([-1, 1]))[: 4 * RATE_HZ])
    clip = at_speed(clip, _log_uniform(rng, 1.2, 2.5) ** rng.choice([-1, 1]))
    times_s = np.arange(int(RATE_HZ * _log_uniform(rng, 0.4, 4)), dtype=np.float32) / RATE_HZ
    length = int(RATE_HZ * _log_uniform(rng, 0.04, 0.5))
    middle = int(rng.choice(len(clip), p=np.square(clip, dtype=float) / np.square(clip, dtype=float).sum()))
    scrap = faded(clip[max(middle - length // 2, 0) :][:length])[:: rng.choice([-1, 1])]
    gaps_s = _log_uniform(rng, 0.15, 0.9) if kind == 1 else _log_uniform(rng, 0.01, 0.05)
    sound = signal.fftconvolve(_hits(times_s, gaps_s, rng), scrap)[: len(times_s)]
    return faded((sound * (1 if kind == 1 else _envelope(times_s, rng))).astype(np.float32))


def _hits(times_s: Array, gap_s: float, rng: np.random.Generator) -> Array:
    """Impulses about that far apart, evenly or at random."""
    struck = (np.append(0, np.cumsum(gap_s * rng.lognormal(0, rng.choice([0.02, 0.6]), 400))) * RATE_HZ).astype(int)
    hits = np.zeros(len(times_s), np.float32)
    hits[struck[struck < len(hits)]] = rng.lognormal(0, 0.4, np.count_nonzero(struck < len(hits)))
    return hits


def _log_uniform(rng: np.random.Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def _wander(times_s: Array, rng: np.random.Generator, turns_hz: float) -> Array:
    return through(rng.standard_normal(2 + int(times_s[-1] * turns_hz)), times_s)


def _tone(pitch_hz: Array, rng: np.random.Generator) -> Array:
    cycle = np.linspace(0, 2 * np.pi, 512, endpoint=False)
    highest = min(int(RATE_HZ / 2 / pitch_hz.max()), int(rng.choice([2, 8, 60, 60])))
    harmonics = np.arange(1, max(highest, 1) + 1)[:, None]
    gains = rng.uniform(0.3, 1, harmonics.shape) * harmonics ** -rng.uniform(0, 1.6)
    wave = (gains * np.sin(harmonics * cycle + rng.uniform(0, 2, harmonics.shape))).sum(axis=0)
    table = signal.resample(wave / wave.std(), 1 << 14).astype(np.float32)
    return np.asarray(table[(np.cumsum(pitch_hz, dtype=float) * (len(table) / RATE_HZ)).astype(int) & len(table) - 1])


def _voice(times_s: Array, rng: np.random.Generator) -> Array:
    """A tone that glides and is more or less rough and breathy."""
    glide = _wander(times_s, rng, _log_uniform(rng, 0.5, 15)) * _log_uniform(rng, 0.01, 0.3)
    glide += _wander(times_s, rng, 150) * _log_uniform(rng, 0.001, 0.05)
    pitch_hz = np.minimum(_log_uniform(rng, 60, 3000) * np.exp(glide), RATE_HZ / 3)
    return np.asarray(_tone(pitch_hz, rng) + _log_uniform(rng, 0.005, 0.5) * _hiss(times_s, rng))


def _music(times_s: Array, rng: np.random.Generator) -> Array:
    """Up to seven voices, held or plucked, with or without vibrato, and sometimes a drum."""
    beats, key_hz = times_s * _log_uniform(rng, 0.7, 5), _log_uniform(rng, 80, 300)
    voices = [_strikes(times_s, rng) * 0.3] if rng.random() < 0.3 else []
    for _ in range(rng.integers(1, 8)):
        notes = beats * one_of([0.5, 1, 1, 2], rng)
        semitones = (rng.choice(_SCALE, int(notes[-1]) + 1) + 12 * rng.integers(3)).astype(np.float32)
        vibrato = one_of([0.02, 0.1, 0.4], rng) * np.sin(times_s * 2 * np.pi * rng.uniform(4, 7))
        tone = _tone(key_hz * np.exp2((semitones[notes.astype(int)] + vibrato + rng.normal(0, 0.1)) / 12), rng)
        voices.append(tone * np.exp(one_of([0, 0.5, 4], rng) * (np.floor(notes) - notes)))
    return np.asarray(sum(voices))


def _hiss(times_s: Array, rng: np.random.Generator) -> Array:
    return rng.standard_normal(len(times_s), np.float32)


def _strikes(times_s: Array, rng: np.random.Generator) -> Array:
    """Something with a few modes, struck evenly or at random."""
    hits = _hits(times_s, _log_uniform(rng, 0.01, 0.7), rng)
    ring_s = times_s[: RATE_HZ // 2]
    modes_hz = _log_uniform(rng, 100, 2500) * rng.uniform(1, 4.5, (rng.integers(1, 9), 1))
    decay_s = _log_uniform(rng, 0.005, 0.3)
    ring = np.sin(2 * np.pi * modes_hz * ring_s).sum(axis=0) * np.exp(-ring_s / decay_s)
    ring += _log_uniform(rng, 0.1, 5) * _hiss(ring_s, rng) * np.exp(-ring_s / min(decay_s, 0.03))
    return np.asarray(signal.fftconvolve(hits, ring)[: len(hits)])


def _resonated(sound: Array, rng: np.random.Generator) -> Array:
    """Through two random filters, with a blend that drifts like the vowels of a voice."""
    size = fft.next_fast_len(len(sound) + RATE_HZ // 50, real=True)
    height = octaves(size)
    tilt_db = rng.uniform(-4, 2) * height
    gains = [from_db(through(rng.normal(0, 7, rng.integers(4, 30)), height) + tilt_db) for _ in range(2)]
    first, second = fft.irfft(fft.rfft(sound.astype(np.float32), size) * gains, size)[:, : len(sound)]
    blend = np.clip(0.5 + _wander(np.arange(len(sound)) / RATE_HZ, rng, _log_uniform(rng, 0.3, 12)), 0, 1)
    return np.asarray(first * blend + second * (1 - blend))


def _envelope(times_s: Array, rng: np.random.Generator) -> Array:
    swell = from_db(_wander(times_s, rng, _log_uniform(rng, 1, 25)).clip(max=0.7) * rng.uniform(0, 14))
    attack = np.minimum((times_s + 1e-3) / _log_uniform(rng, 0.003, 0.2), 1)
    return np.asarray(swell * attack * np.exp(-times_s / times_s[-1] * rng.choice([0, 0, 3])))
