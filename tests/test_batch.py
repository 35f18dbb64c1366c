import json
import os
import resource
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import soundfile
import torch
from builders import dcase_folder, own_folder, save_audio, save_bwf, save_text

import seldkit
from seldkit import SeldkitError, demo, detect_files, open_dataset
from seldkit.audio import Recording

CLIP = demo.make_recording()[120_000:168_000]  # two seconds of the chainsaw
RAIN = demo.make_recording()[24_000:72_000]  # In two seconds, a broad spectrum shows its format more surely.
FUMA, FUMA_CLIP = (audio[:, [0, 3, 1, 2]] * [0.5**0.5, 1, 1, 1] for audio in (RAIN, CLIP))


@pytest.fixture(scope="module")
def model():
    return seldkit.load("seldnet")


@pytest.fixture
def takes(tmp_path):
    for index, name in enumerate("abcd"):
        save_audio(tmp_path / "takes" / f"{name}.wav", CLIP[index * 1000 :])
    return tmp_path / "takes"


def statuses(*arguments, **options):
    return "".join(outcome.status[0] for outcome in detect_files(*arguments, progress=False, **options))


def results(folder):
    return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}


def test_a_second_run_does_only_what_is_missing(model, takes, tmp_path):
    out = tmp_path / "out"
    save_text(takes / "b.wav", "not audio")
    assert statuses(model, takes, out) == "dfdd"
    save_audio(takes / "b.wav", CLIP)
    first = results(out)
    (out / "d.csv").unlink()
    assert statuses(model, takes, out) == "sdsd"
    assert first.items() < results(out).items()
    assert b",chainsaw," in first["a.csv"]


@pytest.mark.parametrize("name", ["starter", "seldnet"])
def test_recordings_on_two_cores_keep_their_order_and_their_events(name, tmp_path):
    model, usual = seldkit.load(name), torch.get_num_threads()
    paths = [tmp_path / f"{index}x.wav" for index in range(20)]
    for index, path in enumerate(paths):
        repeats = 11 if index in (0, 17, 18) else 1  # too long for a group
        save_audio(path, np.tile(CLIP, (repeats, 1))[index * 1000 :])
    torch.set_num_threads(2)
    try:
        outcomes = detect_files(model, paths, progress=False)
        assert torch.get_num_threads() == 2
    finally:
        torch.set_num_threads(usual)
    for outcome, path in zip(outcomes, paths, strict=True):
        ends = [event.end for event in model.detect(path)]
        assert [event.end for event in outcome.events] == pytest.approx(ends, abs=0.01)
        assert ends


@pytest.mark.parametrize("name", ["starter", "seldnet"])
def test_the_rest_of_its_group_does_not_change_a_short_recording(name):
    model = seldkit.load(name, precision="bfloat16")
    recordings = [Recording(np.tile(CLIP, (repeats, 1)), 24_000) for repeats in (3, 1, 2, 3, 1)]
    for recording, together in zip(recordings, model.detect_short(recordings), strict=True):
        [alone] = model.detect_short([recording])
        assert [e.confidence for e in together] == pytest.approx([e.confidence for e in alone], abs=2e-6)
        assert alone


def test_a_short_file_is_decoded_once(model, tmp_path, monkeypatch):
    path, decoded, read = save_audio(tmp_path / "a.flac", CLIP), [], soundfile.SoundFile.read

    def counting(*arguments, **options):
        decoded.append(len(samples := read(*arguments, **options)))
        return samples

    monkeypatch.setattr(soundfile.SoundFile, "read", counting)
    assert statuses(model, path) == "d"
    assert sum(decoded) == len(CLIP)


def test_only_a_fault_in_a_used_channel_of_a_short_file_counts(model, tmp_path):
    path = tmp_path / "a.wav"
    triangle = save_text(tmp_path / "array.toml", "positions_m = [[0.03, 0, 0], [0, 0.03, 0], [-0.03, 0, 0]]")
    soundfile.write(path, np.pad(CLIP[:, :3], ((0, 0), (0, 1)), constant_values=np.nan), 24_000, "FLOAT")
    assert statuses(model, path, array=triangle, channels=[1, 2, 3]) == "d"
    [refused] = detect_files(model, path, array=triangle, channels=[1, 2, 4], progress=False)
    assert "not numbers" in refused.message


