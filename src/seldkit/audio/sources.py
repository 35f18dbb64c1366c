"""Samples as they are stored: in an array, in a file, in mono files side by side, or in parts one after another."""

import os
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate, pairwise
from pathlib import Path

import numpy as np
import soundfile
from numpy.lib.stride_tricks import sliding_window_view

from seldkit.audio.riff import Riff, read_riff
from seldkit.errors import SeldkitError
from seldkit.geometry import Array
from seldkit.limits import MAX_CHANNELS, MAX_HOURS, MAX_RATE_HZ, MIN_RATE_HZ

AUDIO_SUFFIXES = (".wav", ".bwf", ".amb", ".flac", ".ogg", ".w64", ".rf64", ".caf", ".aif", ".aiff")

# Read without libsndfile, which converts in small pieces: the bytes of a sample, and the type that holds it.
_PLAIN_SUBTYPES = {"PCM_16": (2, "<i2"), "PCM_24": (3, "<i4"), "FLOAT": (4, "<f4")}
_CACHE_SIZED_BYTES = 1 << 18
_MOST_HELD_VALUES = 2_500_000  # 10 MB, or 13 s at 48 kHz
_OGG_PAGE_SAMPLES = 255 * 1024  # 255 packets of the encoder's long blocks
# What programs claim when they write to a pipe and cannot know the length.
_UNKNOWN_SIZES = range(0x7F00_0000, 0x8000_1000), range(0xFFFF_0000, 1 << 32), range(1 << 62, 1 << 64)


class Source(ABC):
    name: str
    sample_rate: int
    sample_count: int
    channel_count: int
    paths: tuple[Path, ...] = ()
    tracks: tuple[str, ...] = ()  # a name for every channel, or none
    riff = Riff()  # of the first file

    @property
    def duration_s(self) -> float:
        return self.sample_count / self.sample_rate

    @abstractmethod
    def _stored(self, start: int, stop: int) -> Array:
        """All channels of a range within the audio: (samples, channels), of any type."""

    def decode(self, start: int, stop: int, channels: Sequence[int]) -> Array:
        """float32 of shape (samples, channels), shorter where the range reaches past the end."""
        stop = max(min(stop, self.sample_count), 0)
        return self._as_float(self._stored(min(start, stop), stop), channels)

    def excerpts(self, starts: Sequence[int], length: int, channels: Sequence[int]) -> Array:
        """Many short stretches from about those places: (excerpts, samples, channels)."""
        return np.stack([self.decode(start, start + length, channels) for start in starts])

    def held(self) -> Source:
        """The same, read once and for all if that takes little memory. For what will be read more than once."""
        if self.channel_count > 4 or self.sample_count * self.channel_count > _MOST_HELD_VALUES:
            return self  # Of more channels, most often only four are used.
        held = ArraySource(self._stored(0, self.sample_count), self.sample_rate)
        held.name, held.paths, held.tracks, held.riff = self.name, self.paths, self.tracks, self.riff
        return held

    def _as_float(self, stored: Array, channels: Sequence[int]) -> Array:
        leading = list(channels) == list(range(len(channels)))
        samples = stored[..., : len(channels)] if leading else stored.take(channels, axis=-1)
        if samples.dtype.kind == "i":
            return np.asarray(np.multiply(samples, -1 / np.iinfo(samples.dtype).min, dtype=np.float32, order="C"))
        samples = np.ascontiguousarray(samples, np.float32)
        if not np.isfinite(samples).all():
            raise SeldkitError(f"{self.name}: holds samples that are not numbers (NaN or infinity). Export it again.")
        return samples

    def _check_limits(self) -> None:
        if not MIN_RATE_HZ <= self.sample_rate <= MAX_RATE_HZ:
            raise SeldkitError(f"{self.name}: {self.sample_rate} Hz is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz.")
        if self.channel_count > MAX_CHANNELS:
            raise SeldkitError(f"{self.name}: has {self.channel_count} channels, and the limit is {MAX_CHANNELS}.")
        if not self.sample_count:
            raise SeldkitError(f"{self.name}: holds no audio.")
        if self.sample_count > MAX_HOURS * 3600 * self.sample_rate:
            raise SeldkitError(
                f"{self.name}: lasts over {MAX_HOURS} hours, or does not state its length. Split it or export it again."
            )


