"""What each part of Spotlight's decoding adds, and how reliable its confidence is."""

import argparse
from unittest import mock

import numpy as np
from timing import hardware

import seldkit
from seldkit.systems.spotlight import confidence, decoding
from seldkit.systems.spotlight import system as spotlight
from seldkit.systems.spotlight.sightings import Sightings
from seldkit.training.material import check_source


def step_by_step(self, features):
    """Every sighting that is more likely than not is an event of its own."""
    found = self.sightings(features, range(len(features)))
    return [
        spotlight._event(decoding.Candidate(0, step, step + 1, step, vector[None], 0, 0), self.classes[p.argmax()], 1)
        for step, vector, presence, p in zip(*found, strict=True)
        if presence * p.max() > 0.35
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("data")
    parser.add_argument("--split", default="val")
    args = parser.parse_args()
    system, dataset = seldkit.load(args.model).system, seldkit.open_dataset(args.data)
    recordings = [(check_source(dataset, i).features(system), dataset.events(i)) for i in dataset.split(args.split)]
    print(hardware())
    variants = {
        "all parts": mock.patch.dict({}),
        "no tracks: each step decides alone": mock.patch.object(type(system), "detect", step_by_step),
        "no merging of looks at one source": mock.patch.object(
            Sightings, "distinct", lambda found: found.take(np.lexsort((-found.presence, found.step)))
        ),
    }
    for name, change in variants.items():
        scorer = seldkit.Scorer(2021, dataset.classes, all_frames=True)
        with change:
            for features, events in recordings:
                scorer.add(events, system.detect(features))
        print(f"{name}: {scorer.result().summary()}", flush=True)

    chances, right = [], []
    for features, events in recordings:
        sources = system.targets([e for e in events if e.label in system.classes], len(features))
        candidates = [c for c in system.candidates(features) if system.classes[c.label] in dataset.classes]
        chances += confidence.confidences(candidates, system.confidence_weights.numpy())[:, 0].tolist()
        right += [confidence.judge(candidate, sources)[0] for candidate in candidates]
    chances, right = np.array(chances), np.array(right)
    print("| Confidence | Candidates | Mean | Share right |\n|---|---|---|---|")
    for low in 0, 0.2, 0.4, 0.6, 0.8:
        own = (chances >= low) & (chances < low + 0.2)
        print(f"| {low:.1f} to {low + 0.2:.1f} | {own.sum()} | {chances[own].mean():.2f} | {right[own].mean():.2f} |")


if __name__ == "__main__":
    main()
