"""Cutting training examples out of recordings."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from seldkit.geometry import Array


class Crops:
    """Draws stretches of `length` frames from spans of the given lengths, each span as often as it is long."""

    def __init__(self, lengths: Sequence[int] | Array, length: int) -> None:
        self.length = length
        self._lengths = np.asarray(lengths)
        self._ends = np.cumsum(self._lengths)

    def steps_per_epoch(self, batch_size: int) -> int:
        return -(-int(self._ends[-1]) // (self.length * batch_size))

    def draw(self, rng: np.random.Generator) -> tuple[int, int]:
        """A span's index and a first frame. A span shorter than `length` is taken from its start."""
        index = int(np.searchsorted(self._ends, rng.integers(self._ends[-1]), side="right"))
        return index, int(rng.integers(max(self._lengths[index] - self.length, 0) + 1))


def looped(frames: Tensor | Array, length: int) -> Tensor:
    """Exactly `length` frames as floats, repeating them if there are fewer."""
    tensor = frames if isinstance(frames, Tensor) else torch.from_numpy(np.array(frames, np.float32))
    return tensor[:length] if len(tensor) >= length else tensor[torch.arange(length) % len(tensor)]


def extended(frames: Tensor, multiple: int, dim: int = 0) -> Tensor:
    """With the last frame repeated until their number is a multiple."""
    length = frames.shape[dim]
    if length % multiple == 0:
        return frames
    return torch.cat([frames] + [frames.narrow(dim, length - 1, 1)] * (-length % multiple), dim)
