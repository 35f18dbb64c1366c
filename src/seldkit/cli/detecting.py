"""The commands `detect` and `demo`."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Literal

import typer

import seldkit
from seldkit.audio.conventions import InputFormat
from seldkit.cli import options
from seldkit.cli.tables import print_events
from seldkit.datasets import open_dataset
from seldkit.errors import SeldkitError
from seldkit.events import Event
from seldkit.files import refuse_existing, write_bytes
from seldkit.labels import format_event_table, format_labels
from seldkit.labels.classes import class_key
from seldkit.progress import progress_bars

Format = Literal["table", "jsonl", "csv", "dcase2019", "dcase2020", "dcase2021", "dcase2022", "dcase2023"]


def detect(
    audio: Annotated[list[Path], typer.Argument(help="First-order Ambisonic recordings, or folders of them.")],
    model: Annotated[str | None, typer.Option(metavar="NAME|DIR", show_default="the bundled one")] = None,
    input_format: options.InputFormatOption = None,
    output_format: Annotated[Format | None, typer.Option("--format", show_default="table; csv with --out")] = None,
    out: Annotated[Path | None, typer.Option(help="Write one file for each recording into this folder.")] = None,
    split: Annotated[str, typer.Option(help="Of a data set's folder: train, val, test, eval or all.")] = "all",
    overwrite: options.OverwriteOption = False,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
) -> None:
    """Say what sounded in recordings, when, and from where."""
    form = output_format or ("csv" if out else "table")
    inputs = [found for path in audio for found in _recordings(path, split, input_format)]
    targets = _targets([path for path, _ in inputs], form, out, overwrite)
    detector = seldkit.load(model, device=device, precision=precision)
    failures = 0
    with progress_bars(out is not None) as bars:
        for index, (path, convention) in enumerate(bars.track(inputs, description="Detecting")):
            try:
                events = detector.detect(path, input_format=convention)
            except SeldkitError as error:  # One bad file must not cost the others' results.
                typer.echo(f"Error: {error}", err=True)
                failures += 1
                continue
            if form == "table":
                print_events(str(path), events)
                continue
            text = _text(events, str(path), form, detector.classes, header=bool(out) or index == failures)
            if out:
                write_bytes(targets[index], text.encode(errors="surrogateescape"))
            else:
                typer.echo(text, nl=False)
    raise typer.Exit(bool(failures))


def demo() -> None:
    """Detect the sounds in a short synthetic recording, and show what was really in it."""
    from seldkit.demo import EVENTS, RATE_HZ, make_recording

    print_events("What the recording was made of", EVENTS)
    print_events("What the bundled model detects", seldkit.load().detect(make_recording(), RATE_HZ))


def _recordings(path: Path, split: str, input_format: InputFormat | None) -> list[tuple[Path, InputFormat | None]]:
    if not path.is_dir():
        return [(path, input_format)]
    dataset = open_dataset(path, input_format)
    return [(item.audio, dataset.input_format) for item in dataset.require_split(split)]


def _targets(paths: list[Path], form: Format, out: Path | None, overwrite: bool) -> list[Path]:
    """The files to write, all checked before any work is done."""
    if out is None:
        if form.startswith("dcase") and len(paths) > 1:
            raise SeldkitError(f"--format {form} holds one recording a file. Add --out DIR.")
        return []
    if form == "table":
        raise SeldkitError("A table is for the screen. With --out, choose --format csv, jsonl or a DCASE year.")
    targets = [out / f"{path.stem}.{'jsonl' if form == 'jsonl' else 'csv'}" for path in paths]
    taken: set[str] = set()
    for path, target in zip(paths, targets, strict=True):
        if class_key(target.name) in taken:
            raise SeldkitError(f"{path}: a second recording would be written to {target}. Detect them separately.")
        taken.add(class_key(target.name))
        if not overwrite:
            refuse_existing(target)
    return targets


def _text(events: Sequence[Event], file: str, form: Format, classes: Sequence[str], header: bool) -> str:
    if form == "jsonl":
        return "".join(json.dumps({"file": file, **_record(event)}) + "\n" for event in events)
    if form == "csv":
        return format_event_table(events, file, header=header)
    return format_labels(events, int(form.removeprefix("dcase")), classes)


def _record(event: Event) -> dict[str, object]:
    return {
        "label": event.label,
        "start": round(event.start, 3),
        "end": round(event.end, 3),
        "azimuth": round(event.azimuth, 1),
        "elevation": round(event.elevation, 1),
        "confidence": event.confidence and round(event.confidence, 3),
        "path": [
            {"time": round(point.time, 3), "azimuth": round(point.azimuth, 1), "elevation": round(point.elevation, 1)}
            for point in event.path
        ],
    }
