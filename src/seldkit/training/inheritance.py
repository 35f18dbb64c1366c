"""Starting from another model's weights."""

from seldkit.errors import SeldkitError
from seldkit.labels.classes import class_indices
from seldkit.systems.base import System


def inherit(system: System, parent: System, name: str) -> None:
    """Take the parent's weights and feature statistics. With other classes, layers sized by them start afresh.

    Where such a layer has one row for each class, the classes that the parent knows by name keep theirs. Rows for
    the system's `other_classes` follow.
    """
    own, theirs = system.state_dict(), parent.state_dict()
    has_new_classes = type(system) is type(parent) and system.classes != parent.classes
    fresh = {key for key in own if has_new_classes and key.startswith(system.class_layers)}
    same_input = system.front_end == parent.front_end and system.normaliser.level == parent.normaliser.level
    same_shapes = own.keys() == theirs.keys() and all(own[k].shape == theirs[k].shape for k in own.keys() - fresh)
    if not (same_input and same_shapes):
        raise SeldkitError(f"{name}: has other features or another network than this recipe. Use --from scratch.")
    rows = class_indices(system.classes, parent.classes)
    for key in (key for key in fresh if len(own[key]) == len(rows) + system.other_classes):
        others = sorted(set(range(len(theirs[key]))) - set(rows))[: system.other_classes]
        for row, their_row in enumerate(rows + others):
            if their_row >= 0:
                own[key][row] = theirs[key][their_row]
    system.load_state_dict(theirs | {key: own[key] for key in fresh})
    system.normaliser.mean, system.normaliser.deviation = parent.normaliser.mean, parent.normaliser.deviation
