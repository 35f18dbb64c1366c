"""The six steps of the paper's section 4.1, as a pure function of the four predictors.

A chunk is a range of frames with one source count: a solo has one source and a duo two. Between silences they
alternate (solo, duo, solo, ...), and each duo begins one event.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from seldkit.events import Event, runs
from seldkit.features import FRAMES_PER_S
from seldkit.geometry import Array, degrees_between, snap_to_grid, to_angles, to_vectors
from seldkit.systems.consecutive.counts import valid_counts

Direction = tuple[float, float]


class Predictors(NamedTuple):
    """Each answers for every frame of the recording or of a chunk."""

    noas: Callable[[], Array]  # number of active sources
    doa1: Callable[[range], Array]  # vectors to the one source
    doa2: Callable[[range, Array], Array]  # vectors to the other source, given the vector to one
    classes: Callable[[range, Array], Array]  # probabilities, given the vector to the source
    is_steered: bool = False  # whether `classes` heeds that vector; the paper's network names all that it hears


@dataclass(eq=False)
class _Source:
    start: int
    stop: int = 0
    solos: dict[range, Array] = field(default_factory=dict)  # with the sum of doa1 over each
    duos: dict[range, _Source] = field(default_factory=dict)  # with the associated event of each
    direction: Direction | None = None
    label: int = 0
    confidence: float = 0


def consecutive_ensemble(
    predict: Predictors,
    classes: Sequence[str],
    *,
    min_run_frames: int = 1,
    usable_frames: int = 1,
    same_degrees: float = 0,
) -> list[Event]:
    counts = valid_counts(predict.noas(), min_run_frames)  # Steps 1 and 2
    events = []
    for chunks in _blocks(counts):
        sources = _onsets_and_offsets(chunks, predict, same_degrees)  # Steps 3 and 4
        for source, solos in _in_order_of_evidence(sources, usable_frames):
            if solos:
                _describe_alone(source, solos, predict)  # Steps 4 and 6
            else:
                _describe_beside_associates(source, predict)  # Steps 5 and 6
        for s in sources:
            assert s.direction is not None
            times = s.start / FRAMES_PER_S, s.stop / FRAMES_PER_S
            events.append(Event.still(classes[s.label], *times, *s.direction, confidence=s.confidence))
    return events


def _blocks(counts: Array) -> Iterator[list[range]]:
    """The chunks from one silence to the next."""
    for start, stop in runs(counts > 0):
        if counts[start]:
            yield [range(start + first, start + last) for first, last in runs(counts[start:stop])]


def _onsets_and_offsets(chunks: list[range], predict: Predictors, same_degrees: float) -> list[_Source]:
    """If the solos around a duo agree, the older event goes on and the newer one has ended. Otherwise the reverse."""
    current = _Source(chunks[0].start, solos={chunks[0]: _total(predict.doa1(chunks[0]))})
    sources = [current]
    for duo, solo in zip(chunks[1::2], chunks[2::2], strict=True):
        newer = _Source(duo.start, duos={duo: current})
        current.duos[duo] = newer
        sources.append(newer)
        heard = _total(predict.doa1(solo))
        apart = degrees_between(*_on_grid(heard), *_on_grid(_total(list(current.solos.values()))))
        ended, current = (newer, current) if apart <= same_degrees + 1e-3 else (current, newer)
        ended.stop = duo.stop
        current.solos[solo] = heard
    current.stop = chunks[-1].stop
    return sources


def _in_order_of_evidence(sources: list[_Source], usable_frames: int) -> Iterator[tuple[_Source, list[range]]]:
    """Each event with the solos to judge it by, or with none once one of its associated events has been judged.

    The paper takes for granted that every duo has one event that also sounds alone. Where no solo of a block is long
    enough to trust, the event that is alone the longest is judged by its solos all the same.
    """
    usable = {source: [solo for solo in source.solos if len(solo) >= usable_frames] for source in sources}
    if not any(usable.values()):
        longest = max(sources, key=lambda source: sum(map(len, source.solos)))
        usable[longest] = list(longest.solos)
    queue = [source for source in sources if usable[source]]
    queued = set(queue)
    for source in queue:
        yield source, usable[source]
        waiting = [other for other in source.duos.values() if other not in queued]
        queue += waiting
        queued.update(waiting)


def _describe_alone(source: _Source, solos: list[range], predict: Predictors) -> None:
    source.direction = _on_grid(_total([source.solos[solo] for solo in solos]))
    _vote(source, solos, predict, taken=[])


def _describe_beside_associates(source: _Source, predict: Predictors) -> None:
    known = {duo: other.direction for duo, other in source.duos.items() if other.direction is not None}
    source.direction = _on_grid(_total([_total(predict.doa2(duo, to_vectors(*known[duo]))) for duo in known]))
    _vote(source, list(known), predict, taken=[] if predict.is_steered else [source.duos[duo].label for duo in known])


def _vote(source: _Source, chunks: list[range], predict: Predictors, taken: list[int]) -> None:
    """The most probable class over all the frames, passing over those of the associated events."""
    assert source.direction is not None
    answers = [predict.classes(chunk, to_vectors(*source.direction)) for chunk in chunks]
    votes = np.nan_to_num(np.concatenate(answers)).clip(0, 1).mean(axis=0)
    source.label = int(np.argmax(votes - 2 * np.isin(np.arange(len(votes)), taken)))
    source.confidence = float(votes[source.label])


def _total(vectors: Array | list[Array]) -> Array:
    return np.asarray(np.nan_to_num(vectors).clip(-1e9, 1e9).sum(axis=0, dtype=np.float64))


def _on_grid(vector: Array) -> Direction:
    azimuth, elevation = snap_to_grid(*to_angles(vector))
    return float(azimuth), float(elevation)
