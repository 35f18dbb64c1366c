"""Unpacking an archive into a folder: nothing outside it, and nothing over a user's files."""

import shutil
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

from rich.progress import Progress

from seldkit.datasets.split_zip import open_parts
from seldkit.errors import SeldkitError
from seldkit.files import atomic_path

BLOCK_BYTES = 1 << 20


def gigabytes(size_bytes: float) -> str:
    return f"{size_bytes / 1e9:.2f} GB"


def require_space(folder: Path, needed_bytes: int) -> None:
    free_bytes = shutil.disk_usage(folder).free
    if free_bytes < needed_bytes:
        raise SeldkitError(
            f"{folder}: needs {gigabytes(needed_bytes)} but has {gigabytes(free_bytes)} free. "
            "Make room or choose another disk."
        )


def unpack(parts: Sequence[Path], folder: Path, bars: Progress) -> None:
    """Files that are already there, whole, are left alone, so this continues after an interruption."""
    try:
        with open_parts(parts) as (archive, members):
            targets = {member: _target(member, folder, parts[-1]) for member in members if not member.is_dir()}
            missing = [member for member, target in targets.items() if not _is_unpacked(member, target)]
            require_space(folder, sum(member.file_size for member in missing))
            for member in bars.track(missing, description=f"Unpacking {parts[-1].name}"):
                with archive.open(member) as source, atomic_path(targets[member]) as path, path.open("wb") as target:
                    shutil.copyfileobj(source, target, BLOCK_BYTES)
    except (zipfile.BadZipFile, zlib.error, EOFError) as error:
        raise SeldkitError(f"{parts[-1]}: cannot be unpacked ({error}). Delete it and download again.") from None


def _target(member: zipfile.ZipInfo, folder: Path, archive: Path) -> Path:
    target = (folder / member.filename).resolve()
    if folder.resolve() not in target.parents:
        raise SeldkitError(
            f"{archive}: its member {member.filename!r} would land outside {folder}. Nothing was unpacked."
        )
    return target


def _is_unpacked(member: zipfile.ZipInfo, target: Path) -> bool:
    if not target.exists():
        return False
    checksum = 0
    with target.open("rb") as file:
        while block := file.read(BLOCK_BYTES):
            checksum = zlib.crc32(block, checksum)
    if checksum != member.CRC:
        raise SeldkitError(
            f"{target}: differs from the data set's file of that name. Move it or choose another folder."
        )
    return True
