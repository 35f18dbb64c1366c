"""The events of one recording, from any file that `detect` writes or that a data set holds."""

import json
from pathlib import Path

from pydantic import BaseModel, ConfigDict, Field

from seldkit.datasets import layouts
from seldkit.errors import SeldkitError, describe
from seldkit.events import Event, Point
from seldkit.files import read_text
from seldkit.labels import get_edition, read_classes
from seldkit.labels.reading import DEFAULT_EDITION, has_class_numbers, table_events
from seldkit.labels.table import read_table
from seldkit.limits import MAX_HOURS


class _Direction(BaseModel):
    model_config = ConfigDict(allow_inf_nan=False)

    azimuth: float
    elevation: float = Field(ge=-90, le=90)


class _Point(_Direction):
    time: float


class _Line(_Direction):
    file: str | None = None
    label: str = Field(min_length=1)
    start: float = Field(ge=0)
    end: float = Field(le=MAX_HOURS * 3600)
    confidence: float | None = None
    path: list[_Point] = []


def read_event_file(path: Path, edition: int | None = None, listing: Path | None = None) -> list[Event]:
    """JSON lines, an event table or a DCASE file. Class numbers are named by `find_classes`, or else by `edition`."""
    if path.suffix.lower() in (".jsonl", ".json"):
        return _read_json_lines(path)
    rules, table = get_edition(edition or DEFAULT_EDITION), read_table(path)
    if not has_class_numbers(table, rules):
        return table_events(table, rules, None)
    classes = find_classes(path, listing)
    if classes is None and edition is None:
        raise SeldkitError(
            f"{path}: has class numbers. List their names, one a line, in a file given as --classes, "
            "or pass --edition YEAR for that year's official classes."
        )
    return table_events(table, rules, classes)


def find_classes(path: Path, listing: Path | None = None) -> tuple[str, ...] | None:
    """Those in `listing`, or in the `classes.txt` that lies beside a label file or at the root of its data set."""
    if listing:
        return read_classes(listing)
    path = path.absolute()
    roots = [folder.parent for folder in path.parents if folder.name in ("metadata_dev", "metadata_eval")][:1]
    for folder in path.parent, *roots:
        if (folder / "classes.txt").exists():
            return read_classes(folder / "classes.txt")
    layout = layouts.recognise([path])
    # From 2021 on, sets with other classes have the same file names.
    return get_edition(layout.edition).classes if roots and layout.edition < 2021 else None


def _read_json_lines(path: Path) -> list[Event]:
    events, files = [], set()
    for number, text in enumerate(read_text(path).split("\n"), 1):
        if not text.strip():
            continue
        try:
            line = _Line.model_validate(json.loads(text))
            points = tuple(Point(point.time, point.azimuth, point.elevation) for point in line.path)
            points = points or (Point(line.start, line.azimuth, line.elevation),)
            events.append(Event(line.label, line.start, line.end, points, line.confidence))
        except ValueError as error:
            raise SeldkitError(
                f"{path}, line {number}: not an event ({describe(error)}). "
                "Write the file with 'seldkit detect --format jsonl'."
            ) from None
        files.add(line.file)
        if len(files) > 1:
            raise SeldkitError(f"{path}, line {number}: names a second recording. Give each recording its own file.")
    return events
