"""How good each network of a consecutive ensemble is on its own, on the true chunks of one split."""

import argparse
from collections import defaultdict

import numpy as np

import seldkit
from seldkit.features import RecordingFeatures
from seldkit.geometry import degrees_between, to_angles
from seldkit.systems.consecutive.counts import valid_counts
from seldkit.systems.consecutive.parts import training_spans


def report(model: seldkit.Model, data: str, split: str) -> str:
    system, dataset = model.system, seldkit.open_dataset(data)
    by_frame = defaultdict(list)
    for item in dataset.require_split(split):
        features = RecordingFeatures(system.front_end, dataset.recording(item))
        targets, predict = system.targets(dataset.events(item), len(features)), system.predictors(features)
        by_frame["count right"] += list(valid_counts(predict.noas(), model.recipe.min_run_frames) == targets["count"])
        for start, stop, _ in training_spans("class", targets):
            chunk, (count, _, labels, vectors) = range(start, stop), targets[start]
            votes = predict.classes(chunk, vectors[count - 1]).mean(axis=0)
            if count == 2 and labels[0] != labels[1] and not predict.is_steered:
                votes[labels[0]] = -1
            heard = predict.doa1(chunk) if count == 1 else predict.doa2(chunk, vectors[0])
            degrees = degrees_between(*to_angles(heard.sum(axis=0)), *to_angles(vectors[count - 1]))
            by_frame[f"doa{count} error"] += [degrees] * len(chunk)
            kind = "alone" if count == 1 else "beside another"
            by_frame[f"class right {kind}"] += [votes.argmax() == labels[count - 1]] * len(chunk)
    return ", ".join(f"{name} {np.mean(values):.2f}" for name, values in sorted(by_frame.items()))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--split", default="val")
    args = parser.parse_args()
    print(report(seldkit.load(args.model), args.data, args.split))
