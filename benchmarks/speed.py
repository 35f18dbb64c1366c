"""Time SELDnet, and the starter's detection, beside a yardstick script, turn about in one run, and print the ratios.

The yardstick does the same work in the field's usual way. Given a one-minute recording, it prints JSON with its seconds
a minute for `features`, `detect` and `train`.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
from accelerate import Accelerator
from timing import median_seconds, print_ratios

import seldkit
from seldkit.features import RecordingFeatures
from seldkit.systems.base import Reached
from seldkit.systems.hardware import keep_freed_memory
from seldkit.training.loop import Learner
from seldkit.training.material import check_source, store_example


def product_seconds(data: Path) -> dict[str, float]:
    """Unlike the yardstick's, a training step here includes reading and augmenting its examples."""
    dataset = seldkit.open_dataset(data)
    item = dataset.split("test")[0]
    recording, model = dataset.recording(item), seldkit.load("seldnet", device="cpu")
    starter = seldkit.load(device="cpu")
    features = RecordingFeatures(model.system.front_end, recording)
    minutes = recording.duration_s / 60
    seconds = {
        "features": median_seconds(lambda: features.read(0, len(features))) / minutes,
        "detect": median_seconds(lambda: model.detect(item.audio)) / minutes,
        "detect, starter": statistics.mean(
            median_seconds(partial(starter.detect, other.audio)) / minutes for other in dataset.split("test")[::8]
        ),
    }
    keep_freed_memory()
    recipe = seldkit.RECIPES["seldnet"]
    system = recipe.build(dataset.classes)
    with tempfile.TemporaryDirectory() as folder:
        (task,) = system.tasks([store_example(check_source(dataset, item), system, Path(folder, "targets"))])
        learner, seeds = Learner(task, system, recipe, Accelerator(cpu=True)), count()
        step_s = median_seconds(lambda: learner.step(np.random.default_rng(next(seeds)), Reached(0, 0)))
    return seconds | {"train": step_s * 60 / (recipe.batch_size * recipe.window_s)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="a labelled folder of one-minute recordings at 24 kHz")
    parser.add_argument("--yardstick", type=Path, help="without it, only this package's seconds are printed, as JSON")
    parser.add_argument("--rounds", type=int, default=7)
    args = parser.parse_args()
    if not args.yardstick:
        print(json.dumps(product_seconds(args.data)))
        return
    commands = [args.yardstick, seldkit.open_dataset(args.data).split("test")[0].audio], [__file__, args.data]
    # Fresh processes, so that neither side inherits the other's memory or threads.
    runs = [[json.loads(subprocess.check_output([sys.executable, *c])) for c in commands] for _ in range(args.rounds)]
    print_ratios({job: [(theirs[job.split(",")[0]], ours[job]) for theirs, ours in runs] for job in runs[0][1]})


if __name__ == "__main__":
    main()
