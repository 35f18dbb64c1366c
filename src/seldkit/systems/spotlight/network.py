"""The network that says, for each step of a look, whether a source is there, and of which class."""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from seldkit.systems.spotlight.looks import VIEW_CHANNELS
from seldkit.systems.spotlight.recipe import SpotlightRecipe
from seldkit.systems.step_encoder import StepEncoder

_ACROSS_AFTER = 0, 2  # of the layers over time


class Answer(NamedTuple):
    """The parts of the network's output."""

    presence: Tensor  # a logit
    classes: Tensor  # logits

    @staticmethod
    def of(output: Tensor) -> Answer:
        return Answer(output[:, 0], output[:, 1:])


class _AcrossLooks(nn.Module):
    """A residual layer in which each look hears from the others of its step. So it can tell a source from its echo."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.message, self.own, self.heard = (nn.Linear(width, width // 2) for _ in range(3))
        self.out = nn.Linear(width // 2, width)

    def forward(self, x: Tensor, step: Tensor, pattern: Tensor) -> Tensor:
        """A look gets the sum of their messages, plain and weighted by 1 + cosine. `pattern` holds 1, x, y and z."""
        normed = self.norm.forward(x)
        sent = self.message(normed).relu_().unsqueeze(1) * pattern
        totals = torch.zeros_like(sent).scatter_add_(0, step[:, None, None].expand_as(sent), sent)
        others = totals.index_select(0, step) - sent
        heard = self.heard(torch.cat([others[:, 0], (others * pattern).sum(dim=1)], dim=1))
        return x + self.out.forward((self.own(normed) + heard).relu_())


class LookNetwork(nn.Module):
    """Takes looks end to end. For each row it gets the view, the look's number, the step and the direction.

    Steps are numbered in any order, from 0 to less than the number of rows.
    """

    def __init__(self, classes: int, recipe: SpotlightRecipe) -> None:
        super().__init__()
        self.classes, width = classes, 2 * recipe.width
        self.encoder = StepEncoder(VIEW_CHANNELS, recipe.width, recipe.dropout, residual=recipe.residual)
        self.across = nn.ModuleDict({str(index): _AcrossLooks(width) for index in _ACROSS_AFTER})
        self.presence = nn.Linear(width, 1)
        self.name = nn.Linear(width, classes + recipe.other_classes)

    def forward(self, views: Tensor, number: Tensor, step: Tensor, direction: Tensor) -> Tensor:
        return self.answer(self.encoder.convolved(views, number), number, step, direction)

    def answer(self, x: Tensor, number: Tensor, step: Tensor, direction: Tensor) -> Tensor:
        """From what the convolutions gave. They may take the looks in portions, but this needs all of a step."""
        pattern = (functional.pad(direction, (1, 0), value=1) * (number >= 0)[:, None])[..., None]
        for index, layer in enumerate(self.encoder.over_time):
            x = layer(x, number)
            if index in _ACROSS_AFTER:
                x = self.across[str(index)](x, step, pattern)
        x = self.encoder.norm(x)
        names = self.name(x)  # The recipe's other classes all count as the last one, which is then `unknown`.
        last = names[:, self.classes - 1 :].logsumexp(dim=1, keepdim=True)
        return torch.cat([self.presence(x), names[:, : self.classes - 1], last], dim=1)
