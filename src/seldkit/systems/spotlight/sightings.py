"""Sightings: the steps at which a look found a source."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from seldkit.geometry import Array
from seldkit.systems.spotlight.tracking import unit

_LEAST_PRESENCE, _LEAST_TO_JOIN = 0.15, 0.05
# Two sightings are one source within the first angle, or within the second if their classes are alike.
_SAME_COSINE, _ALIKE_COSINE = math.cos(math.radians(15)), math.cos(math.radians(45))


class Sightings(NamedTuple):
    step: Array
    direction: Array  # (sightings, 3)
    presence: Array
    classes: Array  # (sightings, classes), probabilities

    def take(self, selection: Array | slice) -> Sightings:
        return Sightings(*(column[selection] for column in self))

    @staticmethod
    def join(parts: Iterable[Sightings]) -> Sightings:
        return Sightings(*map(np.concatenate, zip(*parts, strict=True)))

    def distinct(self) -> Sightings:
        """By step and then by presence. Those that repeat a stronger one join it: two looks often see one source."""
        found = self.take(self.presence > _LEAST_TO_JOIN)
        found = found.take(np.lexsort((-found.presence, found.step)))
        leader = found._leaders()
        absence, pull = np.ones_like(found.presence), np.zeros_like(found.direction)
        np.multiply.at(absence, leader, 1 - found.presence)
        np.add.at(pull, leader, found.direction * found.presence[:, None])
        return found._replace(direction=unit(pull), presence=1 - absence).take(1 - absence > _LEAST_PRESENCE)

    def _leaders(self) -> Array:
        """For each of the sorted sightings, the strongest that it repeats, or else itself."""
        leader = np.arange(len(self.step))
        for lag in range(1, len(leader)):
            weaker = np.flatnonzero(self.step[lag:] == self.step[:-lag]) + lag
            if not len(weaker):
                break
            cosine = (self.direction[weaker] * self.direction[weaker - lag]).sum(axis=1)
            alike = np.minimum(self.classes[weaker], self.classes[weaker - lag]).sum(axis=1) > 0.4
            repeats = weaker[cosine > np.where(alike, _ALIKE_COSINE, _SAME_COSINE)]
            leader[repeats] = repeats - lag
        while (leader[leader] != leader).any():
            leader = leader[leader]
        return leader
