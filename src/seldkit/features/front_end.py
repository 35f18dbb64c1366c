"""What all features share: short-time spectra, and reading any range of frames."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import cache
from typing import ClassVar, Protocol

import torch
from torch import Tensor

from seldkit.audio import Recording

FRAMES_PER_S = 50
POWER_FLOOR = 1e-16  # Far below any recording's noise, so that its level changes nothing but an offset in dB.
SILENCE_DB = -159
_CACHE_SIZED_SAMPLES = 50 * 4 * 1024
_READ_FRAMES = 500


class FrontEnd(ABC):
    """Turns audio into features. The first channel is W in dB.

    Frame `t` is a 40 ms Hann window centred at `t` times 20 ms.
    """

    rate_hz: ClassVar[int]
    fft_size: ClassVar[int]
    bands: ClassVar[int]
    channels: ClassVar[int]

    @abstractmethod
    def from_spectra(self, blocks: Iterable[Tensor]) -> Tensor:
        """From consecutive complex blocks (4, frames, bins) to (channels, all their frames, bands)."""

    @property
    def hop(self) -> int:
        return self.rate_hz // FRAMES_PER_S

    def empty(self, *leading: int) -> Tensor:
        """Room for features (..., frames, bands, channels), laid out in memory as their user wants them."""
        return torch.empty(*leading, self.bands, self.channels)

    def frame_count(self, recording: Recording) -> int:
        return -(-recording.sample_count * FRAMES_PER_S // recording.sample_rate)

    def read_audio(self, recording: Recording, start: int, stop: int) -> Tensor:
        """All the samples under frames `start` to `stop`."""
        half = self.fft_size // 2
        return torch.from_numpy(recording.read(start * self.hop - half, (stop - 1) * self.hop + half, self.rate_hz))

    def __call__(self, audio: Tensor) -> Tensor:
        """Features of what `read_audio` gave."""
        window, frames = _window(self.hop, self.fft_size, audio.device), audio.unfold(1, self.fft_size, self.hop)
        blocks = frames.split(_CACHE_SIZED_SAMPLES // (4 * self.fft_size), dim=1) if audio.is_cpu else [frames]
        return self.from_spectra(torch.fft.rfft(block * window) for block in blocks).movedim(0, -1)


@cache
def _window(hop: int, fft_size: int, device: torch.device) -> Tensor:
    padding = fft_size // 2 - hop
    return torch.nn.functional.pad(torch.hann_window(2 * hop, device=device), (padding, padding))


def to_db(power: Tensor) -> Tensor:
    return power.clamp_min(POWER_FLOOR).log10_().mul_(10)


def to_power(db: Tensor) -> Tensor:
    return (db * (math.log(10) / 10)).exp_()


def audible(features: Tensor) -> Tensor:
    """Which frames are not digital silence."""
    return features[..., 0].amax(dim=-1) > SILENCE_DB


class FeatureSource(Protocol):
    """The features of one recording, read a range at a time so that memory does not depend on its length."""

    def __len__(self) -> int: ...

    def read(self, start: int, stop: int) -> Tensor: ...


@dataclass(frozen=True)
class RecordingFeatures:
    """Features computed from the audio on `device` when they are asked for, and handed over on the CPU."""

    front_end: FrontEnd
    recording: Recording
    device: torch.device | str = "cpu"
    on_progress: Callable[[float], object] | None = None

    def __len__(self) -> int:
        return self.front_end.frame_count(self.recording)

    def read(self, start: int, stop: int) -> Tensor:
        stop = min(stop, len(self))
        features = self.front_end.empty(stop - start)
        for index, block in enumerate(features.split(_READ_FRAMES)):
            first = start + index * _READ_FRAMES
            audio = self.front_end.read_audio(self.recording, first, first + len(block))
            block[:] = self.front_end(audio.to(self.device))
        if self.on_progress:
            self.on_progress(stop / len(self))
        return features
