from itertools import product

import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from seldkit import Event
from seldkit.events import runs
from seldkit.geometry import to_vectors
from seldkit.systems.consecutive.algorithm import Predictors, consecutive_ensemble
from seldkit.systems.consecutive.counts import valid_counts

CLASSES = "abcde"
GRID = list(product(range(-180, 180, 10), range(-40, 50, 10)))


def perfect(scene, frames, asked=None):
    """Predictors that know a scene of (label, start frame, stop frame, azimuth, elevation)."""

    def active(chunk, network):
        if asked is not None:
            asked.append((network, chunk))
        return [source for source in scene if source[1] <= chunk.start and chunk.stop <= source[2]]

    def doa1(chunk):
        (source,) = active(chunk, "doa1")
        return np.tile(to_vectors(*source[3:]), (len(chunk), 1))

    def doa2(chunk, known):
        (other,) = (v for v in (to_vectors(*s[3:]) for s in active(chunk, "doa2")) if not np.allclose(v, known))
        return np.tile(other, (len(chunk), 1))

    def classes(chunk, _):
        labels = [source[0] for source in active(chunk, "class")]
        return np.tile([float(name in labels) for name in CLASSES], (len(chunk), 1))

    counts = np.array([sum(source[1] <= frame < source[2] for source in scene) for frame in range(frames)])
    return Predictors(lambda: counts, doa1, doa2, classes)


def found(predictors, **options):
    events = consecutive_ensemble(predictors, CLASSES, **options)
    return sorted((e.label, round(e.start * 50), round(e.end * 50), e.azimuth, e.elevation) for e in events)


@st.composite
def scenes(draw):
    """One source starts or stops at a time, and two at once differ in class and direction."""
    frame, active, scene = draw(st.integers(0, 5)), [], []
    for _ in range(draw(st.integers(0, 14))):
        if len(active) == 2 or (active and draw(st.booleans())):
            label, start, *place = active.pop(draw(st.integers(0, len(active) - 1)))
            scene.append((label, start, frame, *place))
        else:
            label = draw(st.sampled_from([name for name in CLASSES if name not in [s[0] for s in active]]))
            place = draw(st.sampled_from(GRID).filter(lambda place: place not in [s[2:] for s in active]))
            active.append((label, frame, *place))
        frame += draw(st.integers(1, 12))
    for label, start, *place in active:
        scene.append((label, start, frame, *place))
        frame += 1
    return scene, frame - bool(active) + draw(st.integers(0, 2))


SECTION_4_2 = [("a", 10, 40, 30, 10), ("b", 25, 100, -60, 0), ("c", 55, 80, 150, -20)], 120


@settings(max_examples=200)
@given(scenes(), st.sampled_from([1, 6, 100]))
@example(SECTION_4_2, 1)
@example(([("a", 0, 50, -180, 40)], 50), 1)
def test_perfect_predictors_give_the_true_events(case, usable_frames):
    scene, frames = case
    assert found(perfect(scene, frames), usable_frames=usable_frames) == sorted(scene)


def test_the_papers_example_asks_each_network_only_about_its_chunks():
    asked = []
    found(perfect(*SECTION_4_2, asked))
    solos, nested = [range(10, 25), range(40, 55), range(80, 100)], range(55, 80)
    assert asked == [
        *(("doa1", solo) for solo in solos),
        *(("class", solo) for solo in solos),
        ("doa2", nested),
        ("class", nested),
    ]


@pytest.mark.parametrize(
    ("scene", "decoded"),
    [
        pytest.param([("a", 0, 10, 0, 0), ("a", 10, 20, 0, 0)], [("a", 0, 20, 0, 0)], id="one starts as another stops"),
        pytest.param(
            [("a", 0, 20, 0, 0), ("a", 5, 10, 90, 0)],
            [("a", 0, 20, 0, 0), ("b", 5, 10, 90, 0)],
            id="one within another of its class",
        ),
    ],
)
def test_scenes_that_the_algorithm_cannot_tell_apart(scene, decoded):
    predictors = perfect(decoded, 20) if len(decoded) == 1 else perfect(scene, 20)
    assert np.array_equal(predictors.noas(), perfect(scene, 20).noas())
    assert found(predictors) == decoded


def test_a_tolerance_keeps_an_event_whole_when_its_direction_wavers():
    predictors = perfect([("a", 0, 30, 0, 0), ("b", 10, 20, 90, 0)], 30)
    wavering = predictors._replace(
        doa1=lambda chunk: to_vectors([12 * bool(chunk.start)] * len(chunk), [0] * len(chunk))
    )
    spans = [
        sorted(e[1:3] for e in found(wavering._replace(doa2=lambda *_: np.ones((1, 3))), same_degrees=d))
        for d in (0, 25)
    ]
    assert spans == [[(0, 20), (10, 30)], [(0, 30), (10, 20)]]


@given(st.integers(0, 2**32), st.integers(1, 200), st.integers(1, 8), st.integers(1, 20), st.integers(1, 3))
def test_any_predictor_output_gives_valid_events(seed, frames, min_run, usable, classes):
    rng = np.random.default_rng(seed)

    def junk(*shape):
        odd = rng.choice([np.nan, np.inf, -np.inf, 0, 1e300], shape)
        return np.where(rng.random(shape) < 0.1, odd, rng.normal(1, 1.5, shape))

    estimates = np.repeat(junk(frames), rng.integers(1, 9))[:frames]
    predictors = Predictors(
        lambda: estimates, lambda c: junk(len(c), 3), lambda c, _: junk(len(c), 3), lambda c, _: junk(len(c), classes)
    )
    events = consecutive_ensemble(predictors, CLASSES[:classes], min_run_frames=min_run, usable_frames=usable)
    counts = np.zeros(frames, int)
    for event in events:
        assert isinstance(event, Event)
        assert 0 <= event.start < event.end <= frames / 50
        assert event.azimuth in range(-180, 180, 10)
        assert event.elevation in range(-90, 100, 10)
        assert 0 <= event.confidence <= 1
        counts[round(event.start * 50) : round(event.end * 50)] += 1
    assert np.array_equal(counts, valid_counts(estimates, min_run))


def is_valid(counts, min_run):
    inner = [(a, b) for a, b in runs(counts) if counts[a] or (a > 0 and b < len(counts))]
    return np.abs(np.diff([0, *counts, 0])).max() <= 1 and all(b - a >= min_run for a, b in inner)


@given(st.lists(st.floats(-0.5, 2.5), min_size=1, max_size=6), st.integers(1, 3))
def test_counts_are_the_nearest_valid_sequence(estimates, min_run):
    counts = valid_counts(np.array(estimates), min_run)
    candidates = (c for c in map(np.array, product(range(3), repeat=len(estimates))) if is_valid(c, min_run))
    assert is_valid(counts, min_run)
    assert ((counts - estimates) ** 2).sum() == pytest.approx(min(((c - estimates) ** 2).sum() for c in candidates))


def test_ten_minutes():
    scene = [
        (label, start + 600 * n, stop + 600 * n, *place)
        for n in range(50)
        for label, start, stop, *place in SECTION_4_2[0]
    ]
    assert found(perfect(scene, 30_000), min_run_frames=5, usable_frames=8) == sorted(scene)


def test_only_a_steered_classifier_can_give_an_event_its_associates_class():
    scene = [("a", 0, 30, 0, 0), ("a", 10, 20, 90, 0)]
    assert found(perfect(scene, 30)._replace(is_steered=True)) == scene
    assert [label for label, *_ in found(perfect(scene, 30))] == ["a", "b"]
