"""The real part of the channels' covariance in each mel band. Any beam's power is a weighted sum of its ten values."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor

from seldkit.features.front_end import POWER_FLOOR, FrontEnd, to_db, to_power
from seldkit.features.mel import to_mel

# The two channels behind each value, numbered W, X, Y, Z.
PAIRS = ((0, 0), (0, 1), (0, 2), (0, 3), (1, 1), (2, 2), (3, 3), (1, 2), (1, 3), (2, 3))
_FROM_ACN = [0, 3, 1, 2, 6, 4, 5, 8, 9, 7]  # where `_products` has each of them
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

    def from_spectra(self, blocks: Iterable[Tensor]) -> Tensor:
        halves = torch.cat([to_mel(products, self) for products in _products(blocks)], dim=2)
        mel = (halves[..., ::2] + halves[..., 1::2]).index_select(0, torch.tensor(_FROM_ACN, device=halves.device))
        power = torch.maximum(mel[0], _LEAST_W * mel[4:7].sum(dim=0)).clamp_min_(POWER_FLOOR)
        mel[1:] /= power
        mel[0] = to_db(power)
        return mel.mT


def _products(blocks: Iterable[Tensor]) -> Iterator[Tensor]:
    """(10, bins, 2 * frames): WW, WY, WZ, WX, YY, ZZ, XX, YZ, YX and ZX, of real and of imaginary parts by turns.

    Blocks of one size overwrite one another. Views are made only once, as making one lets go of Python's lock.
    """
    runs: list[tuple[Tensor, Tensor, Tensor]] = []
    inlet = torch.empty(0)
    for spectra in blocks:
        if inlet.shape != spectra.shape:
            by_bin = spectra.new_empty(spectra.mT.shape)
            inlet, parts = by_bin.mT, torch.view_as_real(by_bin).flatten(2)
            products = parts.new_empty(len(PAIRS), *parts.shape[1:])
            firsts, seconds = (parts[0], parts[1:], parts[1], parts[2]), (parts, parts[1:], parts[2:], parts[3:])
            runs = list(zip(firsts, seconds, products.split([4, 3, 2, 1]), strict=True))
        inlet.copy_(spectra)
        for first, second, out in runs:
            torch.mul(first, second, out=out)
        yield products


def to_covariance(features: Tensor) -> Tensor:
    """The ten values themselves: from (..., frames, bands, 10) to (..., 10, frames, bands)."""
    ratios = features.movedim(-1, -3).contiguous()
    power = to_power(ratios[..., :1, :, :])
    covariance = ratios * power
    covariance[..., :1, :, :] = power
    return covariance


def product_weights(first: Tensor, second: Tensor) -> Tensor:
    """Weights (..., 10) that give the covariance of two beams, each given as (..., 4) gains on W, X, Y and Z."""
    return (first[..., :, None] * second[..., None, :]).flatten(-2) @ _pair_of_product(first.device)


@cache
def _pair_of_product(device: torch.device) -> Tensor:
    """(16, 10): one-hot, for each product of two channels."""
    products = [(min(row, column), max(row, column)) for row in range(4) for column in range(4)]
    return torch.tensor([[float(product == pair) for pair in PAIRS] for product in products], device=device)
