"""Views of log-mel and intensity features that stay the same when the microphone turns.

A network that reads them need not learn each direction apart. Maps are (batch, frames, bands).
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from seldkit.features import LogMelIntensity
from seldkit.features.front_end import to_power

_BIN_HZ = LogMelIntensity.rate_hz / LogMelIntensity.fft_size  # Undoes the mel filters' scaling to equal areas.
_FLOOR_STEP_FRAMES, _FLOOR_REACH_STEPS = 5, 15


class Cues(NamedTuple):
    level: Tensor  # of W, in tens of dB
    intensity: Tensor  # (batch, frames, 3, bands), as x, y, z; a plane wave's has length 0.75
    directness: Tensor  # its length
    gradient_level: Tensor  # of X, Y and Z over W, in tens of dB

    @staticmethod
    def of(features: Tensor) -> Cues:
        """From features whose level is relative, but which are not standardised."""
        features = features.contiguous()
        intensity = torch.stack([features[:, channel] for channel in (6, 4, 5)], dim=2).mul_(_BIN_HZ)
        gradient_level = to_power(features[:, 1:4] - features[:, :1]).sum(dim=1).log10_().clamp_(-2, 2)
        return Cues(features[:, 0] / 10 + 1.5, intensity, intensity.square().sum(dim=2).sqrt_(), gradient_level)

    def along(self, directions: Tensor) -> Tensor:
        """Each bin's intensity along its frame's vector in (batch, frames or 1, 3)."""
        return (self.intensity * directions[..., None]).sum(dim=2)

    def weighted_sum(self, weights: Tensor) -> Tensor:
        """One vector for each frame."""
        return (weights[:, :, None] * self.intensity).sum(dim=3)

    def rise(self) -> Tensor:
        """Of the level, since the frame before."""
        return self.level.diff(dim=1, prepend=self.level[:, :1])

    def over_floor(self) -> Tensor:
        """The level above its band's lowest in the seconds around."""
        steps = functional.avg_pool2d(self.level, (_FLOOR_STEP_FRAMES, 1), ceil_mode=True)
        floor = -functional.max_pool2d(-steps, (2 * _FLOOR_REACH_STEPS + 1, 1), 1, (_FLOOR_REACH_STEPS, 0))
        return self.level - floor.repeat_interleave(_FLOOR_STEP_FRAMES, dim=1)[:, : self.level.shape[1]]

    def dominant(self) -> Tensor:
        """For each frame, a vector towards the direct sound that has just risen, and so is ahead of its reflections."""
        share = 2 * (math.log(10) * self.rise()).sigmoid()
        bands = torch.linspace(0.4, 1, share.shape[2], device=share.device)  # High ones average more bins.
        return self.weighted_sum((self.directness.square() * share).square() * bands)


def unit(vectors: Tensor) -> Tensor:
    return functional.normalize(vectors, dim=-1, eps=1e-6)


def moving_sum(vectors: Tensor, before: int, after: int) -> Tensor:
    """Over the frames from `before` earlier to `after` later."""
    return functional.pad(vectors, (0, 0, before, after)).unfold(1, before + after + 1, 1).sum(dim=-1)


def as_maps(*maps: Tensor) -> Tensor:
    """(batch, channels, frames, bands), channels last."""
    return torch.stack(torch.broadcast_tensors(*maps), dim=-1).permute(0, 3, 1, 2)
