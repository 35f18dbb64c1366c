"""Taking out the recording level, then standardising each band of each channel."""

from collections.abc import Iterable
from typing import Literal

import torch
from torch import Tensor, nn

from seldkit.features.front_end import FRAMES_PER_S, FrontEnd, to_db, to_power

Level = Literal["relative", "absolute"]

_LEVEL_CONTEXT_FRAMES = 3 * FRAMES_PER_S
_RANGE_DB = 80


class Normaliser(nn.Module):
    """Works on (frames, bands, channels) whose first four channels are in dB.

    A `relative` level counts dB from W's mean power over the 3 s on either side, so a recorder's gain does not matter.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, front_end: FrontEnd, level: Level) -> None:
        super().__init__()
        self.level = level
        self.standardises = True
        self.register_buffer("mean", torch.zeros(front_end.bands, front_end.channels), persistent=False)
        self.register_buffer("deviation", torch.ones(front_end.bands, front_end.channels), persistent=False)

    @property
    def context_frames(self) -> int:
        return _LEVEL_CONTEXT_FRAMES if self.level == "relative" else 0

    def standardised(self, levelled: Tensor) -> Tensor:
        return (levelled - self.mean).div_(self.deviation) if self.standardises else levelled

    def fit(self, blocks: Iterable[Tensor]) -> None:
        """Take the statistics from blocks of shape (frames, bands, channels)."""
        frames, total, squares = 0, torch.zeros(self.mean.shape).double(), torch.zeros(self.mean.shape).double()
        for block in blocks:
            levelled = self.levelled(block)
            frames += len(levelled)
            total += levelled.sum(dim=0)
            squares += levelled.square().sum(dim=0)
        self.mean.copy_(total / frames)
        self.deviation.copy_((squares / frames - (total / frames) ** 2).clamp_min(1e-6).sqrt())

    def levelled(self, features: Tensor, wanted: slice = slice(None)) -> Tensor:
        """The `wanted` frames. The others only lend their level."""
        if self.level == "absolute":
            return features[wanted]
        power = to_power(features[..., 0]).mean(dim=-1)
        reach = _LEVEL_CONTEXT_FRAMES
        nearby = nn.functional.avg_pool1d(power[None], 2 * reach + 1, stride=1, padding=reach, count_include_pad=False)
        in_db = torch.arange(features.shape[-1], device=features.device) < 4
        return (features[wanted] - to_db(nearby[0, wanted, None, None]) * in_db).clamp_min_(-_RANGE_DB)
