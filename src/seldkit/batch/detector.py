"""Checking and detecting many recordings in turn. A long one gets all cores; others get one, the shortest in groups."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import batched, groupby
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from rich.progress import Progress

from seldkit.audio import Recording
from seldkit.audio.opening import Choice, InputOptions, open_source
from seldkit.audio.sources import Source
from seldkit.batch.jobs import Job
from seldkit.errors import SeldkitError
from seldkit.events import Event
from seldkit.progress import share_bar
from seldkit.terminal import printable

if TYPE_CHECKING:
    from seldkit.model import Model

_SHORT_S, _SHORT_AT_ONCE = 12, 8
_LONG_S = 120


class Found(NamedTuple):
    """Files of which only the headers have been read."""

    job: Job
    source: Source
    origin: str  # for the receipt


class Detection(NamedTuple):
    job: Job
    origin: str
    recording: Recording
    events: list[Event]


class Failure(NamedTuple):
    job: Job
    error: SeldkitError | OSError


@dataclass(frozen=True)
class Detector:
    model: Model
    asked: Choice | None
    options: InputOptions
    bars: Progress

    def in_turn(self, entries: Iterable[Found | Failure]) -> Generator[Detection | Failure]:
        """One result for each entry, in their order."""
        from seldkit.systems.hardware import on_a_core_each  # It imports PyTorch.

        for is_long, run in groupby(entries, _is_long):
            if is_long:
                yield from (self._alone(self._opened(entry)) for entry in run)
            else:
                for results in on_a_core_each(self._together, _groups(run), self.model.system.device):
                    yield from results

    def _opened(self, entry: Found | Failure) -> Detection | Failure:
        """As yet without events."""
        if isinstance(entry, Failure):
            return entry
        try:
            recording = open_source(entry.source.held(), self.asked, entry.job.fallback, self.options)
            return Detection(entry.job, entry.origin, recording, [])
        except (SeldkitError, OSError) as error:
            return Failure(entry.job, error)

    def _together(self, group: Sequence[Found | Failure]) -> list[Detection | Failure]:
        opened = list(map(self._opened, group))
        if not _is_short(group[0]):
            return list(map(self._alone, opened))
        recordings = [entry.recording for entry in opened if isinstance(entry, Detection)]
        try:
            events = iter(self.model.detect_short(recordings) if recordings else ())
        except SeldkitError, OSError:  # One by one, they will show which is at fault.
            return list(map(self._alone, opened))
        return [entry._replace(events=next(events)) if isinstance(entry, Detection) else entry for entry in opened]

    def _alone(self, entry: Detection | Failure) -> Detection | Failure:
        if isinstance(entry, Failure):
            return entry
        try:
            return entry._replace(events=detect_with_bar(self.model, entry.recording, self.bars))
        except (SeldkitError, OSError) as error:
            return Failure(entry.job, error)


def _groups(entries: Iterator[Found | Failure]) -> Iterator[Sequence[Found | Failure]]:
    """Groups of short ones come in pairs of one size, so that a core is not left alone with the last."""
    for is_short, run in groupby(entries, _is_short):
        for both in batched(run, 2 * _SHORT_AT_ONCE if is_short else 1, strict=False):
            middle = -(-len(both) // 2)
            yield from filter(None, (both[:middle], both[middle:]))


def _is_short(entry: Found | Failure) -> bool:
    return isinstance(entry, Failure) or entry.source.duration_s <= _SHORT_S


def _is_long(entry: Found | Failure) -> bool:
    return isinstance(entry, Found) and entry.source.duration_s >= _LONG_S


def detect_with_bar(model: Model, recording: Recording, bars: Progress) -> list[Event]:
    if recording.duration_s < _LONG_S:
        return model.detect(recording)
    with share_bar(bars, printable(Path(recording.name).name)) as on_progress:
        return model.detect(recording, on_progress=on_progress)
