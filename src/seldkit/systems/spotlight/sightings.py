"""Sightings: the steps at which a look found a source."""

import math
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from seldkit.geometry import Array

_LEAST_PRESENCE = 0.15
# Two sightings are one source within the first angle, or within the second if their classes are alike.
_SAME_COSINE, _ALIKE_COSINE = math.cos(math.radians(15)), math.cos(math.radians(40))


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
        """By step and then by presence, without those that repeat a stronger one: two looks often see one source."""
        found = self.take(self.presence > _LEAST_PRESENCE)
        found = found.take(np.lexsort((-found.presence, found.step)))
        repeats = np.zeros(len(found.step), bool)
        for lag in range(1, len(repeats)):
            weaker = np.flatnonzero(found.step[lag:] == found.step[:-lag]) + lag
            if not len(weaker):
                break
            cosine = (found.direction[weaker] * found.direction[weaker - lag]).sum(axis=1)
            alike = np.minimum(found.classes[weaker], found.classes[weaker - lag]).sum(axis=1) > 0.4
            repeats[weaker] |= cosine > np.where(alike, _ALIKE_COSINE, _SAME_COSINE)
        return found.take(~repeats)
