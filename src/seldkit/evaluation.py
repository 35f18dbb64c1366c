"""`evaluate`: a model against a labelled folder."""

from collections.abc import Iterator
from typing import NamedTuple

from seldkit.audio import InputFormat
from seldkit.datasets import Dataset, Item, open_dataset
from seldkit.datasets.layouts import groups_of
from seldkit.errors import SeldkitError
from seldkit.events import Event
from seldkit.files import PathLike
from seldkit.labels import Labels, get_edition
from seldkit.labels.classes import class_indices
from seldkit.model import Model, load
from seldkit.progress import progress_bars
from seldkit.scoring import Scorer, Scores


class Outcome(NamedTuple):
    item: Item
    reference: Labels
    events: list[Event]
    duration_s: float

    def add_to(self, scorer: Scorer) -> None:
        try:
            scorer.add(self.reference, self.events, groups=groups_of(self.item.audio), duration_s=self.duration_s)
        except SeldkitError as error:
            raise SeldkitError(f"{self.item.labels}: {error}") from None


def evaluate(
    model: Model | PathLike,
    data: PathLike,
    *,
    split: str = "test",
    edition: int | None = None,
    fold: int | None = None,
    all_frames: bool | None = None,
    intervals: bool = False,
    input_format: InputFormat | None = None,
    progress: bool = True,
) -> Scores:
    """Detect and score one split, over the data's classes, which are matched to the model's by name.

    The edition defaults to the layout's and the fold to the model's. A public data set is scored over the official
    frames, and any other folder over all frames.
    """
    model = model if isinstance(model, Model) else load(model)
    dataset = open_dataset(data, input_format)
    scorer = scorer_for(dataset, edition, all_frames)
    if intervals:
        scorer.require_intervals()
    fold = fold or (model.recipe.fold if dataset.layout.edition == 2019 else 1)
    for outcome in outcomes(model, dataset, split, fold, scorer.edition.year, progress):
        outcome.add_to(scorer)
    return scorer.result(intervals=intervals)


def scorer_for(dataset: Dataset, edition: int | None = None, all_frames: bool | None = None) -> Scorer:
    rules = get_edition(edition or dataset.layout.edition)
    if rules.needs_distance:
        raise SeldkitError(f"Edition {rules.year} scores distances, which no model gives. Use 2023 or earlier.")
    return Scorer(rules.year, dataset.classes, all_frames=not dataset.is_official if all_frames is None else all_frames)


def outcomes(model: Model, dataset: Dataset, split: str, fold: int, edition: int, progress: bool) -> Iterator[Outcome]:
    items = dataset.require_split(split, fold)
    if max(class_indices(model.classes, dataset.classes)) < 0:
        raise SeldkitError(
            f"{dataset.root}: none of its classes ({', '.join(dataset.classes)}) is one of the model's "
            f"({', '.join(model.classes)}). Classes are matched by name."
        )
    # Only a result that calls itself 'train' may rest on training recordings, and likewise 'val'.
    seen = {} if split in ("train", "val") else dict.fromkeys(model.history.validated_on, "validated")
    seen |= {} if split == "train" else dict.fromkeys(model.history.trained_on, "trained")
    with progress_bars(progress) as bars:
        for item in bars.track(items, description="Checking files"):
            dataset.reference(item, edition)
            if use := seen.get(dataset.recording(item).fingerprint()):
                raise SeldkitError(
                    f"{item.audio}: the model was {use} on this recording, so it cannot count as '{split}'. "
                    "Evaluate on other recordings, or ask for training scores with --split train."
                )
        for item in bars.track(items, description="Detecting"):
            events = model.detect(item.audio, input_format=dataset.input_format)
            yield Outcome(item, dataset.reference(item, edition), events, dataset.recording(item).duration_s)
