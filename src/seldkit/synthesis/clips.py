"""A folder of clips, `<class>/<file>`, as people have them."""

import hashlib
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np
import soundfile
import soxr

from seldkit.audio import AUDIO_SUFFIXES
from seldkit.errors import SeldkitError
from seldkit.events import UNKNOWN
from seldkit.files import PathLike, visible_files
from seldkit.geometry import Array
from seldkit.labels.classes import class_indices, class_key, distinct_classes
from seldkit.limits import MAX_CLASSES
from seldkit.synthesis.signals import RATE_HZ, faded
from seldkit.workers import side_by_side

MAX_CLIP_HOURS = 5  # in all; they are held in memory
LONGEST_PIECE_S = 6
_READABLE = (*AUDIO_SUFFIXES, ".mp3", ".opus", ".oga")
_UNREADABLE = (".m4a", ".aac", ".wma", ".webm", ".mp4", ".amr", ".3gp")
_FRAME = RATE_HZ // 100
_QUIET_DB, _ABOVE_NOISE_DB, _NOISE_GAP_DB = 45, 6, 20
_LONG_PAUSE_S = 1.5
_HELD_OUT_SHARE = 0.15

Sounds = dict[str, list[Array]]  # by class


class Clip(NamedTuple):
    label: str
    pieces: list[Array]
    digest: str


@dataclass(frozen=True)
class Library:
    """Clips to train on, and others that are held out. A class with one short clip has none of those."""

    classes: tuple[str, ...]  # without `unknown`, whose clips are among the others
    train: Sounds
    val: Sounds
    digest: str


def open_clips(folder: PathLike, remark: Callable[[str], object]) -> Library:
    """Some of each class is held out, unless the folder has `train/` and `val/` folders of classes."""
    root = Path(folder)
    is_split = all(any(path.is_dir() for path in (root / part).glob("[!.]*")) for part in ("train", "val"))
    clips = read_clips(root / "train" if is_split else root, remark)
    held_out = read_clips(root / "val", remark) if is_split else []
    classes = tuple(sorted(distinct_classes(clip.label for clip in clips), key=class_key))
    named = tuple(name for name in classes if class_key(name) != UNKNOWN)
    if not 0 < len(named) <= MAX_CLASSES:
        raise SeldkitError(f"{root}: has {len(named)} classes besides '{UNKNOWN}'. It needs 1 to {MAX_CLASSES}.")
    train: Sounds = {}
    val: Sounds = {}
    for name, own, given in zip(classes, _by_class(clips, classes), _by_class(held_out, classes), strict=True):
        train[name], val[name] = (_pieces(own), _pieces(given)) if is_split else _split(own)
    digest = hashlib.sha256(repr([(clip.label, clip.digest) for clip in clips + held_out]).encode()).hexdigest()
    return Library(named, train, {name: pieces for name, pieces in val.items() if pieces}, digest)


def _by_class(clips: Sequence[Clip], classes: Sequence[str]) -> list[list[Clip]]:
    groups: list[list[Clip]] = [[] for _ in classes]
    for clip, index in zip(clips, class_indices((clip.label for clip in clips), classes), strict=True):
        if index >= 0:
            groups[index].append(clip)
    return groups


def _split(clips: list[Clip]) -> tuple[list[Array], list[Array]]:
    """Whole files are held out, since the pieces of one are alike. A lone file lends its last pieces."""
    distinct = sorted({clip.digest: clip for clip in clips}.values(), key=lambda clip: clip.digest)
    groups = [clip.pieces for clip in distinct] if len(distinct) > 1 else [[piece] for piece in clips[0].pieces]
    if len(distinct) > 1:  # The longest file may be most of the class, so it always trains.
        groups.insert(0, groups.pop(max(range(len(groups)), key=lambda index: len(groups[index]))))
    kept = max(len(groups) - max(round(_HELD_OUT_SHARE * len(groups)), 1), 1)
    return [piece for group in groups[:kept] for piece in group], [piece for group in groups[kept:] for piece in group]


def _pieces(clips: Sequence[Clip]) -> list[Array]:
    return [piece for clip in clips for piece in clip.pieces]


