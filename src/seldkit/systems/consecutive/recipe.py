"""Settings of the consecutive ensemble."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from seldkit.systems.augmentation import Augmentation
from seldkit.systems.base import Recipe, System


class ConsecutiveRecipe(Recipe):
    system: Literal["consecutive"] = "consecutive"

    networks: Literal["paper", "fast"] = Field(
        default="paper", description="Table 1's, or small ones on log-mel and intensity"
    )
    augmentation: Augmentation = Field(default="none", description="turning the sound field, or that with an equaliser")
    class_loss: Literal["binary", "categorical"] = Field(
        default="binary", description="cross-entropy of the class network"
    )
    dropout: float = Field(default=0.2, ge=0, lt=1, description="rate in all layers")
    min_run_frames: int = Field(default=5, ge=1, le=500, description="shortest stretch with one source count, in 20 ms")
    usable_frames: int = Field(default=8, ge=1, description="shortest solo that is trusted for a direction and a class")
    same_degrees: float = Field(
        default=0, ge=0, le=180, description="solos at most this far apart on the grid are one event"
    )

    @model_validator(mode="after")
    def _check_augmentation(self) -> Self:
        if self.networks == "paper" and self.augmentation != "none":
            raise ValueError("augmentation needs networks=fast")
        return self

    def build(self, classes: Sequence[str]) -> System:
        from seldkit.systems.consecutive.system import ConsecutiveSystem  # It imports this module.

        return ConsecutiveSystem(self, classes)
