"""The commands for training, and for getting the data and the recipes that it needs."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import seldkit
from seldkit.batch.processes import rank_and_count
from seldkit.cli import options
from seldkit.cli.tables import print_metrics, print_table
from seldkit.datasets.catalogue import RELEASES
from seldkit.datasets.layouts import FOLDS

if TYPE_CHECKING:
    from seldkit.model import ClassScore

_GOOD_F_SCORE = 0.6
_Recipe = Annotated[str, typer.Argument(help="See 'seldkit recipes'.")]


def train(
    recipe: _Recipe,
    out: Annotated[Path, typer.Option(help="Folder for the model.")],
    data: Annotated[list[Path] | None, typer.Option(help="Labelled folder; may be repeated.")] = None,
    clips: Annotated[Path | None, typer.Option(help="Instead of --data: a folder of clips for each class.")] = None,
    minutes: options.MinutesOption = None,
    epochs: options.EpochsOption = None,
    seed: options.SeedOption = 0,
    start_from: Annotated[
        str | None,
        typer.Option(
            "--from", metavar="MODEL", help="Weights to start from.", show_default="scratch; starter for clips"
        ),
    ] = None,
    settings: options.SettingsOption = None,
    input_format: options.InputFormatOption = None,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    overwrite: options.OverwriteOption = False,
) -> None:
    """Train a model. After an interruption, the same command continues from the last checkpoint."""
    model = seldkit.train(
        recipe,
        data,
        out,
        clips=clips,
        minutes=minutes,
        epochs=epochs,
        seed=seed,
        start_from=start_from,
        settings=options.parse_settings(settings),
        input_format=input_format,
        device=device,
        precision=precision,
        overwrite=overwrite,
    )
    if model.history.class_scores and rank_and_count()[0] == 0:
        _print_class_scores(model.history.class_scores)


def _print_class_scores(scores: Mapping[str, ClassScore]) -> None:
    rows = []
    for name, score in sorted(scores.items(), key=lambda entry: entry[1].f_score or 0):
        figures = ["-" if value is None else f"{value:.2f}" for value in (score.f_score, score.recall)]
        advice = "add clips" if (score.f_score or 0) < _GOOD_F_SCORE else ""
        rows.append([name, str(score.training_clips), str(score.held_out_clips), *figures, advice])
    print_table("On held-out clips, weakest first", ["class", "clips", "held out", "F", "recall", ""], rows)


def crossval(
    recipe: _Recipe,
    data: Annotated[Path, typer.Option(help="A folder in the TAU 2019 layout.")],
    out: Annotated[Path, typer.Option(help="Folder for one model a fold.")],
    fold: Annotated[list[int] | None, typer.Option(help="Only this fold; may be repeated.")] = None,
    minutes: options.MinutesOption = None,
    epochs: options.EpochsOption = None,
    seed: options.SeedOption = 0,
    settings: options.SettingsOption = None,
    as_json: options.JsonOption = False,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
) -> None:
    """Train and score the four folds of TAU 2019, each with the whole budget. Run it again to continue."""
    result = seldkit.crossval(
        recipe,
        data,
        out,
        folds=fold or FOLDS,
        minutes=minutes,
        epochs=epochs,
        seed=seed,
        settings=options.parse_settings(settings),
        device=device,
        precision=precision,
    )
    if as_json:
        typer.echo(json.dumps(result.to_dict(), indent=2))
        return
    print_metrics("Edition 2019: mean over the folds", "split", result.by_split)
    print_metrics("Test split of each fold", "fold", result.by_fold)
    print_metrics("Test splits by overlap", "subset", result.by_overlap)


def download(
    name: Annotated[str, typer.Argument(help=f"One of {', '.join(RELEASES)}.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to unpack it.")],
    with_eval: Annotated[bool, typer.Option("--with-eval", help="Also fetch the evaluation set.")] = False,
    server: Annotated[str | None, typer.Option(help="A mirror with the same paths.", show_default="Zenodo")] = None,
) -> None:
    """Download a public data set. After an interruption, the same command continues."""
    seldkit.download(name, folder, with_eval=with_eval, server=server)


def recipes(name: Annotated[str | None, typer.Argument(help="Show this recipe's settings.")] = None) -> None:
    """List the recipes, or the settings of one."""
    from seldkit.systems.recipes import FIXED_FIELDS, SUMMARIES, get_recipe

    if name is None:
        print_table("Recipes", ["recipe", "what it is"], SUMMARIES.items(), text_columns=2)
        return
    recipe = get_recipe(name)
    rows = [
        [key, ",".join(map(str, value)) if isinstance(value, tuple) else str(value), field.description or ""]
        for (key, value), field in zip(recipe, type(recipe).model_fields.values(), strict=True)
        if key not in FIXED_FIELDS
    ]
    print_table(f"{name}: {SUMMARIES[name]}", ["setting", "value", "meaning"], rows, text_columns=3)
