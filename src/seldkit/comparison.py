"""`score`: label files against label files, without PyTorch."""

from collections.abc import Sequence
from pathlib import Path

from seldkit.datasets import layouts
from seldkit.errors import SeldkitError
from seldkit.files import PathLike, visible_files
from seldkit.labels import Edition, Rows, get_edition, read_classes, read_labels
from seldkit.labels.classes import class_indices, class_key, distinct_classes
from seldkit.labels.table import LABEL_SUFFIXES
from seldkit.scoring import Scorer, Scores


def score(
    reference: PathLike,
    prediction: PathLike,
    edition: int,
    *,
    split: str = "all",
    fold: int = 1,
    classes: Sequence[str] | None = None,
    all_frames: bool = False,
    intervals: bool = False,
) -> Scores:
    """Score two files, or two folders whose files pair by name, as that edition's official scorer does.

    Classes are the edition's, unless they are given, listed in the reference folder's `classes.txt`, or named by
    event tables.
    """
    rules, reference, prediction = get_edition(edition), Path(reference), Path(prediction)
    pairs = _pairs(reference, prediction, split, fold)
    if classes is None and (reference / "classes.txt").exists():
        classes = read_classes(reference / "classes.txt")
    own_classes = None if classes else _own_classes(pairs, rules)
    scorer = Scorer(edition, classes or own_classes, all_frames=all_frames)
    for true_path, guessed_path in pairs:
        true = read_labels(true_path, rules, "reference", scorer.classes)
        guessed = read_labels(guessed_path, rules, "prediction")
        scorer.add(true, guessed, groups=layouts.groups_of(true_path), name=str(true_path))
    return scorer.result(intervals=intervals)


def _own_classes(pairs: Sequence[tuple[Path, Path]], edition: Edition) -> tuple[str, ...] | None:
    """The names in the references, if all files are event tables and the edition lacks one of those names."""
    names: set[str] = set()
    for true_path, guessed_path in pairs:
        true, guessed = read_labels(true_path, edition, "reference"), read_labels(guessed_path, edition, "prediction")
        if isinstance(true, Rows) or isinstance(guessed, Rows):
            return None
        names.update(event.label for event in true)
    return distinct_classes(sorted(names)) if -1 in class_indices(names, edition.classes) else None


def _pairs(reference: Path, prediction: Path, split: str, fold: int) -> list[tuple[Path, Path]]:
    if reference.is_file() and prediction.is_file():
        return [(reference, prediction)]
    references, predictions = _label_files(reference), _label_files(prediction)
    known = {class_key(path.stem) for path in references}
    if extra := [path for path in predictions if class_key(path.stem) not in known and reference.is_dir()]:
        raise SeldkitError(f"{extra[0]}: has no reference of that name in {reference}{_and_more(extra)}.")
    layout = layouts.OWN if (split, fold) == ("all", 1) else layouts.recognise(references)
    layouts.check_split(split, fold, layout)
    if split != "all":
        references = [path for path in references if layout.split_of(path.relative_to(reference), fold) == split]
        if not references:
            raise SeldkitError(f"{reference}: has no files of the split '{split}'.")
    true, guessed = _by_name(references), _by_name(predictions)
    if missing := [path for name, path in true.items() if name not in guessed]:
        raise SeldkitError(
            f"{missing[0]}: has no prediction in {prediction}{_and_more(missing)}. "
            "Write an empty file where nothing was detected, or pick a split with --split."
        )
    return [(path, guessed[name]) for name, path in true.items()]


def _label_files(path: Path) -> list[Path]:
    files = [path] if path.is_file() else visible_files(path, LABEL_SUFFIXES)
    if not files:
        raise SeldkitError(f"{path}: {'holds no .csv label files' if path.exists() else 'no such file or folder'}.")
    return files


def _by_name(paths: list[Path]) -> dict[str, Path]:
    named: dict[str, Path] = {}
    for path in paths:
        if (first := named.setdefault(class_key(path.stem), path)) is not path:
            raise SeldkitError(f"{first} and {path} have the same name. Give a folder or a --split with just one.")
    return named


def _and_more(paths: list[Path]) -> str:
    return f", nor have {len(paths) - 1} more" if len(paths) > 1 else ""
