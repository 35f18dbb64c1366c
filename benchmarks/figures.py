"""Draw the pictures of the docs from a synthesised scene: Spotlight's three stages, and a result."""

import argparse
import tempfile
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import seldkit
from seldkit.events import runs
from seldkit.features import RecordingFeatures
from seldkit.features.covariance import to_covariance
from seldkit.features.front_end import audible
from seldkit.geometry import to_angles
from seldkit.systems.spotlight import proposals
from seldkit.systems.spotlight.field import STEPS_PER_S, Field

SECONDS = 20


def stages(model: seldkit.Model, audio: Path, true: list[seldkit.Event], out: Path) -> None:
    features = RecordingFeatures(model.system.front_end, seldkit.open_recording(audio)).read(0, 50 * SECONDS)
    field = Field.of(to_covariance(features)[None], audible(features)[None])
    heat, looks = proposals.direction_map(field)[:, 0].T.numpy(), proposals.propose(field)
    cell_azimuths = to_angles(proposals._sphere(features.device).cells)[0]
    by_azimuth = [heat[:, np.abs((cell_azimuths - a + 180) % 360 - 180) < 5].max(axis=1) for a in range(-180, 181, 3)]

    figure, (votes, paths, events) = plt.subplots(3, sharex=True, sharey=True, figsize=(9, 6.5), layout="constrained")
    votes.imshow(np.sqrt(by_azimuth), origin="lower", aspect="auto", extent=(0, SECONDS, -180, 180), cmap="magma_r")
    for start, stop in runs(looks.number):
        if looks.number[start] >= 0:
            paths.plot(looks.place[start:stop] / STEPS_PER_S, to_angles(looks.direction[start:stop])[0], ".", ms=2.5)
    for event in true:
        times = np.linspace(event.start, event.end, len(event.path))
        events.plot(times, [point.azimuth for point in event.path], "s", color="0.87", ms=8)
    for event in model.detect(audio):
        [dots] = events.plot(*np.array([point[:2] for point in event.path]).T, ".", ms=3)
        events.annotate(event.label, event.path[0][:2], (0, 5), textcoords="offset points", color=dots.get_color())
    titles = "Each bin votes for a direction", "Looks follow the peaks", "The network names what they see (grey: truth)"
    for panel, title in zip((votes, paths, events), titles, strict=True):
        panel.set_title(title, loc="left")
        panel.set(ylabel="azimuth (degrees)", yticks=range(-180, 181, 90))
    events.set(xlabel="seconds", xlim=(0, SECONDS), ylim=(-180, 180))
    figure.savefig(out, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("clips", help="clips that the starter has not trained on")
    parser.add_argument("docs", type=Path)
    args = parser.parse_args()
    model = seldkit.load()
    with tempfile.TemporaryDirectory() as folder:
        options = {"scenes": 1, "val_scenes": 0, "seconds": SECONDS, "overlap": 3, "room": "small", "snr_db": 20}
        dataset = seldkit.open_dataset(seldkit.synth(args.clips, Path(folder, "scene"), **options))
        [item] = dataset.items
        stages(model, item.audio, dataset.events(item), args.docs / "spotlight.png")
        seldkit.write_report(item.audio, model.detect(item.audio), args.docs / "result.png", overwrite=True)


if __name__ == "__main__":
    main()
