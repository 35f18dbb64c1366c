import json
import resource
import shutil
import signal
import subprocess
import sys
import time

import numpy as np
import pytest
import torch
from builders import clip_folder, own_folder, render, save_audio, save_text, two_events

import seldkit
from seldkit import SeldkitError
from seldkit.audio import Recording
from seldkit.features import LogMelIntensity, RecordingFeatures
from seldkit.systems import hardware
from seldkit.systems.base import Reached
from seldkit.systems.recipes import get_recipe
from seldkit.training import fresh_scenes, loop, run
from seldkit.training.cache import cached_features
from seldkit.training.material import check_source, choose_sources, store_example

QUICK = {"window_s": 1, "batch_size": 8, "validations": 2}
SMALL_SPOTLIGHT = {"width": 16, "batch_size": 1, "validations": 1}


def train(data, out, recipe="seldnet", settings=QUICK, **options):
    return seldkit.train(recipe, data, out, settings=settings, progress=False, **{"epochs": 1, **options})


def weights(folder):
    return (folder / "weights.safetensors").read_bytes()


def interrupt(monkeypatch, after_steps):
    original, done = loop.Learner.step, []

    def step(*arguments):
        if len(done) == after_steps:
            monkeypatch.setattr(loop.Learner, "step", original)
            raise KeyboardInterrupt
        done.append(1)
        return original(*arguments)

    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    monkeypatch.setattr(loop.Learner, "step", step)


def test_a_model_learns_what_and_where(trained, data_2021):
    overall = seldkit.evaluate(trained, data_2021, progress=False).overall
    assert overall["f_score"] > 0.7
    assert overall["doa_error"] < 20
    assert sorted(path.name for path in trained.iterdir()) == ["model.json", "weights.safetensors"]
    assert (seldkit.load(trained).system.thresholds != 0.5).any()


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [
        ("residual-gru", QUICK | {"augmentation": "paper", "batch_size": 2, "coarse_share": 0.9}),
        ("transformer-1", QUICK | {"augmentation": "none", "intensity": "length", "coarse_share": 0.5}),
        ("conseq-foab", {"batch_size": 1, "validations": 1}),
        ("mldct32019", {"batch_size": 1, "validations": 1}),
        ("seldnet-2019", {"features": "logmel", "augmentation": "rotation+timbre", "batch_size": 2}),
    ],
)
def test_every_system_trains_saves_and_loads(tmp_path, recipe, settings):
    model = train(own_folder(tmp_path / "data", ["a"]), tmp_path / "model", recipe, settings)
    torch.manual_seed(0)
    untrained = dict(model.recipe.build(model.classes).named_parameters())
    assert all(not torch.equal(p, untrained[name]) for name, p in model.system.named_parameters() if p.dim() > 1)
    loaded, audio = seldkit.load(tmp_path / "model"), render(two_events(0), 1)
    torch.testing.assert_close(dict(loaded.system.named_buffers()), dict(model.system.named_buffers()))
    torch.testing.assert_close(loaded.system.state_dict(), model.system.state_dict())
    assert loaded.recipe == model.recipe
    assert loaded.detect(audio, 24_000) == model.detect(audio, 24_000)


@pytest.mark.parametrize(
    ("recipe", "settings"),
    [("seldnet", QUICK), ("conseq-fast", {"batch_size": 2, "validations": 2}), ("spotlight", SMALL_SPOTLIGHT)],
)
def test_a_resumed_run_ends_exactly_as_an_unbroken_one(data_2019, tmp_path, monkeypatch, recipe, settings):
    options = {"recipe": recipe, "settings": settings, "epochs": 1 if recipe == "conseq-fast" else 3}
    train(data_2019, tmp_path / "whole", **options)
    train(data_2019, tmp_path / "other", seed=1, **options)
    interrupt(monkeypatch, 4)
    with pytest.raises(KeyboardInterrupt):
        train(data_2019, tmp_path / "broken", **options)
    with pytest.raises(SeldkitError, match="has not finished"):
        seldkit.load(tmp_path / "broken")
    with pytest.raises(SeldkitError, match="differs in seed"):
        train(data_2019, tmp_path / "broken", seed=5, **options)
    train(data_2019, tmp_path / "broken", **options)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole") != weights(tmp_path / "other")


def test_a_resumed_run_from_clips_sees_the_same_fresh_scenes(tmp_path, monkeypatch, few_scenes):
    monkeypatch.setattr(fresh_scenes, "_USES", 0.5)
    options = {"clips": clip_folder(tmp_path / "clips"), "start_from": "scratch", "settings": SMALL_SPOTLIGHT}
    train(None, tmp_path / "whole", "spotlight", **options)
    interrupt(monkeypatch, 11)
    with pytest.raises(KeyboardInterrupt):
        train(None, tmp_path / "broken", "spotlight", **options)
    train(None, tmp_path / "broken", "spotlight", **options)
    monkeypatch.setattr(fresh_scenes, "_USES", 1000)
    train(None, tmp_path / "stale", "spotlight", **options)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole") != weights(tmp_path / "stale")


