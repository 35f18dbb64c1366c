"""`synth`: a set of scenes on disk, in a layout that `train` reads."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from pydantic import ValidationError

from seldkit.audio import AUDIO_SUFFIXES, InputFormat, Recording
from seldkit.errors import SeldkitError, describe
from seldkit.files import PathLike, atomic_path, read_text, visible_files, write_bytes
from seldkit.geometry import Array
from seldkit.labels import write_events
from seldkit.progress import progress_bars
from seldkit.synthesis.clips import open_clips, read_clips
from seldkit.synthesis.rooms import read_rooms
from seldkit.synthesis.scenes import Stage
from seldkit.synthesis.settings import SceneSettings
from seldkit.synthesis.signals import RATE_HZ, one_of
from seldkit.workers import side_by_side

MAX_SCENES = 1_000_000
_RECORD_FILE = "synth.json"
_LABEL_EDITION = 2021


def synth(
    clips: PathLike,
    out: PathLike,
    *,
    scenes: int = 100,
    val_scenes: int | None = None,
    seed: int = 0,
    rooms: PathLike | None = None,
    interferers: PathLike | None = None,
    backgrounds: PathLike | None = None,
    input_format: InputFormat = "ambix",
    overwrite: bool = False,
    progress: bool = True,
    **settings: Any,
) -> Path:
    """Write labelled scenes to `out/train`, and by default a fifth as many of held-out clips to `out/val`.

    `settings` are those of `SceneSettings`. `out` appears once it is whole; the same call continues a broken run.
    """
    chosen = _settings(settings, rooms, interferers, backgrounds)
    counts = {"train": scenes, "val": -(-scenes // 5) if val_scenes is None else val_scenes}
    if not (1 <= scenes <= MAX_SCENES and 0 <= counts["val"] <= MAX_SCENES and seed >= 0):
        raise SeldkitError(f"Ask for 1 to {MAX_SCENES} scenes, and a seed of 0 or more.")
    target = Path(out).resolve()
    _check_target(target, overwrite)
    with progress_bars(progress) as bars:
        library = open_clips(clips, bars.console.print)
        stage = Stage(library.train, rooms=read_rooms(Path(rooms), input_format) if rooms else ())
        if interferers:
            others = [p for c in read_clips(Path(interferers), bars.console.print, by_class=False) for p in c.pieces]
            stage = replace(stage, interferer=lambda rng: one_of(others, rng))
        if backgrounds:
            stage = replace(stage, backgrounds=_recordings(Path(backgrounds), input_format))
        if not counts["val"]:
            stage = replace(
                stage, sounds={name: own + library.val.get(name, []) for name, own in library.train.items()}
            )
        stages = {"train": stage, "val": replace(stage, sounds=library.val)}
        jobs = [(split, n) for split, count in counts.items() if stages[split].sounds for n in range(count)]
        folders = {"rooms": rooms, "interferers": interferers, "backgrounds": backgrounds}
        record = {"seed": seed, "scenes": counts, "clips": library.digest, "input_format": input_format}
        record |= {name: _listing(Path(folder)) for name, folder in folders.items() if folder}
        work = _work_folder(target, json.dumps(record | chosen.model_dump(), indent=1))
        classes = library.classes
        write_bytes(work / "classes.txt", "".join(f"{name}\n" for name in classes).encode())

        def write(job: tuple[str, int]) -> None:
            split, number = job
            path = work / split / f"{split}_{number:06}.wav"
            if not path.exists():
                scene = stages[split].scene(chosen, np.random.default_rng([seed, number, *split.encode()]))
                events = [event for event in scene.events if event.label in classes]
                labels = path.with_suffix(".csv")
                write_events(labels, events, _LABEL_EDITION, classes=classes, role="reference", overwrite=True)
                _write_audio(path, scene.audio)

        bar = bars.add_task("Making scenes", total=len(jobs))
        for _ in side_by_side(write, jobs):
            bars.advance(bar)
        _move_into_place(work, target)
        bars.console.print(f"Wrote {len(jobs)} scenes of {chosen.seconds:g} s with {len(classes)} classes to {out}.")
    return Path(out)


def _settings(given: dict[str, Any], rooms: object, interferers: object, backgrounds: object) -> SceneSettings:
    if rooms and (clash := given.keys() & {"room", "reverberation_s", "room_size_m", "microphone_m", "sources_m"}):
        raise SeldkitError(f"{min(clash)} is for simulated rooms. Leave it out, or leave out the measured ones.")
    if backgrounds and "background" in given:
        raise SeldkitError("Give either recorded backgrounds or a kind of background, not both.")
    # Measured responses already hold a microphone's faults.
    defaults = {"interference": int(bool(interferers)), "microphone": "ideal" if rooms else "real"}
    try:
        return SceneSettings.model_validate(defaults | given)
    except ValidationError as error:
        raise SeldkitError(f"{describe(error)}.") from None


def _recordings(source: Path, input_format: InputFormat) -> list[Recording]:
    paths = visible_files(source, AUDIO_SUFFIXES) if source.is_dir() else [source]
    if not paths:
        raise SeldkitError(f"{source}: holds no Ambisonic recordings.")
    return [Recording(path, input_format=input_format) for path in paths]


def _listing(source: Path) -> str:
    files = [(path.name, path.stat().st_size) for path in sorted([source, *source.rglob("*")]) if path.is_file()]
    return hashlib.sha256(repr(files).encode()).hexdigest()


def _check_target(target: Path, overwrite: bool) -> None:
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return
    if not (target / _RECORD_FILE).exists():
        raise SeldkitError(f"{target} exists and is not a set of synthesised scenes. Choose another place.")
    if not overwrite:
        raise SeldkitError(
            f"{target} already holds scenes. Choose another place, or pass --overwrite (overwrite=True)."
        )


def _work_folder(target: Path, record: str) -> Path:
    """Hidden, so that nothing takes it for a data set. What a run with other settings left there is dropped."""
    work = target.with_name(f".{target.name}.unfinished")
    if work.exists() and not ((work / _RECORD_FILE).exists() and read_text(work / _RECORD_FILE) == record):
        shutil.rmtree(work)
    write_bytes(work / _RECORD_FILE, record.encode())
    return work


def _write_audio(path: Path, audio: Array) -> None:
    try:
        with atomic_path(path) as temporary:
            soundfile.write(temporary, np.rint(audio * 32768).astype(np.int16, order="C"), RATE_HZ, format="WAV")
    except soundfile.LibsndfileError, AssertionError:  # soundfile asserts that all samples were written.
        raise SeldkitError(f"{path}: could not be written. Free some disk space and run the command again.") from None


def _move_into_place(work: Path, target: Path) -> None:
    for leftover in work.rglob(".*.tmp"):
        leftover.unlink()
    replaced = target.with_name(f".{target.name}.replaced")
    shutil.rmtree(replaced, ignore_errors=True)
    if target.exists():
        target.rename(replaced)
    work.rename(target)
    shutil.rmtree(replaced, ignore_errors=True)
