"""Looks: paths of directions, and the sound field as it appears along them."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seldkit.features.covariance import PAIRS, product_weights
from seldkit.geometry import Array
from seldkit.systems.spotlight.field import STEP_FRAMES, Field
from seldkit.systems.spotlight.tracking import unit

VIEW_CHANNELS = 8 * STEP_FRAMES
_BEAM_W = 0.3  # with 0.7 of the figure of eight, close to a hypercardioid
_SCALES, _OFFSETS = (0.4, 1, 1, 0.4, 2, 2, 2, 2), (0.5, 1, 0, -1, 0, 0, 0, 0)  # bring each map near unit size
_CACHE_SIZED_ROWS = 256


class Looks(NamedTuple):
    """Many looks end to end, a row for each step."""

    number: Array  # of the look; -1 in the empty rows between looks, and in digital silence
    place: Array  # in the field: excerpt times its steps, plus step
    direction: Array  # (rows, 3)

    @staticmethod
    def join(parts: Iterable[Looks]) -> Looks:
        return Looks(*map(np.concatenate, zip(*parts, strict=True)))

    def layout(self) -> tuple[Array, Array, Array]:
        """What the network takes beside the views."""
        return self.number, np.unique(self.place, return_inverse=True)[1], self.direction.astype(np.float32)

    def within(self, places: range) -> Looks:
        kept = (self.number < 0) | ((self.place >= places.start) & (self.place < places.stop))
        return Looks(*(column[kept] for column in self))

    def split(self, rows: int) -> Iterator[Looks]:
        """Whole looks, about that many rows at a time."""
        starts = np.flatnonzero(np.diff(np.maximum.accumulate(self.number))) + 1
        cuts = starts[np.flatnonzero(np.diff(starts // rows, prepend=0))]
        return map(Looks, *(np.split(column, cuts) for column in self), strict=False)

    def padded(self, multiple: int) -> Looks:
        """With empty rows added. Convolutions prepare themselves anew for each length that they have not seen."""
        extra = multiple - len(self.number) % multiple
        return Looks(
            np.pad(self.number, (0, extra), constant_values=-1),
            np.pad(self.place, (0, extra)),
            np.pad(self.direction, ((0, extra), (0, 0))),
        )

    def axes(self, rng: np.random.Generator | None = None) -> Array:
        """(rows, 3, 3): ahead, sideways and upwards. With `rng`, each look is rolled and mirrored at random."""
        count = self.number.max() + 2
        mean_height = np.bincount(self.number + 1, self.direction[:, 2]) / np.bincount(self.number + 1).clip(1)
        pole = np.eye(3)[np.where(np.abs(mean_height) > 0.8, 0, 2)][self.number + 1]
        sideways = unit(np.cross(pole + 1e-6, self.direction))
        upwards = np.cross(self.direction, sideways)
        if rng:
            roll = rng.uniform(0, 2 * np.pi, (count, 1))[self.number + 1]
            mirror = rng.choice([-1, 1], (count, 1))[self.number + 1]
            cos, sin = np.cos(roll), np.sin(roll)
            sideways, upwards = cos * sideways + sin * upwards, mirror * (cos * upwards - sin * sideways)
        return np.stack([self.direction, sideways, upwards], axis=1, dtype=np.float32)


def view(field: Field, place: Tensor, axes: Tensor) -> Tensor:
    """The network's input, (rows, bands, channels). Nothing in it tells which way the look points."""
    table, floor = field.covariance.flatten(0, 2).flatten(1), field.floor.flatten(0, 1)
    steering = _steering(axes)
    lines = (place[:, None, None] * len(PAIRS) + torch.arange(len(PAIRS), device=place.device)).expand_as(steering)
    out = table.new_empty(len(place), floor.shape[1], VIEW_CHANNELS)
    scales, offsets = table.new_tensor([_SCALES, _OFFSETS]).repeat_interleave(STEP_FRAMES, dim=1)
    size = _CACHE_SIZED_ROWS if out.device.type == "cpu" else len(place)
    for rows, bags, weights, target in zip(*(part.split(size) for part in (place, lines, steering, out)), strict=True):
        # It gathers and weighs in one pass.
        sums = functional.embedding_bag(bags.flatten(0, 1), table, mode="sum", per_sample_weights=weights.flatten(0, 1))
        maps = sums.view(*weights.shape[:2], STEP_FRAMES, -1)
        _, gain, unexplained, power, ahead, sideways, upwards, energy = maps.unbind(1)
        maps[:, 4:7].div_(energy[:, None])
        gain.div_(energy)
        unexplained.div_(energy).add_(0.02)
        power.div_(floor.index_select(0, rows)[:, None])
        maps[:, :4].clamp_min_(1e-6).log_()
        gain.clamp_min_(-4)
        torch.mul(ahead, ahead, out=energy).addcmul_(sideways, sideways).addcmul_(upwards, upwards)  # directness
        torch.addcmul(offsets, maps.flatten(1, 2).mT, scales, out=target)
    return out


def _steering(axes: Tensor) -> Tensor:
    """(rows, 8, 10): the weights on the covariance that give each of `view`'s maps before it is scaled."""
    ahead, sideways, upwards = functional.pad(axes, (1, 0)).unbind(1)
    omni = axes.new_tensor([1, 0, 0, 0]).expand_as(ahead)
    beam = _BEAM_W * omni + (1 - _BEAM_W) * ahead
    firsts, seconds = [beam, omni, omni, omni, omni], [beam, omni, ahead, sideways, upwards]
    beam_power, power, intensity = product_weights(torch.stack(firsts, 1), torch.stack(seconds, 1)).split([1, 1, 3], 1)
    energy = axes.new_tensor([0.5, 0, 0, 0, 0.5, 0.5, 0.5, 0, 0, 0]).expand_as(beam_power)
    unexplained = 2 * (energy - intensity[:, :1])  # |V - uW|^2: zero for a plane wave from the look's direction u
    return torch.cat([beam_power, beam_power, unexplained, power, intensity, energy], dim=1)
