"""Validation scores after a fixed number of steps: one process with several seeds, and two under each launcher."""

import argparse
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path

import seldkit

LAUNCHERS = {
    "one process": "",
    "torchrun": "-m torch.distributed.run --nproc-per-node 2",
    "accelerate launch": "-m accelerate.commands.launch --multi_gpu --num_processes 2",
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data")
    parser.add_argument("--epochs", default="1")
    parser.add_argument("--seeds", type=int, default=6, help="for one process; the launchers take turns with the same")
    args = parser.parse_args()
    seeds = range(args.seeds)
    runs = [("one process", seed) for seed in seeds] + list(zip(cycle(["torchrun", "accelerate launch"]), seeds))
    print("| Launcher | Seed | F | SELD |\n|---|---|---|---|")
    for launcher, seed in runs:
        with tempfile.TemporaryDirectory() as folder:
            out = Path(folder, "model")
            train = ["train", "spotlight", "--data", args.data, "--out", out, "--epochs", args.epochs, f"--seed={seed}"]
            subprocess.run([sys.executable, *LAUNCHERS[launcher].split(), "-m", "seldkit", *train], check=True)
            scores = seldkit.load(out).history.validation
        print(f"| {launcher} | {seed} | {scores['f_score']:.3f} | {scores['seld_score']:.3f} |", flush=True)


if __name__ == "__main__":
    main()
