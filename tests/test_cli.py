import json
import re
import shutil

import numpy as np
import pytest
import soxr
from builders import render, save_audio, save_text, two_events

import seldkit
from seldkit import demo
from seldkit.geometry import degrees_between


@pytest.fixture
def take(tmp_path):
    return save_audio(tmp_path / "take.wav", render(two_events(77), 3))


def is_near(event, label, azimuth, elevation):
    return event["label"] == label and degrees_between(event["azimuth"], event["elevation"], azimuth, elevation) < 20


def records(printed):
    return [json.loads(line) for line in printed.splitlines()]


def test_the_demo_finds_what_it_made(cli):
    status, printed, _ = cli("demo")
    assert status == 0
    assert printed.count("azimuth") == 2
    found = seldkit.load().detect(demo.make_recording(), demo.RATE_HZ)
    for true in demo.EVENTS:
        during = [e for e in found if e.start < true.end and e.end > true.start]
        best = max(during, key=lambda event: event.confidence * (event.end - event.start))
        assert best.label == (true.label if true.label in seldkit.load().classes else "unknown")
        assert degrees_between(best.azimuth, best.elevation, true.azimuth, true.elevation) < 20


def test_the_bundled_seldnet_places_a_real_cough(cli, shared):
    path = shared / "recordings" / "tau2019" / "foa_dev" / "split1_ir0_ov1_1.wav"
    printed = cli("detect", path, "--model=seldnet", "--input-format", "n3d", "--format", "jsonl")[1]
    assert is_near(max(records(printed), key=lambda event: event["confidence"]), "cough", -10, -10)
    assert cli("detect", path, "--model=seldnet", "--format=jsonl")[1] == printed  # Its folder and name say N3D.


def test_jsonl_is_the_same_for_another_rate_level_and_convention(cli, trained, tmp_path):
    true = two_events(77)
    w, y, z, x = render(true, 3).T
    paths = {
        "ambix": save_audio(tmp_path / "a.wav", np.stack([w, y, z, x], axis=1), subtype="FLOAT"),
        "fuma": save_audio(
            tmp_path / "b.flac",
            soxr.resample(np.stack([w / 2**0.5, x, y, z], 1) / 30, 24_000, 44_100),
            44_100,
            subtype="PCM_24",
        ),
    }
    one, other = (
        records(cli("detect", p, "--model", trained, "--input-format", f, "--format", "jsonl")[1])
        for f, p in paths.items()
    )
    assert list(one[0]) == ["file", "label", "start", "end", "azimuth", "elevation", "confidence", "path"]
    assert {event["label"] for event in one} == {"low", "high"}
    one, other = ([event for event in found if event["confidence"] > 0.3] for found in (one, other))  # not borderline
    assert one
    for a, b in zip(one, other, strict=True):
        assert is_near(a, b["label"], b["azimuth"], b["elevation"])
        assert (a["start"], a["end"]) == pytest.approx((b["start"], b["end"]), abs=0.11)


def test_out_writes_tables_that_read_back_and_never_overwrites(cli, trained, take):
    arguments = "detect", take, "--model", trained, "--out", take.parent
    labels = save_text(take.with_suffix(".csv"), "my labels")
    status, _, said = cli(*arguments)
    assert (status, labels.read_text(), "--overwrite" in said) == (1, "my labels", True)
    assert cli(*arguments, "--overwrite")[0] == 0
    assert [e.label for e in seldkit.read_events(labels)] == [e.label for e in seldkit.load(trained).detect(take)]


def test_one_bad_file_does_not_lose_the_others(cli, trained, take):
    status, printed, said = cli("detect", take.with_name("gone.wav"), take, take, "--model", trained, "--format", "csv")
    assert (status, printed.count("file,label"), "take.wav,low" in printed) == (1, 1, True)
    assert "gone.wav: no such file" in said


def test_digital_silence_has_no_events():
    assert seldkit.load().detect(np.zeros((48_000, 4)), 24_000) == []


def test_markup_in_a_name_stays_text(cli, trained, take):
    path = take.rename(take.with_name("[bold]\x1b[2J.wav"))
    assert "[bold]\N{REPLACEMENT CHARACTER}[2J.wav" in cli("detect", path, "--model", trained)[1]


def test_score_names_the_edition_and_what_it_dropped(cli, tmp_path):
    labels = save_text(tmp_path / "a.csv", "1,2,0,10,0\n700,2,0,10,0\n")
    status, printed, said = cli("score", labels, labels, "--edition", 2021, "--breakdown")
    assert (status, "Edition 2021" in printed, "wrong place" in printed) == (0, True, True)
    assert "1 reference rows lie past" in said


def test_recipes_lists_names_and_settings(cli):
    assert all(name in cli("recipes")[1] for name in seldkit.RECIPES)
    assert ["feed_forward", "2048"] in [line.split()[:2] for line in cli("recipes", "transformer-4")[1].splitlines()]


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train nothing --data d --out o", "Choose from spotlight"),
        ("train seldnet --data d --out o", "d: no such folder"),
        ("train seldnet --data d --out o --set colour=red", "no setting 'colour'"),
        ("train seldnet --data d --out o --set batch_size=0", "batch_size: .* greater than"),
        ("train seldnet --data d --out o --set batch_size", "KEY=VALUE"),
        ("train conseq-foa --data d --out o --set augmentation=rotation", "needs networks=fast"),
        ("train seldnet --data d --out o --minutes 1 --epochs 1", "not both"),
        ("train seldnet --data d --out o --minutes nan", "more than 0"),
        ("detect a.wav --model nothing", "not a model"),
        ("detect a.wav b.wav --format dcase2021", "Add --out"),
        ("detect x/a.wav y/a.flac --out o", "a second recording"),
        ("score a b --edition 2018", "no edition 2018"),
        ("score a b --edition 2021", "a: no such file"),
        ("download nothing d", "Choose from tau2019"),
    ],
)
def test_mistakes_get_a_short_message(cli, tmp_path, monkeypatch, command, message):
    monkeypatch.chdir(tmp_path)
    status, printed, said = cli(*command.split())
    assert (status, printed, said.count("\n")) == (1, "", 1)
    assert re.search(message, said)
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "spoil", "message"),
    [
        ("model.json", lambda data: data[:100], "model.json: damaged"),
        ("model.json", lambda data: data.replace(b'"format_version": 1', b'"format_version": 99'), "newer format 99"),
        ("weights.safetensors", lambda data: data[:-100], "weights.safetensors: damaged"),
    ],
)
def test_a_spoiled_model_is_named(trained, tmp_path, name, spoil, message):
    path = shutil.copytree(trained, tmp_path / "model") / name
    path.write_bytes(spoil(path.read_bytes()))
    with pytest.raises(seldkit.SeldkitError, match=message):
        seldkit.load(path.parent)


def test_the_version_is_shown(cli):
    assert cli("--version")[:2] == (0, f"seldkit {seldkit.__version__}\n")
