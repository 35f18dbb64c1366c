"""Four log-mel channels (W, Y, Z, X) and three of the intensity vector (y, z, x)."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Literal

import torch
from torch import Tensor

from seldkit.features.front_end import POWER_FLOOR, FrontEnd, to_db
from seldkit.features.mel import to_mel

IntensityScale = Literal["energy", "length"]


@dataclass(frozen=True)
class LogMelIntensity(FrontEnd):
    """The DCASE 2021 baseline's features. Each bin's intensity is divided by its energy or by its own length."""

    intensity: IntensityScale = "energy"

    rate_hz = 24_000
    fft_size = 1024
    bands = 64
    channels = 7

    def from_spectra(self, blocks: Iterable[Tensor]) -> Tensor:
        mel = torch.cat([to_mel(self._by_bin(spectra), self) for spectra in blocks], dim=2)
        mel[:4] = to_db(mel[:4])
        return mel.mT

    def _by_bin(self, spectra: Tensor) -> Tensor:
        real, imaginary = torch.view_as_real(spectra).permute(3, 0, 2, 1).contiguous()
        bins: Tensor = real.new_empty(self.channels, *real.shape[1:])
        power = torch.mul(real, real, out=bins[:4]).addcmul_(imaginary, imaginary)
        intensity = torch.mul(real[1:], real[0], out=bins[4:]).addcmul_(imaginary[1:], imaginary[0])
        if self.intensity == "energy":
            scale = power[0].add(power[1:].sum(dim=0), alpha=1 / 3)
        else:
            scale = intensity.square().sum(dim=0).sqrt_()
        intensity.div_(scale.add_(POWER_FLOOR))
        return bins
