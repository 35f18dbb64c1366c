"""Taking out the recording level, then standardising each band of each channel."""

from collections.abc import Iterable
from typing import Literal

import torch
from torch import Tensor, nn

from seldkit.features.front_end import FRAMES_PER_S, FrontEnd, to_db

Level = Literal["relative", "absolute"]

LEVEL_CONTEXT_FRAMES = 3 * FRAMES_PER_S
_RANGE_DB = 80


class Normaliser(nn.Module):
    """Works on (batch, frames, bands, channels).

    A `relative` level counts dB from W's mean power over the 3 s on either side, so a recorder's gain does not matter.
    """

    mean: Tensor
    deviation: Tensor

    def __init__(self, front_end: FrontEnd, level: Level) -> None:
        super().__init__()
        self.level = level
        self.register_buffer("mean", torch.zeros(front_end.bands, front_end.channels), persistent=False)
        self.register_buffer("deviation", torch.ones(front_end.bands, front_end.channels), persistent=False)

    @property
    def context_frames(self) -> int:
        return LEVEL_CONTEXT_FRAMES if self.level == "relative" else 0

    def forward(self, features: Tensor) -> Tensor:
        return (self._levelled(features) - self.mean).div_(self.deviation)

    def fit(self, blocks: Iterable[Tensor]) -> None:
        """Take the statistics from blocks of shape (frames, bands, channels)."""
        frames, total, squares = 0, torch.zeros_like(self.mean).double(), torch.zeros_like(self.mean).double()
        for block in blocks:
            levelled = self._levelled(block[None])[0]
            frames += len(levelled)
            total += levelled.sum(dim=0)
            squares += levelled.square().sum(dim=0)
        self.mean.copy_(total / frames)
        self.deviation.copy_((squares / frames - (total / frames) ** 2).clamp_min(1e-6).sqrt())

    def _levelled(self, features: Tensor) -> Tensor:
        if self.level == "absolute":
            return features
        power = (features[..., 0] * 0.23025851).exp_().mean(dim=-1)  # 10 ** (dB / 10)
        reach = LEVEL_CONTEXT_FRAMES
        nearby = nn.functional.avg_pool1d(power, 2 * reach + 1, stride=1, padding=reach, count_include_pad=False)
        in_db = torch.arange(features.shape[-1], device=features.device) < 4
        return (features - to_db(nearby)[..., None, None] * in_db).clamp_min_(-_RANGE_DB)
