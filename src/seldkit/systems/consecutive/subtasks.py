"""What the ensemble asks of each of its four networks, whichever their design."""

from abc import ABC, abstractmethod
from typing import Literal

from torch import Tensor, nn

from seldkit.systems.base import Reached

Subtask = Literal["noas", "doa1", "doa2", "class"]
SUBTASKS: tuple[Subtask, ...] = ("noas", "doa1", "doa2", "class")


class SubtaskNetwork(nn.Module, ABC):
    """Takes features (batch, channels, frames, bands), and for `doa2` or if steered, vectors (batch, frames, 3).

    Targets are (batch, frames, values): the count and the onsets, a unit vector, or a 1 for each active class.
    """

    frames: int  # length of a training example, and the most that it is given at once
    margin = 0  # frames at either end of those whose answers are better taken from a neighbouring window
    judges_whole_chunks = False  # one answer for all its frames, so they must come from one chunk, repeated if short
    is_steered = False  # told the direction of the source that it is asked about, and shown `margin` frames around
    time_share = 1.0
    epochs_factor = 1

    @abstractmethod
    def loss(self, output: Tensor, target: Tensor) -> Tensor: ...

    @abstractmethod
    def schedule(self, reached: Reached) -> float: ...

    def answer(self, output: Tensor) -> Tensor:
        """The output as a count, a vector, or the classes' probabilities."""
        return output


class Classifier(SubtaskNetwork):
    """Gives logits."""

    categorical: bool

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        if self.categorical:
            return -(target * output.log_softmax(dim=-1)).sum(dim=-1).mean()
        return nn.functional.binary_cross_entropy_with_logits(output, target)

    def answer(self, output: Tensor) -> Tensor:
        return output.softmax(dim=-1) if self.categorical else output.sigmoid()
