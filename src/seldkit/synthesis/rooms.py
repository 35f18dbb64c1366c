"""Rooms, which give an Ambisonic response for a source in a direction.

A simulated room is a box: image sources for the first reflections, then a diffuse tail whose level and decay follow
from the volume and the reverberation time. A response costs under a millisecond, so every event gets its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from pathlib import Path
from typing import Literal, Protocol

import numpy as np
from scipy import fft

from seldkit.audio import AUDIO_SUFFIXES, InputFormat, Recording
from seldkit.errors import SeldkitError
from seldkit.files import visible_files
from seldkit.geometry import Array, to_angles
from seldkit.synthesis.signals import DIFFUSE_GAINS, RATE_HZ, frequencies_hz, mixed, noise_spectra, one_of

RoomKind = Literal["random", "outdoors", "small", "medium", "hall"]
Metres = tuple[float, float, float]

LONGEST_RESPONSE_S = 6
_SOUND_M_PER_S = 343
_WALL_CLEARANCE_M = 0.3
_SPECULAR_S = 0.06  # By then the walls have scattered the reflections into the tail.
_IMAGES = np.array([index for index in product(range(-4, 5), repeat=3) if sum(map(abs, index)) <= 4])
# Ranges of length or width, of height, and of reverberation time.
_KINDS = {
    "small": ((2.5, 6), (2.3, 3), (0.12, 0.6)),
    "medium": ((5, 14), (2.7, 5), (0.3, 1.1)),
    "hall": ((12, 35), (6, 16), (0.9, 2.2)),
    "outdoors": ((80, 200), (80, 200), (0.2, 1.2)),
}
_KIND_SHARES = 0.32, 0.35, 0.23, 0.1


class Room(Protocol):
    def response(self, direction: Array, rng: np.random.Generator) -> Array:
        """(4, samples), starting with the direct sound."""


@dataclass(frozen=True)
class Box:
    size_m: Array
    microphone_m: Array
    reverberation_s: float  # to fall by 60 dB at 1 kHz
    tail: Array  # for a source whose direct sound has an energy of 1 at 1 m

    @staticmethod
    def draw(
        rng: np.random.Generator,
        kind: RoomKind = "random",
        size_m: Metres | None = None,
        microphone_m: Metres | None = None,
        reverberation_s: float | None = None,
    ) -> Box:
        """What is not given is drawn as it is usual for the kind."""
        name = str(rng.choice(list(_KINDS), p=_KIND_SHARES)) if kind == "random" else kind
        if size_m and kind == "random":
            name = "small" if max(size_m) <= 6 else "medium" if max(size_m) <= 14 else "hall"
        sides, heights, decays = _KINDS[name]
        size = np.array(size_m or (*rng.uniform(*sides, 2), rng.uniform(*heights)))
        microphone = np.array(
            microphone_m or (*size[:2] * rng.uniform(0.2, 0.8, 2), min(rng.uniform(1, 1.8), size[2] / 2))
        )
        decay_s = rng.uniform(*decays) if reverberation_s is None else reverberation_s
        return Box(size, microphone, decay_s, _tail(float(size.prod()), decay_s, rng))

    def response(self, direction: Array, rng: np.random.Generator) -> Array:
        walls = np.where(direction > 0, self.size_m - self.microphone_m, self.microphone_m)
        furthest_m = float(((walls - np.minimum(_WALL_CLEARANCE_M, walls / 2)) / (np.abs(direction) + 1e-9)).min())
        # Where direct and reverberant sound are equally strong.
        critical_m = 0.057 * (self.size_m.prod() / max(self.reverberation_s, 0.01)) ** 0.5
        distance_m = max(min(critical_m, 6) * np.exp(rng.uniform(-1.1, 1.1)), 0.4)
        return self.response_at(self.microphone_m + direction * min(distance_m, furthest_m), rng)

    def response_at(self, source_m: Array, rng: np.random.Generator) -> Array:
        mirrored = _IMAGES % 2
        offsets = (_IMAGES + mirrored) * self.size_m + (1 - 2 * mirrored) * source_m - self.microphone_m
        distances = np.linalg.norm(offsets, axis=1)
        delays_s = (distances - distances.min()) / _SOUND_M_PER_S
        early = delays_s < min(_SPECULAR_S, (self.tail.shape[1] - 0.5) / RATE_HZ)
        gains = (
            np.cos(np.pi / 2 * delays_s / _SPECULAR_S) * self._reflectance() ** np.abs(_IMAGES).sum(axis=1) / distances
        )
        x, y, z = offsets.T / distances
        response = self.tail * rng.choice(np.array([-1, 1], np.float32), (4, 1))
        arrivals = np.round(delays_s[early] * RATE_HZ).astype(int)
        np.add.at(response.T, arrivals, (gains * [np.ones_like(x), y, z, x]).T[early])
        return np.asarray(response)

    def _reflectance(self) -> float:
        """Of a wall, on amplitude, by Eyring's formula. Open air has little but its ground, which reflects well."""
        if not self.reverberation_s:
            return 0
        area = 2 * (self.size_m * np.roll(self.size_m, 1)).sum()
        return max(float(np.exp(-0.0805 * self.size_m.prod() / area / self.reverberation_s)), 0.4)


