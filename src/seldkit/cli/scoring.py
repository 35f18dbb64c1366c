"""The commands `score` and `evaluate`."""

import json
from pathlib import Path
from typing import Annotated

import typer

import seldkit
from seldkit.cli.options import DeviceOption, InputFormatOption, JsonOption, PrecisionOption
from seldkit.cli.tables import drop_notes, print_scores
from seldkit.labels import read_classes
from seldkit.scoring import Scores

_Split = Annotated[str, typer.Option(help="train, val, test, eval or all.")]
_Intervals = Annotated[bool, typer.Option("--intervals", help="Add 95% jackknife intervals (2022 and later).")]
_Breakdown = Annotated[
    bool, typer.Option("--breakdown", help="Add hits and kinds of error by class, overlap and room (always in JSON).")
]
_ALL_FRAMES = "Score every frame, where the official rules stop after a minute or at the last label."


def score(
    ref: Annotated[Path, typer.Argument(help="Reference label file or folder.")],
    pred: Annotated[Path, typer.Argument(help="Prediction file or folder; files pair by name.")],
    edition: Annotated[int, typer.Option(metavar="YEAR", help="DCASE year, 2019 to 2025.")],
    split: _Split = "all",
    fold: Annotated[int, typer.Option(help="TAU 2019's fold, for --split.")] = 1,
    classes: Annotated[Path | None, typer.Option(help="A classes.txt in place of the edition's classes.")] = None,
    all_frames: Annotated[bool, typer.Option("--all-frames", help=_ALL_FRAMES)] = False,
    intervals: _Intervals = False,
    breakdown: _Breakdown = False,
    as_json: JsonOption = False,
) -> None:
    """Score predictions against references exactly as DCASE does."""
    names = read_classes(classes) if classes else None
    scores = seldkit.score(
        ref, pred, edition, split=split, fold=fold, classes=names, all_frames=all_frames, intervals=intervals
    )
    _show(scores, breakdown, as_json)


def evaluate(
    model: Annotated[str, typer.Argument(help="Model folder or bundled name.")],
    data: Annotated[Path, typer.Option(help="Labelled folder.")],
    split: _Split = "test",
    edition: Annotated[int | None, typer.Option(metavar="YEAR", show_default="the layout's")] = None,
    fold: Annotated[int | None, typer.Option(help="TAU 2019's fold.", show_default="the model's")] = None,
    all_frames: Annotated[
        bool | None,
        typer.Option("--all-frames/--official-frames", help=_ALL_FRAMES, show_default="all, on your own data"),
    ] = None,
    intervals: _Intervals = False,
    breakdown: _Breakdown = False,
    as_json: JsonOption = False,
    input_format: InputFormatOption = None,
    device: DeviceOption = "auto",
    precision: PrecisionOption = "auto",
) -> None:
    """Run a model on a labelled folder and score it."""
    scores = seldkit.evaluate(
        seldkit.load(model, device=device, precision=precision),
        data,
        split=split,
        edition=edition,
        fold=fold,
        all_frames=all_frames,
        intervals=intervals,
        input_format=input_format,
    )
    _show(scores, breakdown, as_json)


def _show(scores: Scores, breakdown: bool, as_json: bool) -> None:
    if as_json:
        typer.echo(json.dumps(scores.to_dict(), indent=2))
    else:
        print_scores(scores, breakdown)
    for note in drop_notes(scores):
        typer.echo(note, err=True)
