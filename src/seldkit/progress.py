"""Progress and remarks, which go to standard error."""

from rich.console import Console
from rich.progress import BarColumn, Progress, ProgressColumn, TaskProgressColumn, TextColumn, TimeRemainingColumn


def progress_bars(shown: bool, *extra: ProgressColumn) -> Progress:
    """Bars that vanish when done. Their `console` prints lines above them, and nothing unless `shown`."""
    console = Console(stderr=True, quiet=not shown, markup=False, highlight=False, emoji=False, soft_wrap=True)
    columns = TextColumn("{task.description}", markup=False), BarColumn(), TaskProgressColumn(), TimeRemainingColumn()
    return Progress(
        *columns,
        *extra,
        console=console,
        transient=True,
        disable=not (shown and console.is_terminal),
        refresh_per_second=2,
        redirect_stdout=False,
    )
