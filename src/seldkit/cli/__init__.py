"""The command line. It parses, calls the public API and prints; commands import PyTorch only when they need it."""

import sys
from typing import Annotated

import typer

import seldkit
from seldkit.cli import deploying, detecting, learning, listening, presenting, scoring, synthesising
from seldkit.errors import SeldkitError

app = typer.Typer(
    help="Sound event localization and detection: what sounded, when, and from where.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    detecting.detect,
    listening.listen,
    presenting.report,
    presenting.extract,
    learning.train,
    synthesising.synth,
    scoring.evaluate,
    scoring.score,
    deploying.export,
    learning.crossval,
    learning.download,
    learning.recipes,
    detecting.demo,
):
    app.command()(command)


def _print_version(is_asked: bool) -> None:
    if is_asked:
        typer.echo(f"seldkit {seldkit.__version__}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    pass


def main() -> None:
    try:
        app()
    except (SeldkitError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        sys.exit(1)
