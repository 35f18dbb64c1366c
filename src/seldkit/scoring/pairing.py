"""Pairing reference rows with predicted rows, for many frames at once."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seldkit.geometry import Array

# Degrees between the reference rows and the predicted rows with these indices.
Angle = Callable[[Array, Array], Array]


class Cells(NamedTuple):
    """The groups within which rows compete, such as one class in one frame, by rising key."""

    key: Array
    references: Array
    predictions: Array
    first: Array  # where the cell starts in `order`
    order: Array  # rows by cell: its references, then its predictions (numbered after all references), in file order


class Pairs(NamedTuple):
    cell: Array
    slot: Array  # position of the reference row within its cell
    reference: Array
    prediction: Array
    degrees: Array


def starts_of_runs(keys: Array) -> Array:
    """Where each run of equal keys begins."""
    is_new = np.ones(len(keys), bool)
    is_new[1:] = keys[1:] != keys[:-1]
    return np.flatnonzero(is_new)


def group(reference_keys: Array, prediction_keys: Array) -> Cells:
    keys = np.concatenate([reference_keys, prediction_keys])
    order = np.argsort(keys, kind="stable")
    keys = keys[order]
    first = starts_of_runs(keys)
    references = np.add.reduceat(order < len(reference_keys), first, dtype=np.int64)
    return Cells(keys[first], references, np.diff(first, append=len(keys)) - references, first, order)


def pair(cells: Cells, angle: Angle) -> Pairs:
    """In each cell, the one-to-one pairs of least total angle. Cells of one shape are solved together."""
    shared = np.flatnonzero((cells.references > 0) & (cells.predictions > 0))
    base = int(cells.predictions.max(initial=0)) + 1
    shapes = cells.references[shared] * base + cells.predictions[shared]
    reference_count = cells.references.sum()
    found = [Pairs(*np.empty((4, 0), np.int64), np.empty(0))]  # type: ignore[call-arg]
    for shape in np.unique(shapes).tolist():
        height, width = divmod(shape, base)
        members = shared[shapes == shape]
        rows = cells.order[cells.first[members, None] + np.arange(height + width)]
        references, predictions = rows[:, :height], rows[:, height:] - reference_count
        degrees = angle(references[:, :, None], predictions[:, None, :])
        slots, partners = _assign(degrees)
        member = np.repeat(np.arange(len(members)), min(height, width))
        chosen = references[member, slots], predictions[member, partners], degrees[member, slots, partners]
        found.append(Pairs(members[member], slots, *chosen))
    return Pairs(*map(np.concatenate, zip(*found, strict=True)))


def _assign(costs: Array) -> tuple[Array, Array]:
    """Rows and columns of the best pairs of each matrix in (matrices, rows, columns), ties settled as SciPy does."""
    count, height, width = costs.shape
    if min(height, width) == 1:
        return np.divmod(costs.reshape(count, -1).argmin(axis=1), width)
    rows, columns = np.zeros((2, count, min(height, width)), np.int64)
    undecided = np.arange(count)
    if height == width == 2:
        saving = costs[:, 0, 0] + costs[:, 1, 1] - costs[:, 0, 1] - costs[:, 1, 0]
        rows[:, 1], columns[:, 0], columns[:, 1] = 1, saving > 0, saving <= 0
        undecided = np.flatnonzero(np.abs(saving) < 1e-9)
    if len(undecided):
        from scipy.optimize import linear_sum_assignment  # Slow to import, and often not needed.

        solved = np.array([linear_sum_assignment(matrix) for matrix in costs[undecided]])
        rows[undecided], columns[undecided] = solved[:, 0], solved[:, 1]
    return rows.ravel(), columns.ravel()
