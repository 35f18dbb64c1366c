from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
import torch
from accelerate import Accelerator
from builders import CLASSES, burst, clip_folder, plane_wave, render, two_events
from scipy.spatial.transform import Rotation

import seldkit
from seldkit import Event, demo
from seldkit.audio import Recording
from seldkit.features import MelCovariance, RecordingFeatures
from seldkit.features.covariance import product_weights, to_covariance
from seldkit.geometry import degrees_between, to_angles, to_vectors
from seldkit.systems.base import Reached
from seldkit.systems.recipes import get_recipe
from seldkit.systems.spotlight import confidence, excerpts, supervision
from seldkit.systems.spotlight import system as spotlight_system
from seldkit.systems.spotlight.decoding import Candidate, Tracks
from seldkit.systems.spotlight.looks import VIEW_CHANNELS
from seldkit.systems.spotlight.network import LookNetwork
from seldkit.systems.spotlight.sightings import Sightings
from seldkit.systems.spotlight.tracking import smooth_paths
from seldkit.training.inheritance import inherit
from seldkit.training.loop import Learner
from seldkit.training.material import check_source, store_example
from seldkit.training.muon import Muon

RATE = 24_000


@pytest.fixture(scope="module")
def model(spotlight):
    return seldkit.load(spotlight, precision="float32")


@pytest.fixture(scope="module")
def starter():
    return seldkit.load(precision="float32")


def assert_alike(found, wanted, degrees=10, seconds=0.2):
    assert len(found) == len(wanted) > 0, found
    for true in wanted:
        apart = [
            degrees_between(e.azimuth, e.elevation, true.azimuth, true.elevation) + abs(e.start - true.start)
            for e in found
        ]
        event = found[np.argmin(apart)]
        assert min(apart) < degrees
        assert event.label == true.label
        assert (event.start, event.end) == pytest.approx((true.start, true.end), abs=seconds)


def covariance_of(audio):
    return to_covariance(RecordingFeatures(MelCovariance(), Recording(audio, RATE)).read(0, 100))


def test_the_covariance_gives_any_beams_power():
    audio = np.random.default_rng(0).normal(0, 0.1, (RATE, 4)).astype(np.float32)
    gains = torch.tensor([0.3, 0.5, -0.2, 0.7])  # on W, X, Y, Z
    beam = np.tile(audio @ gains[[0, 2, 3, 1]].numpy(), (4, 1)).T
    steered = torch.tensordot(product_weights(gains, gains), covariance_of(audio), 1)
    torch.testing.assert_close(steered, covariance_of(beam)[0], rtol=1e-3, atol=1e-9)


def test_turning_an_excerpt_turns_its_labels_with_it():
    covariance = covariance_of(plane_wave(burst(400, 1), 40, 20))[None]
    sources = torch.tensor([*to_vectors(40, 20), 1], dtype=torch.float32).expand(1, 50, 1, 4)
    turned, moved = excerpts._turned(covariance, sources, np.random.default_rng(0))
    assert degrees_between(*to_angles(moved[0, 0, 0, :3]), 40, 20) > 20
    assert degrees_between(*to_angles(moved[0, 0, 0, :3]), *to_angles(turned[0, 1:4].sum(dim=(1, 2)))) < 0.1


def test_each_source_falls_to_the_look_nearest_to_it():
    def wanted(*azimuths):
        """Presence, and the share of the second class, with sources of two classes at 0 and 45 degrees."""
        sources = torch.tensor([[*to_vectors(0, 0), 0], [*to_vectors(45, 0), 1]]).float().expand(1, 5, 2, 4)
        ahead = torch.from_numpy(to_vectors(np.array(azimuths), np.zeros(len(azimuths)))).float()
        place = torch.zeros(len(azimuths), dtype=torch.long)
        return supervision.look_targets(sources, place, ahead, place == 0, 2)[:, [0, 2]].round().tolist()

    assert wanted(-20) == wanted(20) == [[1, 0]]
    assert wanted(-20, 0) == [[0, 0], [1, 0]]
    assert wanted(20, 0) == [[1, 1], [1, 0]]


