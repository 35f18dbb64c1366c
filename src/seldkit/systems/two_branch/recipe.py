"""Settings of the two-branch SELDnet."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from seldkit.systems.augmentation import Augmentation
from seldkit.systems.base import Recipe, System
from seldkit.systems.recurrent import Cell


class TwoBranchRecipe(Recipe):
    system: Literal["two-branch"] = "two-branch"

    features: Literal["phase", "logmel"] = Field(
        default="phase", description="amplitude and phase, or log-mel and intensity"
    )
    augmentation: Augmentation = Field(default="none", description="turning the sound field, or that with an equaliser")
    spec_augment: bool = Field(
        default=False, description="double each batch with copies that have masked bands and frames"
    )
    squeeze_excitation: bool = Field(default=False, description="gate the last block's four bins")
    cell: Cell = Field(default="gru", description="kind of recurrent layer")
    dropout: float = Field(default=0, ge=0, lt=1, description="rate in all layers")
    direction_weight: float = Field(
        default=50, ge=0, description="of the angles' squared error against the cross-entropy"
    )

    @model_validator(mode="after")
    def _check_augmentation(self) -> Self:
        if self.features == "phase" and self.augmentation != "none":
            raise ValueError("augmentation needs features=logmel")
        return self

    def build(self, classes: Sequence[str]) -> System:
        from seldkit.systems.two_branch.system import TwoBranchSystem  # It imports this module.

        return TwoBranchSystem(self, classes)
