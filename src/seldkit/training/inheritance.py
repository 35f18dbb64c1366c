"""Starting from another model's weights."""

from collections.abc import Sequence

from seldkit.errors import SeldkitError
from seldkit.events import UNKNOWN
from seldkit.labels.classes import class_indices
from seldkit.limits import MAX_CLASSES
from seldkit.model import Model
from seldkit.systems.base import Recipe, System
from seldkit.systems.spotlight import SpotlightRecipe


def with_other_classes(recipe: Recipe, classes: Sequence[str], parent: Model | None) -> Recipe:
    """A Spotlight with `unknown` remembers its parent's other classes, so as not to take them for its own."""
    if not isinstance(recipe, SpotlightRecipe):
        return recipe
    count = 0
    if parent and isinstance(parent.recipe, SpotlightRecipe) and classes[-1] == UNKNOWN:
        count = class_indices(parent.classes, classes).count(-1) + parent.recipe.other_classes
    return recipe.model_copy(update={"other_classes": min(count, MAX_CLASSES)})


def inherit(system: System, parent: System, name: str, other_classes: int) -> None:
    """Take the parent's weights and feature statistics. With other classes, layers sized by them start afresh.

    Where such a layer has one row for each class, the classes that the parent knows by name keep theirs. Rows for
    `other_classes` follow.
    """
    own, theirs = system.state_dict(), parent.state_dict()
    has_new_classes = type(system) is type(parent) and system.classes != parent.classes
    fresh = {key for key in own if has_new_classes and key.startswith(system.class_layers)}
    same_input = system.front_end == parent.front_end and system.normaliser.level == parent.normaliser.level
    same_shapes = own.keys() == theirs.keys() and all(own[k].shape == theirs[k].shape for k in own.keys() - fresh)
    if not (same_input and same_shapes):
        raise SeldkitError(f"{name}: has other features or another network than this recipe. Use --from scratch.")
    rows = class_indices(system.classes, parent.classes)
    for key in (key for key in fresh if len(own[key]) == len(rows) + other_classes):
        others = sorted(set(range(len(theirs[key]))) - set(rows))[:other_classes]
        for row, their_row in enumerate(rows + others):
            if their_row >= 0:
                own[key][row] = theirs[key][their_row]
    system.load_state_dict(theirs | {key: own[key] for key in fresh})
    system.normaliser.mean, system.normaliser.deviation = parent.normaliser.mean, parent.normaliser.deviation
