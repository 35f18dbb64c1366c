"""Time the paper-exact ensemble, given the true source counts, beside four plain float32 passes over a recording."""

import argparse
import resource

import numpy as np
import torch
from plain_networks import plain
from timing import hardware, median_seconds

import seldkit
from seldkit.features import RecordingFeatures
from seldkit.geometry import Array
from seldkit.systems.consecutive.parts import training_spans


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help="a conseq-foa model")
    parser.add_argument("data", help="a folder in the TAU 2019 layout; its first ov2 test recording is used")
    parser.add_argument("--repeats", type=int, default=2)
    args = parser.parse_args()
    system, dataset = seldkit.load(args.model, device="cpu").system, seldkit.open_dataset(args.data)
    item = next(item for item in dataset.split("test") if "_ov2" in item.audio.name)
    features = RecordingFeatures(system.front_end, dataset.recording(item))
    targets = system.targets(dataset.events(item), len(features))

    def fast() -> None:
        predictors = system.predictors(features)

        def true_counts() -> Array:
            predictors.noas()  # Still run, and timed.
            return targets["count"]

        system.decode(predictors._replace(noas=true_counts))

    fast_s = median_seconds(fast, args.repeats)
    peak_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024

    reference = seldkit.load(args.model, device="cpu", precision="float32").system
    reference.subtasks = {name: plain(network) for name, network in reference.subtasks.items()}
    whole = reference.network_input(features.read(0, len(features))[None])

    @torch.inference_mode()
    def four_passes() -> None:
        for name, network in reference.subtasks.items():
            windows = torch.nn.functional.pad(whole, (0, 0, 0, -len(features) % network.frames))
            batch = torch.cat(windows.split(network.frames, dim=2))
            network(batch, *([torch.zeros(len(batch), network.frames, 3)] if name == "doa2" else []))

    plain_s = median_seconds(four_passes, args.repeats)

    def answers(predictors) -> Array:
        chunks = {name: [range(a, b) for a, b, _ in training_spans(name, targets)][:4] for name in ("doa1", "doa2")}
        outputs = [predictors.noas(), *map(predictors.doa1, chunks["doa1"])]
        outputs += [predictors.classes(chunk, targets["vector"][chunk.start, 0]) for chunk in chunks["doa1"]]
        outputs += [predictors.doa2(chunk, targets["vector"][chunk.start, 0]) for chunk in chunks["doa2"]]
        return np.concatenate([output.ravel() for output in outputs])

    difference = np.abs(answers(system.predictors(features)) - answers(reference.predictors(features))).max()
    print(hardware())
    print(f"four plain passes, without features: {plain_s:.2f} s; file to events: {fast_s:.2f} s")
    print(f"{plain_s / fast_s:.1f} times as fast, peak memory {peak_mb:.0f} MB, outputs within {difference:.1e}")


if __name__ == "__main__":
    main()
