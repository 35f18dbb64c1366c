"""Time the scorer beside the plain one, on made-up labels: in memory, from files, with intervals, and at scale."""

import csv
import math
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import plain_scorer
from timing import hardware, median_seconds

import seldkit
from seldkit.labels import EDITIONS, Rows, read_labels, to_rows


def scene(rng: np.random.Generator, edition: int, seconds: float) -> list[list[seldkit.Event]]:
    """Two lanes of events, and a prediction that misses, misplaces and misnames some."""
    classes, true, guessed = EDITIONS[edition].classes, [], []
    for _ in range(2):
        start = rng.uniform(0.2, 1)
        while (end := start + rng.uniform(0.5, 3.5)) < seconds:
            label, azimuth, elevation = rng.choice(classes), rng.integers(-18, 18) * 10, rng.integers(-4, 5) * 10
            still = partial(seldkit.Event.still, distance=2.0, onscreen=False)
            true.append(still(label, start, end, azimuth, elevation))
            if rng.random() < 0.85:
                label = label if rng.random() < 0.85 else rng.choice(classes)
                guessed.append(still(label, start + 0.1, end, azimuth + rng.normal(0, 14), elevation))
            start = end + rng.uniform(0.2, 1.5)
    return [true, guessed]


def as_tuples(rows: Rows) -> list[plain_scorer.Row]:
    columns = rows.frame, rows.label, rows.azimuth, rows.elevation, rows.distance_m, rows.onscreen
    return list(zip(*(column.tolist() for column in columns), strict=True))


def plain_read(path: Path, edition: int) -> list[plain_scorer.Row]:
    """Only the official forms, and without any check."""
    rows = []
    with path.open() as file:
        for cells in csv.reader(file):
            if cells[0] in ("frame", "sound_event_recording"):
                continue
            if edition == 2019 and len(cells) == 6:
                label, start, end, elevation, azimuth = EDITIONS[2019].classes.index(cells[0]), *map(float, cells[1:5])
                frames = range(math.floor(50 * start), math.ceil(50 * end) + 1)
                rows += [(frame, label, azimuth, elevation, 0, 0) for frame in frames]
                continue
            values = [float(cell) for cell in cells[2 + (edition > 2019) :]]
            if edition == 2025:
                values = [values[0], 0, values[1] / 100, values[2]]
            elif edition > 2019 and path.parent.name == "pred":
                x, y, z = values[:3]
                values[:3] = math.degrees(math.atan2(y, x)), math.degrees(math.atan2(z, math.hypot(x, y)))
            elif edition == 2024:
                values[2] /= 100
            rows.append((int(cells[0]), int(cells[1]), *[*values, 0, 0][:4]))
    return rows


def write_scenes(folder: Path, edition: int, count: int, seconds: float) -> list[tuple[Path, Path]]:
    rng = np.random.default_rng(edition)
    paths = [(folder / "ref" / f"{n}.csv", folder / "pred" / f"{n}.csv") for n in range(count)]
    for pair in paths:
        for path, events, role in zip(pair, scene(rng, edition, seconds), ("reference", "prediction"), strict=True):
            path.parent.mkdir(exist_ok=True)
            path.write_text(seldkit.labels.format_labels(events, edition, role=role))
    return paths


def in_memory(files: list[list[Rows]], edition: int, intervals: bool = False) -> None:
    scorer = seldkit.Scorer(edition)
    for reference, prediction in files:
        scorer.add(reference, prediction)
    scorer.result(intervals=intervals)


def measure(edition: int, count: int, seconds: float, repeats: int) -> str:
    rules, timed = EDITIONS[edition], partial(median_seconds, repeats=repeats)
    classes = len(rules.classes)

    def rows(path: Path, role: str) -> Rows:
        labels = read_labels(path, rules, role)
        return labels if isinstance(labels, Rows) else to_rows(labels, rules.classes, rules, role)

    with tempfile.TemporaryDirectory() as folder:
        paths = write_scenes(Path(folder), edition, count, seconds)
        files = [[rows(true, "reference"), rows(guessed, "prediction")] for true, guessed in paths]
        tuples = [tuple(map(as_tuples, file)) for file in files]
        ours, plain = (
            timed(lambda: in_memory(files, edition)),
            timed(lambda: plain_scorer.score(tuples, edition, classes)),
        )
        ours_read = timed(lambda: seldkit.score(Path(folder, "ref"), Path(folder, "pred"), edition))
        plain_read_s = plain + timed(lambda: [plain_read(path, edition) for pair in paths for path in pair])
    intervals = f"{timed(lambda: in_memory(files, edition, True)) / ours:.2f}" if edition >= 2022 else "-"
    return (
        f"| {edition} | {count} x {seconds:g} s | {ours:.3f} | {plain / ours:.0f} | "
        f"{ours_read:.3f} | {plain_read_s / ours_read:.1f} | {intervals} |"
    )


def main() -> None:
    print(hardware())
    print("| Edition | Files | In memory (s) | Times as fast | From files (s) | Times as fast | Cost of intervals |")
    print("|---|---|---|---|---|---|---|")
    jobs = [(edition, 40, 60, 5) for edition in EDITIONS] + [
        (2023, 1000, 60, 1),
        (2025, 3000, 5, 1),
        (2025, 30_000, 5, 1),
    ]
    for job in jobs:
        print(measure(*job), flush=True)


if __name__ == "__main__":
    main()
