import numpy as np
import pytest
import torch
from builders import CLASSES, render, two_events

import seldkit
from seldkit import Event
from seldkit.audio import Recording
from seldkit.features import RecordingFeatures
from seldkit.geometry import to_vectors
from seldkit.systems.base import Reached
from seldkit.systems.consecutive.counts import valid_counts
from seldkit.systems.consecutive.fast_networks import Counter
from seldkit.systems.consecutive.parts import event_spans, event_targets, frame_targets, subtask_targets, training_spans
from seldkit.systems.recipes import get_recipe
from seldkit.systems.windows import WindowReader

ELEVEN = [str(n) for n in range(11)]


def test_table_1_parameter_counts():
    networks = seldkit.RECIPES["conseq-foa"].build(ELEVEN).subtasks
    counts = {name: sum(p.numel() for p in network.parameters()) for name, network in networks.items()}
    assert counts == {"noas": 573_281, "doa1": 755_267, "doa2": 592_707, "class": 573_451}
    # The paper counts one bias a gate, and the running statistics of the batch norms.
    second_biases = {
        n: sum(p.numel() for k, p in net.named_parameters() if "bias_hh" in k) for n, net in networks.items()
    }
    assert [counts[name] - second_biases[name] + 3 * 2 * 64 for name in counts] == [572_129, 753_603, 591_555, 572_299]


def test_the_papers_schedules():
    recipe = seldkit.RECIPES["conseq-foa"]
    networks = recipe.build(ELEVEN).subtasks
    assert [recipe.epochs * network.epochs_factor for network in networks.values()] == [500, 1000, 1000, 500]
    for name in "noas", "class":
        assert [networks[name].schedule(Reached(epoch / 500, epoch)) for epoch in (4, 5, 499)] == [1, 0.95, 0.95**99]
    assert networks["doa1"].schedule(Reached(0.9, 900)) == networks["doa2"].schedule(Reached(0.9, 900)) == 1


def test_only_conseq_foab_has_classes_that_compete():
    logits = torch.zeros(1, 1, 11)
    totals = [
        seldkit.RECIPES[n].build(ELEVEN).subtasks["class"].answer(logits).sum() for n in ("conseq-foa", "conseq-foab")
    ]
    assert totals == pytest.approx([5.5, 1])


def test_each_network_trains_on_its_own_parts():
    events = [
        Event.still("low", 0.2, 1, 0, 0),
        Event.still("high", 0.6, 1.4, 90, 0),
        Event.still("low", 1.4, 1.6, 0, 0),
    ]
    targets = frame_targets(events, CLASSES, 100)
    spans = {name: list(training_spans(name, targets)) for name in ("noas", "doa1", "doa2", "class")}
    assert spans == {
        "noas": [(0, 100, 0)],
        "doa1": [(10, 30, 0), (50, 70, 0), (70, 80, 0)],
        "doa2": [(30, 50, 0), (30, 50, 1)],
        "class": [(10, 30, 0), (30, 50, 0), (50, 70, 0), (70, 80, 0)],
    }
    count, onset = subtask_targets("noas", targets, 0, 2).T
    assert count[[5, 20, 40, 69, 70]].tolist() == [0, 1, 2, 1, 1]
    assert onset.nonzero().flatten().tolist() == [10, 30, 70]
    front, left = to_vectors([0, 90], [0, 0])
    for slot, sought_and_known in enumerate([[*front, *left], [*left, *front]]):
        assert subtask_targets("doa2", targets[30:50], slot, 2)[0].tolist() == pytest.approx(sought_and_known)
    assert [subtask_targets("class", targets[a : a + 5], 0, 2)[0].tolist() for a in (10, 30, 50)] == [
        [1, 0],
        [1, 1],
        [0, 1],
    ]


def test_the_steered_classifier_trains_on_whole_events_through_their_duos():
    targets = frame_targets([Event.still("low", 0.2, 1, 0, 0), Event.still("high", 0.6, 1.9, 90, 0)], CLASSES, 100)
    assert list(event_spans(targets, 8)) == [(2, 58, 1), (22, 100, 2)]
    second = event_targets(targets, 2, len(CLASSES))
    assert second[:, :2].tolist() == [[0, 30 <= frame < 95] for frame in range(100)]
    torch.testing.assert_close(second[:, 2:], torch.tensor([0.0, 1, 0]).expand(100, 3))


