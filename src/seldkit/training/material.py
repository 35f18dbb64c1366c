"""From data folders to examples: choosing the recordings, checking every one, and caching what training reads."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from rich.progress import Progress

from seldkit.audio import Recording
from seldkit.datasets import Dataset, Item
from seldkit.datasets.layouts import TAU_2019, part_number
from seldkit.errors import SeldkitError
from seldkit.events import Event
from seldkit.geometry import Array
from seldkit.labels.classes import distinct_classes
from seldkit.systems.base import Example, Recipe, Reference, System
from seldkit.systems.hardware import on_a_core_each
from seldkit.training.cache import CachedFeatures, cached_features
from seldkit.workers import side_by_side

_HELD_OUT_ONE_IN = 10
_STATISTICS_BLOCKS, _STATISTICS_FRAMES = 200, 500


class Prepared(NamedTuple):
    examples: Sequence[Example]
    references: list[Reference]
    summary: str
    renew: Callable[[int], None] = lambda _: None  # is called before each step, with its number


class Material(Protocol):
    """What a run learns from."""

    @property
    def classes(self) -> tuple[str, ...]: ...

    @property
    def digest(self) -> str:
        """Changes with anything that would change the run."""

    @property
    def trained_on(self) -> Sequence[str]:
        """Fingerprints of recordings."""

    @property
    def validated_on(self) -> Sequence[str]: ...

    def prepare(self, system: System, work: Path, validates: bool, bars: Progress) -> Prepared: ...


class Source(NamedTuple):
    """A recording that has been checked."""

    dataset: Dataset
    item: Item
    fingerprint: str
    labels_hash: str

    def events(self) -> list[Event]:
        return self.dataset.events(self.item)

    def features(self, system: System) -> CachedFeatures:
        return cached_features(system.front_end, self.dataset.recording(self.item), self.fingerprint, system.device)


@dataclass(frozen=True)
class StoredExample:
    recording: Recording
    features: CachedFeatures
    targets_path: Path
    targets_shape: tuple[int, ...]
    targets_type: np.dtype[np.generic]

    @property
    def targets(self) -> Array:
        return np.memmap(self.targets_path, self.targets_type, "r", shape=self.targets_shape)


class Recordings:
    """The material of labelled folders."""

    def __init__(self, datasets: Sequence[Dataset], recipe: Recipe, bars: Progress) -> None:
        self.classes = distinct_classes(name for dataset in datasets for name in dataset.classes)
        self._training, self._validating = parts = choose_sources(datasets, recipe, bars)
        self.trained_on, self.validated_on = ([source.fingerprint for source in part] for part in parts)
        contents = [[(s.fingerprint, s.labels_hash, s.dataset.input_format) for s in part] for part in parts]
        self.digest = hashlib.sha256(repr(contents).encode()).hexdigest()

    def prepare(self, system: System, work: Path, validates: bool, bars: Progress) -> Prepared:
        work.mkdir(parents=True, exist_ok=True)
        indices = range(len(self._training))
        stored = on_a_core_each(
            lambda n: store_example(self._training[n], system, work / str(n)), indices, system.device
        )
        examples = list(bars.track(stored, len(indices), description="Caching features"))
        references = [Reference(source.features(system), source.events) for source in self._validating if validates]
        return Prepared(examples, references, f"{len(examples)} recordings, validating on {len(references)}")


def choose_sources(datasets: Sequence[Dataset], recipe: Recipe, bars: Progress) -> tuple[list[Source], list[Source]]:
    """Recordings to train on and to validate on. Without a `val` split, a tenth of the former is held out."""
    chosen: list[tuple[Dataset, Item, bool]] = []
    for dataset in datasets:
        train, val = _splits(dataset, recipe)
        chosen += [(dataset, item, False) for item in train] + [(dataset, item, True) for item in val]
    checking = side_by_side(lambda choice: check_source(*choice[:2]), chosen)
    sources = list(bars.track(checking, len(chosen), description="Checking files"))
    training = [source for source, (*_, validates) in zip(sources, chosen, strict=True) if not validates]
    return training, [source for source, (*_, validates) in zip(sources, chosen, strict=True) if validates]


def _splits(dataset: Dataset, recipe: Recipe) -> tuple[list[Item], list[Item]]:
    if recipe.splits == "fold":
        train, val = dataset.require_split("train", recipe.fold), dataset.split("val", recipe.fold)
    elif dataset.layout is TAU_2019:
        train, val = [item for item in dataset.items if part_number(item.audio) in recipe.submission_splits], []
        if not train:
            raise SeldkitError(f"{dataset.root}: has none of the splits {recipe.submission_splits}.")
    else:
        raise SeldkitError(f"{dataset.root}: splits=submission needs the TAU 2019 layout.")
    if not val and recipe.needs_validation and len(train) > 1:
        val = train[min(_HELD_OUT_ONE_IN, len(train)) - 1 :: _HELD_OUT_ONE_IN]
        held_out = set(val)
        train = [item for item in train if item not in held_out]
    return train, val


def check_source(dataset: Dataset, item: Item) -> Source:
    labels_hash = hashlib.sha256(repr(dataset.events(item)).encode()).hexdigest()
    return Source(dataset, item, dataset.check(item), labels_hash)


def store_example(source: Source, system: System, targets_path: Path) -> StoredExample:
    features = source.features(system)
    targets = system.targets(source.events(), len(features))
    targets.tofile(targets_path)
    return StoredExample(source.dataset.recording(source.item), features, targets_path, targets.shape, targets.dtype)


def fit_statistics(system: System, examples: Sequence[Example]) -> None:
    """From blocks spread evenly over the training recordings."""
    places = [(example, start) for example in examples for start in range(0, len(example.features), _STATISTICS_FRAMES)]
    chosen = places[:: -(-len(places) // _STATISTICS_BLOCKS)]
    system.normaliser.fit(example.features.read(start, start + _STATISTICS_FRAMES) for example, start in chosen)