@pytest.mark.parametrize("change", ["result", "audio", "model", "format", "option"])
def test_no_other_file_passes_for_finished(model, takes, tmp_path, change):
    audio, out, options = takes / "a.wav", tmp_path / "out", {}
    assert statuses(model, audio, out) == "d"
    if change == "result":
        (out / "a.csv").write_bytes((out / "a.csv").read_bytes()[:-5])
    elif change == "audio":  # of the same size and date
        changed_ns = audio.stat().st_mtime_ns
        os.utime(save_audio(audio, -CLIP), ns=(changed_ns, changed_ns))
    elif change == "model":
        model = seldkit.load("seldnet")
        next(model.system.parameters()).data += 1e-3
    else:
        options = {"output_format": "dcase2021"} if change == "format" else {"mounting": "upside-down"}
    before = results(out)
    with pytest.raises(SeldkitError, match=r"a\.csv already exists.*--overwrite"):
        statuses(model, audio, out, **options)
    assert results(out) == before
    assert statuses(model, audio, out, overwrite=True, **options) + statuses(model, audio, out, **options) == "ds"


@pytest.mark.parametrize("step", ["fsync", "replace"])
def test_a_run_that_dies_while_writing_is_completed_by_the_next(model, takes, tmp_path, monkeypatch, step):
    def die_at_the_second(*arguments, done=getattr(os, step), calls=[]):  # noqa: B006, B008
        done(*arguments)
        calls.append(None)
        if len(calls) == 2:
            shutil.copytree(tmp_path / "whole", tmp_path / "killed")  # as a kill leaves it, with no cleaning up

    with monkeypatch.context() as patch:
        patch.setattr(os, step, die_at_the_second)
        statuses(model, takes, tmp_path / "whole")
    assert statuses(model, takes, tmp_path / "killed") == {"fsync": "sddd", "replace": "ssdd"}[step]
    assert results(tmp_path / "killed") == results(tmp_path / "whole")


@pytest.mark.parametrize("limit_bytes", [20, 100])
def test_failing_writes_leave_nothing_that_looks_whole(model, takes, tmp_path, limit_bytes):
    usual = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (limit_bytes, usual[1]))
    try:
        outcomes = detect_files(model, takes, tmp_path / "out", output_format="jsonl", progress=False)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, usual)
    assert all("cannot write" in outcome.message for outcome in outcomes)
    assert not results(tmp_path / "out")
    assert [statuses(model, takes, tmp_path / "out", output_format="jsonl") for _ in range(2)] == ["dddd", "ssss"]


def test_two_launched_processes_equal_one_though_a_file_is_bad(model, takes, tmp_path):
    for name in "a.wav", "c.wav":  # The first process fails at once, while the second still has work.
        save_text(takes / name, "not audio")
    save_audio(takes / "d.wav", np.tile(CLIP, (30, 1)))
    statuses(model, takes, tmp_path / "one")
    launcher = "-m torch.distributed.run --nproc-per-node 2 --rdzv-backend c10d --rdzv-endpoint 127.0.0.1:0"
    command = f"{launcher} --local-addr 127.0.0.1 -m seldkit detect --model seldnet --out".split()
    launched = subprocess.run(
        [sys.executable, *command, tmp_path / "two", takes], capture_output=True, text=True, timeout=120
    )
    assert launched.returncode != 0
    assert "Process 2 of 2 takes 2 of 4" in launched.stderr
    assert set(results(tmp_path / "two")) == {"b.csv", "d.csv"}
    assert results(tmp_path / "two") == results(tmp_path / "one")
    assert statuses(model, takes, tmp_path / "two") == "fsfs"