class ArraySource(Source):
    def __init__(self, samples: Array, sample_rate: int | None) -> None:
        shape = samples.shape
        if sample_rate is None or len(shape) != 2 or shape[0] == 4 < shape[1] or shape[1] > MAX_CHANNELS:
            raise SeldkitError(
                f"An audio array needs the shape (samples, 4) and a sample_rate; got {shape} and {sample_rate}."
            )
        if samples.dtype.kind not in "if":
            raise SeldkitError(f"An audio array needs floats or signed integers; got {samples.dtype}.")
        self.name, self._samples, self.sample_rate = "audio array", samples, int(sample_rate)
        self.sample_count, self.channel_count = shape
        self._check_limits()

    def _stored(self, start: int, stop: int) -> Array:
        return self._samples[start:stop]

    def excerpts(self, starts: Sequence[int], length: int, channels: Sequence[int]) -> Array:
        return self._as_float(sliding_window_view(self._samples, (length, self.channel_count))[starts, 0], channels)


class FileSource(Source):
    def __init__(self, path: Path) -> None:
        self.name, self.paths, self._path = str(path), (path,), path
        self._system_name = os.fsencode(path) if os.name == "posix" else path  # soundfile insists on valid UTF-8.
        if not path.is_file():
            raise SeldkitError(f"{path}: {'is a folder, not one recording' if path.is_dir() else 'no such file'}.")
        try:
            self.riff, info = read_riff(path), soundfile.info(self._system_name)
        except OSError as error:
            raise SeldkitError(f"{path}: {error.strerror}.") from None
        except soundfile.LibsndfileError, TypeError:  # The latter is soundfile's answer to the suffix .raw.
            cause = "not readable as audio, or cut off" if path.stat().st_size else "is empty"
            raise SeldkitError(f"{path}: {cause}. Copy it again, or export it as WAV or FLAC.") from None
        self.sample_rate, self.sample_count, self.channel_count = info.samplerate, info.frames, info.channels
        if self._is_cut_off(info.extra_info):
            raise SeldkitError(f"{path}: cut off before its end. Copy it or export it again.")
        self._check_limits()
        self.tracks = self.riff.tracks if len(self.riff.tracks) == self.channel_count else ()
        self._is_ogg, self._read_as = info.format == "OGG", "int16" if info.subtype == "PCM_16" else "float32"
        self._sample_bytes, self._plain_type = _PLAIN_SUBTYPES.get(info.subtype, (0, ""))
        self._is_plain = 0 < self.riff.frame_bytes == self._sample_bytes * self.channel_count

    def decode(self, start: int, stop: int, channels: Sequence[int]) -> Array:
        if not self._is_plain:
            return super().decode(start, stop, channels)
        out = np.empty((max(min(stop, self.sample_count) - start, 0), len(channels)), np.float32)
        step = _CACHE_SIZED_BYTES // self.riff.frame_bytes
        firsts = range(0, len(out), step)
        blocks = self._plain_blocks([(start + first, min(step, len(out) - first)) for first in firsts])
        for first, block in zip(firsts, blocks, strict=True):
            out[first : first + step] = self._as_float(block, channels)
        return out

    def excerpts(self, starts: Sequence[int], length: int, channels: Sequence[int]) -> Array:
        if self._is_plain:
            return self._as_float(np.stack(list(self._plain_blocks([(start, length) for start in starts]))), channels)
        stored = np.zeros((len(starts), length, self.channel_count), self._read_as)
        with self._opened() as file:
            for start, excerpt in zip(starts, stored, strict=True):
                file.seek(start)
                file.read(out=excerpt)
        return self._as_float(stored, channels)

    def _plain_blocks(self, ranges: Sequence[tuple[int, int]]) -> Iterator[Array]:
        """For each start and count. A 24-bit sample is read as the top of an int32, with the byte below cleared."""
        frame_bytes, lead = self.riff.frame_bytes, int(self._sample_bytes == 3)
        with self._path.open("rb", buffering=0) as file:
            for start, count in ranges:
                file.seek(self.riff.data_offset + start * frame_bytes - lead)
                data = file.read(count * frame_bytes + lead)
                if len(data) < count * frame_bytes + lead:
                    raise self._damaged()
                flat: Array = np.ndarray(count * self.channel_count, self._plain_type, data, 0, (self._sample_bytes,))
                yield (flat & -256 if lead else flat).reshape(count, self.channel_count)

    def _stored(self, start: int, stop: int) -> Array:
        if self._is_plain:
            [block] = self._plain_blocks([(start, stop - start)])
            return block
        # In Vorbis, libsndfile can land on the wrong sample when it seeks twice, or into the last page.
        first = max(min(start, self.sample_count - _OGG_PAGE_SAMPLES), 0) if self._is_ogg and start < stop else start
        with self._opened() as file:
            if 0 < first < stop:
                file.seek(first)
            stored: Array = file.read(stop - first, self._read_as, always_2d=True)
        if len(stored) < stop - first:
            raise self._damaged()
        return stored[start - first :]

    @contextmanager
    def _opened(self) -> Iterator[soundfile.SoundFile]:
        try:
            with soundfile.SoundFile(self._system_name) as file:
                yield file
        except soundfile.LibsndfileError:
            raise self._damaged() from None

    def _damaged(self) -> SeldkitError:
        return SeldkitError(f"{self.name}: damaged or cut off. Copy it or export it again.")

    def _is_cut_off(self, log: str) -> bool:
        """libsndfile reads most cut-off files as shorter ones, and says so only in its log."""
        sizes = [(self.riff.data_bytes, self._path.stat().st_size - self.riff.data_offset)]
        sizes += re.findall(r"^ *(?:riff|SSND|data) *: (\d+) \(should be (\d+)\)", log, re.MULTILINE)
        return "lacks an end-of-stream bit" in log or any(
            int(present) < int(claimed) and not any(int(claimed) in unknown for unknown in _UNKNOWN_SIZES)
            for claimed, present in sizes
        )


