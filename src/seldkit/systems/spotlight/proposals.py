"""Where to look: the bins' intensity vectors vote on the sphere, and the peaks are followed through time."""

import math
from functools import cache
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from seldkit.geometry import Array
from seldkit.systems.spotlight.field import Field
from seldkit.systems.spotlight.looks import Looks
from seldkit.systems.spotlight.tracking import Tracker, smooth_paths

_BLUR_DEGREES = 8
_RISE_FRAMES = 2  # back to the nearest frame that does not overlap
_BAND_VOTES = 0.4, 1.0  # from the lowest band to the highest, which averages more bins
_LEAST_PEAK_VOTES, _LEAST_TRACK_VOTES, _LEAST_STEP_VOTES = 0.7, 4, 0.4  # A track needs the last for each step, on top.
_GATE_DEGREES, _MAX_GAP_STEPS = 20, 5
_STEPS_BEFORE, _STEPS_AFTER = 3, 6  # that a look reaches past its peaks
_SMOOTHING_STEPS = 5
_CELLS = 480  # about 9 degrees apart
_BLURRED_CELLS, _PEAK_CELLS = 32, 9  # the nearest, over which a vote is spread, and of which a peak is the highest
_LEVELS = 32  # of each coordinate, in the table from a direction to its cell


class _Sphere(NamedTuple):
    cells: Tensor  # (cells, 3)
    nearest: Tensor  # the cell of each quantised direction
    blur: Tensor  # a weight for each neighbour
    neighbours: Tensor  # (cells, _BLURRED_CELLS), from the nearest, which is itself


@cache
def _sphere(device: torch.device) -> _Sphere:
    height = 1 - (2 * torch.arange(_CELLS) + 1) / _CELLS
    around, radius = torch.arange(_CELLS) * math.pi * (3 - 5**0.5), (1 - height**2).sqrt()
    cells = torch.stack([radius * around.cos(), radius * around.sin(), height], dim=1)
    axis = (torch.arange(_LEVELS) + 0.5) * 2 / _LEVELS - 1
    cube = torch.cartesian_prod(axis, axis, axis)
    on_sphere, nearest = (cube.norm(dim=1) - 1).abs() < 2 / _LEVELS, torch.zeros(len(cube), dtype=torch.long)
    nearest[on_sphere] = (cube[on_sphere] @ cells.T).argmax(dim=1)
    cosines, neighbours = (cells @ cells.T).topk(_BLURRED_CELLS)
    blur = ((cosines - 1) / math.radians(_BLUR_DEGREES) ** 2).exp()
    return _Sphere(*(part.to(device) for part in (cells, nearest, blur, neighbours)))


def direction_map(field: Field) -> Tensor:
    """The votes for each cell of the sphere: (cells, excerpts, steps)."""
    sphere, covariance = _sphere(field.floor.device), field.covariance
    power, intensity = covariance[:, :, 0], covariance[:, :, 1:4]
    length = intensity.square().sum(dim=2).sqrt_().add_(1e-20)
    directions = intensity / length[:, :, None]
    directness = length.mul_(2).div_(covariance[:, :, 4:7].sum(dim=2).add_(power))
    # Where the power has just risen, the direct sound has come and its reflections have not.
    frames = power.flatten(1, 2)
    rise = 2 * power / functional.pad(frames, (0, 0, _RISE_FRAMES, -_RISE_FRAMES)).view_as(power).add_(power)
    weights = directness.square_().mul_(rise).square_().mul_(field.heard[..., None, None])
    weights *= torch.linspace(*_BAND_VOTES, power.shape[-1], device=power.device)
    x, y, z = directions.add_(1).mul_(0.4999 * _LEVELS).floor_().unbind(2)
    cells = sphere.nearest.take(z.add(y, alpha=_LEVELS).add_(x, alpha=_LEVELS**2).long())
    votes = power.new_zeros(*power.shape[:2], _CELLS).scatter_add_(2, cells.flatten(2), weights.flatten(2))
    by_cell = votes.flatten(0, 1).T.contiguous()
    blurred = functional.embedding_bag(sphere.neighbours, by_cell, mode="sum", per_sample_weights=sphere.blur)
    heat = functional.pad(blurred.view(-1, *field.heard.shape), (1, 1))
    return heat[..., 1:-1].add(heat[..., 2:] + heat[..., :-2], alpha=0.5).mul_(field.heard)


def _peaks(heat: Tensor) -> tuple[Array, Array, Array, Array]:
    """Excerpt, step, direction and height, by step and then with the highest first."""
    sphere = _sphere(heat.device)
    near, least = sphere.neighbours[:, :_PEAK_CELLS], _LEAST_PEAK_VOTES + 0.5 * heat.mean(dim=0)
    highest = heat.index_select(0, near.T.flatten()).unflatten(0, (_PEAK_CELLS, -1)).amax(dim=0)
    cell, excerpt, step = (heat >= highest.clamp_min_(least)).nonzero().T
    around = heat[near[cell], excerpt[:, None], step[:, None]]
    pull = around - 0.999 * around.amin(dim=1, keepdim=True)
    vectors = functional.normalize((sphere.cells[near[cell]] * pull[..., None]).sum(dim=1))
    found = [part.cpu().numpy() for part in (excerpt, step, vectors, around[:, 0])]
    order = np.lexsort((-found[3], found[1], found[0]))
    return found[0][order], found[1][order], found[2][order], found[3][order]


def propose(field: Field) -> Looks:
    excerpt, step, vectors, height = _peaks(direction_map(field))
    steps = field.heard.shape[1]
    tracker = Tracker(_GATE_DEGREES, _MAX_GAP_STEPS)
    track = tracker.link(step + excerpt * (steps + tracker.max_gap_steps + 1), vectors)
    _, first = np.unique(track, return_index=True)
    last = np.zeros(len(first), np.int64)
    np.maximum.at(last, track, step)
    is_look = np.bincount(track, height) > _LEAST_TRACK_VOTES + _LEAST_STEP_VOTES * (last - step[first])
    look_excerpt, first_step, last_step = excerpt[first][is_look], step[first][is_look], last[is_look]
    kept = is_look[track]
    step, vectors, height, track = step[kept], vectors[kept], height[kept], np.cumsum(is_look)[track[kept]] - 1
    start, stop = np.maximum(first_step - _STEPS_BEFORE, 0), np.minimum(last_step + 1 + _STEPS_AFTER, steps)

    rows = stop - start + 1  # with one empty row after each look
    offsets = np.cumsum(rows) - rows - start
    look = np.repeat(np.arange(len(rows)), rows)
    row_step = np.arange(len(look)) - offsets[look]
    directions, weights = np.zeros((len(look), 3), np.float32), np.zeros(len(look), np.float32)
    directions[offsets[track] + step], weights[offsets[track] + step] = vectors, height
    directions = smooth_paths(look, directions, weights, _SMOOTHING_STEPS) if len(look) else directions
    place = look_excerpt[look] * steps + np.minimum(row_step, steps - 1)
    used = (row_step < stop[look]) & field.heard.flatten().cpu().numpy()[place]
    return Looks(np.where(used, look, -1), place, directions)
