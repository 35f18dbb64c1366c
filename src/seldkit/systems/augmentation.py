"""Augmentation of log-mel and intensity features, shared by the systems that use them."""

from typing import Literal, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seldkit.features import FRAMES_PER_S, LogMelIntensity
from seldkit.features.front_end import to_db, to_power
from seldkit.geometry import Array

Augmentation = Literal["none", "rotation", "rotation+timbre", "rotation+timbre+room"]

_EQUALISER_DB = 5
_EQUALISER_KNOTS = 7
_MAX_SHIFT_BANDS = 3
_TEMPO = 1.3
_RIPPLE_DB, _RIPPLE_FRAMES = 3, 20
_REFLECTION_DB = -10, 0
_ROOM_SHARE = 0.5  # of examples that are given reflections, and of those given more reverberation
_PLANE_WAVE_INTENSITY = 0.75 * LogMelIntensity.fft_size / LogMelIntensity.rate_hz


class Rotation(NamedTuple):
    """One of the 16 quarter turns and mirrorings that keep the vertical axis.

    They only swap and negate channels, so they apply exactly to features as well as to audio.
    """

    swaps_x_and_y: bool
    signs: tuple[float, ...]  # of x, y and z, after the swap

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        swap, *flips = rng.integers(2, size=4).tolist()
        return cls(bool(swap), tuple(1.0 - 2 * flip for flip in flips))

    def turn_vectors(self, vectors: Tensor) -> Tensor:
        """Directions with (x, y, z) last."""
        return (vectors[..., [1, 0, 2]] if self.swaps_x_and_y else vectors) * vectors.new_tensor(self.signs)

    def turn_features(self, features: Tensor) -> Tensor:
        x, y, z = self.signs
        order = [0, 3, 2, 1, 6, 5, 4] if self.swaps_x_and_y else list(range(7))
        return features @ features.new_tensor(np.eye(7)[:, order] * [1, 1, 1, 1, y, z, x])


def augment(features: Tensor, kind: Augmentation, rng: np.random.Generator) -> tuple[Tensor, Rotation]:
    """Changed (frames, bands, channels), and the rotation that their labels need."""
    if kind == "none":
        return features, Rotation(False, (1.0, 1.0, 1.0))
    rotation = Rotation.draw(rng)
    turned = rotation.turn_features(features)
    if "room" in kind and rng.random() < _ROOM_SHARE:
        turned = add_reflections(turned, rng)
    if "room" in kind and rng.random() < _ROOM_SHARE:
        turned = add_reverberation(turned, rng)
    return vary_timbre(turned, rng) if "timbre" in kind else turned, rotation


def late_reverberation(power: Tensor, rng: np.random.Generator) -> Tensor:
    """What a random, more reverberant room would add on average to W's power in (..., frames, bands)."""
    *batch, frames, bands = power.shape
    decay_s, gain_db, tilt_db = (
        power.new_tensor(rng.uniform(low, high, (*batch, 1, 1))) for low, high in ((0.3, 2.0), (-12, 1), (-8, 2))
    )
    index = torch.arange(frames, device=power.device)
    lag, log_step = index[:, None] - index, np.log(1e-6) / FRAMES_PER_S / decay_s
    decay = (log_step * (lag - 1).clamp_min(0)).clamp_min_(-30).exp_() * (lag > 0) * (1 - log_step.exp())
    gains: Tensor = to_power(gain_db + tilt_db * torch.linspace(0, 1, bands, device=power.device))
    return torch.matmul(decay, power) * gains


def early_reflection(bands: int, rng: np.random.Generator) -> tuple[float, Array]:
    """The amplitude of a random reflection, and in each band that times its correlation with the direct sound."""
    gain = 10 ** (rng.uniform(*_REFLECTION_DB) / 20)
    # A wide band averages over many turns of the phase, unless the delay is short.
    coherence = np.minimum(rng.uniform(0.5, 4) * np.exp(-np.arange(bands) / 25), 1)
    return gain, gain * coherence * np.cos(rng.uniform(0, 2 * np.pi, bands))