def read_clips(root: Path, remark: Callable[[str], object], *, by_class: bool = True) -> list[Clip]:
    """Files that hold no usable sound are passed over with a remark, unless that leaves their class with none."""
    if not root.is_dir():
        raise SeldkitError(f"{root}: no such folder.")
    paths = visible_files(root, _READABLE + _UNREADABLE)
    labels = {path: _class_name(path.relative_to(root).parts[0]) for path in paths}
    if by_class:
        for path in (path for path in paths if path.parent == root):
            remark(f"Passing over {path}: it is in no class's folder.")
            del labels[path]
    if not labels:
        raise SeldkitError(f"{root}: holds no clips. Give each class a folder, as in {root / 'dog' / 'bark1.wav'}.")
    hours = sum(map(_duration_s, labels)) / 3600
    if hours > MAX_CLIP_HOURS:
        raise SeldkitError(f"{root}: holds {hours:.1f} hours of clips, and the limit is {MAX_CLIP_HOURS}.")
    clips = []
    for path, result in zip(labels, side_by_side(_read, labels), strict=True):
        if isinstance(result, str):
            remark(f"Passing over {path}: {result}.")
        else:
            clips.append(Clip(labels[path], list(_cut(result)), hashlib.sha256(result.data).hexdigest()))
    empty = sorted(set(labels.values()) - {clip.label for clip in clips})
    if empty and (by_class or not clips):
        raise SeldkitError(f"{root / empty[0]}: holds no usable sound. Use WAV, FLAC, OGG or MP3, or move it away.")
    return clips


def _duration_s(path: Path) -> float:
    try:
        return float(soundfile.info(path).duration)
    except soundfile.LibsndfileError:
        return 0


def _read(path: Path) -> Array | str:
    """The loudest channel, since a sum of channels may cancel; or why there is none."""
    try:
        samples, rate_hz = soundfile.read(path, dtype="float32", always_2d=True)
    except soundfile.LibsndfileError:
        return "it is not readable as WAV, FLAC, OGG or MP3"
    if not np.isfinite(samples).all():
        return "it holds samples that are not numbers"
    if len(samples) < rate_hz / 1000 or not np.ptp(samples, axis=0).any():
        return "it is silent"
    sound = samples[:, samples.std(axis=0).argmax()]
    sound = sound - np.median(sound)
    return np.ascontiguousarray(soxr.resample(sound / np.abs(sound).max(), rate_hz, RATE_HZ))


def _cut(sound: Array) -> Iterator[Array]:
    """Without the quiet at the ends, split at long pauses and into pieces of a few seconds."""
    frames = np.pad(sound, (0, -len(sound) % _FRAME)).reshape(-1, _FRAME)
    level_db = 10 * np.log10(np.mean(frames**2, axis=1) + 1e-20)
    peak_db, noise_db = level_db.max(), np.percentile(level_db, 10)
    least_db = max(peak_db - _QUIET_DB, noise_db + _ABOVE_NOISE_DB if peak_db - noise_db > _NOISE_GAP_DB else -np.inf)
    loud = np.flatnonzero(level_db >= least_db)
    for stretch in np.split(loud, np.flatnonzero(np.diff(loud) * _FRAME > _LONG_PAUSE_S * RATE_HZ) + 1):
        parts = -(-(stretch[-1] + 1 - stretch[0]) * _FRAME // (LONGEST_PIECE_S * RATE_HZ))
        edges = np.linspace(stretch[0], stretch[-1] + 1, parts + 1)[1:-1]
        for part in np.split(stretch, np.searchsorted(stretch, edges)):
            # Each piece is brought to one level, which would turn a faint noise between sounds into an event.
            if len(part) and level_db[part].max() > peak_db - _QUIET_DB / 2:
                yield faded(sound[max(part[0] - 1, 0) * _FRAME : (part[-1] + 2) * _FRAME])


def _class_name(folder: str) -> str:
    """`extract` writes what no folder's name may hold as in a URL. A class's name is one line."""
    return " ".join(unicodedata.normalize("NFC", unquote(folder)).split()) or folder
