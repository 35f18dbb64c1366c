"""The chunks of a WAV, BWF or RF64 file that libsndfile does not pass on."""

import re
import struct
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from xml.etree import ElementTree

_MAX_CHUNKS, _MAX_CHUNK_BYTES = 200, 1 << 20
_AMB_GUID_TAIL = bytes.fromhex("2107d3118644c8c1ca000000")  # {0000000x-0721-11d3-8644-C8C1CA000000}
# EBU Tech 3285: description, originator, its reference, date, time, samples since midnight; then the coding history.
_BEXT = struct.Struct("<256s32s32x10s8sQ256x")
CLOCK_SLACK_S = 2


@dataclass(frozen=True)
class Riff:
    """Empty for a file of another kind. Metadata that is malformed counts as absent."""

    data_offset: int = 0
    data_bytes: int = 0  # as the header claims
    frame_bytes: int = 0
    is_amb: bool = False
    tracks: tuple[str, ...] = ()
    originator: str = ""
    remarks: str = ""  # the coding history and iXML, where recorders note their settings
    stamp: datetime | None = None
    time_reference: int = 0  # the first sample's number

    def setting(self, name: str) -> str:
        """The value of a Zoom recorder's `Name=value;`."""
        found = re.search(rf"{name}=([^;<\r\n\0]*)", self.remarks)
        return found[1].strip() if found else ""

    def start_time(self, sample_rate: int, duration_s: float) -> datetime | None:
        """The time reference is exact, but may be a timecode that is not the time of day. Then the stamp counts."""
        if self.stamp is None or not 0 < self.time_reference < 86_400 * sample_rate:
            return self.stamp
        midnight = self.stamp.replace(hour=0, minute=0, second=0)
        exact = midnight + timedelta(seconds=self.time_reference / sample_rate)
        stamped_after_s = (self.stamp - exact).total_seconds()  # Some stamp a file when they close it.
        agrees = self.stamp == midnight or -CLOCK_SLACK_S <= stamped_after_s <= duration_s + CLOCK_SLACK_S
        return exact if agrees else self.stamp


def read_riff(path: Path) -> Riff:
    chunks, data_offset, data_bytes = _chunks(path)
    if not data_offset:
        return Riff()
    fmt, bext = chunks.get(b"fmt ", b""), chunks.get(b"bext", b"").ljust(_BEXT.size, b"\0")
    *texts, time_reference = _BEXT.unpack_from(bext)
    description, originator, date, time = (text.split(b"\0")[0].decode("latin-1") for text in texts)
    ixml = chunks.get(b"iXML", b"").rstrip(b"\0").strip()
    return Riff(
        data_offset,
        data_bytes,
        frame_bytes=int.from_bytes(fmt[12:14], "little"),
        is_amb=fmt[28:40] == _AMB_GUID_TAIL,
        tracks=_ixml_tracks(ixml) or tuple(name.strip() for name in re.findall(r"TRK\d+=([^\r\n]*)", description)),
        originator=originator,
        remarks=(bext[_BEXT.size :] + b"\n" + ixml).decode("latin-1"),
        stamp=_stamp(date, time),
        time_reference=time_reference,
    )


def _chunks(path: Path) -> tuple[dict[bytes, bytes], int, int]:
    """The small chunks by name, and the offset and size of the samples."""
    chunks: dict[bytes, bytes] = {}
    data_offset = data_bytes = 0
    file_bytes = path.stat().st_size
    with path.open("rb") as file:
        head = file.read(12)
        if head[:4] not in (b"RIFF", b"RF64") or head[8:] != b"WAVE":
            return chunks, 0, 0
        for _ in range(_MAX_CHUNKS):
            if len(head := file.read(8)) < 8:
                break
            name, size, offset = head[:4], int.from_bytes(head[4:], "little"), file.tell()
            if name == b"data" and not data_offset:
                if b"ds64" in chunks:
                    size = int.from_bytes(chunks[b"ds64"][8:16], "little")
                data_offset, data_bytes = offset, size
            elif name in (b"fmt ", b"ds64", b"bext", b"iXML"):
                chunks.setdefault(name, file.read(min(size, _MAX_CHUNK_BYTES)))
            file.seek(min(offset + size + size % 2, file_bytes))
    return chunks, data_offset, data_bytes


def _ixml_tracks(ixml: bytes) -> tuple[str, ...]:
    try:
        tracks = ElementTree.fromstring(ixml).findall("TRACK_LIST/TRACK") if ixml else []
        tracks.sort(key=lambda track: int(track.findtext("INTERLEAVE_INDEX") or 0))
    except ElementTree.ParseError, ValueError, LookupError:
        return ()
    functions = (re.fullmatch(r"([WXYZ])-SOUNDFIELD", track.findtext("FUNCTION", "").strip()) for track in tracks)
    return tuple(
        function[1] if function else track.findtext("NAME", "").strip()
        for track, function in zip(tracks, functions, strict=True)
    )


def _stamp(date: str, time: str) -> datetime | None:
    """The standard allows several separators."""
    try:
        stamp = datetime.strptime(re.sub(r"\D", " ", f"{date} {time or '00:00:00'}"), "%Y %m %d %H %M %S")
    except ValueError:
        return None
    return stamp if 1900 < stamp.year < 9000 else None