def test_a_checkpoint_that_cannot_be_written_leaves_the_last_one(data_2021, tmp_path, monkeypatch):
    interrupt(monkeypatch, 2)
    with pytest.raises(KeyboardInterrupt):
        train(data_2021, tmp_path / "broken", epochs=2)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1_000_000, limits[1]))
    try:
        with pytest.raises(OSError, match=r"state\.safetensors"):
            train(data_2021, tmp_path / "broken", epochs=2)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    for name in "broken", "whole":
        train(data_2021, tmp_path / name, epochs=2)
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


def test_a_killed_process_resumes(data_2021, tmp_path, cli):
    arguments = ["train", "seldnet", "--data", data_2021, "--out", tmp_path, "--epochs", "6", "--set", "window_s=1"]
    program = "from seldkit.training import loop; loop.CHECKPOINT_EVERY_S = 0; import seldkit.__main__"
    with subprocess.Popen([sys.executable, "-c", program, *arguments], stderr=subprocess.DEVNULL) as process:
        while process.poll() is None and not list(tmp_path.glob("*/state.safetensors")):
            time.sleep(0.01)
        process.kill()
    assert process.returncode == -signal.SIGKILL
    status, _, said = cli(*arguments)
    assert status == 0
    assert "Resuming at" in said
    assert "validation: ER" in said
    assert seldkit.load(tmp_path).history.epochs_done == {"accdoa": 6}


def test_the_schedule_fits_itself_to_the_minutes(data_2021, tmp_path, monkeypatch):
    clock, rates, original = [0.0], [], loop.Learner.step

    def step(learner, *arguments):
        loss = original(learner, *arguments)
        clock[0] += 15
        rates.append(learner.optimiser.param_groups[0]["lr"])
        return loss

    monkeypatch.setattr(loop.time, "monotonic", lambda: clock[0])
    monkeypatch.setattr(loop.Learner, "step", step)
    assert train(data_2021, tmp_path, epochs=None, minutes=1).history.learning_s == 60
    assert rates == pytest.approx(np.linspace(1e-3, 1e-7, 5)[:4])


@pytest.mark.parametrize(("keep", "kept"), [("best", 1), ("last", 3)])
def test_which_weights_are_kept(data_2021, tmp_path, monkeypatch, keep, kept):
    seen, original = [], run._score

    def score(system, references):
        seen.append(system.network.output.bias.detach().clone())
        scores = original(system, references)
        scores.overall["seld_score"] = 0.1 if len(seen) == 2 else 0.9
        return scores

    monkeypatch.setattr(run, "_score", score)
    model = train(data_2021, tmp_path, settings=QUICK | {"validations": 4, "keep": keep}, epochs=4)
    assert len(seen) >= 3
    assert [torch.equal(model.system.network.output.bias, bias) for bias in seen] == [
        n == kept for n in range(len(seen))
    ]


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: save_audio(data / "b.wav", np.full((72_000, 4), np.nan), subtype="FLOAT"), r"b\.wav: .*NaN"),
        (lambda data: save_text(data / "b.csv", "low,1,two,0,0"), r"b\.csv, line 1"),
        (lambda data: save_text(data / "b.csv", "low,1000,2000,0,0"), r"b\.csv: .*in seconds"),
        (lambda data: (data / "b.csv").unlink(), r"b\.wav: has no label file"),
    ],
)
def test_a_bad_file_stops_the_run_before_it_starts(tmp_path, spoil, message):
    spoil(own_folder(tmp_path / "data", ["a", "b", "c"]))
    with pytest.raises(SeldkitError, match=message):
        train(tmp_path / "data", tmp_path / "model")
    assert not (tmp_path / "model").exists()


def test_a_finished_model_is_replaced_only_on_request(trained, data_2021, tmp_path):
    folder = shutil.copytree(trained, tmp_path / "model")
    with pytest.raises(SeldkitError, match="already exists"):
        train(data_2021, folder)
    assert weights(folder) == weights(trained)
    train(data_2021, folder, overwrite=True)
    assert weights(folder) != weights(trained)


def test_several_folders_pool_their_classes_and_hold_out_validation(data_2021, tmp_path):
    own = own_folder(tmp_path / "own", ["a", "b", "c"])
    save_text(own / "a.csv", "LOW,0,1,0,0\nbell,1,2,0,0\n")
    model = train([data_2021, own], tmp_path / "model")
    assert model.classes == ("low", "high", "bell")
    assert (len(model.history.trained_on), len(model.history.validated_on)) == (8 + 2, 2 + 1)


