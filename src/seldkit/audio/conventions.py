"""Channel orders and gains of first-order Ambisonics."""

from typing import Literal

import numpy as np

from seldkit.geometry import Array

InputFormat = Literal["ambix", "n3d", "fuma"]

# For W, Y, Z and X in turn: the file's channel, and the gain that makes it SN3D.
CONVENTIONS: dict[InputFormat, tuple[tuple[int, float], ...]] = {
    "ambix": ((0, 1), (1, 1), (2, 1), (3, 1)),
    "n3d": ((0, 1), (1, 3**-0.5), (2, 3**-0.5), (3, 3**-0.5)),
    "fuma": ((0, 2**0.5), (2, 1), (3, 1), (1, 1)),
}


def to_ambix(samples: Array, input_format: InputFormat, out: Array) -> None:
    """Convert `samples` (samples, channels) into `out` (4, samples)."""
    for target, (channel, gain) in zip(out, CONVENTIONS[input_format], strict=True):
        np.multiply(samples[:, channel], gain, out=target)
