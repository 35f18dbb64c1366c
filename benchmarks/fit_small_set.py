"""Check that each paper-exact network can fit a small set: the start of one training recording with overlaps."""

import argparse
import tempfile
from dataclasses import replace
from pathlib import Path

import soundfile
from ensemble_parts import report

import seldkit

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a folder in the TAU 2019 layout")
    parser.add_argument("--seconds", type=int, default=6)
    parser.add_argument("--minutes", type=float, default=6)
    args = parser.parse_args()
    dataset = seldkit.open_dataset(args.data)
    item = next(item for item in dataset.split("train") if "_ov2" in item.audio.name)
    events = [replace(e, end=min(e.end, args.seconds)) for e in dataset.events(item) if e.start < args.seconds]
    with tempfile.TemporaryDirectory() as folder:
        audio = dataset.recording(item).read(0, args.seconds * 48_000, 48_000)
        soundfile.write(Path(folder, "take.wav"), audio.T, 48_000)
        seldkit.write_events(Path(folder, "take.csv"), events)
        settings = {"batch_size": 1, "dropout": 0}
        model = seldkit.train("conseq-foa", folder, Path(folder, "model"), minutes=args.minutes, settings=settings)
        print(f"{len(events)} events of {len(model.classes)} classes: {report(model, folder, 'train')}")
        print(seldkit.evaluate(model, folder, split="train", edition=2019).summary())
