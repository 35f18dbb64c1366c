"""Augmentation of log-mel and intensity features, shared by the systems that use them."""

from typing import Literal, NamedTuple, Self

import numpy as np
import torch
from torch import Tensor

Augmentation = Literal["none", "rotation", "rotation+timbre"]

_EQUALISER_DB = 5
_EQUALISER_KNOTS = 7
_MAX_SHIFT_BANDS = 3


class Rotation(NamedTuple):
    """One of the 16 quarter turns and mirrorings that keep the vertical axis.

    They only swap and negate channels, so they apply exactly to features as well as to audio.
    """

    swaps_x_and_y: bool
    signs: tuple[float, ...]  # of x, y and z, after the swap

    @classmethod
    def draw(cls, rng: np.random.Generator) -> Self:
        swap, *flips = rng.integers(2, size=4).tolist()
        return cls(bool(swap), tuple(1.0 - 2 * flip for flip in flips))

    def turn_vectors(self, vectors: Tensor) -> Tensor:
        """Directions with (x, y, z) last."""
        return (vectors[..., [1, 0, 2]] if self.swaps_x_and_y else vectors) * torch.tensor(self.signs)

    def turn_features(self, features: Tensor) -> Tensor:
        x, y, z = self.signs
        order = [0, 3, 2, 1, 6, 5, 4] if self.swaps_x_and_y else list(range(7))
        return features @ (torch.eye(7)[:, order] * torch.tensor([1, 1, 1, 1, y, z, x]))


def augment(features: Tensor, kind: Augmentation, rng: np.random.Generator) -> tuple[Tensor, Rotation]:
    """Changed (frames, bands, channels), and the rotation that their labels need."""
    if kind == "none":
        return features, Rotation(False, (1.0, 1.0, 1.0))
    rotation = Rotation.draw(rng)
    turned = rotation.turn_features(features)
    return vary_timbre(turned, rng) if kind == "rotation+timbre" else turned, rotation


def vary_timbre(features: Tensor, rng: np.random.Generator) -> Tensor:
    """Shift (frames, bands, channels) by a few bands and put it through a random smooth equaliser."""
    bands = np.arange(features.shape[1])
    shifted = (bands + rng.integers(-_MAX_SHIFT_BANDS, _MAX_SHIFT_BANDS + 1)).clip(0, bands[-1])
    knots_db = rng.normal(0, _EQUALISER_DB, _EQUALISER_KNOTS)
    gains_db = np.zeros(features.shape[1:], np.float32)
    gains_db[:, :4] = np.interp(bands, np.linspace(0, bands[-1], _EQUALISER_KNOTS), knots_db)[:, None]
    return features.index_select(1, torch.from_numpy(shifted)).add_(torch.from_numpy(gains_db))