def _tail(volume_m3: float, reverberation_s: float, rng: np.random.Generator) -> Array:
    if not reverberation_s:
        return np.zeros((4, 1), np.float32)
    samples = fft.next_fast_len(int((0.9 * reverberation_s + _SPECULAR_S) * RATE_HZ), real=True)
    times_s, spectra = np.arange(samples, dtype=np.float32) / RATE_HZ, noise_spectra(rng, 4, samples) * DIFFUSE_GAINS
    # Lows linger, and the air takes the highs.
    centres_hz, factors = (150, 500, 2000, 9000), (rng.uniform(0.9, 1.3), 1, 1, rng.uniform(0.35, 0.8))
    tail = np.zeros((4, samples), np.float32)
    for share, factor in zip(np.eye(len(factors)), factors, strict=True):
        band = np.interp(frequencies_hz(samples), centres_hz, share).astype(np.float32)
        tail += fft.irfft(spectra * band, samples) * np.exp(times_s * float(np.log(1e-3) / (reverberation_s * factor)))
    rise = np.sin(np.pi / 2 * np.minimum(times_s / _SPECULAR_S, 1))
    return np.asarray(tail * rise * (4 * np.pi * _SOUND_M_PER_S / volume_m3 / RATE_HZ) ** 0.5)


@dataclass(frozen=True)
class MeasuredRoom:
    """Responses whose direct sound comes from the front. The whole room is turned to put it elsewhere."""

    responses: Sequence[Array]

    def response(self, direction: Array, rng: np.random.Generator) -> Array:
        return mixed(_facing(direction), one_of(self.responses, rng))


def read_rooms(folder: Path, input_format: InputFormat) -> list[MeasuredRoom]:
    """The files of one folder are one room."""
    rooms: dict[Path, list[Array]] = {}
    for path in visible_files(folder, AUDIO_SUFFIXES):
        response = Recording(path, input_format=input_format).read(0, LONGEST_RESPONSE_S * RATE_HZ, RATE_HZ)
        power = response[0] ** 2
        arrival = int(np.argmax(power > 0.1 * power.max()))
        start, stop = max(arrival - RATE_HZ // 1000, 0), np.searchsorted(np.cumsum(power), (1 - 1e-5) * power.sum())
        direct = response[:, start : arrival + RATE_HZ // 500]
        y, z, x = direct[1:] @ direct[0]
        if not x * x + y * y + z * z > (0.1 * direct[0] @ direct[0]) ** 2:
            raise SeldkitError(f"{path}: has no direct sound with a direction. Is it an Ambisonic impulse response?")
        rooms.setdefault(path.parent, []).append(_facing(np.array([x, y, z])).T @ response[:, start : stop + 1])
    if not rooms:
        raise SeldkitError(f"{folder}: holds no impulse responses. Give a folder of four-channel audio files.")
    return [MeasuredRoom(responses) for responses in rooms.values()]


def _facing(direction: Array) -> Array:
    """The rotation of W, Y, Z and X that takes the front to `direction`."""
    around, up = np.radians(to_angles(direction))
    ca, sa, cu, su = np.cos(around), np.sin(around), np.cos(up), np.sin(up)
    return np.array([[1, 0, 0, 0], [0, ca, -sa * su, sa * cu], [0, 0, cu, su], [0, -sa, -ca * su, ca * cu]], np.float32)
