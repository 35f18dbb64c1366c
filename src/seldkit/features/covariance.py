"""The real part of the channels' covariance in each mel band. Any beam's power is a weighted sum of its ten values."""

from dataclasses import dataclass

import torch
from torch import Tensor

from seldkit.features.front_end import POWER_FLOOR, FrontEnd, to_db, to_power
from seldkit.features.mel import to_mel

# The two channels behind each value, numbered W, X, Y, Z.
PAIRS = ((0, 0), (0, 1), (0, 2), (0, 3), (1, 1), (2, 2), (3, 3), (1, 2), (1, 3), (2, 3))
# The same in fewer steps.
_PAIR_RUNS = (slice(1), slice(4)), (slice(1, 4), slice(1, 4)), (slice(1, 2), slice(2, 4)), (slice(2, 3), slice(3, 4))
_ACN = (0, 3, 1, 2)
_LEAST_W = 1e-3  # of the other channels' power, which keeps the ratios within float16


@dataclass(frozen=True)
class MelCovariance(FrontEnd):
    """W's power in dB, then the other nine values of `PAIRS` over it."""

    rate_hz = 24_000
    fft_size = 1024
    bands = 64
    channels = len(PAIRS)

    def empty(self, *leading: int) -> Tensor:
        return torch.empty(*leading[:-1], self.channels, leading[-1], self.bands).movedim(-3, -1)

    def from_spectra(self, spectra: Tensor) -> Tensor:
        real, imaginary = (torch.stack([part[channel] for channel in _ACN]) for part in (spectra.real, spectra.imag))
        bins = real.new_empty(self.channels, *real.shape[1:])
        for products, (first, second) in zip(bins.split([4, 3, 2, 1]), _PAIR_RUNS, strict=True):
            torch.mul(real[first], real[second], out=products).addcmul_(imaginary[first], imaginary[second])
        mel = to_mel(bins, self)
        power = torch.maximum(mel[0], _LEAST_W * mel[4:7].sum(dim=0)).clamp_min_(POWER_FLOOR)
        mel[1:] /= power
        mel[0] = to_db(power)
        return mel


def to_covariance(features: Tensor) -> Tensor:
    """The ten values themselves: from (..., frames, bands, 10) to (..., 10, frames, bands)."""
    ratios = features.movedim(-1, -3).contiguous()
    power = to_power(ratios[..., :1, :, :])
    covariance = ratios * power
    covariance[..., :1, :, :] = power
    return covariance


def product_weights(first: Tensor, second: Tensor) -> Tensor:
    """Weights (..., 10) that give the covariance of two beams, each given as (..., 4) gains on W, X, Y and Z."""
    rows, columns = (list(side) for side in zip(*PAIRS, strict=True))
    halved_squares = first.new_tensor([0.5 if row == column else 1 for row, column in PAIRS])
    return (first[..., rows] * second[..., columns] + first[..., columns] * second[..., rows]) * halved_squares
