import pytest
from builders import own_folder, save_text

from seldkit import SeldkitError, open_dataset

MIX = "room1_mix001"


def folder_of(root, audio, labels, row="1,2,0,10,0\n"):
    for name in audio:
        save_text(root / f"{name}.wav", "")
    for name in labels:
        save_text(root / f"{name}.csv", row)
    return open_dataset(root)


def stems(dataset, split, fold=1):
    return [item.audio.stem for item in dataset.split(split, fold)]


def test_tau_2019_and_its_folds(tmp_path):
    names = [f"split{n}_ir0_ov1_1" for n in (1, 2, 3, 4)]
    audio = [f"{kind}_dev/{name}" for kind in ("foa", "mic") for name in names]
    audio += ["proj/asignal/DCASE2019/dataset/foa_eval/split0_1", "__MACOSX/foa_dev/._split1_ir0_ov1_1"]
    dataset = folder_of(tmp_path, audio, [f"metadata_dev/{name}" for name in names] + ["metadata_eval/split0_1"])
    assert (dataset.layout.name, dataset.input_format, dataset.classes[8]) == ("TAU 2019", "n3d", "cough")
    folds = [
        ["".join(stem[5] for stem in stems(dataset, s, fold)) for s in ("test", "val", "train")]
        for fold in (1, 2, 3, 4)
    ]
    assert folds == [["1", "2", "34"], ["2", "3", "14"], ["3", "4", "12"], ["4", "1", "23"]]
    assert dataset.split("eval")[0].labels == tmp_path / "metadata_eval" / "split0_1.csv"


@pytest.mark.parametrize(
    ("layout", "classes", "row", "splits"),
    [
        (
            "TAU-NIGENS 2020",
            14,
            "",
            {"train": f"fold3_{MIX}_ov1", "val": f"fold2_{MIX}_ov1", "test": f"fold1_{MIX}_ov2"},
        ),
        ("TAU-NIGENS 2021", 12, "", {s: f"dev-{s}/fold{n}_{MIX}" for s, n in (("train", 1), ("val", 5), ("test", 6))}),
        ("STARSS22", 13, "", {"train": f"dev-train-sony/fold3_{MIX}", "test": f"dev-test-tau/fold4_{MIX}"}),
        ("STARSS23", 13, ",250", {"train": f"dev-train-tau/fold3_{MIX}", "test": f"dev-test-sony/fold4_{MIX}"}),
    ],
)
def test_later_data_sets(tmp_path, layout, classes, row, splits):
    audio = [f"foa_dev/{name}" for name in splits.values()] + ["foa_eval/mix001"]
    labels = [f"metadata_dev/metadata_dev/{name}" for name in splits.values()]
    dataset = folder_of(tmp_path, audio, labels, f"1,2,0,10,0{row}\n")
    assert (dataset.layout.name, len(dataset.classes), dataset.input_format) == (layout, classes, "ambix")
    assert dataset.is_official
    for split, name in splits.items():
        (item,) = dataset.split(split)
        assert item.audio == tmp_path / "foa_dev" / f"{name}.wav"
        assert dataset.events(item)[0].azimuth == 10
    assert [item.labels for item in dataset.split("eval")] == [None]


@pytest.mark.parametrize(
    ("audio", "labels", "layout"),
    [
        ("foa_eval/mix001", ["metadata_eval/mix001"], "TAU-NIGENS 2020"),
        ("foa_eval/eval-test/mix001", ["metadata_eval/mix001"], "TAU-NIGENS 2021"),
        ("foa_eval/mix001", [], "STARSS23"),
    ],
)
def test_evaluation_sets_alone(tmp_path, audio, labels, layout):
    dataset = folder_of(tmp_path, [audio], labels)
    assert (dataset.layout.name, stems(dataset, "eval")) == (layout, ["mix001"])


def test_own_recordings_with_and_without_splits(tmp_path):
    flat = open_dataset(own_folder(tmp_path / "flat", ["a", "b"]))
    assert (flat.classes, flat.is_official) == (("high", "low"), False)
    assert stems(flat, "train") == stems(flat, "test") == ["a", "b"]
    split = open_dataset(own_folder(tmp_path / "split", ["Train/a", "validation/a", "test/a", "c"]))
    assert [stems(split, name) for name in ("train", "val", "test")] == [["a", "c"], ["a"], ["a"]]
    assert all(item.labels.parent == item.audio.parent for item in split.items)


def test_classes_txt_fixes_the_order_and_catches_a_typo(tmp_path):
    save_text(own_folder(tmp_path, ["a"]) / "classes.txt", "LOW\nhihg\n")
    dataset = open_dataset(tmp_path)
    assert dataset.classes == ("LOW", "hihg")
    with pytest.raises(SeldkitError, match=r"a\.csv, line \d: 'high' is not one of the classes"):
        dataset.events(dataset.items[0])


def test_faults_are_named(tmp_path):
    with pytest.raises(SeldkitError, match="no Ambisonic recordings"):
        folder_of(tmp_path / "1", [f"mic_dev/fold1_{MIX}"], [])
    with pytest.raises(SeldkitError, match="could be its labels"):
        folder_of(tmp_path / "2", ["audio/a"], ["anna/a", "ben/a"])
    with pytest.raises(SeldkitError, match=r"a\.csv: has class numbers"):
        _ = folder_of(tmp_path / "3", ["a"], ["a"]).classes
    dataset = folder_of(tmp_path / "4", [f"foa_dev/fold1_{MIX}"], [])
    with pytest.raises(SeldkitError, match=r"mix001\.wav: has no label file"):
        dataset.events(dataset.items[0])
    with pytest.raises(SeldkitError, match=r"no 'test' recordings\. It has: train"):
        dataset.require_split("test")
