"""The named recipes, and changing their settings."""

from collections.abc import Mapping
from typing import Any

from pydantic import ValidationError

from seldkit.errors import SeldkitError, describe
from seldkit.systems.accdoa import AccdoaRecipe
from seldkit.systems.base import Recipe
from seldkit.systems.consecutive import ConsecutiveRecipe
from seldkit.systems.spotlight import SpotlightRecipe
from seldkit.systems.two_branch import TwoBranchRecipe

_HITACHI: dict[str, Any] = {"epochs": 2000, "weight_decay": 0.01}
_RESIDUAL: dict[str, Any] = _HITACHI | {"residual": True, "coarse_share": 0.9}
_KAPKA: dict[str, Any] = {"epochs": 500, "level": "absolute", "keep": "last"}

_CATALOGUE: list[tuple[Recipe, str]] = [
    (SpotlightRecipe(name="spotlight"), "one small network that looks in one direction at a time; the best here"),
    (AccdoaRecipe(name="seldnet", **_HITACHI), "three convolutions and two GRUs; the DCASE 2021 baseline's network"),
    (AccdoaRecipe(name="residual-gru", **_RESIDUAL), "SELDnet with residual blocks"),
    (
        AccdoaRecipe(name="transformer-1", attention_layers=3, positional_encoding=True, **_RESIDUAL),
        "two residual blocks and three attention layers, with positional encoding",
    ),
    (AccdoaRecipe(name="transformer-2", attention_layers=3, **_RESIDUAL), "Transformer-1 without positional encoding"),
    (AccdoaRecipe(name="transformer-3", attention_layers=6, **_RESIDUAL), "Transformer-2 with six attention layers"),
    (
        AccdoaRecipe(
            name="transformer-4", attention_layers=3, attention_heads=8, width=256, feed_forward=2048, **_RESIDUAL
        ),
        "Transformer-2 at twice the width; Hitachi's best",
    ),
    (ConsecutiveRecipe(name="conseq-foa", **_KAPKA), "Kapka and Lewandowski's ensemble, which won DCASE 2019"),
    (
        ConsecutiveRecipe(name="conseq-foa1", submission_splits=(2, 3, 4), **_KAPKA),
        "the same, submitted without split 1",
    ),
    (ConsecutiveRecipe(name="conseq-foab", class_loss="categorical", **_KAPKA), "the same with a softmax over classes"),
    (
        ConsecutiveRecipe(
            name="conseq-fast",
            networks="fast",
            augmentation="rotation+timbre+room",
            class_loss="categorical",
            epochs=60,
            batch_size=8,
            optimiser="muon",
            keep="last",
            learning_rate=3e-3,
            weight_decay=0.05,
            max_gradient_norm=2,
            dropout=0.1,
            usable_frames=15,
            same_degrees=25,
        ),
        "the ensemble with small networks that train on a laptop",
    ),
    (TwoBranchRecipe(name="seldnet-2019", **_KAPKA), "one network with a branch for activity and one for angles"),
    (
        TwoBranchRecipe(
            name="mldct32019", squeeze_excitation=True, cell="lstm", dropout=0.2, spec_augment=True, **_KAPKA
        ),
        "seldnet-2019 with squeeze-and-excitation, LSTMs, dropout and SpecAugment",
    ),
]
RECIPES = {recipe.name: recipe for recipe, _ in _CATALOGUE}
SUMMARIES = {recipe.name: summary for recipe, summary in _CATALOGUE}
FIXED_FIELDS = ("name", "system", "other_classes")


def get_recipe(name: str, settings: Mapping[str, object] | None = None) -> Recipe:
    """A named recipe with some settings changed. Values may be text, as on the command line."""
    if name not in RECIPES:
        raise SeldkitError(f"There is no recipe {name!r}. Choose from {', '.join(RECIPES)}.")
    recipe = RECIPES[name]
    for key in settings or {}:
        if key not in type(recipe).model_fields or key in FIXED_FIELDS:
            raise SeldkitError(f"{name} has no setting {key!r}. 'seldkit recipes {name}' lists them.")
    try:
        return type(recipe).model_validate({**recipe.model_dump(), **(settings or {})})
    except ValidationError as error:
        raise SeldkitError(f"{name}: {describe(error)}.") from None
