"""Kapka and Lewandowski's features: amplitude in dB and phase of each channel, in 1024 bins."""

from collections.abc import Iterable
from dataclasses import dataclass

import torch
from torch import Tensor

from seldkit.features.front_end import FrontEnd, to_db


@dataclass(frozen=True)
class AmplitudePhase(FrontEnd):
    rate_hz = 48_000
    fft_size = 2048
    bands = 1024
    channels = 8

    def from_spectra(self, blocks: Iterable[Tensor]) -> Tensor:
        return torch.cat([self._polar(spectra) for spectra in blocks], dim=1)

    def _polar(self, spectra: Tensor) -> Tensor:
        real, imaginary = spectra.real[..., 1:].contiguous(), spectra.imag[..., 1:].contiguous()
        return torch.cat([to_db((real * real).addcmul_(imaginary, imaginary)), torch.atan2(imaginary, real)])
