"""`crossval`: the four folds of TAU 2019."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Any

from seldkit.datasets import open_dataset
from seldkit.datasets.layouts import FOLDS, TAU_2019
from seldkit.errors import SeldkitError
from seldkit.evaluation import evaluate
from seldkit.files import PathLike
from seldkit.model import CHECKPOINT_FOLDER, DESCRIPTION_FILE, load
from seldkit.scoring import Scores
from seldkit.scoring.scores import without_nan
from seldkit.systems.hardware import Device, Precision
from seldkit.systems.recipes import get_recipe
from seldkit.training import train

Metrics = dict[str, float]
_SPLITS = ("train", "val", "test")


@dataclass(frozen=True)
class CrossValidation:
    """Scores for each fold and split, and the three views that Kapka and Lewandowski print as Tables 2 to 4."""

    scores: dict[int, dict[str, Scores]]

    @property
    def by_split(self) -> dict[str, Metrics]:
        """The mean over the folds."""
        return {split: self._mean(fold[split].overall for fold in self.scores.values()) for split in _SPLITS}

    @property
    def by_fold(self) -> dict[str, Metrics]:
        """On each fold's test split."""
        return {str(number): fold["test"].overall for number, fold in self.scores.items()}

    @property
    def by_overlap(self) -> dict[str, Metrics]:
        """The mean over the folds, on the test recordings with at most one and at most two sources."""
        subsets = [fold["test"].breakdown["subset"] for fold in self.scores.values()]
        names = sorted({name for subset in subsets for name in subset})
        return {name: self._mean(subset[name] for subset in subsets if name in subset) for name in names}

    def to_dict(self) -> dict[str, Any]:
        views = {"by_split": self.by_split, "by_fold": self.by_fold, "by_overlap": self.by_overlap}
        return {"edition": TAU_2019.edition, **without_nan(views)}

    def _mean(self, results: Iterable[Metrics]) -> Metrics:
        listed, names = list(results), next(iter(self.by_fold.values()))
        return {name: fmean(result[name] for result in listed) for name in names}


def crossval(
    recipe: str,
    data: PathLike,
    out: PathLike,
    *,
    folds: Sequence[int] = FOLDS,
    minutes: float | None = None,
    epochs: int | None = None,
    seed: int = 0,
    settings: Mapping[str, object] | None = None,
    device: Device = "auto",
    precision: Precision = "auto",
    progress: bool = True,
) -> CrossValidation:
    """Train and score one model a fold, in `out/fold1` and so on. The same call continues after an interruption."""
    dataset = open_dataset(data)
    if dataset.layout is not TAU_2019:
        raise SeldkitError(f"{data}: only the TAU 2019 layout has folds, and this is '{dataset.layout.name}'.")
    if {"fold", "splits"} & set(settings or {}):
        raise SeldkitError("Cross-validation sets 'fold' and 'splits' itself. Choose folds with --fold.")
    for fold in folds:
        for split in _SPLITS:
            dataset.require_split(split, fold)
    run: dict[str, Any] = {"minutes": minutes, "epochs": epochs, "seed": seed}
    scores = {}
    for fold in folds:
        folder, fold_settings = Path(out, f"fold{fold}"), {**(settings or {}), "fold": fold}
        if not (folder / DESCRIPTION_FILE).exists() or (folder / CHECKPOINT_FOLDER).exists():
            train(
                recipe,
                data,
                folder,
                settings=fold_settings,
                device=device,
                precision=precision,
                progress=progress,
                **run,
            )
        model = load(folder, device=device, precision=precision)
        if model.recipe != get_recipe(recipe, fold_settings) or model.history.model_dump(include=set(run)) != run:
            raise SeldkitError(f"{folder}: holds a model with other settings. Choose another --out.")
        scores[fold] = {split: evaluate(model, data, split=split, progress=progress) for split in _SPLITS}
    return CrossValidation(scores)
