"""The commands that train, and `recipes`."""

from pathlib import Path
from typing import Annotated

import typer

import seldkit
from seldkit.cli import options
from seldkit.cli.tables import print_table

_Recipe = Annotated[str, typer.Argument(help="See 'seldkit recipes'.")]


def train(
    recipe: _Recipe,
    data: Annotated[list[Path], typer.Option(help="Labelled folder; may be repeated.")],
    out: Annotated[Path, typer.Option(help="Folder for the model.")],
    minutes: options.MinutesOption = None,
    epochs: options.EpochsOption = None,
    seed: options.SeedOption = 0,
    start_from: Annotated[str, typer.Option("--from", metavar="MODEL", help="Weights to start from.")] = "scratch",
    settings: options.SettingsOption = None,
    input_format: options.InputFormatOption = None,
    device: options.DeviceOption = "auto",
    precision: options.PrecisionOption = "auto",
    overwrite: options.OverwriteOption = False,
) -> None:
    """Train a model. After an interruption, the same command continues from the last checkpoint."""
    seldkit.train(
        recipe,
        data,
        out,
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
