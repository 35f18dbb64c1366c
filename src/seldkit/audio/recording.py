"""Any stretch of a recording, at any sample rate, without holding the rest in memory."""

import hashlib
import math
import re
from pathlib import Path

import numpy as np
import soundfile
import soxr

from seldkit.audio.conventions import CONVENTIONS, InputFormat, to_ambix
from seldkit.errors import SeldkitError
from seldkit.files import PathLike
from seldkit.geometry import Array

AUDIO_SUFFIXES = (".wav", ".flac", ".ogg", ".w64", ".rf64", ".caf", ".aif", ".aiff")
MIN_RATE_HZ, MAX_RATE_HZ = 4_000, 768_000
_RESAMPLER_MARGIN_S = 0.05
_HASH_BLOCK_SAMPLES = 1 << 17
_UNKNOWN_LENGTH_BYTES = 0x7FFF_0000  # Programs that write a WAV to a pipe claim at least this much.


class Recording:
    """A file, or an array of shape (samples, channels) with its sample rate."""

    def __init__(
        self, source: PathLike | Array, sample_rate: int | None = None, input_format: InputFormat = "ambix"
    ) -> None:
        if input_format not in CONVENTIONS:
            raise SeldkitError(f"Unknown input format {input_format!r}. Choose from {', '.join(CONVENTIONS)}.")
        self.input_format = input_format
        self.sample_rate: int
        self.sample_count: int
        self._source: Path | Array
        if isinstance(source, np.ndarray):
            self.name, self._source = "audio array", source
            if sample_rate is None or source.ndim != 2 or len(source) == 4 < source.shape[1]:
                raise SeldkitError(
                    f"An audio array needs the shape (samples, 4) and a sample_rate; got {source.shape} and "
                    f"{sample_rate}."
                )
            self.sample_rate, (self.sample_count, channels) = int(sample_rate), source.shape
        else:
            self.name, self._source = str(source), Path(source)
            self.sample_rate, self.sample_count, channels, self._read_as = _describe(self._source)
        if channels < 4 or math.isqrt(channels) ** 2 != channels:
            raise SeldkitError(
                f"{self.name}: has {channels} channel(s). Ambisonics has 4 (or 9, 16, ... at higher orders); "
                "export the recording as first-order B-format."
            )
        if not MIN_RATE_HZ <= self.sample_rate <= MAX_RATE_HZ:
            raise SeldkitError(f"{self.name}: {self.sample_rate} Hz is outside {MIN_RATE_HZ} to {MAX_RATE_HZ} Hz.")
        if not self.sample_count:
            raise SeldkitError(f"{self.name}: holds no audio.")

    @property
    def duration_s(self) -> float:
        return self.sample_count / self.sample_rate

    def read(self, start: int, stop: int, rate_hz: int) -> Array:
        """Samples `start` to `stop` as counted at `rate_hz`: float32 of shape (4, samples), zero past the ends."""
        if rate_hz == self.sample_rate:
            first = max(start, 0)
            samples = self._decode(first, stop)
        else:
            # Starting where both rates have a sample makes neighbouring stretches join without a seam.
            ticks_hz = math.gcd(rate_hz, self.sample_rate)
            margin = round(_RESAMPLER_MARGIN_S * rate_hz)
            tick = max(start - margin, 0) * ticks_hz // rate_hz
            native = self._decode(tick * self.sample_rate // ticks_hz, (stop + margin) * self.sample_rate // rate_hz)
            first, origin = max(start, 0), tick * rate_hz // ticks_hz
            samples = soxr.resample(native, self.sample_rate, rate_hz)[first - origin : max(stop - origin, 0)]
        out = np.zeros((4, stop - start), np.float32)
        to_ambix(samples, self.input_format, out[:, first - start :][:, : len(samples)])
        return out

    def fingerprint(self) -> str:
        """A hash of the samples, whatever the file's name or container. Reading them all also checks them."""
        digest = hashlib.sha256(str(self.sample_rate).encode())
        for start in range(0, self.sample_count, _HASH_BLOCK_SAMPLES):
            digest.update(self._decode(start, start + _HASH_BLOCK_SAMPLES).data)
        return digest.hexdigest()[:24]

    def _decode(self, start: int, stop: int) -> Array:
        start, stop = min(start, self.sample_count), max(min(stop, self.sample_count), 0)
        if isinstance(self._source, Path):
            try:
                samples = soundfile.read(self._source, stop - start, start, dtype=self._read_as)[0]
            except soundfile.LibsndfileError as error:
                raise SeldkitError(f"{self.name}: damaged audio ({error.error_string}) Copy it again.") from None
        else:
            samples = self._source[start:stop]
        if samples.dtype.kind == "i":
            return np.asarray(
                np.multiply(samples[:, :4], -1 / np.iinfo(samples.dtype).min, dtype=np.float32, order="C")
            )
        samples = np.ascontiguousarray(samples[:, :4], np.float32)
        if not np.isfinite(samples).all():
            raise SeldkitError(f"{self.name}: holds samples that are not numbers (NaN or infinity). Export it again.")
        return np.asarray(samples)


def _describe(path: Path) -> tuple[int, int, int, str]:
    """Sample rate, sample count, channel count, and the type that is fastest to read without loss."""
    if not path.is_file():
        raise SeldkitError(f"{path}: no such file.")
    try:
        info = soundfile.info(path)
    except soundfile.LibsndfileError as error:
        raise SeldkitError(f"{path}: not readable as audio ({error.error_string}) Use WAV, FLAC or OGG.") from None
    # libsndfile reads a cut-off WAV as a shorter one, and says so only in its log.
    sizes = re.search(r"^data *: (\d+) \(should be (\d+)\)", info.extra_info, re.MULTILINE)
    if sizes and int(sizes[2]) < int(sizes[1]) < _UNKNOWN_LENGTH_BYTES:
        raise SeldkitError(f"{path}: cut off after {sizes[2]} of {sizes[1]} bytes. Copy it or export it again.")
    return info.samplerate, info.frames, info.channels, "int16" if info.subtype == "PCM_16" else "float32"
