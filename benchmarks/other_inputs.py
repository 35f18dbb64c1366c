"""Time the bundled models beside a yardstick script on short files and at 96 kHz, turn about in one run.

The yardstick's `features` and `Network` get the same files. It cannot resample, so at 96 kHz it gets the file at
24 kHz, and is charged what `librosa.load` needs more for the larger one.
"""

import argparse
import multiprocessing
import runpy
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from itertools import product
from pathlib import Path

import librosa
import soundfile
import soxr
import torch
from timing import median_seconds, print_ratios

import seldkit

_RATE_HZ, _HIGH_RATE_HZ, _SHORT_S = 24_000, 96_000, 5
MODELS = "starter", "seldnet"
CASES = {
    "plain": "a minute at 24 kHz",
    "high": "a minute at 96 kHz and 24 bit",
    "wav": "files of 5 s",
    "flac": "FLAC files of 5 s",
}
_SHORT_CASES = "wav", "flac"
_run_once, _load_once = cache(runpy.run_path), cache(seldkit.load)


def write_cases(data: Path, folder: Path) -> int:
    """A folder for each case, with the same minutes in it. Gives their number."""
    items = seldkit.open_dataset(data).split("test")[::8]
    for case in CASES:
        (folder / case).mkdir()
    for number, item in enumerate(items):
        audio, _ = soundfile.read(item.audio, dtype="float32")
        soundfile.write(folder / f"plain/take{number}.wav", audio, _RATE_HZ)
        high = soxr.resample(audio, _RATE_HZ, _HIGH_RATE_HZ)
        soundfile.write(folder / f"high/take{number}.wav", high, _HIGH_RATE_HZ, "PCM_24")
        for index, piece in enumerate(audio.reshape(-1, _SHORT_S * _RATE_HZ, 4)):
            for case in _SHORT_CASES:
                soundfile.write(folder / f"{case}/take{number}-piece{index}.{case}", piece, _RATE_HZ)
    return len(items)


@torch.no_grad()
def yardstick_seconds(script: str, folder: Path, case: str) -> float:
    def files_s(work: Callable[[str], object], case: str) -> float:
        paths = list(map(str, (folder / case).iterdir()))
        return median_seconds(lambda: [work(path) for path in paths], 1)

    def load(path: str) -> float:
        return librosa.load(path, sr=_RATE_HZ, mono=False)[1]

    yardstick, stored_as = _run_once(script), "plain" if case == "high" else case
    network = yardstick["Network"]().eval()
    batch = torch.randn(1 if case in _SHORT_CASES else 60 // _SHORT_S, 7, 250, 64)
    resampling_s = files_s(load, "high") - files_s(load, "plain") if case == "high" else 0
    # Apart, as the yardstick times them: NumPy's threads would slow PyTorch's.
    features_s = files_s(lambda path: yardstick["features"](path).shape, stored_as)
    return resampling_s + features_s + files_s(lambda _: network(batch), stored_as)


def product_seconds(name: str, folder: Path) -> float:
    """Unlike the yardstick's, these include checking each file and making its events."""
    model = _load_once(name, device="cpu")
    return median_seconds(lambda: seldkit.detect_files(model, folder, progress=False), 1)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a labelled folder of one-minute recordings at 24 kHz")
    parser.add_argument("--yardstick", required=True)
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    seconds = {(name, case): [] for name in MODELS for case in CASES}
    # A process for each side, so that neither inherits the other's memory or threads.
    side = partial(ProcessPoolExecutor, 1, multiprocessing.get_context("spawn"))
    with tempfile.TemporaryDirectory() as temporary, side() as theirs, side() as ours:
        folder = Path(temporary)
        minutes = write_cases(args.data, folder)
        for _, case in product(range(args.rounds), CASES):
            their_s = theirs.submit(yardstick_seconds, args.yardstick, folder, case).result()
            for name in MODELS:
                our_s = ours.submit(product_seconds, name, folder / case).result()
                seconds[name, case].append((their_s / minutes, our_s / minutes))
    print_ratios({f"{name}, {CASES[case]}": rounds for (name, case), rounds in seconds.items()})


if __name__ == "__main__":
    main()
