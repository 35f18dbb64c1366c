"""The parts of the recordings that each network trains on, and its targets there."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from seldkit.events import Event, runs
from seldkit.features import FRAMES_PER_S
from seldkit.geometry import Array, to_vectors
from seldkit.labels.rows import covered_frames, sample_events
from seldkit.systems.consecutive.counts import MAX_SOURCES
from seldkit.systems.consecutive.subtasks import Subtask

# A frame's targets: the number of sources, and for each of the first two its event, class and direction.
FRAME = np.dtype([("count", "i4"), ("event", "i4", 2), ("label", "i4", 2), ("vector", "f4", (2, 3))])
_COUNTS = {"doa1": (1,), "doa2": (2,), "class": (1, 2)}


def frame_targets(events: Sequence[Event], classes: Sequence[str], frames: int) -> Array:
    rows = sample_events(events, [covered_frames(event, FRAMES_PER_S) for event in events], classes, FRAMES_PER_S)
    rows = rows.take(rows.frame < frames)
    targets = np.zeros(frames, FRAME)
    targets["count"] = np.bincount(rows.frame, minlength=frames)
    slot = np.arange(rows.size) - np.searchsorted(rows.frame, rows.frame)
    rows, slot = rows.take(slot < MAX_SOURCES), slot[slot < MAX_SOURCES]
    targets["event"][rows.frame, slot] = rows.track + 1
    targets["label"][rows.frame, slot] = rows.label
    targets["vector"][rows.frame, slot] = to_vectors(rows.azimuth, rows.elevation)
    return targets


def training_spans(subtask: Subtask, targets: Array) -> Iterator[tuple[int, int, int]]:
    """Start, stop and the slot of the source to find. `doa2` gets each duo twice, with either source as known."""
    if subtask == "noas":
        yield 0, len(targets), 0
        return
    changes = (np.diff(targets["event"], axis=0) != 0).any(axis=1) | (np.diff(targets["count"]) != 0)
    for start, stop in runs(np.append(0, np.cumsum(changes))):
        if targets["count"][start] in _COUNTS[subtask]:
            yield from ((start, stop, slot) for slot in range(2 if subtask == "doa2" else 1))


def event_spans(targets: Array, margin: int) -> Iterator[tuple[int, int, int]]:
    """Start, stop and number of each event, with up to `margin` frames before and after it."""
    frames, slots = np.nonzero(targets["event"])
    numbers = targets["event"][frames, slots]
    order = np.argsort(numbers, kind="stable")
    for first, stop in runs(numbers[order]):
        start, last = frames[order[[first, stop - 1]]].tolist()
        yield max(start - margin, 0), min(last + 1 + margin, len(targets)), int(numbers[order[first]])


def event_targets(targets: Array, number: int, classes: int) -> Tensor:
    """(frames, values): a 1 for the event's class while it sounds, and then the vector to it."""
    is_it = targets["event"] == number
    labels = ((targets["label"][..., None] == np.arange(classes)) & is_it[..., None]).any(axis=1)
    vector = targets["vector"][is_it].sum(axis=0) / max(is_it.sum(), 1)
    return torch.from_numpy(np.column_stack([labels, np.tile(vector, (len(targets), 1))]).astype(np.float32))


def subtask_targets(subtask: Subtask, targets: Array, slot: int, classes: int) -> Tensor:
    """(frames, values). For `noas`, the count and a 1 at onsets; for `doa2`, the vector to find and the known one."""
    if subtask == "noas":
        now, before = targets["event"][1:], targets["event"][:-1]
        begins = ((now > 0) & (now[:, :, None] != before[:, None]).all(axis=2)).any(axis=1)
        values = np.column_stack([np.minimum(targets["count"], MAX_SOURCES), np.append(False, begins)])
    elif subtask == "class":
        values = (targets["label"][:, : targets["count"][0], None] == np.arange(classes)).any(axis=1)
    else:
        values = targets["vector"][:, [slot, 1 - slot] if subtask == "doa2" else [slot]].reshape(len(targets), -1)
    return torch.from_numpy(np.array(values, np.float32))