@pytest.mark.parametrize("residual", [False, True])
def test_looks_affect_one_another_only_where_they_share_steps(residual):
    torch.manual_seed(0)
    network = LookNetwork(3, get_recipe("spotlight", {"width": 8, "residual": residual})).eval()
    views, directions = torch.randn(41, 64, VIEW_CHANNELS), torch.nn.functional.normalize(torch.randn(41, 3))
    number, rows = torch.tensor([0] * 20 + [-1] + [1] * 20), torch.arange(41)
    alone = network(views[21:], number[21:], rows[:20], directions[21:])
    torch.testing.assert_close(
        network(views, number, rows.clamp_max(20) + (rows - 21).clamp_min(0), directions)[21:], alone
    )
    at_once = network(views, number, rows % 21, directions)
    assert (at_once[21:] - alone).abs().max() > 0.01
    turned = directions @ torch.linalg.qr(torch.randn(3, 3)).Q
    torch.testing.assert_close(network(views, number, rows % 21, turned), at_once)


def test_the_size_of_the_portions_changes_nothing(starter, monkeypatch):
    audio = render(two_events(0), 3)
    whole = starter.detect(audio, RATE)
    monkeypatch.setattr("seldkit.systems.spotlight.system._CACHE_SIZED_ROWS", 8)
    assert_alike(starter.detect(audio, RATE), whole, 0.01, 0.001)


def test_it_learns_what_when_and_where(model, data_2021):
    assert seldkit.evaluate(model, data_2021, progress=False).overall["f_score"] > 0.9
    assert_alike(model.detect(render(two_events(77), 3), RATE), two_events(77))


def test_four_at_once_some_of_one_class_and_on_the_whole_sphere(starter):
    places, audio = [(20, 0), (-120, -50), (0, 90), (130, -10)], render([], 5)
    for number, place in enumerate(places):
        times = np.arange(3 * RATE) / RATE
        beeps = burst(300 * 1.9**number, 3) * (np.sin(2 * np.pi * (2 + number) * times) > -0.5)
        audio[RATE : 4 * RATE] += plane_wave(beeps, *place)
    found = starter.detect(audio, RATE)
    assert len({event.label for event in found}) < 4
    unnamed = [replace(event, label="") for event in found]
    assert_alike(unnamed, [Event.still("", 1, 4, *place) for place in places], seconds=0.3)


