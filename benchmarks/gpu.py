"""Training and detection on a CUDA card, beside a yardstick's network on the same card, and CPU against GPU scores.

The yardstick is a Python file with `features(path)` and a `Network` that takes (batch, 7, 250, 64).
"""

import argparse
import runpy
import tempfile
from functools import partial
from itertools import count
from pathlib import Path

import numpy as np
import torch
from accelerate import Accelerator
from timing import median_seconds

import seldkit
from seldkit.systems.base import Reached
from seldkit.systems.recipes import get_recipe
from seldkit.training.loop import Learner
from seldkit.training.material import check_source, store_example

BATCH, CROP_S = 32, 5


def yardstick_seconds(script: str, audio: Path) -> tuple[float, float]:
    """For a minute of audio. Its training batch is ready in the CPU's memory."""
    yardstick = runpy.run_path(script)
    network = yardstick["Network"]().cuda()
    optimiser, batch = torch.optim.Adam(network.parameters()), torch.randn(BATCH, 7, 250, 64)

    def step() -> float:
        optimiser.zero_grad()
        (loss := network(batch.cuda()).square().mean()).backward()
        optimiser.step()
        return loss.item()

    @torch.no_grad()
    def detect() -> torch.Tensor:
        features = torch.from_numpy(yardstick["features"](str(audio))[:, :3000]).float().cuda()
        return network.eval()(features.unflatten(1, (12, 250)).transpose(0, 1)).cpu()

    return median_seconds(step) * 60 / (BATCH * CROP_S), median_seconds(detect)


def training_seconds(name: str, dataset) -> float:
    """For a minute of audio, with reading and augmenting it."""
    recipe = get_recipe(name, {"batch_size": BATCH})
    system, seeds = recipe.build(dataset.classes).cuda(), count()
    with tempfile.TemporaryDirectory() as folder:
        [task] = system.tasks([store_example(check_source(dataset, dataset.items[0]), system, Path(folder, "targets"))])
        learner = Learner(task, system, recipe, Accelerator())
        midway = Reached(0.5, recipe.epochs / 2)
        steps = [median_seconds(lambda: learner.step(np.random.default_rng(next(seeds)), midway)) for _ in range(6)]
    return steps[-1] * 60 / (BATCH * getattr(recipe, "window_s", CROP_S))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", help="a labelled folder of one-minute recordings at 24 kHz")
    parser.add_argument("yardstick")
    args = parser.parse_args()
    dataset = seldkit.open_dataset(args.data)
    audio = dataset.split("test")[0].audio
    train_s, detect_s = yardstick_seconds(args.yardstick, audio)
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}, {torch.get_num_threads()} CPU thread(s)")
    print(f"yardstick: train {train_s:.4f}, detect {detect_s:.4f} s a minute", flush=True)
    for recipe, name in ("seldnet", "seldnet"), ("spotlight", "starter"):
        ours = (
            training_seconds(recipe, dataset),
            median_seconds(partial(seldkit.load(name, device="cuda").detect, audio)),
        )
        print(f"{recipe}: train {ours[0]:.4f} ({train_s / ours[0]:.1f} times as fast),", end=" ")
        print(f"detect {ours[1]:.4f} ({detect_s / ours[1]:.1f})")
        for device, precision in ("cpu", "float32"), ("cuda", "float32"), ("cuda", "bfloat16"):
            model = seldkit.load(name, device=device, precision=precision)
            scores = seldkit.evaluate(model, args.data, split="val", progress=False)
            print(f"  {device}, {precision}: {scores.summary()}", flush=True)


if __name__ == "__main__":
    main()
