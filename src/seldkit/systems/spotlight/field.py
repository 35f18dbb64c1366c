"""The sound field in steps of 100 ms, with its level and noise floor from a moving window."""

from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from seldkit.features import FRAMES_PER_S

STEP_FRAMES = 5
STEPS_PER_S = FRAMES_PER_S // STEP_FRAMES
LEVEL_REACH_STEPS = 25
_LEVEL_EXPONENT = 0.3  # Averaging compressed powers keeps one bang, or rumble, from setting the level.
_RANGE = 1e-5  # Powers count down to this share of the level.


class Field(NamedTuple):
    """Excerpts of equal length. Powers are relative to the level, so a recorder's gain changes nothing."""

    covariance: Tensor  # (excerpts, steps, 10, frames of a step, bands)
    floor: Tensor  # of W: (excerpts, steps, bands)
    heard: Tensor  # (excerpts, steps), false in digital silence

    @staticmethod
    def of(covariance: Tensor, audible: Tensor) -> Field:
        """From (excerpts, 10, frames, bands) and (excerpts, frames). Silence counts as outside the recording."""
        covariance = covariance.unflatten(2, (-1, STEP_FRAMES)).transpose(1, 2)
        audible = audible.unflatten(1, (-1, STEP_FRAMES))
        heard, whole = audible.any(dim=2), audible.all(dim=2)
        power = covariance[:, :, 0].mean(dim=2)
        level = _level(power, heard)[..., None]
        lowest = _nearby(power.masked_fill(~whole[..., None], torch.inf), torch.inf).amin(dim=-1)
        relative = torch.div(covariance, level[..., None, None], out=covariance.new_empty(covariance.shape))
        relative[:, :, 0] += _RANGE
        relative[:, :, 4:7] += _RANGE / 3
        return Field(relative, torch.minimum(lowest, power) / level + _RANGE, heard)


def _level(power: Tensor, heard: Tensor) -> Tensor:
    loudness = power.pow(_LEVEL_EXPONENT).mean(dim=2) * heard
    # In float32 the last bit would depend on the batch, and bfloat16 would magnify that. Only a CPU surely has float64.
    total, count = _nearby(torch.stack([loudness, heard.float()], dim=2).cpu().double(), 0).sum(dim=-1).unbind(2)
    return torch.where(heard, (total / count).pow(1 / _LEVEL_EXPONENT).to(power), 1)


def _nearby(values: Tensor, outside: float) -> Tensor:
    """From (excerpts, steps, values) to the same with a last axis of the steps around each."""
    padded = functional.pad(values, (0, 0, LEVEL_REACH_STEPS, LEVEL_REACH_STEPS), value=outside)
    return padded.unfold(1, 2 * LEVEL_REACH_STEPS + 1, 1)