def test_a_moving_source_is_one_event_with_its_path(model):
    audio, times = render([], 5), np.arange(4 * RATE) / RATE
    x, y, z = to_vectors(100 + 40 * times, np.full_like(times, 10)).T
    audio[RATE // 2 :][: 4 * RATE] += (0.6 * burst(3000, 4) * [np.ones_like(x), y, z, x]).T
    [event] = model.detect(audio, RATE)
    assert max(degrees_between(p.azimuth, p.elevation, 80 + 40 * p.time, 10) for p in event.path) < 10


@pytest.mark.parametrize("seed", range(3))
def test_turning_the_microphone_turns_the_answers(starter, seed):
    audio, turn = demo.make_recording(), Rotation.random(rng=seed)
    turned = audio.copy()
    turned[:, [3, 1, 2]] = audio[:, [3, 1, 2]] @ turn.as_matrix().T
    wanted = [
        Event.still(e.label, e.start, e.end, *map(float, to_angles(turn.apply(to_vectors(e.azimuth, e.elevation)))))
        for e in starter.detect(audio, RATE)
    ]
    assert_alike(starter.detect(turned, RATE), wanted, degrees=5, seconds=0.1)


@pytest.mark.parametrize("gain_db", [-60, 40])
def test_the_recording_level_does_not_matter(model, gain_db):
    audio = render(two_events(5), 3)
    assert_alike(model.detect(audio * 10 ** (gain_db / 20), RATE), model.detect(audio, RATE), 0.1, 0.01)


def test_digital_silence_gives_nothing_and_changes_nothing(model):
    audio, silence = render(two_events(6), 3), np.zeros((7 * RATE, 4), np.float32)
    assert model.detect(silence, RATE) == model.detect(silence[:1], RATE) == model.detect(render([], 5), RATE) == []
    alone = model.detect(audio, RATE)
    wanted = [Event.still(e.label, e.start + t, e.end + t, e.azimuth, e.elevation) for t in (7, 17) for e in alone]
    assert_alike(model.detect(np.concatenate([silence, audio, silence, audio, silence]), RATE), wanted, 1, 0.06)


def test_block_edges_change_nothing(model, monkeypatch):
    audio = np.concatenate([render(two_events(n), 3, seed=n) for n in range(5)])[:-777]
    whole = model.detect(audio, RATE)
    for name in "_BLOCK_STEPS", "_LONGEST_LONE_BLOCK_STEPS":
        monkeypatch.setattr(spotlight_system, name, 13)
    assert_alike(model.detect(audio, RATE), whole, 1, 0.03)


def test_the_number_of_threads_changes_nothing_and_is_restored(model):
    audio, usual = np.concatenate([render(two_events(n), 3, seed=n) for n in range(8)]), torch.get_num_threads()
    shares = []
    torch.set_num_threads(2)
    try:
        side_by_side = model.detect(audio, RATE, on_progress=shares.append)
        assert torch.get_num_threads() == 2
        torch.set_num_threads(1)
        assert side_by_side == model.detect(audio, RATE) != []
    finally:
        torch.set_num_threads(usual)
    assert shares == sorted(shares)
    assert shares[-1] == 1


def test_short_recordings_together_give_what_each_gives_alone(model):
    recordings = [Recording(render(two_events(n), 3)[: 72_000 - 5001 * n], RATE) for n in range(7)]
    for together, recording in zip(model.detect_short(recordings), recordings, strict=True):
        assert_alike(together, model.detect(recording), 0.01, 0.001)


def test_paths_are_smoothed_without_lag_and_across_gaps():
    steps = np.arange(40)
    true = to_vectors(4 * steps, np.zeros(40)).astype(np.float32)
    weights = np.where((steps > 15) & (steps < 22), 0, 1).astype(np.float32)
    noisy = (true + np.random.default_rng(0).normal(0, 0.1, true.shape)) * weights[:, None]
    smooth = smooth_paths(np.zeros(40, int), noisy, weights, 4)
    assert degrees_between(*to_angles(smooth), *to_angles(true)).max() < 7


def decoded(presence, first_class):
    steps = np.flatnonzero(presence)
    classes = np.column_stack([first_class, 1 - np.array(first_class)])[steps]
    sightings = Sightings(steps, np.tile([1.0, 0, 0], (len(steps), 1)), np.array(presence)[steps], classes)
    return sorted((c.start, c.stop, c.label) for c in Tracks().add(sightings, np.inf))


def test_flicker_and_pauses_are_one_event_and_a_real_change_is_two():
    assert decoded([0.9] * 20, [0.9] * 8 + [0.2] * 3 + [0.9] * 9) == [(0, 20, 0)]
    assert decoded([0.9] * 8 + [0] * 5 + [0.9] * 7, [0.9] * 20) == [(0, 20, 0)]
    assert decoded([0.9] * 8 + [0] * 20 + [0.9] * 2, [0.9] * 30) == [(0, 8, 0), (28, 30, 0)]
    assert decoded([0.9] * 30, [0.95] * 12 + [0.05] * 18) == [(0, 12, 0), (12, 30, 1)]


def test_looks_at_one_source_pool_their_presence_and_direction():
    azimuths, classes = np.array([0, 30, 60, -30]), np.eye(2)[[0, 0, 0, 1]]  # The third repeats only the second.
    found = Sightings(np.zeros(4, int), to_vectors(azimuths, np.zeros(4)), np.array([0.6, 0.5, 0.1, 0.4]), classes)
    joined = found.distinct()
    assert joined.presence == pytest.approx([1 - 0.4 * 0.5 * 0.9, 0.4])
    assert to_angles(joined.direction)[0] == pytest.approx([17, -30], abs=0.5)


@pytest.mark.parametrize(("classes", "chosen"), [(["dog", "cat"], 0.25), (["dog", "unknown"], 0.45)])
def test_a_lower_threshold_wins_a_near_tie_unless_unknown_catches_the_rest(classes, chosen, monkeypatch):
    system = seldkit.RECIPES["spotlight"].build(classes)
    costs = iter({0.45: 0.15, 0.25: 0.151}.get(t, 0.16) for t in spotlight_system._NAMED_THRESHOLDS)
    monkeypatch.setattr(system, "score", lambda *_: SimpleNamespace(overall={"seld_score": next(costs)}))
    system.tune([])
    assert system.thresholds[0] == chosen


def test_fitted_confidence_matches_how_often_events_are_right():
    rng = np.random.default_rng(0)
    naming = rng.uniform(0.05, 0.95, 2000)
    candidates = [Candidate(0, 0, 10, 0, np.zeros((10, 3)), 0.9, value) for value in naming]
    verdicts = [(rng.random() < value, rng.random() < 0.7) for value in naming]
    named, located = confidence.confidences(candidates, confidence.fit_weights(candidates, verdicts, -1)).T
    assert np.abs(named - naming).max() < 0.05
    assert np.abs(located - 0.7).max() < 0.05


def test_a_sure_source_with_an_unsure_name_is_unknown():
    def labels(classes, presence, naming):
        candidate = Candidate(0, 0, 20, 0, np.tile([1.0, 0, 0], (20, 1)), presence, naming)
        return [event.label for event in seldkit.RECIPES["spotlight"].build(classes).events([candidate])]

    assert labels(["dog", "unknown"], 0.9, 0.9) == ["dog"]
    assert labels(["dog", "unknown"], 0.9, 0.1) == ["unknown"]
    assert labels(["dog", "unknown"], 0.3, 0.1) == labels(["dog", "cat"], 0.9, 0.1) == []


def test_muon_steps_as_far_in_weak_directions_as_in_strong_ones():
    matrix, bias = torch.nn.Parameter(torch.zeros(32, 40)), torch.nn.Parameter(torch.zeros(3))
    matrix.grad, bias.grad = torch.eye(32, 40) * torch.logspace(0, -1.5, 32)[:, None], torch.ones(3)
    Muon([matrix, bias], lr=0.1, weight_decay=0).step()
    assert matrix.diagonal().max() < 0.5 * matrix.diagonal().min() < 0
    assert bias.tolist() == pytest.approx([-0.1] * 3)


def test_muon_moves_matrices_of_one_shape_as_it_would_each_alone():
    gradients = torch.randn(2, 48, 32, generator=torch.Generator().manual_seed(0)) * torch.tensor([[[1]], [[100]]])
    together, alone = ([torch.nn.Parameter(torch.ones(48, 32)) for _ in gradients] for _ in range(2))
    for weight, gradient in zip(together + alone, [*gradients, *gradients], strict=True):
        weight.grad = gradient.clone()
    for weights in together, alone[:1], alone[1:]:
        Muon(weights, lr=0.1).step()
    torch.testing.assert_close(together, alone)
    assert not torch.allclose(*together)


def test_mixing_sets_in_over_the_first_epochs(data_2021, tmp_path):
    dataset = seldkit.open_dataset(data_2021)
    recipe = get_recipe("spotlight", {"mixing": 1, "rooms": 0, "batch_size": 40})
    system = recipe.build(dataset.classes)
    example = store_example(check_source(dataset, dataset.items[0]), system, tmp_path / "targets")
    drawing = excerpts.Excerpts([example], recipe, system.device)
    tables = (drawing.draw(np.random.default_rng(0), Reached(epochs / 40, epochs))[1] for epochs in (0, 4, 8))
    none, some, all_ = (int(table[:, :, 2:].flatten(1).any(dim=1).sum()) for table in tables)  # A crop has two slots.
    assert (none, 10 < some < 30, all_) == (0, True, 40)


def test_a_run_of_few_epochs_changes_the_timbre_less():
    def hidden_share(epochs_in_all):
        drawing = excerpts.Excerpts([], get_recipe("spotlight"), torch.device("cpu"))
        views, halfway = torch.ones(200, 64, 1), Reached(0.5, epochs_in_all / 2)
        return 1 - drawing.hide_bands(views, np.arange(200), np.random.default_rng(0), halfway).mean().item()

    assert hidden_share(40) == hidden_share(4) == pytest.approx(4 * hidden_share(1), rel=0.15)


@pytest.mark.parametrize(("epochs_in_all", "factor"), [(40, 1), (2, 2**0.5), (0.1, 2)])
def test_a_run_of_few_epochs_takes_larger_steps(epochs_in_all, factor, data_2021, tmp_path):
    dataset, recipe = seldkit.open_dataset(data_2021), get_recipe("spotlight", {"width": 8, "batch_size": 1})
    system = recipe.build(dataset.classes)
    [task] = system.tasks([store_example(check_source(dataset, dataset.items[0]), system, tmp_path / "targets")])
    learner = Learner(task, system, recipe, Accelerator())
    learner.step(np.random.default_rng(0), Reached(0.5, epochs_in_all / 2))
    assert learner.optimiser.param_groups[0]["lr"] == pytest.approx(factor * recipe.learning_rate / 2)


def test_training_from_clips(tmp_path, cli, few_scenes):
    clips = clip_folder(tmp_path / "clips")
    budget = "--epochs", 16, "--set", "batch_size=4"  # With fewer steps, the outcome depends on the seed.
    status, table, _ = cli("train", "spotlight", "--clips", clips, "--out", tmp_path / "model", *budget)
    model = seldkit.load(tmp_path / "model")
    assert (status, model.classes) == (0, ("high", "low", "unknown"))
    for name in CLASSES:
        score = model.history.class_scores[name]
        assert (score.training_clips, score.held_out_clips) == (2, 1)
        assert score.f_score > 0.5
        assert f"{score.f_score:.2f}" in next(line for line in table.splitlines() if line.startswith(name))
    assert_alike([e for e in model.detect(render(two_events(1), 3), RATE) if e.confidence > 0.5], two_events(1))
    assert "seldkit synth" in cli("train", "seldnet", "--clips", clips, "--out", tmp_path / "other")[2]
    assert "either --data" in cli("train", "spotlight", "--out", tmp_path / "other")[2]


def test_the_starting_models_other_classes_become_unknown(starter):
    classes = ("Clock", "bell", "unknown")
    recipe = starter.recipe.starting_from(starter.recipe, starter.classes, classes)
    system = recipe.build(classes).eval()
    inherit(system, starter.system, "starter")
    inputs = torch.randn(30, 64, VIEW_CHANNELS), torch.zeros(30), torch.arange(30), torch.eye(3).repeat(10, 1)
    theirs, own = (each.network(*inputs)[:, 1:].exp() for each in (starter.system, system))
    clock = theirs[:, starter.classes.index("clock")]
    torch.testing.assert_close(own[:, [0, 2]], torch.stack([clock, theirs.sum(dim=1) - clock], dim=1))
    assert starter.recipe.starting_from(starter.recipe, starter.classes, classes[:2]).other_classes == 0


def test_reflections_come_from_elsewhere_and_leave_a_possible_field():
    covariance = covariance_of(plane_wave(np.random.default_rng(0).normal(0, 0.1, RATE), 40, 20))
    reflected = excerpts._with_reflections(covariance, np.random.default_rng(1))
    beams = torch.randn(50, 4, generator=torch.Generator().manual_seed(0))
    assert (torch.tensordot(product_weights(beams, beams), reflected, 1) > -1e-4 * covariance[0]).all()
    errors = degrees_between(*to_angles(reflected[1:4].sum(dim=1).T), 40, 20)
    assert errors.std() > 2
    assert np.median(errors) < 45
