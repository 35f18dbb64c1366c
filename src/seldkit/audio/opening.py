"""`open_recording`: from what the user gives and what the files say to a checked recording."""

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple, TypedDict, Unpack

import numpy as np

from seldkit.audio.arrays import MicrophoneArray
from seldkit.audio.conventions import CONVENTIONS, MOUNTINGS, TRACK_NAMES, InputFormat, Mounting
from seldkit.audio.misreads import examine, refuse
from seldkit.audio.recording import Recording, is_amb
from seldkit.audio.sources import ArraySource, Source
from seldkit.audio.takes import combine
from seldkit.errors import SeldkitError
from seldkit.files import PathLike
from seldkit.geometry import Array

Audio = PathLike | Sequence[PathLike] | Array

_ZOOM_MODES: dict[str, InputFormat] = {"ambix": "ambix", "fuma": "fuma", "ambisonics a": "a-format"}
_LEVEL_COSINE = 0.99  # within 8 degrees


class InputOptions(TypedDict, total=False):
    """How to read a recording. Every key may be left out."""

    input_format: InputFormat | None
    array: PathLike | None  # a geometry file
    channels: Sequence[int] | None  # counted from 1, in the order that the format needs
    mounting: Mounting | None
    heading: float | None  # the compass bearing of the microphone's front
    check: bool


class Choice(NamedTuple):
    input_format: InputFormat | MicrophoneArray
    reason: str


DEFAULT_CHOICE = Choice("ambix", "the default")


def open_audio(audio: Audio, sample_rate: int | None, fallback: Choice, **options: Unpack[InputOptions]) -> Recording:
    if isinstance(audio, np.ndarray):
        source: Source = ArraySource(audio, sample_rate)
    else:
        source = combine(paths_of(audio), options.get("input_format"))
    return open_source(source, asked_format(options), fallback, options)


def open_source(source: Source, asked: Choice | None, fallback: Choice, options: InputOptions) -> Recording:
    """The format is what the options asked for, or else what the files state, or else `fallback`."""
    channels = options.get("channels")
    if channels is None and not options.get("array"):
        channels = _named_channels(source, options.get("input_format"))
    stated = _stated_format(source, channels)
    choice = asked or stated or fallback
    # Higher orders are often cut to a file's limit of channels. That they come first is a guess, which is checked.
    guessed = channels is None and choice is asked and _is_partial_order(source, choice)
    recording = Recording(
        source,
        input_format=choice.input_format,
        channels=(1, 2, 3, 4) if guessed else channels,
        mounting=options.get("mounting") or _usual_mounting(source, choice),
        heading=options.get("heading"),
    )
    remarks = [_flatness(recording)]
    if asked and stated and asked.input_format != stated.input_format:
        remarks.append(f"the file itself says {stated.input_format}")
    if options.get("check", True):
        findings = examine(recording)
        if guessed and findings.doubt:
            raise SeldkitError(
                f"{source.name}: the first four of its {source.channel_count} channels do not look like "
                f"{choice.input_format}. Say which to use with --channels."
            )
        refuse(findings, source.name, settled=choice is asked)
        if choice is not asked and not recording.array:
            remarks.append("too little directional sound to check" if findings.ratio is None else "the audio fits")
        remarks.append(findings.remark)
    name = "a microphone array" if options.get("array") else recording.input_format
    recording.reading = "; ".join(filter(None, [f"read as {name} ({choice.reason})", *_handling(recording), *remarks]))
    return recording


def paths_of(audio: PathLike | Sequence[PathLike]) -> list[Path]:
    paths = [audio] if isinstance(audio, str | os.PathLike) else audio
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise SeldkitError("Audio must be a path, a list of paths, or a NumPy array of shape (samples, 4).")
    return [Path(path) for path in paths]


def asked_format(options: InputOptions) -> Choice | None:
    """What the options say, once they are known to make sense."""
    if unknown := options.keys() - InputOptions.__annotations__:
        raise TypeError(f"Unknown option {unknown.pop()!r}. Choose from {', '.join(InputOptions.__annotations__)}.")
    input_format, geometry = options.get("input_format"), options.get("array")
    if not geometry:
        return Choice(input_format, "as asked") if input_format else None
    if input_format:
        raise SeldkitError("Give --input-format or --array, not both.")
    from seldkit.audio.geometry_file import read_geometry  # pydantic is slow to import.

    return Choice(read_geometry(Path(geometry)), f"described by {geometry}")


def _named_channels(source: Source, input_format: InputFormat | None) -> list[int] | None:
    """In a polyphonic file, the four tracks that the recorder named as those of an Ambisonic microphone."""
    tracks = tuple(name.upper() for name in source.tracks)
    for kind, names in TRACK_NAMES.items():
        if input_format is None or (input_format in CONVENTIONS) == (kind in CONVENTIONS):
            firsts = [first for first in range(len(tracks)) if tracks[first : first + 4] == names]
            if firsts:
                return [firsts[0] + number for number in (1, 2, 3, 4)] if len(firsts) == 1 else None
    return None


def _stated_format(source: Source, channels: Sequence[int] | None) -> Choice | None:
    if is_amb(source):
        return Choice("fuma", "it is an .amb file")
    by_number = dict(enumerate(source.tracks, 1))
    tracks = tuple(by_number.get(number, "").upper() for number in channels or (1, 2, 3, 4))
    for input_format, names in TRACK_NAMES.items():
        if tracks == names:
            return Choice(input_format, f"its tracks are named {', '.join(names)}")
    mode = source.riff.setting("Rec Mode")
    if mode.lower() in _ZOOM_MODES and source.channel_count == 4:
        return Choice(_ZOOM_MODES[mode.lower()], f"the recorder noted 'Rec Mode={mode}'")
    return None


def _is_partial_order(source: Source, choice: Choice) -> bool:
    count = source.channel_count
    return choice.input_format in CONVENTIONS and count > 4 and math.isqrt(count) ** 2 != count and not is_amb(source)


def _usual_mounting(source: Source, choice: Choice) -> Mounting:
    """A recorder turns B-format upright by itself, but raw capsule signals stay as they were."""
    position = source.riff.setting("Mic Position")
    if choice.input_format == "a-format" and position.lower() not in ("", "upright"):
        raise SeldkitError(
            f"{source.name}: the recorder noted the microphone's position as {position!r}. "
            f"Say how it stood with --mounting {', '.join(MOUNTINGS)}."
        )
    return "upright"


def _flatness(recording: Recording) -> str:
    if recording.array is None or not len(recording.array.blind_axes):
        return ""
    upward = MOUNTINGS[recording.mounting][2][0]
    if abs(recording.array.blind_axes[0][[1, 2, 0]][upward - 1]) < _LEVEL_COSINE:
        raise SeldkitError(
            f"{recording.name}: its flat array does not lie level, so it cannot tell azimuths. Check the geometry "
            "(x front, y left, z up) and --mounting."
        )
    return "the array is flat and cannot tell up from down, so only azimuths mean anything"


def _handling(recording: Recording) -> list[str]:
    source, used = recording.source, recording.channel_indices
    said = []
    if len(source.paths) > 1:
        said.append(f"joined from {', '.join(path.name for path in source.paths)}")
    if list(used) != list(range(source.channel_count)):
        said.append(f"channels {','.join(str(index + 1) for index in used)} of {source.channel_count}")
    if recording.mounting != "upright":
        said.append(f"mounted {recording.mounting}")
    return said
