"""What the trainer and the model folder ask of a system."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Protocol, Self

import numpy as np
import torch
from pydantic import BaseModel, ConfigDict, Field
from torch import Tensor, nn

from seldkit.audio import Recording
from seldkit.events import UNKNOWN, Event
from seldkit.features import FRAMES_PER_S, FeatureSource, FrontEnd, Normaliser
from seldkit.features.normaliser import Level
from seldkit.geometry import Array
from seldkit.labels.classes import class_key
from seldkit.scoring import Scorer, Scores
from seldkit.systems.hardware import Precision, autocast


class Recipe(BaseModel, ABC):
    """A named set of settings. These are the ones that every system has."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    name: str
    epochs: int = Field(ge=1, description="passes over the data when neither --minutes nor --epochs is given")
    batch_size: int = Field(default=16, ge=1, le=4096, description="examples in a step")
    optimiser: Literal["adamw", "muon"] = Field(default="adamw", description="muon orthogonalises its updates")
    learning_rate: float = Field(default=1e-3, gt=0, description="the schedule's highest")
    weight_decay: float = Field(default=0.0, ge=0, description="AdamW's; at 0 it is Adam")
    max_gradient_norm: float = Field(default=0.0, ge=0, description="gradients are clipped to this; 0 for never")
    level: Level = Field(default="relative", description="dB from the level of the nearest seconds, or as recorded")
    keep: Literal["best", "last"] = Field(
        default="best", description="weights with the best validation score, or the last"
    )
    validations: int = Field(default=10, ge=1, description="at most this many in a run")
    fold: int = Field(default=1, ge=1, le=4, description="cross-validation fold of TAU 2019")
    splits: Literal["fold", "submission"] = Field(default="fold", description="TAU 2019 splits to train on")
    submission_splits: tuple[int, ...] = Field(
        default=(1, 2, 3, 4), description="the splits that splits=submission takes"
    )

    @property
    def needs_validation(self) -> bool:
        """Whether some recordings must be held out where the data has no `val` split."""
        return self.keep == "best"

    def starting_from(self, parent: Recipe, parent_classes: Sequence[str], classes: Sequence[str]) -> Self:
        """The settings for learning `classes` from another model's weights."""
        return self

    @abstractmethod
    def build(self, classes: Sequence[str]) -> System:
        """The system with random weights."""


class Example(Protocol):
    """A training recording."""

    @property
    def recording(self) -> Recording: ...

    @property
    def features(self) -> FeatureSource: ...

    @property
    def targets(self) -> Array:
        """What `System.targets` made of its events."""


class Reference(NamedTuple):
    """A validation recording. Its events are read when asked for, to keep them out of memory."""

    features: FeatureSource
    events: Callable[[], list[Event]]


class Batch(NamedTuple):
    inputs: tuple[Any, ...]
    target: Tensor


class Reached(NamedTuple):
    """How far a network's training has come."""

    progress: float  # from 0 to 1, whether the budget counts minutes or epochs
    epochs: float

    def length_share(self, epochs: float) -> float:
        """How much of that many epochs the whole run will have at its pace so far, up to 1."""
        return min(self.epochs / self.progress / epochs, 1) if self.epochs and self.progress else 1


@dataclass(frozen=True)
class Task:
    """One network to train."""

    name: str
    network: nn.Module
    draw: Callable[[np.random.Generator, Reached], Batch]
    loss: Callable[[Tensor, Tensor], Tensor]  # from output and target
    schedule: Callable[[Reached], float]  # gives a factor on the learning rate
    steps_per_epoch: int
    epochs_factor: int = 1
    time_share: float = 1


def warm_then_decay(progress: float, warm_up: float) -> float:
    """A schedule that rises over the first share `warm_up` of training, and falls to zero in a straight line."""
    return min(0.05 + progress / warm_up, 1) * (1 - progress)


class Deployment(NamedTuple):
    """A network as ONNX is to hold it."""

    network: nn.Module
    inputs: dict[str, Tensor]  # an example of each, by name
    output: str
    free_axes: dict[str, dict[int, str]]
    settings: Mapping[str, object]  # what its user needs to know beyond the classes, thresholds and front end


class System(nn.Module, ABC):
    edition: int  # whose metrics judge it on validation data
    class_layers: tuple[str, ...]  # prefixes of the weights that belong to particular classes
    other_classes = 0  # rows of those weights, after its own classes, that hold a starting model's

    def __init__(self, recipe: Recipe, classes: Sequence[str], front_end: FrontEnd) -> None:
        super().__init__()
        self.classes = tuple(classes)
        self.front_end = front_end
        self.normaliser = Normaliser(front_end, recipe.level)
        self.thresholds = np.full(len(classes), 0.5)
        self.precision: Precision = "auto"

    @property
    def device(self) -> torch.device:
        return self.normaliser.mean.device

    @property
    def named_classes(self) -> tuple[str, ...]:
        return tuple(name for name in self.classes if class_key(name) != UNKNOWN)

    def score(
        self, references: Iterable[Reference], detections: Iterable[list[Event]], edition: int | None = None
    ) -> Scores:
        scorer = Scorer(edition or self.edition, self.named_classes, all_frames=True)
        for (features, events), detected in zip(references, detections, strict=True):
            true = [event for event in events() if class_key(event.label) != UNKNOWN]
            scorer.add(true, detected, duration_s=len(features) / FRAMES_PER_S)
        return scorer.result()

    def read_levelled(self, features: FeatureSource, start: int, stop: int) -> tuple[Tensor, Tensor]:
        """Frames as read, and with the recording's level taken out. Neither depends on where the range was cut."""
        context = self.normaliser.context_frames
        first = max(start - context, 0)
        block = features.read(first, stop + context)
        wanted = slice(start - first, stop - first)
        return block[wanted], self.normaliser.levelled(block, wanted)

    def training_frames(self, example: Example, start: int, stop: int) -> Tensor:
        """Levelled, and on the networks' device so that augmentation runs there."""
        return self.read_levelled(example.features, start, stop)[1].to(self.device)

    def network_input(self, levelled: Tensor) -> Tensor:
        """A batch as the networks take it: on their device, standardised, with channels second."""
        return self.normaliser.standardised(levelled.to(self.device)).permute(0, 3, 1, 2)

    def autocast(self) -> torch.autocast:
        return autocast(self.device, self.precision)

    @abstractmethod
    def targets(self, events: Sequence[Event], frames: int) -> Array:
        """What training needs to know of a recording of that many feature frames."""

    @abstractmethod
    def tasks(self, examples: Sequence[Example]) -> list[Task]: ...

    @abstractmethod
    def detect(self, features: FeatureSource) -> list[Event]: ...

    def detect_short(self, recordings: Sequence[FeatureSource]) -> list[list[Event]]:
        """As `detect` for each of several that last a few seconds. A system may do them all at once."""
        return [self.detect(features) for features in recordings]

    def deployment(self) -> Deployment | None:
        """None for a system that cannot be exported."""
        return None

    def tune(self, validation: Sequence[Reference]) -> list[list[Event]]:
        """Choose `thresholds`, if the system has any to choose, and give what it then detects in each recording."""
        return [self.detect(features) for features, _ in validation]