def test_a_recorder_s_card_gives_one_result_a_take(model, tmp_path):
    for folder in "1", "2":
        save_audio(tmp_path / "card" / folder / "take.wav", CLIP)
    for name, channel in zip("WYZX", CLIP.T, strict=True):
        save_audio(tmp_path / "card" / "1" / f"mono_{name}.wav", channel)
    outcomes = detect_files(model, tmp_path / "card", tmp_path / "out", output_format="raven", progress=False)
    names = [outcome.result.relative_to(tmp_path / "out") for outcome in outcomes]
    assert names == [Path(f"{name}.selections.txt") for name in ("1/mono", "1/take", "2/take")]
    assert len({outcome.result.read_text() for outcome in outcomes}) == 1


def test_the_command_s_input_options_clock_and_bearing(cli, tmp_path):
    stored = np.c_[CLIP[:, :2], FUMA_CLIP * [1, 1, -1, -1]]
    halves = [
        save_bwf(tmp_path / name, half) for name, half in zip(("z.wav", "a.wav"), np.split(stored, 2), strict=True)
    ]
    options = "--join --channels 3-6 --input-format fuma --mounting upside-down --heading 350 --clock --model seldnet"
    status, printed, said = cli("detect", *halves, *options.split(), "--format", "jsonl")
    event = max(map(json.loads, printed.splitlines()), key=lambda event: event["confidence"])
    assert (status, event["label"], event["clock"]) == (0, "chainsaw", f"2024-05-17T10:00:{event['start']:06.3f}")
    assert (event["azimuth"], event["bearing"]) == pytest.approx((-100, 90), abs=15)
    assert "read as fuma (as asked); joined from z.wav, a.wav; channels 3,4,5,6 of 6; mounted upside-down" in said
    for form in "table", "csv", "raven":
        printed = cli("detect", *halves, *options.split(), "--format", form)[1]
        assert event["clock"] in printed
        assert "bearing" in printed.lower()
    assert "\tchainsaw (az " in cli("detect", *halves, *options.split(), "--format", "audacity")[1]


@pytest.mark.skipif(sys.platform != "linux", reason="other systems allow no such name")
def test_a_name_that_is_not_utf_8(model, takes, tmp_path):
    (takes / "a.wav").rename(takes / os.fsdecode(b"caf\xe9.wav"))
    assert [statuses(model, takes, tmp_path / "out") for _ in range(2)] == ["dddd", "ssss"]


def test_a_misread_stops_its_file_alone(cli, takes):
    save_audio(takes / "b.wav", FUMA)
    status, printed, said = cli("detect", takes, "--format", "csv", "--model", "seldnet")
    assert (status, "b.wav" in printed, "d.wav,chainsaw" in printed) == (1, False, True)
    assert "b.wav: does not look like ambix" in said
    assert "a.wav: read as ambix (the default); the audio fits." in said


def test_own_data_with_an_odd_recording_is_refused(tmp_path):
    odd = own_folder(tmp_path, "abc") / "b.wav"
    save_audio(odd, np.tile(CLIP * [0.5, 0.87, 0.87, 0.87], (2, 1)))  # N3D
    dataset, settled = open_dataset(tmp_path), open_dataset(tmp_path, "ambix")
    assert dataset.check(dataset.items[0])
    with pytest.raises(SeldkitError, match=r"b\.wav: does not look like ambix.*most recordings look right"):
        dataset.check(dataset.items[1])
    assert settled.check(settled.items[1])
    save_audio(odd, np.tile(CLIP * [1, 0, 1, 1], (2, 1)))
    with pytest.raises(SeldkitError, match=r"b\.wav: channel 2 is silent"):
        settled.check(settled.items[1])


def test_a_public_data_set_is_refused_only_if_most_of_it_is_odd(tmp_path):
    dcase_folder(tmp_path, 2021, [f"dev-train/fold1_room1_mix00{n}" for n in range(3)])
    (tmp_path / "classes.txt").unlink()
    first, second, _ = open_dataset(tmp_path).items
    save_audio(first.audio, FUMA)
    assert open_dataset(tmp_path).check(first)
    save_audio(second.audio, FUMA)
    with pytest.raises(SeldkitError, match=r"like most of .*--input-format fuma"):
        open_dataset(tmp_path).check(first)
