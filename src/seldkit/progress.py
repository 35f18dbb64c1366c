"""Progress and remarks, which go to standard error."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext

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


def never_backwards(tell: Callable[[float], object]) -> Callable[[float], None]:
    """For work that several threads do out of order. `tell` is called by one at a time."""
    lock, furthest = threading.Lock(), 0.0

    def told(share: float) -> None:
        nonlocal furthest
        with lock:
            furthest = max(furthest, share)
            tell(furthest)

    return told


@contextmanager
def share_bar(bars: Progress, description: str) -> Iterator[Callable[[float], object]]:
    """A bar for one long piece of work, to be told the share that is done. It shows even where `bars` do not."""
    with progress_bars(not bars.console.quiet) if bars.disable else nullcontext(bars) as shown:
        task = shown.add_task(description, total=1)
        try:
            yield lambda share: shown.update(task, completed=share)
        finally:
            shown.remove_task(task)
