"""Counting many files in one pass, so that a short clip costs no more than its rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from seldkit.geometry import Array
from seldkit.labels import Rows
from seldkit.scoring.pairing import starts_of_runs
from seldkit.scoring.rules import Rules

OVERLAPS = ("0", "1", "2", "3", "4+")
DROP_CAUSES = (
    "late_reference_rows",
    "late_prediction_rows",
    "other_class_reference_rows",
    "other_class_prediction_rows",
)


class ScoredFile(NamedTuple):
    reference: Rows
    prediction: Rows
    frames: int


class BatchCounts(NamedTuple):
    """Counts that belong to no class, such as `errors`, are filed under the first."""

    by_file: dict[str, Array]  # (files, classes)
    by_overlap: dict[str, Array]  # (overlaps, classes)
    dropped: Array  # in the order of DROP_CAUSES


def count_batch(files: Sequence[ScoredFile], rules: Rules, classes: int) -> BatchCounts:
    frames = np.array([file.frames for file in files])
    units = -(-frames // rules.unit_frames)
    first_unit = np.cumsum(units) - units
    (reference, *reference_drops), (prediction, *prediction_drops) = (
        _end_to_end(side, frames, first_unit * rules.unit_frames, classes)
        for side in ([file.reference for file in files], [file.prediction for file in files])
    )
    keys, counts = rules.count(reference, prediction, classes)
    time, label = np.divmod(keys, classes)

    sides = {"false_alarms": counts["false_alarms"], "misses": counts["misses"]}
    sides[rules.wrong_place_counts_as] = sides[rules.wrong_place_counts_as] + counts["wrong_place"]
    counts["class_errors"] = np.maximum(sides["false_alarms"], sides["misses"])
    starts = starts_of_runs(time)
    counts["errors"] = np.zeros(len(keys))
    counts["errors"][starts] = np.maximum(*(np.add.reduceat(side, starts, dtype=float) for side in sides.values()))

    busy_units, sources = _most_sources(reference.frame, rules.unit_frames)
    position = np.searchsorted(busy_units, time)
    overlap = np.where(np.append(busy_units, -1)[position] == time, np.append(sources, 0)[position], 0)
    file = np.searchsorted(first_unit, time, side="right") - 1
    by_file = _add_up(counts, file, label, len(files), classes)
    by_overlap = _add_up(counts, overlap, label, len(OVERLAPS), classes)

    by_file["frames"], by_overlap["frames"] = np.zeros((len(files), classes)), np.zeros((len(OVERLAPS), classes))
    by_file["frames"][:, 0] = frames
    busy_file = np.searchsorted(first_unit, busy_units, side="right") - 1
    frames_left = frames[busy_file] - (busy_units - first_unit[busy_file]) * rules.unit_frames
    by_overlap["frames"][:, 0] = np.bincount(sources, np.minimum(frames_left, rules.unit_frames), len(OVERLAPS))
    by_overlap["frames"][0, 0] = frames.sum() - by_overlap["frames"].sum()
    return BatchCounts(by_file, by_overlap, np.array([reference_drops, prediction_drops]).T.ravel())


def _end_to_end(parts: list[Rows], frames: Array, first_frame: Array, classes: int) -> tuple[Rows, int, int]:
    """The scored rows on one time line, and how many were dropped as too late and as of another class."""
    rows = Rows.join(parts)
    sizes = [part.size for part in parts]
    late = rows.frame >= np.repeat(frames, sizes)
    foreign = ~late & ((rows.label < 0) | (rows.label >= classes))
    rows = rows._replace(frame=rows.frame + np.repeat(first_frame, sizes))
    dropped = late | foreign
    return rows.take(~dropped) if dropped.any() else rows, int(late.sum()), int(foreign.sum())


def _most_sources(frames: Array, unit_frames: int) -> tuple[Array, Array]:
    """The time units that have reference rows, and the most rows in any one of their frames."""
    frames = np.sort(frames, kind="stable")
    first = starts_of_runs(frames)
    units = frames[first] // unit_frames
    starts = starts_of_runs(units)
    most = np.maximum.reduceat(np.diff(first, append=len(frames)), starts)
    return units[starts], np.minimum(most, len(OVERLAPS) - 1)


def _add_up(counts: dict[str, Array], group: Array, label: Array, groups: int, classes: int) -> dict[str, Array]:
    index = group * classes + label
    return {
        name: np.bincount(index, values, groups * classes).reshape(groups, classes).astype(float, copy=False)
        for name, values in counts.items()
    }
