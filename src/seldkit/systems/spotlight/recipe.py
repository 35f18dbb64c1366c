"""Settings of Spotlight."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field

from seldkit.events import UNKNOWN
from seldkit.labels.classes import class_indices
from seldkit.limits import MAX_CLASSES
from seldkit.systems.base import Recipe, System


class SpotlightRecipe(Recipe):
    system: Literal["spotlight"] = "spotlight"

    epochs: int = Field(default=60, ge=1, description="passes over the data when no budget is given")
    batch_size: int = Field(default=8, ge=1, le=256, description="five-second crops in a step, with all their looks")
    optimiser: Literal["adamw", "muon"] = Field(default="muon", description="muon orthogonalises its updates")
    learning_rate: float = Field(default=5e-3, gt=0, description="the highest; up to twice that in under 4 epochs")
    weight_decay: float = Field(default=0.1, ge=0, description="AdamW's")
    max_gradient_norm: float = Field(default=2, ge=0, description="gradients are clipped to this; 0 for never")
    level: Literal["relative"] = Field(default="relative", description="dB from the level of the nearest seconds")
    keep: Literal["best", "last"] = Field(default="last", description="the last weights, or the best on validation")
    validations: int = Field(default=5, ge=1, description="at most this many in a run")

    width: int = Field(default=64, ge=8, le=512, multiple_of=4, description="channels of the convolutions")
    residual: bool = Field(default=True, description="add a residual convolution to each of the last two")
    dropout: float = Field(default=0.1, ge=0, lt=1, description="rate in the layers over time")
    mixing: float = Field(default=0.5, ge=0, le=1, description="share of crops with a second, turned one added")
    timbre: float = Field(default=1.3, ge=0, le=3, description="strength of changes in pitch, tempo and equalisation")
    rooms: float = Field(default=0.4, ge=0, le=1, description="share of crops given reflections, reverberation, noise")

    other_classes: int = Field(default=0, ge=0, le=MAX_CLASSES)  # of the starting model, kept as kinds of `unknown`

    @property
    def needs_validation(self) -> bool:
        return self.splits == "fold"  # for its confidence and its threshold

    def starting_from(self, parent: Recipe, parent_classes: Sequence[str], classes: Sequence[str]) -> Self:
        """With `unknown`, it remembers the parent's other classes, so as not to take them for its own."""
        if not isinstance(parent, SpotlightRecipe) or classes[-1] != UNKNOWN:
            return self
        count = class_indices(parent_classes, classes).count(-1) + parent.other_classes
        return self.model_copy(update={"other_classes": min(count, MAX_CLASSES)})

    def build(self, classes: Sequence[str]) -> System:
        from seldkit.systems.spotlight.system import SpotlightSystem  # It imports this module.

        return SpotlightSystem(self, classes)
