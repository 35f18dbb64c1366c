"""Reading a label file: its values, and whether they make sense."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from seldkit.events import Event
from seldkit.files import PathLike
from seldkit.geometry import Array, to_angles
from seldkit.labels.classes import class_indices, class_key, distinct_classes
from seldkit.labels.columns import find_columns
from seldkit.labels.editions import EVENT_TABLE, Columns, Edition, Role, get_edition
from seldkit.labels.rows import Rows, to_events
from seldkit.labels.table import Table, read_table
from seldkit.labels.writing import unescape_cell
from seldkit.limits import MAX_CLASSES, MAX_HOURS, MAX_SOURCES

Labels = Rows | Sequence[Event]

DEFAULT_EDITION = 2023  # Reads the references of every FOA data set from 2020 on.
_SHORTEST_CM = 10
_OPTIONAL = ("distance_m", "distance_cm", "onscreen", "confidence")


def read_events(
    path: PathLike, edition: int = DEFAULT_EDITION, *, classes: Sequence[str] | None = None, role: Role = "reference"
) -> list[Event]:
    """The events of an event table, or of a DCASE file of that edition. `classes` default to the edition's."""
    return table_events(read_table(Path(path)), get_edition(edition), classes, role)


def table_events(table: Table, rules: Edition, classes: Sequence[str] | None, role: Role = "reference") -> list[Event]:
    labels = _table_labels(table, rules, role, classes, strict=True)
    return to_events(labels, classes or rules.classes, rules.frames_per_s) if isinstance(labels, Rows) else list(labels)


def has_class_numbers(table: Table, edition: Edition) -> bool:
    return bool(table.lines) and "frame" in find_columns(table, edition, "reference")


def read_labels(
    path: Path, edition: Edition, role: Role, classes: Sequence[str] | None = None, *, strict: bool = False
) -> Labels:
    """Rows from a file of frames, events from a list of events.

    Names must be among `classes` where those are given. With `strict`, so must class numbers.
    """
    return _table_labels(read_table(path), edition, role, classes, strict)


def _table_labels(table: Table, edition: Edition, role: Role, classes: Sequence[str] | None, strict: bool) -> Labels:
    if not table.lines:
        return []
    columns = find_columns(table, edition, role)
    if edition.needs_distance and not {"distance_m", "distance_cm"} & set(columns):
        raise table.error(0, f"has no distance, which edition {edition.year} needs. Use edition 2023 or earlier.")
    if "frame" not in columns:
        return _read_event_list(table, columns, classes)
    rows = _read_frames(table, columns, edition, role)
    if strict:
        count = len(classes or edition.classes)
        unknown = (rows.label < 0) | (rows.label >= count)
        _refuse(table, unknown, rows.label, f"class {{}} is not among 0 to {count - 1}. Name all in classes.txt.")
        _refuse_crowds(table, rows)
    return rows


def _refuse_crowds(table: Table, rows: Rows) -> None:
    """Joining rows into events compares all that share a frame, class and track."""
    order = np.lexsort((rows.track, rows.label, rows.frame))
    keys = np.stack([rows.frame, rows.label, rows.track])[:, order]
    crowded = np.zeros(rows.size, bool)
    crowded[order[MAX_SOURCES:]] = (keys[:, MAX_SOURCES:] == keys[:, :-MAX_SOURCES]).all(axis=0)
    _refuse(table, crowded, rows.frame, f"frame {{}} has this class and track more than {MAX_SOURCES} times.")


def _refuse(table: Table, wrong: Array, values: Array, cause: str) -> None:
    if wrong.any():
        row = int(wrong.argmax())
        raise table.error(row, cause.format(f"{values[row]:.10g}"))


def _check_place(table: Table, values: dict[str, Array], role: Role) -> None:
    """Check angles and distances, and bring the distances to metres."""
    if "distance_cm" in values:
        values["distance_m"] = values.pop("distance_cm") / 100
    if role == "prediction":  # Networks do overshoot, and the official scorers take what they give.
        return
    if "elevation" in values:
        wrong = np.abs(values["elevation"]) > 90
        _refuse(table, wrong, values["elevation"], "elevation {} is not within 90 degrees. Check the column order.")
    if "distance_m" in values:
        _refuse(table, values["distance_m"] < 0, values["distance_m"], "the distance of {} m is negative.")


