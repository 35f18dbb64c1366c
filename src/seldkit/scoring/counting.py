"""How each edition counts hits and errors.

A counter gets the rows of many files laid end to end, each file starting on a segment's edge, and gives named counts
for each class in each time unit. The odd-looking rules are the official scorers'; docs/scoring.md lists them.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from seldkit.geometry import GRID_DEGREES, Array, cosine_between, cosine_to_degrees, fold_to_front
from seldkit.labels import Rows
from seldkit.scoring.pairing import Angle, Cells, Pairs, group, pair

EPSILON = 2.0**-52
MAX_HIT_DEGREES = 20


class Tally(NamedTuple):
    """Counts for entries with the key `time unit * classes + class`, by rising key."""

    key: Array
    counts: dict[str, Array]


Counter = Callable[[Rows, Rows, int], Tally]


def _angle(reference: Rows, prediction: Rows, cosine_divisor: float = 1) -> Angle:
    def degrees(r: Array, p: Array) -> Array:
        directions = reference.azimuth[r], reference.elevation[r], prediction.azimuth[p], prediction.elevation[p]
        return cosine_to_degrees(cosine_between(*directions) / cosine_divisor)

    return degrees


def _by_frame_and_class(reference: Rows, prediction: Rows, classes: int) -> Cells:
    return group(reference.frame * classes + reference.label, prediction.frame * classes + prediction.label)


def _total(index: Array, values: Array | None, length: int) -> Array:
    return np.bincount(index, values, minlength=length)


def _segments(cells: Cells, classes: int, segment_frames: int) -> tuple[Array, Array, Array, Array]:
    """Keys of (segment, class), each cell's index among them, and the most rows in any one frame on either side."""
    frame, label = np.divmod(cells.key, classes)
    keys, unit = np.unique(frame // segment_frames * classes + label, return_inverse=True)
    references, predictions = np.zeros((2, len(keys)), np.int64)
    np.maximum.at(references, unit, cells.references)
    np.maximum.at(predictions, unit, cells.predictions)
    return keys, unit, references, predictions


def on_2019_grid(rows: Rows, classes: int) -> Rows:
    """Angles rounded down to the grid, and the rows that then coincide merged."""
    around, up = (np.floor(angle / GRID_DEGREES).astype(np.int64) for angle in (rows.azimuth, rows.elevation))
    place = np.clip(around + 512, 0, 1023) * 32 + up + 16
    _, first = np.unique((rows.frame * classes + rows.label) * 32768 + place, return_index=True)
    return Rows.of(rows.frame[first], rows.label[first], around[first] * GRID_DEGREES, up[first] * GRID_DEGREES)


def count_2019(reference: Rows, prediction: Rows, classes: int) -> Tally:
    """Detection without directions in segments, and localization without classes in frames."""
    clipped = {"azimuth": prediction.azimuth.clip(-180, 170), "elevation": prediction.elevation.clip(-40, 40)}
    reference, prediction = on_2019_grid(reference, classes), on_2019_grid(prediction._replace(**clipped), classes)
    frames = group(reference.frame, prediction.frame)
    pairs = pair(frames, _angle(reference, prediction))
    present, predicted = (
        (rows.frame // 50 * classes + rows.label)[rows.frame % 50 != 49] for rows in (reference, prediction)
    )
    # Localization has no classes, so its counts are filed under the first.
    placed = frames.key // 50 * classes
    keys = np.unique(np.concatenate([side[np.diff(side, prepend=-1) != 0] for side in (present, predicted, placed)]))
    is_present, is_predicted = (
        _total(np.searchsorted(keys, side), None, len(keys)) > 0 for side in (present, predicted)
    )
    unit = np.searchsorted(keys, placed)
    return Tally(
        keys,
        {
            "references": is_present,
            "hits": is_present & is_predicted,
            "misses": is_present & ~is_predicted,
            "false_alarms": is_predicted & ~is_present,
            "wrong_place": np.zeros(len(keys)),
            "degrees": _total(unit[pairs.cell], pairs.degrees, len(keys)),
            "predictions": _total(unit, frames.predictions, len(keys)),
            "miscounted_frames": _total(unit, frames.references != frames.predictions, len(keys)),
        },
    )


def count_2020(reference: Rows, prediction: Rows, classes: int) -> Tally:
    """One decision for each class in each segment."""
    cells = _by_frame_and_class(reference, prediction, classes)
    pairs = pair(cells, _angle(reference, prediction))
    keys, unit, references, predictions = _segments(cells, classes, 10)
    shared_frames = _total(unit, (cells.references > 0) & (cells.predictions > 0), len(keys))
    degrees = _total(unit[pairs.cell], pairs.degrees, len(keys)) / np.maximum(shared_frames, 1)
    paired = shared_frames > 0
    return Tally(
        keys,
        {
            "references": references > 0,
            "predictions": predictions > 0,
            "hits": paired & (degrees <= MAX_HIT_DEGREES),
            "wrong_place": paired & (degrees > MAX_HIT_DEGREES),
            "misses": ~paired & (references > 0),
            "false_alarms": references == 0,
            "pairs": paired,
            "degrees": degrees,
        },
    )


def count_2021(reference: Rows, prediction: Rows, classes: int) -> Tally:
    """One decision for each source of each class in each segment. Also 2022 and 2023."""
    cells = _by_frame_and_class(reference, prediction, classes)
    pairs = pair(cells, _angle(reference, prediction))
    keys, unit, references, predictions = _segments(cells, classes, 10)
    slots = int(references.max(initial=1))
    sources, source = np.unique(unit[pairs.cell] * slots + pairs.slot, return_inverse=True)
    degrees = np.bincount(source, pairs.degrees) / np.bincount(source)
    counts = _judge(sources // slots, degrees, degrees <= MAX_HIT_DEGREES, references, predictions)
    never_together = (counts["pairs"] == 0) & (references > 0) & (predictions > 0)
    counts["misses"] = np.where(never_together, predictions, counts["misses"])
    counts["false_alarms"] = np.where(never_together, 0, counts["false_alarms"])
    return Tally(keys, counts)


def count_2024(reference: Rows, prediction: Rows, classes: int) -> Tally:
    """One decision for each source in each frame; a hit needs the distance too."""
    cells = _by_frame_and_class(reference, prediction, classes)
    pairs = pair(cells, _angle(reference, prediction, cosine_divisor=1 + 1e-10))
    distances = reference.distance_m[pairs.reference], prediction.distance_m[pairs.prediction]
    return Tally(cells.key, _judge_with_distance(cells, pairs, *distances)[0])


def count_2025(reference: Rows, prediction: Rows, classes: int) -> Tally:
    """As 2024, with frontal azimuths, centimetres and the on-screen flag."""
    cells = _by_frame_and_class(reference, prediction, classes)
    true, guessed = fold_to_front(reference.azimuth), fold_to_front(prediction.azimuth)
    pairs = pair(cells, lambda r, p: np.abs(true[r] - guessed[p]))
    distances_cm = reference.distance_m[pairs.reference] * 100, prediction.distance_m[pairs.prediction] * 100
    counts, is_hit = _judge_with_distance(cells, pairs, *distances_cm)
    agree = np.nan_to_num(reference.onscreen[pairs.reference]) == np.nan_to_num(prediction.onscreen[pairs.prediction])
    counts["onscreen_pairs"] = _total(pairs.cell, agree, len(cells.key))
    counts["onscreen_hits"] = _total(pairs.cell, agree & is_hit, len(cells.key))
    return Tally(cells.key, counts)


def _judge(unit: Array, degrees: Array, is_hit: Array, references: Array, predictions: Array) -> dict[str, Array]:
    """Counts for each unit, from its pairs and its numbers of sources."""
    pairs, hits = _total(unit, None, len(references)), _total(unit, is_hit, len(references))
    return {
        "references": references,
        "hits": hits,
        "wrong_place": pairs - hits,
        "misses": np.maximum(references - predictions, 0),
        "false_alarms": np.maximum(predictions - references, 0),
        "pairs": pairs,
        "degrees": _total(unit, degrees, len(references)),
    }


def _judge_with_distance(cells: Cells, pairs: Pairs, true: Array, guessed: Array) -> tuple[dict[str, Array], Array]:
    error = np.abs(true - guessed)
    relative = error / (true + EPSILON)
    is_hit = (pairs.degrees <= MAX_HIT_DEGREES) & (relative <= 1)
    counts = _judge(pairs.cell, pairs.degrees, is_hit, cells.references, cells.predictions)
    counts["distance"] = _total(pairs.cell, error, len(cells.key))
    counts["relative_distance"] = _total(pairs.cell, relative, len(cells.key))
    return counts, is_hit
