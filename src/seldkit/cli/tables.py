"""Tables for the terminal."""

from collections.abc import Iterable, Mapping, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from seldkit.events import Event
from seldkit.scoring.scores import SHORT_NAMES, Scores, format_metric
from seldkit.terminal import printable

_DROP_CAUSES = {
    "late_reference_rows": "reference rows lie past the frames that this edition scores (--all-frames keeps them)",
    "late_prediction_rows": "predicted rows lie past the frames that this edition scores (--all-frames keeps them)",
    "other_class_reference_rows": "reference rows have a class outside the scored ones (see --classes)",
    "other_class_prediction_rows": "predicted rows have a class outside the scored ones",
}


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for index, name in enumerate(header):
        table.add_column(name, justify="left" if index < text_columns else "right", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(highlight=False)
    if not console.is_terminal:
        console.width = 1000
    console.print(Text(printable(title), style="bold"), soft_wrap=True)
    console.print(table)
    console.print()


def print_events(title: str, events: Sequence[Event], columns: Mapping[str, Sequence[object]] | None = None) -> None:
    """`columns` hold a further value for each event."""
    columns = columns or {}
    rows = [
        [
            event.label,
            *(f"{time:.2f}" for time in (event.start, event.end)),
            *(str(round(angle)) for angle in (event.azimuth, event.elevation)),
            "" if event.confidence is None else f"{event.confidence:.2f}",
            *("" if values[index] is None else str(values[index]) for values in columns.values()),
        ]
        for index, event in enumerate(events)
    ]
    header = "label", "start (s)", "end (s)", "azimuth", "elevation", "confidence", *columns
    print_table(title if events else f"{title}: no events", header, rows)


def print_metrics(title: str, kind: str, groups: Mapping[str, Mapping[str, float]]) -> None:
    names = list(next(iter(groups.values())))
    rows = [
        [group, *(format_metric(name, values[name]) if name in SHORT_NAMES else str(values[name]) for name in names)]
        for group, values in groups.items()
    ]
    print_table(title, [kind, *(SHORT_NAMES.get(name, name.replace("_", " ")) for name in names)], rows)


def print_scores(scores: Scores, breakdown: bool) -> None:
    frames = ", all frames" if scores.all_frames else ""
    title = f"Edition {scores.edition}: {scores.files} file(s), {len(scores.class_names)} classes{frames}"
    lines = {"overall": scores.overall}
    for index, bound in enumerate(("95% from", "95% to") if scores.jackknife else ()):
        lines[bound] = {name: interval[index] for name, interval in (scores.jackknife or {}).items()}
    print_metrics(title, "", lines | ({"micro": scores.micro} if scores.micro else {}))
    if scores.per_class:
        per_class = {
            label: {name: values[index] for name, values in scores.per_class.items()}
            for index, label in enumerate(scores.class_names)
        }
        print_metrics("Official scores per class", "class", per_class)
    for kind, groups in scores.breakdown.items() if breakdown else ():
        print_metrics(f"By {kind}", kind, groups)


def drop_notes(scores: Scores) -> list[str]:
    return [f"Not scored: {count} {_DROP_CAUSES[cause]}." for cause, count in scores.dropped.items() if count]