def _read_frames(table: Table, columns: Columns, edition: Edition, role: Role) -> Rows:
    numbers = table.numbers(tuple("" if name == "file" else name for name in columns))
    values = dict(zip(columns, np.ascontiguousarray(numbers.T), strict=True))
    limit = MAX_HOURS * 3600 * edition.frames_per_s
    for name, lowest in ("frame", 0), ("label", -limit), ("track", -limit):
        if name in values:
            wrong = values[name] != np.floor(np.minimum(np.maximum(values[name], lowest), limit))
            _refuse(table, wrong, values[name], f"{name} is {{}}, not a whole number from 0 to {limit}.")
    if not any(table.header or ()) and len(columns) == 6 and edition.year != 2025:
        _check_six_columns(table, numbers[:, 3:], "x" in columns, edition, role)
    if "x" in values:
        values["azimuth"], values["elevation"] = to_angles(numbers[:, [columns.index(axis) for axis in "xyz"]])
    _check_place(table, values, role)
    values.setdefault("elevation", np.zeros(len(numbers)))
    return Rows.of(**values)


def _check_six_columns(table: Table, last: Array, cartesian: bool, edition: Edition, role: Role) -> None:
    """Six columns changed their meaning in 2023, and the official scorers misread the other kind silently."""
    whole, longest = bool((last == np.floor(last)).all()), np.abs(last).max()
    if cartesian and whole and last[:, 2].min() > _SHORTEST_CM and (role == "reference" or len(last) >= 10):
        seen, fix = "azimuth, elevation and distance", "2023 or later"
    elif not cartesian and longest <= 1 and not whole:
        seen, fix = "x, y and z", "2022 or earlier"
    else:
        return
    raise table.error(
        0,
        f"the last three columns look like {seen}, which edition {edition.year} would misread. "
        f"Use edition {fix}, or add a header that names the columns.",
    )


def _read_event_list(table: Table, columns: Columns, classes: Sequence[str] | None) -> list[Event]:
    records = [dict(table.named_cells(row, columns)) for row in range(len(table.lines))]
    values = {
        name: np.array(
            [
                table.number(row, record[name], name) if record[name] or name not in _OPTIONAL else np.nan
                for row, record in enumerate(records)
            ]
        )
        for name in (*EVENT_TABLE[1:], *_OPTIONAL)
        if name in columns
    }
    _check_place(table, values, "reference")
    _refuse(table, values["start"] < 0, values["start"], "the start, {} s, is negative.")
    _refuse(table, values["end"] < values["start"], values["end"], "the end, {} s, comes before the start.")
    _refuse(table, values["end"] > MAX_HOURS * 3600, values["end"], f"the end, {{}} s, is past {MAX_HOURS} hours.")
    names = [unescape_cell(record["label"]) for record in records]
    is_sum = all(np.isclose(values[key][-1], values[key][:-1].sum()) for key in EVENT_TABLE[1:4])
    if is_sum and class_key(names[-1]).startswith(("total", "sum")):
        raise table.error(len(names) - 1, "is the sum of the rows above it, not an event. Remove it.")
    if (count := len(distinct_classes(names))) > MAX_CLASSES:
        raise table.error(0, f"the labels name {count} classes, and the limit is {MAX_CLASSES}. Check the columns.")
    known = class_indices(names, classes or names)
    events = []
    for row, (name, record) in enumerate(zip(names, records, strict=True)):
        if not name:
            raise table.error(row, "the label is empty.")
        if known[row] < 0:
            listed = ", ".join(classes or ())
            raise table.error(
                row, f"{name!r} is not one of the classes ({listed}). Mend it, or name all in classes.txt."
            )
        if record.get("file") != records[0].get("file"):
            raise table.error(row, "names a second recording. Give each recording its own table.")
        given = {key: float(column[row]) for key, column in values.items() if not np.isnan(column[row])}
        events.append(
            Event.still(
                name,
                given["start"],
                given["end"],
                given["azimuth"],
                given.get("elevation", 0.0),
                distance=given.get("distance_m"),
                onscreen=bool(given["onscreen"]) if "onscreen" in given else None,
                confidence=given.get("confidence"),
            )
        )
    return events
