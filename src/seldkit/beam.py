"""A beam that follows an event: it passes the event's direction unchanged, and turns its nulls on other sounds.

In each band and moment the weights are those of least output power (MPDR), from the covariance of the audio nearby.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from seldkit.audio import Recording
from seldkit.events import Event
from seldkit.geometry import Array, to_vectors

_HOP_S = 0.016
_STEP_FRAMES = 4  # Frames that share their weights.
_CONTEXT_STEPS = 3  # On either side, over which the covariance is averaged.
_BAND_BINS = 4
_BLOCK_STEPS = 128
_FADE_S = 0.002
_DIFFUSE_COVARIANCE = np.diag([1, 1 / 3, 1 / 3, 1 / 3]) / 2  # with a trace of 1


@dataclass(frozen=True)
class Beam:
    """`loading` is diffuse sound added to the covariance, relative to its power.

    It keeps the beam from cancelling a source that is a little off its aim. As it grows, the beam becomes a fixed
    hypercardioid. The default was chosen with benchmarks/beam_gain.py.
    """

    rate_hz: int
    loading: float = 1

    @property
    def hop(self) -> int:
        return 1 << round(math.log2(_HOP_S * self.rate_hz))

    @property
    def step(self) -> int:
        return _STEP_FRAMES * self.hop

    def follow(self, recording: Recording, event: Event, start_s: float, end_s: float) -> Iterator[Array]:
        """Mono float32 blocks from `start_s` to `end_s`, faded at both ends so that they do not click."""
        start, stop = round(start_s * self.rate_hz), round(end_s * self.rate_hz)
        margin = (_CONTEXT_STEPS + 1) * self.step
        for first in range(start, stop, _BLOCK_STEPS * self.step):
            length = min(_BLOCK_STEPS * self.step, stop - first)
            steps = -(-(length + 2 * margin) // self.step)
            origin = first - margin
            spectra = self.analyse(recording.read(origin, origin + steps * self.step + self.hop, self.rate_hz))
            times_s = (origin + (np.arange(steps) + 0.5) * self.step + self.hop / 2) / self.rate_hz
            directions = to_vectors(*event.points_at(times_s)[1:3])
            mono = self.apply(self.weights(spectra, directions), spectra)[margin : margin + length]
            position = np.arange(first, first + length)
            fade = np.minimum(np.minimum(position - start, stop - 1 - position) / (_FADE_S * self.rate_hz), 1)
            yield (mono * fade).astype(np.float32)

    def analyse(self, audio: Array) -> Array:
        """Spectra (4, steps, frames of a step, bins) of audio (4, samples) that is whole steps and one hop long."""
        from scipy.fft import rfft  # Slow to import.

        frames = sliding_window_view(audio, 2 * self.hop, axis=1)[:, :: self.hop]
        return np.asarray(rfft(frames * self._window()).reshape(4, -1, _STEP_FRAMES, self.hop + 1))

    def weights(self, spectra: Array, directions: Array) -> Array:
        """Real weights (4, steps, bins), given a unit vector for each step."""
        steps = spectra.shape[1]
        # Scaled, since the squares of very quiet or very loud floats leave float32's range.
        parts = (spectra[..., : self.hop] / max(np.abs(spectra).max(), 1e-30)).view(spectra.real.dtype)
        bands = parts.reshape(4, steps, _STEP_FRAMES, -1, 2 * _BAND_BINS).transpose(1, 3, 0, 2, 4)
        bands = bands.reshape(steps, -1, 4, _STEP_FRAMES * 2 * _BAND_BINS)
        padded = np.pad(bands @ bands.swapaxes(-1, -2), [(_CONTEXT_STEPS,) * 2, (0, 0), (0, 0), (0, 0)])
        taper = np.hanning(2 * _CONTEXT_STEPS + 3)[1:-1]
        covariance = sum(weight * padded[shift : shift + steps] for shift, weight in enumerate(taper))
        power = np.trace(covariance, axis1=-2, axis2=-1)[..., None, None]
        covariance = covariance / np.maximum(power, 1e-30) + self.loading * _DIFFUSE_COVARIANCE
        steering = plane_wave_gains(directions)[:, None, :, None]
        weights = np.linalg.solve(covariance, steering)
        weights /= (weights * steering).sum(axis=-2, keepdims=True)
        band_of_bin = np.minimum(np.arange(self.hop + 1), self.hop - 1) // _BAND_BINS
        return np.asarray(weights[..., 0].astype(np.float32).transpose(2, 0, 1)[..., band_of_bin])

    def apply(self, weights: Array, spectra: Array) -> Array:
        """The mono signal, from the first sample of the analysed audio. Its first hop is incomplete."""
        from scipy.fft import irfft

        frames = irfft((weights[:, :, None] * spectra).sum(axis=0).reshape(-1, self.hop + 1)) * self._window()
        frames[1:, : self.hop] += frames[:-1, self.hop :]
        return np.asarray(frames[:, : self.hop].ravel())

    def _window(self) -> Array:
        return np.sin(np.pi * (np.arange(2 * self.hop) + 0.5) / (2 * self.hop)).astype(np.float32)


def plane_wave_gains(directions: Array) -> Array:
    """W, Y, Z and X, on the last axis, of a sound from each unit vector."""
    return np.concatenate([np.ones_like(directions[..., :1]), directions[..., [1, 2, 0]]], axis=-1)
