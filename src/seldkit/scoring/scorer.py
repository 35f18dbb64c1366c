"""Accumulating scores file by file."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from seldkit.errors import SeldkitError
from seldkit.geometry import Array
from seldkit.labels import Labels, Rows, get_edition, to_rows
from seldkit.labels.editions import Role
from seldkit.scoring.batch import DROP_CAUSES, OVERLAPS, BatchCounts, ScoredFile, count_batch
from seldkit.scoring.metrics import Counts, mean_of_numbers
from seldkit.scoring.rules import RULES
from seldkit.scoring.scores import Breakdown, Scores

_BATCH_ROWS = 50_000
_OUTCOMES = ("references", "hits", "wrong_place", "misses", "false_alarms")


class Scorer:
    """Scores by one edition's rules, over its classes or the ones given.

    `all_frames` scores every frame, where the official rules drop those past the first minute or the last label.

    >>> from seldkit import Event
    >>> scorer = Scorer(2021, classes=["dog", "door"])
    >>> scorer.add([Event.still("dog", 1, 3, 30, 0)], [Event.still("dog", 1, 2, 35, 0)])
    >>> round(scorer.result().overall["f_score"], 2)
    0.67
    """

    def __init__(self, edition: int, classes: Sequence[str] | None = None, *, all_frames: bool = False) -> None:
        self.edition = get_edition(edition)
        self.classes = tuple(classes or self.edition.classes)
        self.all_frames = all_frames
        self._rules = RULES[edition]
        self._pending: list[ScoredFile] = []
        self._pending_rows = 0
        self._batches: list[BatchCounts] = []
        self._groups: dict[str, dict[str, list[int]]] = {}
        self._files = 0

    def add(
        self,
        reference: Labels,
        prediction: Labels,
        *,
        groups: Mapping[str, str] | None = None,
        duration_s: float = 0,
        name: str = "recording",
    ) -> None:
        """Count one recording.

        `groups`, such as `{"room": "3"}`, file it in the breakdown. With `all_frames`, `duration_s` tells 2019's
        frame recall of the silence after the last event. `name` is for error messages.
        """
        true, guessed = self._rows(reference, "reference", name), self._rows(prediction, "prediction", name)
        last_frame = int(true.frame.max(initial=0))
        if self.all_frames:
            recorded = math.ceil(duration_s * self.edition.frames_per_s)
            frames = max(last_frame + 1, int(guessed.frame.max(initial=0)) + 1, recorded)
        elif not true.size and self.edition.year in (2022, 2023, 2024):
            raise SeldkitError(
                f"{name}: the reference is empty, and edition {self.edition.year} takes the length from its last "
                "label. Leave it out, or pass --all-frames (all_frames=True)."
            )
        else:
            frames = self._rules.scored_frames(last_frame)
        for kind, group in (groups or {}).items():
            self._groups.setdefault(kind, {}).setdefault(group, []).append(self._files)
        self._files += 1
        self._pending.append(ScoredFile(true, guessed, frames))
        self._pending_rows += true.size + guessed.size + len(self.classes)
        if self._pending_rows > _BATCH_ROWS:
            self._count_pending()

    def class_counts(self) -> dict[str, Array]:
        """Raw counts for each class. `class_errors` is the error rate's numerator with each class taken alone."""
        return {name: values.sum(axis=0) for name, values in self._counts_by_file().items()}

    def result(self, *, intervals: bool = False) -> Scores:
        """Scores of all recordings so far. `intervals` adds the 95% jackknife intervals of 2022 and later."""
        by_file = self._counts_by_file()
        total = {name: values.sum(axis=0) for name, values in by_file.items()}
        macro = self._rules.macro_average
        dropped = np.sum([batch.dropped for batch in self._batches], axis=0)
        return Scores(
            edition=self.edition.year,
            class_names=self.classes,
            files=self._files,
            all_frames=self.all_frames,
            overall=_floats(self._overall(total)),
            per_class={name: values.tolist() for name, values in self._per_class(total).items()} if macro else None,
            micro=_floats(self._micro(total)) if macro else None,
            jackknife=self._jackknife(by_file, total) if intervals else None,
            dropped=dict(zip(DROP_CAUSES, dropped.tolist(), strict=True)),
            breakdown=self._breakdown(by_file, total),
        )

    def require_intervals(self) -> None:
        if not self._rules.macro_average:
            raise SeldkitError(f"Edition {self.edition.year} has no intervals; 2022 and later do.")

    def _rows(self, labels: Labels, role: Role, name: str) -> Rows:
        rows = labels if isinstance(labels, Rows) else to_rows(labels, self.classes, self.edition, role)
        if self.edition.needs_distance and math.isnan(rows.distance_m.sum()):
            raise SeldkitError(
                f"{name}: edition {self.edition.year} needs a distance for every event of the {role}. "
                "Use edition 2023 or earlier."
            )
        return rows

    def _count_pending(self) -> None:
        if self._pending:
            self._batches.append(count_batch(self._pending, self._rules, len(self.classes)))
        self._pending, self._pending_rows = [], 0

    def _counts_by_file(self) -> dict[str, Array]:
        self._count_pending()
        if not self._batches:
            raise SeldkitError("There is nothing to score: no recording was added.")
        names = self._batches[0].by_file
        return {name: np.concatenate([batch.by_file[name] for batch in self._batches]) for name in names}

    def _micro(self, counts: Counts) -> dict[str, Array]:
        return self._rules.formulas({name: values.sum(axis=-1) for name, values in counts.items()})

    def _per_class(self, counts: Counts) -> dict[str, Array]:
        """The error rate is never split by class: every class gets the pooled one."""
        pooled = {
            name: np.broadcast_to(counts[name].sum(axis=-1, keepdims=True), counts[name].shape)
            for name in ("errors", "references")
        }
        return self._rules.formulas({**counts, **pooled})

    def _overall(self, counts: Counts) -> dict[str, Array]:
        if not self._rules.macro_average:
            return self._micro(counts)
        return {name: mean_of_numbers(values, axis=-1) for name, values in self._per_class(counts).items()}

    def _jackknife(self, by_file: Counts, total: Counts) -> dict[str, list[float]]:
        self.require_intervals()
        if self._files < 2:
            raise SeldkitError("Intervals need at least two recordings.")
        from scipy.special import stdtrit  # Slow to import.

        others = self._files - 1
        overall = self._overall(total)
        intervals = {}
        for name, values in self._overall({name: total[name] - by_file[name] for name in total}).items():
            centre = overall[name] - others * (values.mean() - overall[name])
            reach = stdtrit(others, 0.975) * np.sqrt(others * values.var())
            intervals[name] = [float(centre - reach), float(centre + reach)]
        return intervals

    def _breakdown(self, by_file: Counts, total: Counts) -> Breakdown:
        own = self._rules.formulas({**total, "errors": total["class_errors"]})
        # 2019 locates without classes.
        shown = ["f_score"] if self.edition.year == 2019 else ["f_score", "doa_error"]
        breakdown: Breakdown = {
            "class": {
                name: {key: int(total[key][index]) for key in _OUTCOMES}
                | {key: float(own[key][index]) for key in shown}
                for index, name in enumerate(self.classes)
            }
        }
        by_overlap = {name: np.sum([batch.by_overlap[name] for batch in self._batches], axis=0) for name in total}
        breakdown["overlap"] = {
            name: self._summary(by_overlap, [index])
            for index, name in enumerate(OVERLAPS)
            if by_overlap["frames"][index].any()
        }
        for kind, members in sorted(self._groups.items()):
            in_order = sorted(members, key=lambda name: (len(name), name))
            breakdown[kind] = {name: self._summary(by_file, members[name]) for name in in_order}
        return breakdown

    def _summary(self, counts: Counts, members: list[int]) -> dict[str, float]:
        total = {name: values[members].sum(axis=0) for name, values in counts.items()}
        metrics = _floats(self._micro(total))
        if not total["references"].any():  # Rates mean nothing where there was nothing to find.
            metrics = dict.fromkeys(metrics, math.nan)
        return {name: int(total[name].sum()) for name in _OUTCOMES} | metrics


def _floats(metrics: Mapping[str, Array]) -> dict[str, float]:
    return {name: float(value) for name, value in metrics.items()}
