"""The two-branch network and its loss."""

import torch
from torch import Tensor, nn

from seldkit.features import FrontEnd
from seldkit.systems.convolution import as_sequence
from seldkit.systems.crnn import BINS, FILTERS, UNITS, convolution_blocks, recurrent_blocks
from seldkit.systems.hardware import full_precision
from seldkit.systems.two_branch.recipe import TwoBranchRecipe


class SqueezeExcitation(nn.Module):
    """A gate on each frequency bin, from the means of all bins, through one neuron."""

    def __init__(self) -> None:
        super().__init__()
        squeeze = nn.Linear(BINS, 1)
        nn.init.constant_(squeeze.bias, 1)  # A single ReLU that starts below zero would never learn.
        self.gate = nn.Sequential(squeeze, nn.ReLU(), nn.Linear(1, BINS), nn.Sigmoid())

    def forward(self, maps: Tensor) -> Tensor:
        return torch.mul(maps, self.gate(maps.mean(dim=(1, 2)))[:, None, None])


class TwoBranchNetwork(nn.Module):
    """Gives (batch, frames, classes, 3): the logit of activity, then azimuth and elevation in radians."""

    def __init__(self, recipe: TwoBranchRecipe, front_end: FrontEnd, classes: int) -> None:
        super().__init__()
        self.convolutions = convolution_blocks(front_end.channels, front_end.bands, recipe.dropout)
        self.gate = SqueezeExcitation() if recipe.squeeze_excitation else nn.Identity()
        self.recurrent = recurrent_blocks(FILTERS * BINS, recipe.cell, recipe.dropout)
        self.activity, self.angles = (
            nn.Sequential(nn.Linear(UNITS, UNITS), nn.Dropout(recipe.dropout), nn.Linear(UNITS, values * classes))
            for values in (1, 2)
        )
        self.direction_weight = recipe.direction_weight

    def forward(self, features: Tensor) -> Tensor:
        sequence = as_sequence(self.gate(self.convolutions(features)))
        with full_precision(sequence.device):
            hidden = self.recurrent(sequence)
            return torch.cat([self.activity(hidden)[..., None], self.angles(hidden).unflatten(-1, (-1, 2))], dim=-1)

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        """Angles count only where their class is active; like the activity, they are averaged over all outputs."""
        detection = nn.functional.binary_cross_entropy_with_logits(output[..., 0], target[..., 0])
        return (
            detection + self.direction_weight * ((output[..., 1:] - target[..., 1:]).square() * target[..., :1]).mean()
        )
