"""Training examples, overlapping windows and decoding for the ACCDOA networks."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from seldkit.events import Event
from seldkit.features import FRAMES_PER_S, FeatureSource, LogMelIntensity
from seldkit.features.front_end import audible
from seldkit.geometry import Array, to_angles
from seldkit.systems.accdoa.networks import FRAME_POOL, AccdoaNetwork
from seldkit.systems.accdoa.recipe import AccdoaRecipe
from seldkit.systems.accdoa.thresholds import search_thresholds
from seldkit.systems.accdoa.waveform import with_damaged_copies
from seldkit.systems.augmentation import augment
from seldkit.systems.base import Batch, Deployment, Example, Reached, Reference, System, Task
from seldkit.systems.crops import Crops, extended, looped
from seldkit.systems.framewise import class_vectors, link_frames

LABELS_PER_S = FRAMES_PER_S // FRAME_POOL
_WINDOWS_PER_BLOCK = 40
_ENCODER_REACH = 5  # in label frames


class _Windows(NamedTuple):
    """A block of overlapping windows, on its way through the network. Times count label frames."""

    values: Tensor  # (windows, frames, ...)
    heard: Tensor  # (windows, frames), false in digital silence
    starts: list[int]
    following: int  # the start of the next block, or the end of the recording


class AccdoaSystem(System):
    edition = 2021
    class_layers = ("network.output.",)

    def __init__(self, recipe: AccdoaRecipe, classes: Sequence[str]) -> None:
        super().__init__(recipe, classes, LogMelIntensity(recipe.intensity))
        self.recipe = recipe
        self.network = AccdoaNetwork(recipe, len(classes))
        self.window = recipe.window_s * LABELS_PER_S

    def targets(self, events: Sequence[Event], frames: int) -> Array:
        return class_vectors(events, self.classes, -(-frames // FRAME_POOL), LABELS_PER_S)

    def tasks(self, examples: Sequence[Example]) -> list[Task]:
        recipe = self.recipe
        crops = Crops([len(example.targets) for example in examples], self.window)

        def draw(rng: np.random.Generator, reached: Reached) -> Batch:
            places = [crops.draw(rng) for _ in range(recipe.batch_size)]
            pairs = [pair for index, start in places for pair in self._augmented(examples[index], start, rng)]
            features, targets = map(torch.stack, zip(*pairs, strict=True))
            return Batch((self.network_input(features), reached.progress < recipe.coarse_share), targets)

        def schedule(reached: Reached) -> float:
            return 1 - reached.progress * (1 - recipe.final_learning_rate / recipe.learning_rate)

        loss = torch.nn.functional.mse_loss
        return [Task("accdoa", self.network, draw, loss, schedule, crops.steps_per_epoch(recipe.batch_size))]

    def _augmented(self, example: Example, start: int, rng: np.random.Generator) -> Iterator[tuple[Tensor, Tensor]]:
        """Features and targets of the window at label frame `start`: one pair, or the paper's four."""
        labels = example.targets[start : start + self.window]
        target = looped(labels, self.window)
        frames = start * FRAME_POOL, (start + len(labels)) * FRAME_POOL
        if self.recipe.augmentation == "paper":
            audio = self.front_end.read_audio(example.recording, *frames)
            copies = (copy.to(self.device) for copy in with_damaged_copies(audio, rng))
            versions = [self.normaliser.levelled(self.front_end(copy)) for copy in copies]
        else:
            levelled = extended(self.training_frames(example, *frames), FRAME_POOL)
            changed, rotation = augment(levelled, self.recipe.augmentation, rng)
            versions, target = [changed], rotation.turn_vectors(target)
        return ((looped(features, self.window * FRAME_POOL), target) for features in versions)

    def predict(self, features: FeatureSource) -> Array:
        """Vectors of shape (label frames, classes, 3), averaged over windows that overlap by half."""
        return np.concatenate(list(self.predicted_blocks(features)))

    def predicted_blocks(self, features: FeatureSource) -> Iterator[Array]:
        return _averaged(self._located([windows])[0] for windows in self._encoded(features))

    @torch.inference_mode()
    def _encoded(self, features: FeatureSource) -> Iterator[_Windows]:
        """The convolutions run once over a block of windows, and only the sequence model sees a frame twice."""
        frames = -(-len(features) // FRAME_POOL)
        window = min(self.window, frames)
        starts = [*range(0, frames - window, self.window // 2), frames - window]
        for index in range(0, len(starts), _WINDOWS_PER_BLOCK):
            block = starts[index : index + _WINDOWS_PER_BLOCK]
            first, last = max(block[0] - _ENCODER_REACH, 0), block[-1] + window + _ENCODER_REACH
            raw, levelled = self.read_levelled(features, first * FRAME_POOL, last * FRAME_POOL)
            heard = extended(audible(raw), FRAME_POOL).view(-1, FRAME_POOL).any(dim=1)
            with self.autocast():
                encoded = self.network.encode(self.network_input(extended(levelled, FRAME_POOL)[None]))[0]
            covered = torch.tensor(block)[:, None] - first + torch.arange(window)
            following = next(iter(starts[index + _WINDOWS_PER_BLOCK :]), frames)
            yield _Windows(encoded[covered], heard[covered], block, following)

    @torch.inference_mode()
    def _located(self, blocks: Sequence[_Windows]) -> list[_Windows]:
        """All windows of one length go through the sequence model together."""
        located = list(blocks)
        for length in {block.heard.shape[1] for block in blocks}:
            alike = {index: block for index, block in enumerate(blocks) if block.heard.shape[1] == length}
            with self.autocast():
                outputs = self.network.locate(torch.cat([block.values for block in alike.values()])).cpu()
            sizes = [len(block.starts) for block in alike.values()]
            for (index, block), vectors in zip(alike.items(), outputs.split(sizes), strict=True):
                located[index] = block._replace(values=vectors * block.heard[..., None, None])
        return located

    def decode(self, blocks: Iterable[Array]) -> list[Event]:
        frames = ((np.linalg.norm(vectors, axis=-1), *to_angles(vectors)) for vectors in blocks)
        return link_frames(frames, self.thresholds, self.classes, LABELS_PER_S)

    def detect(self, features: FeatureSource) -> list[Event]:
        return self.decode(self.predicted_blocks(features))

    def detect_short(self, recordings: Sequence[FeatureSource]) -> list[list[Event]]:
        encoded = [list(self._encoded(features)) for features in recordings]
        located = iter(self._located(list(chain(*encoded))))
        return [self.decode(_averaged(islice(located, len(blocks)))) for blocks in encoded]

    def deployment(self) -> Deployment:
        example = torch.zeros(1, self.front_end.channels, 4 * FRAME_POOL, self.front_end.bands)
        axes = {"features": {0: "batch", 2: "frames"}, "vectors": {0: "batch", 1: "steps"}}
        settings = {
            "frames_per_step": FRAME_POOL,
            "window_steps": self.window,
            "intensity": self.recipe.intensity,
            "level": self.recipe.level,
            "feature_mean": self.normaliser.mean.tolist(),
            "feature_deviation": self.normaliser.deviation.tolist(),
        }
        return Deployment(self.network, {"features": example}, "vectors", axes, settings)

    def tune(self, validation: Sequence[Reference]) -> list[list[Event]]:
        predicted = [self.predict(features) for features, _ in validation]
        if self.recipe.tune_thresholds:
            outputs = zip(predicted, (events() for _, events in validation), strict=True)
            self.thresholds = search_thresholds(outputs, self.classes, self.recipe.min_threshold)
        return [self.decode([vectors]) for vectors in predicted]


def _averaged(blocks: Iterable[_Windows]) -> Iterator[Array]:
    """Each frame's mean over its windows, as soon as the last of them is in."""
    waiting: list[tuple[int, Array]] = []
    for vectors, _, starts, following in blocks:
        waiting += zip(starts, vectors.numpy(), strict=True)
        total = np.zeros((following - starts[0], *vectors.shape[2:]), np.float32)
        covers = np.zeros((len(total), 1, 1), np.float32)
        for start, window in waiting:
            part = window[max(starts[0] - start, 0) : following - start]
            span = slice(first := max(start - starts[0], 0), first + len(part))
            total[span] += part
            covers[span] += 1
        yield total / covers
        waiting = [(start, window) for start, window in waiting if start + len(window) > following]
