import json
import shutil

import numpy as np
import pytest
from builders import own_folder, render, save_audio, save_text, two_events

import seldkit
from seldkit import SeldkitError


def evaluate(*arguments, **options):
    return seldkit.evaluate(*arguments, progress=False, **options)


@pytest.mark.parametrize("edition", [2019, 2020, 2021, 2023])
def test_evaluate_equals_detect_then_score(trained, data_2021, tmp_path, cli, edition):
    options = "--split", "test", "--edition", edition, "--json"
    direct = json.loads(cli("evaluate", trained, "--data", data_2021, *options, "--official-frames")[1])
    cli(
        "detect",
        data_2021,
        "--split",
        "test",
        "--model",
        trained,
        "--format",
        f"dcase{edition}",
        "--out",
        tmp_path / "pred",
    )
    dataset = seldkit.open_dataset(data_2021)
    for item in dataset.split("test"):
        seldkit.write_events(tmp_path / "ref" / item.labels.name, two_events(int(item.labels.stem[-1]) + 10))
    classes = "--classes", data_2021 / "classes.txt"
    via_files = json.loads(cli("score", tmp_path / "ref", tmp_path / "pred", *options, *classes)[1])
    assert direct["edition"] == edition
    assert direct["overall"]["f_score"] > 0.5
    assert direct["overall"] == pytest.approx(via_files["overall"], abs=0.02 if edition == 2019 else 1e-6)
    assert list(direct["breakdown"]["room"]) == ["1", "2", "3"]


@pytest.mark.parametrize(("split", "use"), [("train", "trained"), ("val", "validated")])
def test_seen_recordings_cannot_pass_for_a_test_even_renamed(trained, data_2021, tmp_path, split, use):
    own_folder(tmp_path, ["new", "old"])
    shutil.copy(seldkit.open_dataset(data_2021).split(split)[0].audio, tmp_path / "old.wav")
    with pytest.raises(SeldkitError, match=rf"old\.wav: the model was {use} on"):
        evaluate(trained, tmp_path)
    assert evaluate(trained, data_2021, split=split).files > 1


def test_own_data_is_scored_whole_over_its_own_classes(trained, tmp_path):
    save_audio(tmp_path / "long.wav", np.concatenate([np.zeros((62 * 24_000, 4)), render(two_events(50), 3)]))
    low = next(event for event in two_events(50) if event.label == "low")
    save_text(
        tmp_path / "long.csv", f"Low,{low.start + 62},{low.end + 62},{low.azimuth},{low.elevation}\nbell,1,2,0,0\n"
    )
    scores = evaluate(trained, tmp_path)
    assert scores.class_names == ("bell", "Low")
    assert scores.breakdown["class"]["bell"]["misses"] == 1
    assert scores.breakdown["class"]["Low"]["references"] == 2
    assert scores.dropped["late_reference_rows"] == 0
    assert scores.dropped["other_class_prediction_rows"] > 0


def test_what_cannot_be_evaluated(trained, data_2021, tmp_path):
    with pytest.raises(SeldkitError, match="distances"):
        evaluate(trained, data_2021, edition=2024)
    save_text(own_folder(tmp_path, ["a"]) / "a.csv", "bell,1,2,0,0")
    with pytest.raises(SeldkitError, match="none of its classes"):
        evaluate(trained, tmp_path)


def test_every_reference_needs_a_prediction_and_the_reverse(data_2021, tmp_path):
    shutil.copytree(data_2021 / "metadata_dev" / "dev-test", tmp_path, dirs_exist_ok=True)
    with pytest.raises(SeldkitError, match=r"fold1_room1_mix000\.csv: has no prediction.*--split"):
        seldkit.score(data_2021, tmp_path, 2021)
    scores = seldkit.score(data_2021, tmp_path, 2021, split="test")
    assert (scores.files, scores.class_names, scores.overall["f_score"]) == (3, ("low", "high"), pytest.approx(1))
    save_text(tmp_path / "stray.csv", "")
    with pytest.raises(SeldkitError, match=r"stray\.csv: has no reference"):
        seldkit.score(data_2021, tmp_path, 2021, split="test")


@pytest.mark.parametrize("edition", [2020, 2021, 2022, 2023])
def test_polar_and_cartesian_predictions_score_alike(tmp_path, edition):
    reference = save_text(tmp_path / "ref.csv", "1,2,0,80,0\n12,2,0,0,30\n")
    polar = save_text(tmp_path / "polar.csv", "1,2,0,90,0\n12,2,0,0,90\n")
    end = ",0" * (edition == 2023)
    cartesian = save_text(tmp_path / "cartesian.csv", f"1,2,0,0,0.3,0{end}\n12,2,0,0,0,7{end}\n")
    one, other = (seldkit.score(reference, path, edition) for path in (polar, cartesian))
    assert one.overall == pytest.approx(other.overall)
    assert one.breakdown["class"][one.class_names[2]]["doa_error"] == pytest.approx(35)


def test_event_tables_bring_their_own_classes(tmp_path):
    reference = save_text(tmp_path / "ref.csv", "owl,0,2,0,0\nfox,3,4,0,0\n")
    scores = seldkit.score(reference, save_text(tmp_path / "pred.csv", "OWL,0,2,5,0\n"), 2022)
    assert dict(zip(scores.class_names, scores.per_class["f_score"], strict=True)) == pytest.approx(
        {"fox": 0, "owl": 1}
    )
