"""Training examples and decoding for the two-branch SELDnet."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from seldkit.events import Event
from seldkit.features import FRAMES_PER_S, AmplitudePhase, FeatureSource, LogMelIntensity
from seldkit.geometry import Array, snap_to_grid, to_angles
from seldkit.systems.augmentation import augment
from seldkit.systems.base import Batch, Example, Reached, System, Task
from seldkit.systems.crops import Crops, looped
from seldkit.systems.framewise import class_vectors, link_frames
from seldkit.systems.two_branch.network import TwoBranchNetwork
from seldkit.systems.two_branch.recipe import TwoBranchRecipe
from seldkit.systems.windows import WindowReader

_FRAMES = 128
_MASKS, _LONGEST_MASK_SHARE = 2, 0.125


class TwoBranchSystem(System):
    edition = 2019
    class_layers = ("network.activity.2.", "network.angles.2.")

    def __init__(self, recipe: TwoBranchRecipe, classes: Sequence[str]) -> None:
        super().__init__(recipe, classes, AmplitudePhase() if recipe.features == "phase" else LogMelIntensity())
        self.recipe = recipe
        self.network = TwoBranchNetwork(recipe, self.front_end, len(classes))

    def targets(self, events: Sequence[Event], frames: int) -> Array:
        return class_vectors(events, self.classes, frames, FRAMES_PER_S)

    def tasks(self, examples: Sequence[Example]) -> list[Task]:
        crops = Crops([len(example.features) for example in examples], _FRAMES)

        def draw(rng: np.random.Generator, _: Reached) -> Batch:
            places = [crops.draw(rng) for _ in range(self.recipe.batch_size)]
            pairs = [self._example(examples[index], start, rng) for index, start in places]
            features, targets = map(torch.stack, zip(*pairs, strict=True))
            features = self.network_input(features)
            if self.recipe.spec_augment:
                features, targets = torch.cat([features, spec_augment(features, rng)]), targets.repeat(2, 1, 1, 1)
            return Batch((features,), targets)

        steps = crops.steps_per_epoch(self.recipe.batch_size)
        return [Task("seldnet", self.network, draw, self.network.loss, lambda _: 1.0, steps)]

    def _example(self, example: Example, start: int, rng: np.random.Generator) -> tuple[Tensor, Tensor]:
        levelled = self.training_frames(example, start, start + _FRAMES)
        features, rotation = augment(looped(levelled, _FRAMES), self.recipe.augmentation, rng)
        vectors = rotation.turn_vectors(looped(example.targets[start : start + _FRAMES], _FRAMES)).numpy()
        targets = np.stack([vectors.any(axis=-1), *np.radians(to_angles(vectors))], axis=-1, dtype=np.float32)
        return features, torch.from_numpy(targets)

    def detect(self, features: FeatureSource) -> list[Event]:
        return link_frames(self._predicted_blocks(features), self.thresholds, self.classes, FRAMES_PER_S)

    @torch.inference_mode()
    def _predicted_blocks(self, features: FeatureSource) -> Iterator[tuple[Array, Array, Array]]:
        reader, start = WindowReader(self, features), 0
        for output in reader.windows(self.network, range(len(features)), _FRAMES):
            activity = (output[..., 0].sigmoid() * reader.audible[start : start + len(output), None]).numpy()
            azimuth, elevation = np.degrees(output[..., 1:].double().numpy()).transpose(2, 0, 1)
            yield activity, *snap_to_grid(azimuth, elevation.clip(-90, 90))
            start += len(output)


def spec_augment(features: Tensor, rng: np.random.Generator) -> Tensor:
    """A copy of standardised (batch, channels, frames, bands) with some stretches of frames and of bands at zero."""
    masked = features.clone()
    for example in masked:
        for axis in (1, 2) * _MASKS:
            size = int(rng.integers(1, example.shape[axis] * _LONGEST_MASK_SHARE + 1))
            example.narrow(axis, int(rng.integers(example.shape[axis] - size + 1)), size).zero_()
    return masked
