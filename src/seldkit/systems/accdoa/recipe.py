"""Settings of the ACCDOA systems."""

from collections.abc import Sequence
from typing import Literal, Self

from pydantic import Field, model_validator

from seldkit.features.logmel import IntensityScale
from seldkit.systems.augmentation import Augmentation
from seldkit.systems.base import Recipe, System


class AccdoaRecipe(Recipe):
    system: Literal["accdoa"] = "accdoa"

    final_learning_rate: float = Field(default=1e-7, ge=0, description="where the linear schedule ends")
    window_s: int = Field(
        default=6, ge=1, le=60, description="length of a training example and of a window in detection"
    )
    augmentation: Literal["paper", Augmentation] = Field(
        default="rotation",
        description="the paper's waveform damage, turning the sound field, or that with an equaliser",
    )
    intensity: IntensityScale = Field(
        default="energy", description="divide each bin's intensity by its energy or its length"
    )
    tune_thresholds: bool = Field(default=True, description="search each class's threshold; otherwise all are 0.5")
    min_threshold: float = Field(default=0.05, ge=0, lt=1, description="Tmin of the threshold search")
    dropout: float = Field(default=0.05, ge=0, lt=1, description="rate in all layers")

    residual: bool = Field(default=False, description="residual blocks in place of plain convolutions")
    coarse_share: float = Field(
        default=0, ge=0, lt=1, description="share of training with a cheaper first residual block"
    )
    attention_layers: int = Field(default=0, ge=0, le=48, description="transformer layers; 0 for two GRUs")
    attention_heads: int = Field(default=4, ge=1, description="heads in each")
    width: int = Field(
        default=128, ge=2, le=2048, multiple_of=2, description="size of a frame's vector in the transformer"
    )
    feed_forward: int = Field(default=1024, ge=1, le=16384, description="units of its position-wise layers")
    positional_encoding: bool = Field(default=False, description="add fixed sinusoids before the transformer")

    @model_validator(mode="after")
    def _check_sizes(self) -> Self:
        if self.width % self.attention_heads:
            raise ValueError("width must be a multiple of attention_heads")
        if self.coarse_share and not self.residual:
            raise ValueError("coarse_share needs residual blocks")
        return self

    def build(self, classes: Sequence[str]) -> System:
        from seldkit.systems.accdoa.system import AccdoaSystem  # It imports this module.

        return AccdoaSystem(self, classes)
