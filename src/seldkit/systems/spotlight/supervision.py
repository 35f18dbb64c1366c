"""What a look should answer, and the loss."""

import math
from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seldkit.events import Event
from seldkit.features import FRAMES_PER_S
from seldkit.geometry import Array, to_vectors
from seldkit.labels.rows import covered_frames, sample_events
from seldkit.systems.spotlight.field import STEP_FRAMES
from seldkit.systems.spotlight.network import Answer

_REACH_DEGREES = 26, 42  # A source counts fully within the one, and not at all past the other.
_BEHIND_DEGREES = 6, 14  # The same for how much nearer to it another look is, so that only one reports it.
_RIVAL_DEGREES = 5  # Of two sources in one look, the nearer counts e times more for each such difference.
_LABEL_SMOOTHING = 0.1


def source_table(events: Sequence[Event], classes: Sequence[str], frames: int) -> Array:
    """(frames, slots, 4): each source's direction and class. An empty slot is all zero."""
    rows = sample_events(events, [covered_frames(event, FRAMES_PER_S) for event in events], classes, FRAMES_PER_S)
    rows = rows.take(rows.frame < frames)
    slot = np.arange(rows.size) - np.searchsorted(rows.frame, rows.frame)
    table = np.zeros((frames, slot.max(initial=0) + 1, 4), np.float32)
    table[rows.frame, slot] = np.column_stack([to_vectors(rows.azimuth, rows.elevation), rows.label])
    return table


def look_targets(sources: Tensor, place: Tensor, ahead: Tensor, used: Tensor, classes: int) -> Tensor:
    """From source tables (excerpts, frames, slots, 4): laid out as the network's output, and then whether it counts."""
    by_step = sources.unflatten(1, (-1, STEP_FRAMES)).flatten(0, 1)
    here = by_step[place]
    cosines = (here[..., :3] * ahead[:, None, None]).sum(dim=3)  # An empty slot is 90 degrees off.
    degrees = cosines.clamp(-1, 1).acos() * (180 / math.pi)
    degrees.masked_fill_(~used[:, None, None], 180)
    nearest = degrees.new_full(by_step.shape[:3], 180)
    nearest.scatter_reduce_(0, place[:, None, None].expand_as(degrees), degrees, "amin")
    inside = _fading(degrees, *_REACH_DEGREES) * _fading(degrees - nearest[place], *_BEHIND_DEGREES)
    share = ((inside + 1e-4).log() - degrees / _RIVAL_DEGREES).flatten(1).softmax(dim=1)
    labels = share.new_zeros(len(place), classes).scatter_add_(1, here[..., 3].flatten(1).long(), share)
    presence = inside.amax(dim=2).mean(dim=1, keepdim=True)
    return torch.cat([presence, labels, used[:, None]], dim=1)


def _fading(degrees: Tensor, full: float, none: float) -> Tensor:
    return ((none - degrees) / (none - full)).clamp(0, 1)


def loss(output: Tensor, target: Tensor) -> Tensor:
    given, wanted, used = Answer.of(output), Answer.of(target[:, :-1]), target[:, -1]
    presence = functional.binary_cross_entropy_with_logits(given.presence, wanted.presence, reduction="none")
    naming = functional.cross_entropy(given.classes, wanted.classes, reduction="none", label_smoothing=_LABEL_SMOOTHING)
    return (presence * used + naming * wanted.presence).sum() / used.sum().clamp_min(1)
