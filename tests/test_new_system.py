"""All that a new system needs: one linear layer here, which gives each class an activity and a direction."""

import numpy as np
import torch

import seldkit
from seldkit.features import FRAMES_PER_S, LogMelIntensity
from seldkit.geometry import to_angles
from seldkit.systems.base import Batch, Recipe, System, Task
from seldkit.systems.crops import Crops
from seldkit.systems.framewise import class_vectors, link_frames


class LinearRecipe(Recipe):
    def build(self, classes):
        return LinearSystem(self, classes)


class Network(torch.nn.Linear):
    def forward(self, features):
        return super().forward(features.movedim(1, -1).flatten(2)).unflatten(-1, (-1, 3))


class LinearSystem(System):
    edition, class_layers = 2021, ("network.",)

    def __init__(self, recipe, classes):
        super().__init__(recipe, classes, LogMelIntensity())
        self.recipe, self.network = recipe, Network(64 * 7, 3 * len(classes))

    def targets(self, events, frames):
        return class_vectors(events, self.classes, frames, FRAMES_PER_S)

    def tasks(self, examples):
        crops = Crops([len(example.features) for example in examples], 20)

        def draw(rng, reached):
            places = [crops.draw(rng) for _ in range(self.recipe.batch_size)]
            features = torch.stack([self.read_levelled(examples[i].features, t, t + 20)[1] for i, t in places])
            targets = np.stack([examples[i].targets[t : t + 20] for i, t in places])
            return Batch((self.network_input(features),), torch.from_numpy(targets))

        steps = crops.steps_per_epoch(self.recipe.batch_size)
        return [Task("linear", self.network, draw, torch.nn.functional.mse_loss, lambda at: 1 - at.progress, steps)]

    @torch.inference_mode()
    def detect(self, features):
        vectors = self.network(self.network_input(self.read_levelled(features, 0, len(features))[1][None]))[0].cpu()
        frames = vectors.norm(dim=-1).numpy(), *to_angles(vectors)
        return link_frames([frames], self.thresholds, self.classes, FRAMES_PER_S)


def test_it_trains_saves_opens_and_scores(data_2021, tmp_path, cli, monkeypatch):
    monkeypatch.setitem(seldkit.RECIPES, "linear", LinearRecipe(name="linear", epochs=40, learning_rate=3e-3))
    assert cli("train", "linear", "--data", data_2021, "--out", tmp_path, "--set", "validations=1")[0] == 0
    assert seldkit.evaluate(tmp_path, data_2021, split="train", progress=False).overall["f_score"] > 0.4
