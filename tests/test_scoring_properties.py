import math
import subprocess
import sys

import numpy as np
import plain_scorer
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from seldkit import Event, Scorer, SeldkitError
from seldkit.labels import Rows
from seldkit.scoring import scorer as scorer_module

EDITIONS = range(2019, 2026)
CLASSES = ["a", "b", "c"]
DOG = Event.still("a", 1, 3, 30, 0, distance=2, onscreen=True)


def random_rows(rng, edition, least):
    """Crowded frames around the ends of the scored range, unsorted, with a class that is out of range."""
    count = rng.integers(least, 90)
    frames = rng.integers(0, 14, count) + rng.choice([0, 42, 2993] if edition == 2019 else [0, 9, 594], count)
    # Stereo ties often; elsewhere a tie would be settled by rounding errors.
    azimuth = rng.integers(-20, 20, count) * 10.0 if edition == 2025 else rng.normal(175, 25, count)
    columns = frames, rng.integers(0, 4, count), azimuth, rng.uniform(-50, 50, count) * rng.random()
    columns += rng.integers(1, 5, count) * 0.7, rng.integers(0, 2, count) * 1.0
    return list(zip(*(column.tolist() for column in columns), strict=True))


def as_rows(rows):
    frame, label, azimuth, elevation, distance, onscreen = np.array(rows).reshape(-1, 6).T
    return Rows.of(frame, label, azimuth, elevation, distance_m=distance, onscreen=onscreen)


def scores_of(files, edition, **options):
    scorer = Scorer(edition, CLASSES)
    for reference, prediction in files:
        scorer.add(as_rows(reference), as_rows(prediction))
    return scorer.result(**options)


def assert_same(scores, expected):
    for part, metrics in expected.items():
        assert getattr(scores, part).keys() == metrics.keys()
        for name, value in metrics.items():
            assert getattr(scores, part)[name] == pytest.approx(value, abs=1e-5, nan_ok=True), (part, name)


@pytest.mark.parametrize("edition", EDITIONS)
@settings(max_examples=25)
@given(seed=st.integers(0, 2**32), count=st.integers(2, 4))
def test_scores_equal_the_plain_scorer_in_any_file_order(edition, seed, count):
    rng = np.random.default_rng(seed)
    files = [
        (random_rows(rng, edition, edition in (2022, 2023, 2024)), random_rows(rng, edition, 0)) for _ in range(count)
    ]
    expected = plain_scorer.score(files, edition, len(CLASSES), intervals=edition >= 2022)
    for ordered in files, files[::-1]:
        assert_same(scores_of(ordered, edition, intervals=edition >= 2022), expected)


@pytest.mark.parametrize("edition", EDITIONS)
def test_batches_change_nothing_and_breakdowns_add_up(edition, monkeypatch):
    rng = np.random.default_rng(0)
    files = [(random_rows(rng, edition, 1), random_rows(rng, edition, 0)) for _ in range(5)] + [
        ([(0, 0, 0, 0, 1, 0)], [])
    ]
    whole = scores_of(files, edition)
    monkeypatch.setattr(scorer_module, "_BATCH_ROWS", 1)
    assert_same(scores_of(files, edition), {"overall": whole.overall})
    for count in "references", "hits", "wrong_place", "misses", "false_alarms":
        by_class, by_overlap = (
            sum(group[count] for group in whole.breakdown[kind].values()) for kind in ("class", "overlap")
        )
        assert by_class == by_overlap


@pytest.mark.parametrize("edition", EDITIONS)
def test_events_score_perfectly_against_themselves(edition):
    scorer = Scorer(edition, ["A"])
    scorer.add([DOG], [DOG])
    assert scorer.result().overall["f_score"] == pytest.approx(1)
    assert scorer.result().overall["doa_error"] < 1e-3


def test_the_breakdown_tells_kinds_of_error_apart():
    scorer = Scorer(2021, CLASSES)
    true = [Event.still("a", 0, 2, 0, 0), Event.still("b", 1, 2, 90, 0)]
    scorer.add(true, [true[0], Event.still("c", 5, 8, 0, 0)], groups={"room": "1"})
    scorer.add(true[:1], [Event.still("a", 0, 2, 50, 0)], groups={"room": "2"})
    outcomes = {
        (kind, name): tuple(group[key] for key in ("hits", "wrong_place", "misses", "false_alarms"))
        for kind, groups in scorer.result().breakdown.items()
        for name, group in groups.items()
    }
    assert outcomes == {
        ("class", "a"): (2, 2, 0, 0),
        ("class", "b"): (0, 0, 1, 0),
        ("class", "c"): (0, 0, 0, 3),
        ("overlap", "0"): (0, 0, 0, 3),
        ("overlap", "1"): (1, 2, 0, 0),
        ("overlap", "2"): (1, 0, 1, 0),
        ("room", "1"): (2, 0, 1, 3),
        ("room", "2"): (0, 2, 0, 0),
    }


def test_dropped_rows_are_counted_and_all_frames_keeps_the_late_ones():
    results = {}
    for all_frames in False, True:
        scorer = Scorer(2021, CLASSES, all_frames=all_frames)
        scorer.add([DOG, Event.still("b", 59, 62, 0, 0)], [DOG, Event.still("z", 1, 1.5, 0, 0)])
        results[all_frames] = scorer.result()
    assert list(results[False].dropped.values()) == [20, 0, 0, 5]
    assert list(results[True].dropped.values()) == [0, 0, 0, 5]
    assert [result.overall["error_rate"] for result in results.values()] == pytest.approx([1 / 3, 3 / 5])


def test_2019_without_predictions_has_no_doa_error():
    scorer = Scorer(2019, CLASSES)
    scorer.add([DOG], [])
    assert math.isnan(scorer.result().overall["doa_error"])
    assert scorer.result().to_dict()["overall"]["seld_score"] is None


@pytest.mark.parametrize(
    ("edition", "reference", "prediction", "cause"),
    [
        (2023, [], [DOG], "reference is empty"),
        (2024, [DOG], [Event.still("a", 1, 2, 0, 0)], "needs a distance"),
        (2021, [DOG], [DOG], "no intervals"),
        (2022, [DOG], [DOG], "at least two"),
    ],
)
def test_what_an_edition_cannot_score_is_refused(edition, reference, prediction, cause):
    scorer = Scorer(edition, CLASSES)
    with pytest.raises(SeldkitError, match=cause):
        scorer.add(reference, prediction)
        scorer.result(intervals=True)


def test_scoring_never_imports_pytorch(data_2021):
    labels = str(data_2021 / "metadata_dev")
    command = [
        sys.executable,
        "-X",
        "importtime",
        "-m",
        "seldkit",
        "score",
        labels,
        labels,
        "--edition",
        "2022",
        "--intervals",
    ]
    finished = subprocess.run(command, capture_output=True, text=True, check=True)
    imported = {line.rpartition("|")[2].strip() for line in finished.stderr.splitlines()}
    assert "numpy" in imported
    assert "torch" not in imported
