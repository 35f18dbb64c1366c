"""Options that several commands share."""

from typing import Annotated, Literal

import typer

from seldkit.audio.conventions import InputFormat
from seldkit.errors import SeldkitError

InputFormatOption = Annotated[
    InputFormat | None, typer.Option(help="Channel order and gains.", show_default="ambix; n3d in TAU 2019's folders")
]
DeviceOption = Annotated[Literal["auto", "cpu", "cuda", "mps"], typer.Option(help="Where the networks run.")]
PrecisionOption = Annotated[
    Literal["auto", "float32", "bfloat16"], typer.Option(help="auto takes bfloat16 where the hardware computes in it.")
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON instead of tables.")]
OverwriteOption = Annotated[bool, typer.Option("--overwrite", help="Replace what --out already holds.")]
MinutesOption = Annotated[float | None, typer.Option(help="Wall-clock time of learning; the schedule fits itself.")]
EpochsOption = Annotated[int | None, typer.Option(help="Passes over the data.", show_default="the recipe's")]
SeedOption = Annotated[int, typer.Option(help="Seeds the weights, the examples and the augmentation.")]
SettingsOption = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a setting; see 'seldkit recipes NAME'.")
]


def parse_settings(pairs: list[str] | None) -> dict[str, object]:
    """Commas make a list."""
    settings: dict[str, object] = {}
    for pair in pairs or []:
        key, equals, value = pair.partition("=")
        if not equals:
            raise SeldkitError(f"--set {pair}: write it as KEY=VALUE.")
        settings[key.strip()] = value.strip(",").split(",") if "," in value else value
    return settings
