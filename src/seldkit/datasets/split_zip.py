"""Reading a zip archive that comes in parts (.z01, .z02, ..., .zip) without joining them on disk.

`zipfile` refuses such an archive only for its end records, and takes each member's offset from the start of the file
where it counts from the start of the member's part. Both are mended here; the fields are in PKWARE's APPNOTE, 4.3.
"""

import io
import struct
import zipfile
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import accumulate
from pathlib import Path
from typing import IO, Any

_END, _END_64, _LOCATOR_64 = b"PK\x05\x06", b"PK\x06\x06", b"PK\x06\x07"
_LOCATOR_BYTES = 20
_TAIL_BYTES = 1 << 17  # The end records and the longest comment.


class _Joined(io.RawIOBase):
    """The first `sizes` bytes of each part, as one file."""

    def __init__(self, parts: Sequence[IO[bytes]], sizes: Sequence[int]) -> None:
        self._parts, self.starts, self._position = parts, [0, *accumulate(sizes)], 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(offset + (0, self._position, self.starts[-1])[whence], 0)
        return self._position

    def readinto(self, buffer: Any) -> int:
        index = bisect_right(self.starts, self._position) - 1
        if index == len(self._parts):
            return 0
        self._parts[index].seek(self._position - self.starts[index])
        data = self._parts[index].read(min(len(buffer), self.starts[index + 1] - self._position))
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


@contextmanager
def open_parts(paths: Sequence[Path]) -> Iterator[tuple[zipfile.ZipFile, list[zipfile.ZipInfo]]]:
    """The archive, and the members to open it with."""
    with ExitStack() as stack:
        files = [stack.enter_context(path.open("rb")) for path in paths]
        whole = _Joined(files, [path.stat().st_size for path in paths])
        directory_end, directory_bytes = _find_directory(whole)
        # A plain end record whose directory has the offset 0 makes zipfile add the directory's place to all offsets.
        end = _END + struct.pack("<4H2LH", 0, 0, 0, 0, directory_bytes, 0, 0)
        mended = _Joined([io.BufferedReader(whole), io.BytesIO(end)], [directory_end, len(end)])
        archive = stack.enter_context(zipfile.ZipFile(io.BufferedReader(mended)))
        members = []
        for listed in archive.infolist():
            if listed.volume >= len(paths):
                raise zipfile.BadZipFile(f"part {listed.volume + 1} is missing")
            member = zipfile.ZipInfo(listed.orig_filename)
            for field in "compress_type", "flag_bits", "CRC", "compress_size", "file_size":
                setattr(member, field, getattr(listed, field))
            member.header_offset = (
                listed.header_offset - (directory_end - directory_bytes) + whole.starts[listed.volume]
            )
            members.append(member)
        yield archive, members


def _find_directory(whole: _Joined) -> tuple[int, int]:
    """Where the central directory ends, and its size."""
    tail_start = whole.seek(-_TAIL_BYTES, io.SEEK_END)
    tail = whole.readall()
    end = tail.rfind(_END)
    if end < 0 or len(tail) - end < 22:
        raise zipfile.BadZipFile("not a zip archive")
    if tail[:end][-_LOCATOR_BYTES:].startswith(_LOCATOR_64):
        end = tail.rfind(_END_64, 0, end)
        return tail_start + end, struct.unpack_from("<Q", tail, end + 40)[0]
    return tail_start + end, struct.unpack_from("<L", tail, end + 12)[0]
