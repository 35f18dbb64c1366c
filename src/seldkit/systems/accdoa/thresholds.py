"""The paper's search for each class's threshold."""

from collections.abc import Iterable, Sequence

import numpy as np

from seldkit.events import Event
from seldkit.geometry import Array, to_angles
from seldkit.labels import Rows, get_edition, to_rows
from seldkit.scoring import Scorer
from seldkit.scoring.metrics import metrics_2021

_STEP = 0.025
_UNTUNED = 0.5


def search_thresholds(outputs: Iterable[tuple[Array, Sequence[Event]]], classes: Sequence[str], lowest: float) -> Array:
    """For each class, the threshold in [lowest, 1) with the lowest mean of its error rate and 1 - F.

    `outputs` pairs ACCDOA vectors (frames, classes, 3) with the true events. A class without a hit at any threshold
    keeps the untuned one.
    """
    candidates = np.arange(lowest, 1 - 1e-9, _STEP).round(6)
    scorers = [Scorer(2021, classes, all_frames=True) for _ in candidates]
    for vectors, events in outputs:
        true = to_rows(events, classes, get_edition(2021), "reference")
        activity = np.linalg.norm(vectors, axis=-1)
        frame, label = np.nonzero(activity > lowest)
        guessed = Rows.of(frame, label, *to_angles(vectors[frame, label]))
        for threshold, scorer in zip(candidates, scorers, strict=True):
            scorer.add(true, guessed.take(activity[frame, label] > threshold))
    counts = [scorer.class_counts() for scorer in scorers]
    metrics = [metrics_2021(c | {"errors": c["class_errors"]}) for c in counts]
    costs = np.array([(m["error_rate"] + 1 - m["f_score"]) / 2 for m in metrics])
    ever_hit = np.sum([c["hits"] for c in counts], axis=0) > 0
    return np.where(ever_hit, candidates[costs.argmin(axis=0)], max(_UNTUNED, lowest))