def test_starting_from_a_model_keeps_its_skill_and_its_history(trained, data_2021, tmp_path):
    own = own_folder(tmp_path / "own", ["a", "b"])  # Its classes come in the other order.
    model = train(own, tmp_path / "model", settings=QUICK | {"learning_rate": 1e-6}, start_from=trained)
    parent = seldkit.load(trained)
    assert set(parent.history.trained_on) < set(model.history.trained_on)
    torch.testing.assert_close(
        model.system.network.blocks[0].layer.conv.weight, parent.system.network.blocks[0].layer.conv.weight
    )
    with pytest.raises(SeldkitError, match="another network"):
        train(own, tmp_path / "other", "transformer-2", start_from=trained)


@pytest.mark.parametrize(
    ("recipe", "settings", "splits"),
    [
        ("conseq-foa", {}, "34"),
        ("conseq-foa", {"splits": "submission"}, "1234"),
        ("conseq-foa1", {"splits": "submission"}, "234"),
    ],
)
def test_which_2019_splits_a_recipe_takes(data_2019, recipe, settings, splits):
    with run.progress_bars(False) as bars:
        training, _ = choose_sources([seldkit.open_dataset(data_2019)], run.get_recipe(recipe, settings), bars)
    assert {source.item.audio.name[5] for source in training} == set(splits)


def test_the_cache_follows_audio_format_and_settings_and_mends_itself():
    def cached(audio, input_format="ambix", intensity="energy"):
        recording = Recording(audio, 24_000, input_format)
        features = cached_features(LogMelIntensity(intensity), recording, recording.fingerprint())
        fresh = RecordingFeatures(LogMelIntensity(intensity), recording)
        torch.testing.assert_close(features.read(10, 99), fresh.read(10, 99), atol=1e-4, rtol=1e-3)
        return features.path

    audio = render(two_events(0), 1)
    assert len({cached(audio), cached(audio * 2), cached(audio, "n3d"), cached(audio, intensity="length")}) == 4
    written = cached(audio).stat().st_mtime_ns
    assert cached(audio).stat().st_mtime_ns == written
    cached(audio).write_bytes(b"cut")
    cached(audio)


@pytest.mark.parametrize(
    ("flags", "expected"), [({"avx2": True}, False), ({"avx512_f": True}, False), ({"amx_bf16": True}, True)]
)
def test_bfloat16_only_where_the_cpu_computes_in_it(monkeypatch, flags, expected):
    monkeypatch.setattr(torch.cpu, "get_capabilities", lambda: flags)
    monkeypatch.setattr(torch.backends.mkldnn, "is_available", lambda: True)
    monkeypatch.setattr(torch.ops.mkldnn, "_is_mkldnn_bf16_supported", lambda: True, raising=False)
    assert hardware.has_fast_bfloat16.__wrapped__("cpu") is expected


@pytest.mark.parametrize("recipe", ["seldnet", "transformer-2", "conseq-fast"])
def test_training_in_bfloat16(tmp_path, recipe):
    settings = {"batch_size": 1} if recipe == "conseq-fast" else {"window_s": 1, "batch_size": 2}
    data = own_folder(tmp_path / "data", ["a"])
    half, full = (train(data, tmp_path / kind, recipe, settings, precision=kind) for kind in ("bfloat16", "float32"))
    assert weights(tmp_path / "bfloat16") != weights(tmp_path / "float32")
    torch.testing.assert_close(half.system.state_dict(), full.system.state_dict(), atol=0.05, rtol=0.05)


@pytest.mark.parametrize("name", ["seldnet", "seldnet-2019", "conseq-fast"])
def test_batches_are_augmented_on_the_networks_device(data_2019, tmp_path, name):
    """PyTorch's device without data stands in for a GPU: it too refuses to compute with tensors of the CPU."""
    settings = {"augmentation": "rotation+timbre+room"} | ({"features": "logmel"} if name == "seldnet-2019" else {})
    dataset = seldkit.open_dataset(data_2019)
    system = get_recipe(name, settings).build(dataset.classes)
    example = store_example(check_source(dataset, dataset.items[0]), system, tmp_path / "targets")
    for task in system.to("meta").tasks([example]):
        assert task.draw(np.random.default_rng(0), Reached(0, 0)).inputs[0].is_meta
    assert system.training_frames(example, 0, 10).is_meta


def test_cross_validation_prints_the_papers_tables_and_reuses_finished_folds(data_2019, tmp_path, cli):
    arguments = ["crossval", "seldnet", "--data", data_2019, "--out", tmp_path, "--set", "window_s=1", "--epochs"]
    status, printed, _ = cli(*arguments, 1, "--json")
    views = {name: list(view) for name, view in json.loads(printed).items() if name != "edition"}
    assert views == {
        "by_split": ["train", "val", "test"],
        "by_fold": ["1", "2", "3", "4"],
        "by_overlap": ["ov1", "ov2"],
    }
    assert len({tuple(seldkit.load(tmp_path / f"fold{n}").history.trained_on) for n in (1, 2, 3, 4)}) == 4
    status, printed, said = cli(*arguments, 1, "--fold", 2)
    assert (status, "Training" in said, "frame recall" in printed) == (0, False, True)
    assert "other settings" in cli(*arguments, 2)[2]