class _Combined(Source):
    def __init__(self, members: Sequence[Source], alike: dict[str, str]) -> None:
        """`alike` gives the attributes that the members must share, with their units."""
        first, self._members = members[0], members
        for attribute, unit in ({"sample_rate": "Hz"} | alike).items():
            for other in members:
                if (theirs := getattr(other, attribute)) != (ours := getattr(first, attribute)):
                    raise SeldkitError(
                        f"{other.name}: has {theirs} {unit}, but {first.name} has {ours}. They are not one recording."
                    )
        self.paths = tuple(path for member in members for path in member.paths)
        if len(set(self.paths)) < len(self.paths):
            raise SeldkitError(f"{first.name}: one of the files of this recording is given twice.")
        self.name, self.sample_rate, self.riff = first.name, first.sample_rate, first.riff


class SideBySide(_Combined):
    """Files that each hold some of the channels."""

    def __init__(self, members: Sequence[Source]) -> None:
        super().__init__(members, {"sample_count": "samples"})
        self.sample_count, self.channel_count = members[0].sample_count, sum(m.channel_count for m in members)
        if all(member.tracks for member in members):
            self.tracks = tuple(name for member in members for name in member.tracks)
        self._check_limits()

    def _stored(self, start: int, stop: int) -> Array:
        return np.hstack([member.decode(start, stop, range(member.channel_count)) for member in self._members])

    def excerpts(self, starts: Sequence[int], length: int, channels: Sequence[int]) -> Array:
        stored = [member.excerpts(starts, length, range(member.channel_count)) for member in self._members]
        return self._as_float(np.concatenate(stored, axis=-1), channels)


class InParts(_Combined):
    """Files that follow one another without a gap."""

    def __init__(self, members: Sequence[Source]) -> None:
        super().__init__(members, {"channel_count": "channels"})
        self._edges = [0, *accumulate(member.sample_count for member in members)]
        self.sample_count, self.channel_count = self._edges[-1], members[0].channel_count
        self.tracks = members[0].tracks
        self._check_limits()

    def _stored(self, start: int, stop: int) -> Array:
        pieces = [
            member.decode(max(start - first, 0), stop - first, range(self.channel_count))
            for member, (first, last) in zip(self._members, pairwise(self._edges), strict=True)
            if first < stop and start < last
        ]
        return np.concatenate([np.empty((0, self.channel_count), np.float32), *pieces])
