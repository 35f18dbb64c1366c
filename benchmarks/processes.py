"""Validation scores after a fixed number of steps: one process with several seeds, and two under each launcher."""

import argparse
import subprocess
import sys
import tempfile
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
    parser.add_argument("--seeds", type=int, default=4, help="for one process")
    args = parser.parse_args()
    runs = [("one process", seed) for seed in range(args.seeds)] + [("torchrun", 0), ("accelerate launch", 1)]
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
