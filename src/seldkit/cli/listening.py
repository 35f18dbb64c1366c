"""The command `listen`."""

import json
import signal
import sys
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer
from rich.console import Console
from rich.live import Live
from rich.text import Text

import seldkit
from seldkit.audio.opening import InputOptions
from seldkit.batch.formats import event_record, extra_columns
from seldkit.cli import options
from seldkit.errors import SeldkitError
from seldkit.events import Event
from seldkit.geometry import Array
from seldkit.limits import MAX_CHANNELS
from seldkit.live.announcer import Update
from seldkit.live.inputs import CardError, Encoding, card_blocks, piped_blocks
from seldkit.terminal import printable

if TYPE_CHECKING:
    from seldkit.live.stream import Stream

_CARD_RATE_HZ = 48_000
_ARROWS = "↑↖←↙↓↘→↗"


@options.takes_input_options
def listen(
    inputs: InputOptions,
    source: Annotated[Path | None, typer.Argument(metavar="[-]", help="'-' reads raw PCM from standard input.")] = None,
    model: options.ModelOption = None,
    card: Annotated[
        str | None, typer.Option(help="A sound card's number or name.", show_default="the system's")
    ] = None,
    rate: Annotated[int | None, typer.Option(help="In Hz; raw PCM needs it.", show_default="48000 for a card")] = None,
    channel_count: Annotated[int, typer.Option(min=1, max=MAX_CHANNELS, help="How many channels arrive.")] = 4,
    encoding: Annotated[Encoding, typer.Option(help="Of raw PCM.")] = "s16le",
    output_format: Annotated[
        Literal["view", "jsonl"] | None, typer.Option("--format", show_default="view on a terminal, else jsonl")
    ] = None,
) -> None:
    """Detect live, from a sound card or a pipe. Ctrl-C ends the sounds that are open."""
    if source and (str(source) != "-" or card):
        raise SeldkitError("Give '-' for raw PCM on standard input, or --card, or neither. For files, use 'detect'.")
    if source and rate is None:
        raise SeldkitError("Raw PCM does not state its sample rate. Add --rate HZ.")
    rate = _CARD_RATE_HZ if rate is None else rate
    blocks = (
        piped_blocks(sys.stdin.fileno(), channel_count, encoding) if source else card_blocks(card, rate, channel_count)
    )
    import torch

    torch.set_num_threads(1)  # The pieces of work are small, and idle threads spin.
    stream = seldkit.Stream(seldkit.load(model, device="cpu"), rate, channel_count, **inputs)
    is_view = output_format == "view" or (output_format is None and sys.stdout.isatty())
    with _interruption() as interrupted:
        typer.echo(printable(f"Listening at {rate} Hz, {stream.reading}."), err=True)
        (_show if is_view else _print_lines)(stream, _updates(stream, blocks, interrupted))


@contextmanager
def _interruption() -> Iterator[threading.Event]:
    """Ctrl-C raises a flag and not an exception, which could strike in the middle of an update."""
    flag = threading.Event()
    handlers = {number: signal.signal(number, lambda *_: flag.set()) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield flag
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _updates(stream: Stream, blocks: Iterable[Array], interrupted: threading.Event) -> Iterator[list[Update]]:
    try:
        for block in blocks:
            yield stream.feed(block)
            if interrupted.is_set():
                break
    except CardError:
        yield stream.close()
        raise
    yield stream.close()


def _print_lines(stream: Stream, batches: Iterable[list[Update]]) -> None:
    for updates in batches:
        for status, number, event in updates:
            extra = {name: values[0] for name, values in extra_columns([event], stream.setup, False).items()}
            line = {"status": status, "id": number, "heard": round(stream.heard_s, 3)}
            typer.echo(json.dumps(line | event_record(event) | extra))


def _show(stream: Stream, batches: Iterable[list[Update]]) -> None:
    """Finished sounds scroll away above those that are going on."""
    with Live(console=Console(highlight=False), auto_refresh=False, transient=True) as live:
        shown_s = 0.0
        for updates in batches:
            for event in (update.event for update in updates if update.status == "end"):
                live.console.print(Text(_describe(event, event.azimuth, event.elevation)))
            if updates or stream.heard_s - shown_s >= 0.2:
                lines = [_describe(e, e.path[-1].azimuth, e.path[-1].elevation) for e in stream.open_events.values()]
                status = Text(f"listening, {stream.heard_s:.0f} s; Ctrl-C stops", "dim")
                live.update(Text("\n").join([*(Text(line, "bold green") for line in lines), status]), refresh=True)
                shown_s = stream.heard_s


def _describe(event: Event, azimuth: float, elevation: float) -> str:
    arrow = _ARROWS[round(azimuth / 45) % len(_ARROWS)]
    return (
        f"{event.start:8.1f} to {event.end:7.1f} s  {arrow} azimuth {azimuth:4.0f}, elevation {elevation:3.0f}  "
        f"{event.confidence:4.0%}  {printable(event.label)}"
    )
