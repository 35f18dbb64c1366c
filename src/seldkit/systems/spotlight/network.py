"""The network that says, for each step of a look, whether a source is there, and of which class."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from seldkit.systems.spotlight.looks import VIEW_CHANNELS
from seldkit.systems.spotlight.recipe import SpotlightRecipe
from seldkit.systems.step_encoder import StepEncoder


class Answer(NamedTuple):
    """The parts of the network's output."""

    presence: Tensor  # a logit
    classes: Tensor  # logits

    @staticmethod
    def of(output: Tensor) -> "Answer":
        return Answer(output[:, 0], output[:, 1:])


class LookNetwork(StepEncoder):
    """Takes the views (rows, bands, channels) and numbers (rows) of looks end to end."""

    def __init__(self, classes: int, recipe: SpotlightRecipe) -> None:
        super().__init__(VIEW_CHANNELS, recipe.width, recipe.dropout, residual=recipe.residual)
        self.classes = classes
        self.presence = nn.Linear(2 * recipe.width, 1)
        self.name = nn.Linear(2 * recipe.width, classes + recipe.other_classes)

    def forward(self, views: Tensor, number: Tensor) -> Tensor:
        x = super().forward(views, number)
        names = self.name(x)  # The recipe's other classes all count as the last one, which is then `unknown`.
        last = names[:, self.classes - 1 :].logsumexp(dim=1, keepdim=True)
        return torch.cat([self.presence(x), names[:, : self.classes - 1], last], dim=1)
