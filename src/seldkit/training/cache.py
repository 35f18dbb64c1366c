"""Features on disk. A file's name is a hash of all that went into it, so none can be stale."""

import hashlib
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np
import platformdirs
import torch
from torch import Tensor

import seldkit.audio
import seldkit.features
from seldkit.audio import Recording
from seldkit.features import FrontEnd, RecordingFeatures
from seldkit.files import atomic_path

_BLOCK_FRAMES = 1500


@dataclass(frozen=True)
class CachedFeatures:
    """Frames of float16, one after another."""

    path: Path
    shape: tuple[int, int, int]

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def frame_bytes(self) -> int:
        return 2 * self.shape[1] * self.shape[2]

    def read(self, start: int, stop: int) -> Tensor:
        count = (min(stop, len(self)) - start) * self.frame_bytes // 2
        values = np.fromfile(self.path, np.float16, count, offset=start * self.frame_bytes)
        return torch.from_numpy(values).view(-1, *self.shape[1:]).float()


def cache_folder() -> Path:
    return Path(os.environ.get("SELDKIT_CACHE") or platformdirs.user_cache_dir("seldkit")) / "features"


def cached_features(
    front_end: FrontEnd, recording: Recording, fingerprint: str, device: torch.device | str = "cpu"
) -> CachedFeatures:
    key = hashlib.sha256(f"{fingerprint} {recording.input_format} {front_end!r} {_code_hash()}".encode()).hexdigest()
    source = RecordingFeatures(front_end, recording, device)
    cached = CachedFeatures(cache_folder() / f"{key[:32]}.f16", (len(source), front_end.bands, front_end.channels))
    if not cached.path.exists() or cached.path.stat().st_size != len(cached) * cached.frame_bytes:
        with atomic_path(cached.path) as temporary, temporary.open("wb") as file:
            for start in range(0, len(source), _BLOCK_FRAMES):
                file.write(source.read(start, start + _BLOCK_FRAMES).half().contiguous().numpy().data)
    return cached


@cache
def _code_hash() -> str:
    """Changes with the code that reads audio and computes features, released or not."""
    folders = (Path(package.__path__[0]) for package in (seldkit.audio, seldkit.features))
    sources = (path.read_bytes() for folder in folders for path in sorted(folder.glob("*.py")))
    return hashlib.sha256(b"".join(sources)).hexdigest()
