"""The four networks of Table 1, with the losses and schedules of section 3."""

import torch
from torch import Tensor, nn

from seldkit.systems.base import Reached
from seldkit.systems.consecutive.recipe import ConsecutiveRecipe
from seldkit.systems.consecutive.subtasks import Classifier, Subtask, SubtaskNetwork
from seldkit.systems.convolution import as_sequence
from seldkit.systems.crnn import BINS, FILTERS, UNITS, convolution_blocks, recurrent_blocks
from seldkit.systems.hardware import full_precision

# Frames, channels, recurrent cell and dense units. Four channels are the amplitudes alone.
_TABLE_1 = {
    "noas": (256, 4, "gru", 16),
    "doa1": (128, 8, "lstm", 128),
    "doa2": (128, 8, "gru", 128),
    "class": (128, 4, "gru", 16),
}
_DECAYS = 100  # by 0.95, every 5 of 500 epochs


class Crnn(SubtaskNetwork):
    def __init__(self, subtask: Subtask, outputs: int, dropout: float) -> None:
        super().__init__()
        self.frames, self.channels, cell, dense = _TABLE_1[subtask]
        self.convolutions = convolution_blocks(self.channels, 1024, dropout)
        inputs = FILTERS * BINS + 3 * (subtask == "doa2")
        self.recurrent = recurrent_blocks(inputs, "lstm" if cell == "lstm" else "gru", dropout)
        self.dense = nn.Sequential(nn.Linear(UNITS, dense), nn.Dropout(dropout))
        self.output = nn.Linear(dense, outputs)
        self.decays = subtask in ("noas", "class")
        self.epochs_factor = 1 if self.decays else 2

    def forward(self, features: Tensor, known: Tensor | None = None) -> Tensor:
        used = features[:, : self.channels].contiguous(memory_format=torch.channels_last)
        sequence = as_sequence(self.convolutions(used)).float()
        with full_precision(sequence.device):
            hidden = self.recurrent(sequence if known is None else torch.cat([sequence, known], dim=-1))
            return self.output.forward(self.dense(hidden))

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        return nn.functional.mse_loss(output, target[..., : output.shape[-1]])  # `noas` is not taught the onsets.

    def schedule(self, reached: Reached) -> float:
        return 0.95 ** int(reached.progress * _DECAYS + 1e-9) if self.decays else 1.0


class CrnnClassifier(Classifier, Crnn):
    def __init__(self, classes: int, recipe: ConsecutiveRecipe) -> None:
        super().__init__("class", classes, recipe.dropout)
        self.categorical = recipe.class_loss == "categorical"


def paper_networks(recipe: ConsecutiveRecipe, classes: int) -> dict[Subtask, SubtaskNetwork]:
    return {
        "noas": Crnn("noas", 1, recipe.dropout),
        "doa1": Crnn("doa1", 3, recipe.dropout),
        "doa2": Crnn("doa2", 3, recipe.dropout),
        "class": CrnnClassifier(classes, recipe),
    }