def add_reflections(features: Tensor, rng: np.random.Generator) -> Tensor:
    """Add to (frames, bands, channels) its images in walls across some of the axes."""
    gains = np.ones((features.shape[1], features.shape[2]), np.float32)
    for axis in rng.permutation(3)[: rng.integers(1, 4)]:
        gain, interference = early_reflection(len(gains), rng)
        factors = np.tile(1 + gain**2 + 2 * interference[:, None], features.shape[2])
        factors[:, 1 + axis], factors[:, 4 + axis] = 1 + gain**2 - 2 * interference, 1 - gain**2
        gains *= factors / (1 + gain**2)
    power_gains, intensity_gains = features.new_tensor(gains).split([4, 3], dim=1)
    power, weights = to_power(features[..., :4]), features.new_tensor([1, 1 / 3, 1 / 3, 1 / 3])
    energy_gain = (power * power_gains) @ weights / (power @ weights)
    intensity = features[..., 4:] * intensity_gains / energy_gain[..., None]
    return torch.cat([features[..., :4] + to_db(power_gains), intensity], dim=-1)


def add_reverberation(features: Tensor, rng: np.random.Generator) -> Tensor:
    """To (frames, bands, channels)."""
    power = to_power(features[..., :4])
    # Its level and its intensity scatter from bin to bin, less so in high bands, which average more bins.
    scatter = torch.randn_like(power) * torch.linspace(0.6, 0.2, power.shape[1], device=power.device)[:, None]
    tail = late_reverberation(power[..., 0], rng)[..., None] * scatter[..., :1].exp()
    power += tail * power.new_tensor([1, 1 / 3, 1 / 3, 1 / 3])
    wander = (0.6 * scatter[..., 1:]).clamp_(-0.55, 0.55) * _PLANE_WAVE_INTENSITY
    return torch.cat([to_db(power), features[..., 4:].lerp(wander, tail / power[..., :1])], dim=-1)


def other_tempo(count: int, rng: np.random.Generator, strength: float = 1) -> Array:
    """Which frames to take, `count` in all and from 0 on, to play them at another tempo that wavers."""
    knots = rng.uniform(-1, 1) + rng.uniform(-1.3, 1.3, count // _RIPPLE_FRAMES + 2)
    strides = _TEMPO ** (strength * np.interp(np.arange(count), np.linspace(0, count, len(knots)), knots))
    return np.asarray((np.cumsum(strides) - strides[0]).round().astype(int))


def ripples_db(count: int, frames: int, bands: int, rng: np.random.Generator) -> Tensor:
    """Random gains (count, frames, bands): broad ones that drift, and narrow ones such as a room has."""
    knots = torch.from_numpy(rng.normal(0, _RIPPLE_DB, (count, 1, frames // _RIPPLE_FRAMES + 2, 6))).float()
    drifting = functional.interpolate(knots, (frames, bands), mode="bilinear", align_corners=True)[:, 0]
    return drifting + torch.from_numpy(rng.normal(0, np.linspace(_RIPPLE_DB, 1, bands), (count, 1, bands))).float()


def vary_timbre(features: Tensor, rng: np.random.Generator) -> Tensor:
    """Shift (frames, bands, channels) by a few bands and put it through a random smooth equaliser."""
    bands = np.arange(features.shape[1])
    shifted = (bands + rng.integers(-_MAX_SHIFT_BANDS, _MAX_SHIFT_BANDS + 1)).clip(0, bands[-1])
    knots_db = rng.normal(0, _EQUALISER_DB, _EQUALISER_KNOTS)
    gains_db = np.zeros(features.shape[1:], np.float32)
    gains_db[:, :4] = np.interp(bands, np.linspace(0, bands[-1], _EQUALISER_KNOTS), knots_db)[:, None]
    return features.index_select(1, torch.as_tensor(shifted, device=features.device)).add_(
        features.new_tensor(gains_db)
    )
