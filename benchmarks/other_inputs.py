"""Time the bundled models beside a yardstick script on short files and at 96 kHz, turn about in one run.

The yardstick's `features` and `Network` get the same files. It cannot resample, so at 96 kHz it gets the file at
24 kHz, and is charged what `librosa.load` needs more for the larger one.
"""

import argparse
import json
import runpy
import tempfile
from pathlib import Path

import librosa
import soundfile
import soxr
import torch
from timing import median_seconds, print_ratios, turn_about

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
def yardstick_seconds(script: Path, folder: Path) -> dict[str, float]:
    yardstick = runpy.run_path(str(script))
    network = yardstick["Network"]().eval()

    def detect(case: str, windows: int) -> float:
        batch, paths = torch.randn(windows, 7, 250, 64), list((folder / case).iterdir())
        # Apart, as the yardstick times them: NumPy's threads would slow PyTorch's.
        features_s = median_seconds(lambda: [yardstick["features"](str(path)).shape for path in paths], 3)
        return features_s + median_seconds(lambda: [network(batch) for _ in paths], 3)

    def load(case: str) -> float:
        paths = list((folder / case).iterdir())
        return median_seconds(lambda: [librosa.load(path, sr=_RATE_HZ, mono=False)[1] for path in paths], 3)

    plain_s = detect("plain", 60 // _SHORT_S)
    short = {case: detect(case, 1) for case in _SHORT_CASES}
    return {"plain": plain_s, "high": plain_s + load("high") - load("plain"), **short}


def product_seconds(folder: Path) -> dict[str, float]:
    """Unlike the yardstick's, these include checking each file and making its events."""

    def detect(name: str, case: str) -> float:
        model = seldkit.load(name, device="cpu")
        return median_seconds(lambda: seldkit.detect_files(model, folder / case, progress=False), 3)

    return {f"{name} {case}": detect(name, case) for name in MODELS for case in CASES}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a labelled folder of one-minute recordings at 24 kHz")
    parser.add_argument("--yardstick", type=Path, required=True)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--side", choices=["yardstick", "seldkit"], help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.side:
        is_ours = args.side == "seldkit"
        print(json.dumps(product_seconds(args.data) if is_ours else yardstick_seconds(args.yardstick, args.data)))
        return
    with tempfile.TemporaryDirectory() as folder:
        minutes = write_cases(args.data, Path(folder))
        command = [__file__, folder, "--yardstick", args.yardstick, "--side"]
        theirs, ours = turn_about([[*command, side] for side in ("yardstick", "seldkit")], args.rounds)
    rows = (
        (f"{name}, {text}", theirs[case], ours[f"{name} {case}"]) for name in MODELS for case, text in CASES.items()
    )
    print_ratios({title: (their_s / minutes, our_s / minutes) for title, their_s, our_s in rows})


if __name__ == "__main__":
    main()