@pytest.mark.parametrize(("sources", "onset", "rises"), [(1, -9, 0), (1, 9, 1), (2, -9, 0), (2, 9, 1)])
def test_an_onset_makes_the_count_rise_although_another_event_ends_there(sources, onset, rises):
    logits = torch.tensor([9.0, 9 if sources == 2 else -9, -9]).repeat(1, 100, 1)
    logits[0, 48:53, 2] = onset
    counts = valid_counts(Counter(0).answer(logits)[0, :, 0].numpy(), 5)
    assert (np.diff(counts[25:75]) > 0).sum() == rises


def test_the_two_branch_loss_ignores_the_angles_of_silent_classes():
    network = seldkit.RECIPES["seldnet-2019"].build(CLASSES).network
    target = torch.tensor([[[[1.0, 0.5, 0], [0, 0, 0]]]])
    output = torch.tensor([[[[0.0, 0.7, 0], [0, 3, 3]]]])
    assert network.loss(output, target).item() == pytest.approx(np.log(2) + 50 * 0.2**2 / 4)


def test_mldct32019_adds_a_gate_and_lstms():
    network = seldkit.RECIPES["mldct32019"].build(ELEVEN).network
    assert [m.out_features for m in network.gate.modules() if isinstance(m, torch.nn.Linear)] == [1, 4]
    assert sum(isinstance(m, torch.nn.LSTM) for m in network.modules()) == 2
    assert {m.p for m in network.modules() if isinstance(m, torch.nn.Dropout)} == {0.2}


@pytest.mark.parametrize(
    ("span", "margin"), [(range(7, 8), 0), (range(129), 0), (range(900, 2200), 0), (range(2200), 32)]
)
def test_windows_answer_for_every_frame_once(span, margin):
    system = get_recipe("conseq-fast", {"level": "absolute"}).build(CLASSES)
    features = RecordingFeatures(system.front_end, Recording(render([], 44), 24_000))
    lengths = []

    def first_value(batch):
        lengths.append(batch.shape[2])
        return batch[:, 0, :, 0]

    answers = WindowReader(system, features).run(first_value, span, 128, margin)
    torch.testing.assert_close(answers, features.read(span.start, span.stop)[:, 0, 0])
    assert max(lengths) <= 128


def test_the_fast_ensemble_learns_a_small_set(data_2019, tmp_path):
    settings = {"batch_size": 4, "validations": 1, "augmentation": "rotation", "dropout": 0, "learning_rate": 0.01}
    seldkit.train("conseq-fast", data_2019, tmp_path, epochs=45, settings=settings, progress=False)
    model = seldkit.load(tmp_path)
    overall = seldkit.evaluate(model, data_2019, progress=False).overall
    assert overall["f_score"] > 0.9
    assert overall["doa_error"] < 5
    assert overall["frame_recall"] > 0.9
    (event,) = model.detect(render([Event.still("low", 0, 1, 70, 20)], 1), 24_000)
    assert (event.label, event.azimuth, event.elevation) == ("low", 70, 20)
    assert event.end - event.start > 0.5


@pytest.mark.parametrize("name", ["conseq-foab", "conseq-fast", "mldct32019"])
def test_any_length_works_and_digital_silence_has_no_events(name):
    torch.manual_seed(0)
    recipe = seldkit.RECIPES[name]
    model = seldkit.Model(recipe, recipe.build(CLASSES).eval(), None)
    for key, parameter in model.system.named_parameters():
        if key.endswith(("noas.output.bias", "activity.2.bias")):
            parameter.data += 2  # Always claims sound.
    assert model.detect(np.zeros((12_000, 4)), 24_000) == []
    for samples in 1, 24_001:
        events = model.detect(render(two_events(0), 3)[:samples], 24_000)
        assert all(0 <= event.start < event.end <= samples / 24_000 for event in events)
    assert max(event.end for event in events) > 1
