"""`download`: a public data set, checked and unpacked."""

import hashlib
import http.client
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from rich.progress import DownloadColumn, Progress

from seldkit.datasets.catalogue import RELEASES
from seldkit.datasets.unpacking import BLOCK_BYTES, gigabytes, require_space, unpack
from seldkit.errors import SeldkitError
from seldkit.files import PathLike
from seldkit.progress import progress_bars

ZENODO = "https://zenodo.org"
_WORK_FOLDER = ".seldkit-download"
_TIMEOUT_S = 60
_UNPACKED_PER_BYTE = 2  # An estimate for 16-bit audio; the exact size is checked again before unpacking.


class _Part(NamedTuple):
    url: str
    path: Path
    md5: str

    @property
    def unfinished(self) -> Path:
        return self.path.with_name(f"{self.path.name}.part")

    @property
    def bytes_so_far(self) -> int:
        return self.unfinished.stat().st_size if self.unfinished.exists() else 0


def download(
    name: str, folder: PathLike, *, with_eval: bool = False, server: str | None = None, progress: bool = True
) -> None:
    """Fetch a data set's Ambisonic audio and labels into `folder`. The same call continues after an interruption."""
    if name not in RELEASES:
        raise SeldkitError(f"There is no data set {name!r}. Choose from {', '.join(RELEASES)}.")
    release, root = RELEASES[name], Path(folder)
    if with_eval and not release.evaluation:
        raise SeldkitError(f"{release.title} has no evaluation set. Leave out --with-eval.")
    records = [release.development, *([release.evaluation] if with_eval and release.evaluation else [])]
    work = root / _WORK_FOLDER / name
    if others := [path.name for path in work.parent.glob("*") if path != work]:
        raise SeldkitError(f"{root}: already holds {others[0]}. Give each data set its own folder.")
    site = (server or ZENODO).rstrip("/")
    archives = [
        [_Part(f"{site}/records/{r.number}/files/{file}", work / file, md5) for file, md5 in a.items()]
        for r in records
        for a in r.archives
    ]
    for parts in archives:
        _remove_if_unpacked(parts)
    archives = [parts for parts in archives if not _receipt(parts).exists()]

    with progress_bars(progress) as bars:
        bars.console.print(f"{release.title}\nLicence: {release.licence}")
        sizes = {part: _size(part) for parts in archives for part in parts}
        missing_bytes = sum(size - part.bytes_so_far for part, size in sizes.items() if not part.path.exists())
        bars.console.print(f"Size: {gigabytes(sum(sizes.values()))}, of which {gigabytes(missing_bytes)} to download")
        work.mkdir(parents=True, exist_ok=True)
        unpacked_bytes = sum(size for part, size in sizes.items() if not part.path.exists()) * _UNPACKED_PER_BYTE
        require_space(root, missing_bytes + unpacked_bytes)
    for parts in archives:
        with progress_bars(progress, DownloadColumn()) as bars:
            for part in parts:
                if not part.path.exists():
                    _fetch(part, sizes[part], bars)
        with progress_bars(progress) as bars:
            unpack([part.path for part in parts], root, bars)
        _receipt(parts).touch()
        _remove_if_unpacked(parts)
    bars.console.print(f"Ready in {root}")


def _receipt(parts: list[_Part]) -> Path:
    return parts[-1].path.with_suffix(".unpacked")


def _remove_if_unpacked(parts: list[_Part]) -> None:
    for part in parts if _receipt(parts).exists() else ():
        part.path.unlink(missing_ok=True)


@contextmanager
def _request(url: str, first_byte: int = 0) -> Iterator[http.client.HTTPResponse]:
    try:
        request = urllib.request.Request(url, headers={"Range": f"bytes={first_byte}-"} if first_byte else {})
        with urllib.request.urlopen(request, timeout=_TIMEOUT_S) as response:
            yield response
    except (OSError, ValueError, http.client.HTTPException) as error:
        raise SeldkitError(f"{url}: the download failed ({error}). Run the command again to continue.") from None


def _size(part: _Part) -> int:
    if part.path.exists():
        return part.path.stat().st_size
    with _request(part.url) as response:
        if response.length is None:
            raise SeldkitError(f"{part.url}: the server does not say how large this file is.")
        return response.length


def _fetch(part: _Part, size_bytes: int, bars: Progress) -> None:
    """A part gets its name only once its checksum is right."""
    if part.bytes_so_far < size_bytes:
        with _request(part.url, part.bytes_so_far) as response:
            continues = response.status == http.HTTPStatus.PARTIAL_CONTENT
            with part.unfinished.open("ab" if continues else "wb") as file:
                bar = bars.add_task(part.path.name, total=size_bytes, completed=file.tell())
                while block := response.read1(BLOCK_BYTES):
                    bars.advance(bar, file.write(block))
                if file.tell() < size_bytes:
                    raise ConnectionError(f"cut off after {file.tell()} of {size_bytes} bytes")
    with part.unfinished.open("rb") as written:
        md5 = hashlib.file_digest(written, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if md5 != part.md5:
        part.unfinished.unlink()
        raise SeldkitError(f"{part.url}: has the MD5 {md5}, not {part.md5}, and was discarded. Run the command again.")
    part.unfinished.replace(part.path)
