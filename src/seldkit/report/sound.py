"""The audio of a page, within a fixed budget: the omni channel, and a clip of each event through its beam.

MP3 at a constant bit rate is widely played, needs no index to seek, and has a size that is known beforehand. The codec
delays it by 1105 samples (under 70 ms), which a clip's margin covers.
"""

import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import soundfile
from rich.progress import Progress

from seldkit.audio import Recording
from seldkit.beam import Beam
from seldkit.events import Event
from seldkit.geometry import Array
from seldkit.workers import side_by_side

OMNI_BYTES = CLIP_BYTES = 12_000_000
MARGIN_S = 0.1
_LENGTH_LIMITS_S = (60, 30, 20, 15, 10, 8, 6, 5, 4, 3, 2)
_ENCODER_PADDING_S = 0.2
_BLOCK_S = 10
_PEAK = 0.8


class Quality(NamedTuple):
    rate_hz: int
    kbit_per_s: int

    def size_bytes(self, seconds: Array | float) -> Array:
        return np.asarray((seconds + _ENCODER_PADDING_S) * self.kbit_per_s * 125)


_CLIP_QUALITIES = Quality(24_000, 48), Quality(24_000, 32), Quality(16_000, 24)
_OMNI_QUALITIES = *_CLIP_QUALITIES, Quality(16_000, 16), Quality(16_000, 8)


class Clip(NamedTuple):
    start_s: float
    mp3: bytes
    is_whole: bool


def encode_omni(recording: Recording, peak: float, bars: Progress) -> bytes:
    """At the best quality that fits; empty if none does."""
    quality = next((each for each in _OMNI_QUALITIES if each.size_bytes(recording.duration_s) <= OMNI_BYTES), None)
    if quality is None:
        return b""
    rate_hz = quality.rate_hz
    length, block = max(round(recording.duration_s * rate_hz), 1), _BLOCK_S * rate_hz
    starts = bars.track(range(0, length, block), description="Encoding the audio")
    return _mp3((recording.read(start, min(start + block, length), rate_hz)[0] for start in starts), peak, quality)


def encode_clips(recording: Recording, events: Sequence[Event], needed: int, bars: Progress) -> list[Clip]:
    """Clips of as many of the first events as fit.

    For the sake of the first `needed` of them, quality gives way, and then the length of the longest.
    """
    starts_s = np.array([max(event.start - MARGIN_S, 0) for event in events])
    lengths_s = np.array([min(event.end, recording.duration_s) + MARGIN_S for event in events]) - starts_s
    plans = [(quality, _LENGTH_LIMITS_S[0]) for quality in _CLIP_QUALITIES]
    plans += [(_CLIP_QUALITIES[-1], limit_s) for limit_s in _LENGTH_LIMITS_S[1:]]
    for quality, limit_s in plans:
        fits = quality.size_bytes(np.minimum(lengths_s, limit_s)).cumsum() <= CLIP_BYTES
        if fits[:needed].all():
            break
    beam = Beam(quality.rate_hz)

    def clip(index: int) -> Clip:
        start_s, length_s = float(starts_s[index]), float(lengths_s[index])
        mono = np.concatenate([*beam.follow(recording, events[index], start_s, start_s + min(length_s, limit_s))])
        return Clip(start_s, _mp3([mono], np.abs(mono).max(), quality), length_s <= limit_s)

    count = int(fits.sum())
    return list(bars.track(side_by_side(clip, range(count)), count, description="Aiming at the events"))


def _mp3(blocks: Iterable[Array], peak: float, quality: Quality) -> bytes:
    level = (160 - quality.kbit_per_s - 0.5) / 152  # libsndfile maps 0 to 1 onto MPEG-2's 160 to 8 kbit/s.
    # Writing to memory goes through callbacks, which swallow Ctrl-C.
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "audio.mp3")
        with soundfile.SoundFile(
            path, "w", quality.rate_hz, 1, compression_level=level, bitrate_mode="CONSTANT"
        ) as file:
            for block in blocks:
                file.write(block * (_PEAK / max(peak, 1e-20)))
        return path.read_bytes()
