"""Four log-mel channels (W, Y, Z, X) and three of the intensity vector (y, z, x)."""

from dataclasses import dataclass
from functools import cache
from typing import Literal

import numpy as np
import torch
from torch import Tensor

from seldkit.features.front_end import POWER_FLOOR, FrontEnd, to_db

IntensityScale = Literal["energy", "length"]

# Slaney's mel scale is linear up to 1 kHz and logarithmic above.
_KNEE_HZ, _KNEE_MEL, _LOG_STEP = 1000, 15, np.log(6.4) / 27


@dataclass(frozen=True)
class LogMelIntensity(FrontEnd):
    """The DCASE 2021 baseline's features. Each bin's intensity is divided by its energy or by its own length."""

    intensity: IntensityScale = "energy"

    rate_hz = 24_000
    fft_size = 1024
    bands = 64
    channels = 7

    def from_spectra(self, spectra: Tensor) -> Tensor:
        real, imaginary = spectra.real.contiguous(), spectra.imag.contiguous()
        bins = real.new_empty(self.channels, *real.shape[1:])
        power = torch.mul(real, real, out=bins[:4]).addcmul_(imaginary, imaginary)
        intensity = torch.mul(real[1:], real[0], out=bins[4:]).addcmul_(imaginary[1:], imaginary[0])
        if self.intensity == "energy":
            scale = power[0].add(power[1:].sum(dim=0), alpha=1 / 3)
        else:
            scale = intensity.square().sum(dim=0).sqrt_()
        intensity.div_(scale.add_(POWER_FLOOR))
        groups = _filter_groups(self.rate_hz, self.fft_size, self.bands, bins.device)
        mel = torch.cat([bins[..., first : first + len(filters)] @ filters for first, filters in groups], dim=-1)
        mel[:4] = to_db(mel[:4])
        return mel


@cache
def _filter_groups(rate_hz: int, fft_size: int, bands: int, device: torch.device) -> list[tuple[int, Tensor]]:
    """Neighbouring filters with the first of the few bins that they touch, which saves multiplying by zeros."""
    groups = []
    for filters in _mel_filters(rate_hz, fft_size, bands).chunk(4, dim=1):
        first, *_, last = filters.any(dim=1).nonzero().flatten().tolist()
        groups.append((first, filters[first : last + 1].contiguous().to(device)))
    return groups


def _mel_filters(rate_hz: int, fft_size: int, bands: int) -> Tensor:
    """Triangles of equal area from 0 Hz to half the sample rate, shape (bins, bands)."""
    mels = np.linspace(0, _KNEE_MEL + np.log(rate_hz / 2 / _KNEE_HZ) / _LOG_STEP, bands + 2)
    edges_hz = _KNEE_HZ * np.where(mels < _KNEE_MEL, mels / _KNEE_MEL, np.exp((mels - _KNEE_MEL) * _LOG_STEP))
    bins_hz = np.fft.rfftfreq(fft_size, 1 / rate_hz)
    corners = np.lib.stride_tricks.sliding_window_view(edges_hz, 3)
    triangles = [np.interp(bins_hz, corner, [0, 2 / (corner[2] - corner[0]), 0]) for corner in corners]
    return torch.from_numpy(np.stack(triangles, axis=1)).float()
