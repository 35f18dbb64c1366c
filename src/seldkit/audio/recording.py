"""Any stretch of a recording, at any sample rate, without holding the rest in memory."""

import hashlib
import math
from collections.abc import Sequence
from datetime import datetime, timedelta
from pathlib import Path
from typing import get_args

import numpy as np
import soxr

from seldkit.audio import encoder
from seldkit.audio.arrays import ARRAYS, MicrophoneArray
from seldkit.audio.conventions import CONVENTIONS, MOUNTINGS, InputFormat, Mounting, to_ambix
from seldkit.audio.sources import ArraySource, FileSource, Source
from seldkit.errors import SeldkitError
from seldkit.files import PathLike
from seldkit.geometry import Array

_RESAMPLER_MARGIN_S = 0.05
_HASH_BLOCK_SAMPLES = 1 << 17
_HORIZONTAL_AMB_CHANNELS = 3, 5, 7  # W, X and Y come first, and there is no Z.


class Recording:
    """A file, or an array of shape (samples, channels) with its sample rate, read exactly as told.

    `seldkit.open_recording` is the usual way to make one: it also finds out the format, and checks it.
    """

    def __init__(
        self,
        source: PathLike | Array | Source,
        sample_rate: int | None = None,
        input_format: InputFormat | MicrophoneArray = "ambix",
        *,
        channels: Sequence[int] | None = None,
        mounting: Mounting = "upright",
        heading: float | None = None,
    ) -> None:
        """`channels` count from 1."""
        if not isinstance(source, Source):
            source = ArraySource(source, sample_rate) if isinstance(source, np.ndarray) else FileSource(Path(source))
        self.source, self.name = source, source.name
        self.sample_rate, self.sample_count = source.sample_rate, source.sample_count
        self.input_format: str = input_format.key if isinstance(input_format, MicrophoneArray) else input_format
        self.array = input_format if isinstance(input_format, MicrophoneArray) else ARRAYS.get(input_format)
        self.mounting, self.heading = mounting, heading
        self.reading = f"read as {self.input_format}"  # `open_recording` adds why, and what the user should know
        if self.array is None and self.input_format not in CONVENTIONS:
            choices = ", ".join(get_args(InputFormat))
            raise SeldkitError(f"Unknown input format {input_format!r}. Choose from {choices}.")
        if mounting not in MOUNTINGS:
            raise SeldkitError(f"Unknown mounting {mounting!r}. Choose from {', '.join(MOUNTINGS)}.")
        if heading is not None and not -360 <= heading <= 360:
            raise SeldkitError(f"The heading is {heading}. Give degrees clockwise from north, 0 to 360.")
        self.channel_indices = self._usual_channels() if channels is None else self._chosen_channels(channels)

    @property
    def duration_s(self) -> float:
        return self.source.duration_s

    @property
    def start_time(self) -> datetime | None:
        """Of a BWF file, by the recorder's clock and without a time zone."""
        return self.source.riff.start_time(self.sample_rate, self.duration_s)

    def clock_time(self, seconds: float) -> datetime | None:
        start = self.start_time
        return start and start + timedelta(seconds=seconds)

    def bearing(self, azimuth: float) -> float | None:
        """Degrees clockwise from north, if the heading is known."""
        return None if self.heading is None else (self.heading - azimuth) % 360

    def read(self, start: int, stop: int, rate_hz: int) -> Array:
        """Samples `start` to `stop` as counted at `rate_hz`: float32 AmbiX (4, samples), zero past the ends."""
        first = max(start, 0)
        if self.array is None:
            samples, convention = self._resampled(first, stop, rate_hz), self.input_format
        else:
            samples, convention = self._encoded(self.array, first, stop, rate_hz), "ambix"
        if samples.shape[1] == 3:
            samples = np.pad(samples, ((0, 0), (0, 1)))
        out = np.empty((4, stop - start), np.float32)
        before, after = first - start, first - start + len(samples)
        out[:, :before] = out[:, after:] = 0
        to_ambix(samples, convention, out[:, before:after], self.mounting)
        return out

    def fingerprint(self) -> str:
        """A hash of the stored samples in use, whatever the file's name or container. Reading them also checks them."""
        digest = hashlib.sha256(str(self.sample_rate).encode())
        for start in range(0, self.sample_count, _HASH_BLOCK_SAMPLES):
            digest.update(self.source.decode(start, start + _HASH_BLOCK_SAMPLES, self.channel_indices).data)
        return digest.hexdigest()[:24]

    def _resampled(self, start: int, stop: int, rate_hz: int) -> Array:
        """(samples, channels), up to the end of the audio."""
        if rate_hz == self.sample_rate:
            return self.source.decode(start, stop, self.channel_indices)
        # Starting where both rates have a sample makes neighbouring stretches join without a seam.
        ticks_hz = math.gcd(rate_hz, self.sample_rate)
        margin = round(_RESAMPLER_MARGIN_S * rate_hz)
        tick = max(start - margin, 0) * ticks_hz // rate_hz
        native = self.source.decode(
            tick * self.sample_rate // ticks_hz, (stop + margin) * self.sample_rate // rate_hz, self.channel_indices
        )
        origin = tick * rate_hz // ticks_hz
        return np.asarray(soxr.resample(native, self.sample_rate, rate_hz)[start - origin : max(stop - origin, 0)])

    def _encoded(self, array: MicrophoneArray, start: int, stop: int, rate_hz: int) -> Array:
        margin = encoder.margin(rate_hz)
        count = max(min(stop, self.sample_count * rate_hz // self.sample_rate) - start, 0)
        first = max(start - margin, 0)
        present = self._resampled(first, start + count + margin, rate_hz)
        before = first - (start - margin)
        padded = np.pad(present, ((before, count + 2 * margin - before - len(present)), (0, 0)))
        return encoder.encode(padded, array, rate_hz).T

    def _usual_channels(self) -> Sequence[int]:
        count, needed = self.source.channel_count, self._channels_needed()
        if self.input_format == "fuma" and is_amb(self.source) and count >= 3:
            return range(3 if count in _HORIZONTAL_AMB_CHANNELS else 4)
        if count == needed or (self.array is None and count > needed and math.isqrt(count) ** 2 == count):
            return range(needed)
        if count > needed:
            fix = f"Say which to use, such as --channels 1-{needed}."
        elif count == 1:
            fix = "Give the mono files of a take together, with --join if their names do not match."
        else:
            fix = "Stereo and binaural audio cannot be used." if count == 2 else "For an array, pass --array FILE."
        kind = "The array has" if self.array else "Ambisonics has"
        raise SeldkitError(f"{self.name}: has {count} channel(s). {kind} {needed}. {fix}")

    def _chosen_channels(self, channels: Sequence[int]) -> Sequence[int]:
        count, needed = self.source.channel_count, self._channels_needed()
        if not len(channels) == len(set(channels)) == needed or not all(1 <= number <= count for number in channels):
            raise SeldkitError(
                f"{self.name}: --channels must name {needed} different ones of its channels, which are 1 to {count}."
            )
        return [number - 1 for number in channels]

    def _channels_needed(self) -> int:
        return len(self.array.positions_m) if self.array else 4


def is_amb(source: Source) -> bool:
    return source.riff.is_amb or any(path.suffix.lower() == ".amb" for path in source.paths)
