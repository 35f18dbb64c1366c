"""Summing the bins of a spectrum into mel bands."""

from functools import cache

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seldkit.features.front_end import FrontEnd

# Slaney's mel scale is linear up to 1 kHz and logarithmic above.
_KNEE_HZ, _KNEE_MEL, _LOG_STEP = 1000, 15, np.log(6.4) / 27


def to_mel(bins: Tensor, front_end: FrontEnd) -> Tensor:
    """From (channels, bins, columns) to (channels, bands, columns). A band reads only the few bins that it touches."""
    channels, _, columns = bins.shape
    rows, firsts, weights = _bags(front_end.rate_hz, front_end.fft_size, front_end.bands, channels, bins.device)
    sums = functional.embedding_bag(rows, bins.view(-1, columns), firsts, mode="sum", per_sample_weights=weights)
    return sums.view(channels, -1, columns)


@cache
def _bags(rate_hz: int, fft_size: int, bands: int, channels: int, device: torch.device) -> tuple[Tensor, ...]:
    """The bins of each band of each channel in turn, where each band's begin among those, and their weights."""
    filters = _mel_filters(rate_hz, fft_size, bands).T.expand(channels, -1, -1)
    channel, band, bin_ = filters.nonzero().T
    firsts = torch.searchsorted(channel * bands + band, torch.arange(channels * bands))
    return tuple(part.to(device) for part in (channel * filters.shape[2] + bin_, firsts, filters[channel, band, bin_]))


def _mel_filters(rate_hz: int, fft_size: int, bands: int) -> Tensor:
    """Triangles of equal area from 0 Hz to half the sample rate, shape (bins, bands)."""
    mels = np.linspace(0, _KNEE_MEL + np.log(rate_hz / 2 / _KNEE_HZ) / _LOG_STEP, bands + 2)
    edges_hz = _KNEE_HZ * np.where(mels < _KNEE_MEL, mels / _KNEE_MEL, np.exp((mels - _KNEE_MEL) * _LOG_STEP))
    bins_hz = np.fft.rfftfreq(fft_size, 1 / rate_hz)
    corners = np.lib.stride_tricks.sliding_window_view(edges_hz, 3)
    triangles = [np.interp(bins_hz, corner, [0, 2 / (corner[2] - corner[0]), 0]) for corner in corners]
    return torch.from_numpy(np.stack(triangles, axis=1)).float()
