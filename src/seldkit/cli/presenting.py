"""The commands `report` and `extract`."""

from pathlib import Path
from typing import Annotated

import typer

import seldkit
from seldkit.audio import Recording
from seldkit.audio.opening import InputOptions
from seldkit.batch.detector import detect_with_bar
from seldkit.cli import options
from seldkit.errors import SeldkitError
from seldkit.events import Event
from seldkit.progress import progress_bars
from seldkit.scene import confident

AudioArgument = Annotated[
    list[Path], typer.Argument(metavar="RECORDING", help="One file, or the mono files or parts of one take.")
]
EventsOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Use these events and no model: JSON lines, a table or DCASE.")
]
ConfidenceOption = Annotated[float, typer.Option(min=0, max=1, help="Leave out events of lower confidence.")]
ClassesOption = Annotated[
    Path | None, typer.Option(metavar="FILE", help="Class names, one a line.", show_default="the labels' classes.txt")
]
EditionOption = Annotated[int | None, typer.Option(metavar="YEAR", help="Columns and classes of a DCASE file.")]


@options.takes_input_options
def report(
    audio: AudioArgument,
    inputs: InputOptions,
    out: Annotated[
        Path | None,
        typer.Option(help="A .html page, or a .png or .svg figure.", show_default="RECORDING's name, .html"),
    ] = None,
    model: options.ModelOption = None,
    events: EventsOption = None,
    reference: Annotated[Path | None, typer.Option(metavar="FILE", help="Labels, to show hits and errors.")] = None,
    min_confidence: ConfidenceOption = 0,
    start: Annotated[float | None, typer.Option(metavar="SECONDS", help="Where a figure starts.")] = None,
    end: Annotated[float | None, typer.Option(metavar="SECONDS", help="Where a figure ends.")] = None,
    classes: ClassesOption = None,
    edition: EditionOption = None,
    overwrite: options.OverwriteOption = False,
    device: options.DeviceOption = "auto",
) -> None:
    """Show a recording's events on a page to explore and listen to, or in a figure."""
    from seldkit.event_files import find_classes, read_event_file
    from seldkit.report import check_report

    recording = options.open_and_tell(audio, inputs)
    out = out or Path(f"{audio[0].stem}.html")
    check_report(recording, out, start_s=start, end_s=end, overwrite=overwrite)
    labels = read_event_file(reference, edition, classes) if reference else None
    found = _events(recording, model, events, edition, classes, device)
    seldkit.write_report(
        recording,
        confident(found, min_confidence),
        out,
        reference=labels,
        classes=find_classes(reference, classes) if reference else None,
        start_s=start,
        end_s=end,
        overwrite=overwrite,
    )
    typer.echo(out)


@options.takes_input_options
def extract(
    audio: AudioArgument,
    inputs: InputOptions,
    out: Annotated[Path, typer.Option(help="Gets a folder of clips for each class.")] = Path("clips"),
    model: options.ModelOption = None,
    events: EventsOption = None,
    min_confidence: ConfidenceOption = 0,
    margin: Annotated[float, typer.Option(metavar="SECONDS", min=0, help="Added at both ends of a clip.")] = 0,
    classes: ClassesOption = None,
    edition: EditionOption = None,
    overwrite: options.OverwriteOption = False,
    device: options.DeviceOption = "auto",
) -> None:
    """Write each event as a mono clip, from a beam that follows it."""
    recording = options.open_and_tell(audio, inputs)
    found = confident(_events(recording, model, events, edition, classes, device), min_confidence)
    for path in seldkit.extract_clips(recording, found, out, margin_s=margin, overwrite=overwrite):
        typer.echo(path)
    if not found:
        typer.echo(f"{recording.name}: no events, so no clips were written.", err=True)


def _events(
    recording: Recording,
    model: str | None,
    events: Path | None,
    edition: int | None,
    classes: Path | None,
    device: options.DeviceOption,
) -> list[Event]:
    from seldkit.event_files import read_event_file

    if events is None:
        return detect_with_bar(seldkit.load(model, device=device), recording, progress_bars(True))
    if model is not None:
        raise SeldkitError("--model and --events both say where the events come from. Give one of them.")
    return read_event_file(events, edition, classes)
