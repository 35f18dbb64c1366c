"""The paper's augmentation: three kinds of damage, each to one random channel. Length and labels stay the same."""

import numpy as np
import soxr
import torch
from torch import Tensor

_BAND_SHARE = 0.05
_GAP_SAMPLES = 1000, 2000
_SPEEDS = 0.95, 1.05


def drop_frequencies(channel: Tensor, rng: np.random.Generator) -> Tensor:
    spectrum = torch.fft.rfft(channel)
    width = round(_BAND_SHARE * len(spectrum))
    for start in rng.integers(len(spectrum) - width, size=rng.integers(1, 4)):
        spectrum[start : start + width] = 0
    return torch.as_tensor(torch.fft.irfft(spectrum, len(channel)))


def drop_times(channel: Tensor, rng: np.random.Generator) -> Tensor:
    damaged = channel.clone()
    for start in rng.integers(len(channel), size=rng.integers(1, 6)):
        damaged[start : start + rng.integers(*_GAP_SAMPLES)] = 0
    return damaged


def change_speed(channel: Tensor, rng: np.random.Generator) -> Tensor:
    changed = torch.from_numpy(soxr.resample(channel.numpy(), rng.choice(_SPEEDS), 1, quality="LQ"))
    return torch.nn.functional.pad(changed, (0, len(channel) - len(changed)))


def with_damaged_copies(audio: Tensor, rng: np.random.Generator) -> list[Tensor]:
    """`audio` (4, samples), then one copy for each kind of damage."""
    copies = [audio]
    for damage in drop_frequencies, drop_times, change_speed:
        channel, copy = int(rng.integers(4)), audio.clone()
        copy[channel] = damage(audio[channel], rng)
        copies.append(copy)
    return copies
