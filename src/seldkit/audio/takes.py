"""Which files are one recording: the mono files of a take, and the parts into which a recorder split it."""

import re
from collections.abc import Sequence
from pathlib import Path

from seldkit.audio.conventions import TRACK_NAMES
from seldkit.audio.riff import CLOCK_SLACK_S, read_riff
from seldkit.audio.sources import FileSource, InParts, SideBySide, Source
from seldkit.errors import SeldkitError
from seldkit.limits import MIN_CAPSULES

# take_W, take.FLU, take_3 or ZOOM0001_Tr3, perhaps followed by the number of a part.
_CHANNEL = re.compile(r"(.*?)(?:^|[-_. ])([WXYZ]|FLU|FRD|BLD|BRU|(?:tr|track|ch|acn)?\d{1,2})([-_]\d{3,4})?", re.I)


def combine(paths: Sequence[Path], input_format: str | None = None) -> Source:
    """The files of one recording, in the order given; only files that are named for their channels are sorted."""
    if not paths:
        raise SeldkitError("A recording needs at least one file.")
    files = [FileSource(path) for path in paths]
    if len(files) == 1:
        return files[0]
    if any(file.channel_count >= MIN_CAPSULES for file in files):
        return InParts(files)
    parts: dict[tuple[str, ...], list[FileSource]] = {}
    for file in files:
        stem, _, part = _split_name(file.paths[0])
        parts.setdefault((stem, part), []).append(file)
    if len(parts) == 1 or min(map(len, parts.values())) < MIN_CAPSULES:
        return _side_by_side(files, input_format)
    return InParts([_side_by_side(part, input_format) for part in parts.values()])


def group_takes(paths: Sequence[Path]) -> list[tuple[Path, ...]]:
    """Join only on evidence: mono files whose names differ in the channel, and parts whose timecodes run on."""
    named: dict[object, list[Path]] = {}
    for path in paths:
        stem, channel, part = _split_name(path)
        named.setdefault((path.parent, stem, part, path.suffix) if channel else object(), []).append(path)
    sets: dict[Path, tuple[Path, ...]] = {}
    for members in named.values():
        if len(members) >= MIN_CAPSULES and len(mono := [path for path in members if _is_mono(path)]) >= MIN_CAPSULES:
            sets |= dict.fromkeys(mono, tuple(sorted(mono, key=_channel_order)))
    singles = [sets.get(path, (path,)) for path in paths if path not in sets or sets[path][0] == path]
    return _join_parts(singles)


def take_stem(paths: Sequence[Path]) -> str:
    """A name for the recording: its first file's, less the channel."""
    stem, channel, part = _split_name(paths[0])
    is_set = channel and len(paths) >= MIN_CAPSULES and _is_mono(paths[0])
    return (stem or paths[0].absolute().parent.name) + part if is_set else paths[0].stem


def _join_parts(takes: Sequence[tuple[Path, ...]]) -> list[tuple[Path, ...]]:
    """Timecode alone is not enough, since in 'record run' it goes on from one take to the next."""
    timed = {
        index: source
        for index, take in enumerate(takes)
        if (source := _timed_source(take[0])) and source.channel_count * len(take) >= MIN_CAPSULES
    }
    joined = dict(enumerate(takes))
    ends: dict[object, tuple[int, FileSource]] = {}
    for index, source in sorted(timed.items(), key=lambda entry: entry[1].riff.time_reference):
        kind = source.paths[0].parent, len(takes[index]), source.channel_count, source.sample_rate, source.tracks
        kind_and_name = *kind, re.sub(r"[-_]?\d+", "", source.paths[0].name)
        first, before = ends.pop((kind_and_name, source.riff.time_reference), (index, None))
        if before and _clock_runs_on(before, source):
            joined[first] += joined.pop(index)
        else:
            first = index
        ends[kind_and_name, source.riff.time_reference + source.sample_count] = first, source
    return list(joined.values())


def _clock_runs_on(before: FileSource, after: FileSource) -> bool:
    if before.riff.stamp is None or after.riff.stamp is None:
        return False
    later_s = (after.riff.stamp - before.riff.stamp).total_seconds()
    return later_s == 0 or abs(later_s - before.sample_count / before.sample_rate) <= CLOCK_SLACK_S


def _timed_source(path: Path) -> FileSource | None:
    try:
        return FileSource(path) if path.is_file() and read_riff(path).stamp else None
    except SeldkitError, OSError:  # Reported when its turn comes.
        return None


def _is_mono(path: Path) -> bool:
    try:
        return FileSource(path).channel_count == 1
    except SeldkitError:
        return False


def _split_name(path: Path) -> tuple[str, str, str]:
    """The take, the channel and the part."""
    found = _CHANNEL.fullmatch(path.stem)
    return (found[1], found[2].upper(), found[3] or "") if found else (path.stem, "", "")


def _channel_order(path: Path) -> tuple[int, str]:
    channel = _split_name(path)[1]
    return len(channel), channel


def _side_by_side(files: Sequence[FileSource], input_format: str | None) -> Source:
    by_channel = {_split_name(file.paths[0])[1]: file for file in files}
    for names in TRACK_NAMES["fuma" if input_format == "fuma" else "ambix"], TRACK_NAMES["a-format"]:
        if len(files) == len(names) and set(by_channel) == set(names):
            source = SideBySide([by_channel[name] for name in names])
            # W, X, Y and Z as file names give the order, but say nothing of the gains.
            source.tracks = names if names is TRACK_NAMES["a-format"] else ()
            return source
    return SideBySide(files)
