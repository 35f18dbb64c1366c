"""Small networks for the same four subtasks, on log-mel and intensity features."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from seldkit.systems.base import Reached, warm_then_decay
from seldkit.systems.consecutive.cues import Cues, as_maps, moving_sum, unit
from seldkit.systems.consecutive.recipe import ConsecutiveRecipe
from seldkit.systems.consecutive.subtasks import Classifier, Subtask, SubtaskNetwork
from seldkit.systems.crops import extended
from seldkit.systems.hardware import full_precision
from seldkit.systems.step_encoder import StepEncoder

_WARM_UP = 0.03
_STEP_FRAMES, _ONSET_FRAMES = 4, 5
_MISAIM = 0.1  # radians, at random, in training
_LABEL_SMOOTHING = 0.1


class FastNetwork(SubtaskNetwork):
    def schedule(self, reached: Reached) -> float:
        return warm_then_decay(reached.progress, _WARM_UP)


class _MapEncoder(StepEncoder):
    def __init__(self, maps: int, width: int, dropout: float) -> None:
        super().__init__(maps * _STEP_FRAMES, width, dropout)

    def steps(self, maps: Tensor) -> Tensor:
        """From (batch, maps, frames, bands) to (batch, steps, 2 * width)."""
        folded = extended(maps, _STEP_FRAMES, dim=2).unflatten(2, (-1, _STEP_FRAMES)).permute(0, 2, 4, 3, 1).flatten(3)
        batch, steps = folded.shape[:2]
        number = torch.arange(batch, device=maps.device)[:, None].expand(-1, steps)
        rows = functional.pad(folded, (0, 0, 0, 0, 0, 1)).flatten(0, 1)
        encoded = self.forward(rows, functional.pad(number, (0, 1), value=-1).flatten())
        return encoded.view(batch, steps + 1, -1)[:, :-1]


class Counter(FastNetwork):
    """Logits for "at least one source", "two" and "one begins", from whether bins agree with the directions nearby."""

    frames, margin, time_share = 256, 48, 9

    def __init__(self, dropout: float) -> None:
        super().__init__()
        self.encoder = _MapEncoder(10, 48, dropout)
        self.output = nn.Linear(96, 3 * _STEP_FRAMES)

    def forward(self, features: Tensor) -> Tensor:
        with full_precision(features.device):
            cues = Cues.of(features)
            dominant = cues.dominant()
            heard = [unit(moving_sum(dominant, *reach)) for reach in ((1, 1), (8, 0), (0, 8), (30, 0), (0, 30))]
            # How much of each bin's intensity comes from elsewhere.
            strays = [4 * (cues.directness - cues.along(direction)) for direction in heard]
            changes = cues.rise(), (cues.over_floor() - 1) / 2
            maps = as_maps(cues.level / 2, cues.directness * 2, cues.gradient_level, *strays, *changes)
        return self.output.forward(self.encoder.steps(maps)).reshape(len(maps), -1, 3)[:, : features.shape[2]]

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        count, onset = target.unbind(dim=-1)
        near_onset = functional.max_pool1d(onset, _ONSET_FRAMES, 1, _ONSET_FRAMES // 2)
        wanted = torch.stack([count >= 1, count >= 2, near_onset], dim=-1)
        return functional.binary_cross_entropy_with_logits(output, wanted, output.new_tensor([1, 1, 1.5]))

    def answer(self, output: Tensor) -> Tensor:
        """Lowered before an onset and raised after it, or an event that begins as another ends would be lost in it."""
        sounding, onset = output.sigmoid().split([2, 1], dim=-1)
        edge = moving_sum(onset, _ONSET_FRAMES, 0) - moving_sum(onset, 0, _ONSET_FRAMES)
        return torch.sum(sounding, dim=-1, keepdim=True) + edge / _ONSET_FRAMES


class Locator(FastNetwork):
    """A weighted sum of the bins' intensity vectors, less some of the known direction.

    Each pass chooses the weights in the light of the estimate before it.
    """

    frames, judges_whole_chunks = 48, True

    def __init__(self, beside_known: bool) -> None:
        super().__init__()
        self.time_share = 2 if beside_known else 1.2
        self.passes = nn.ModuleList(
            nn.Sequential(
                nn.Conv2d(6 + 2 * beside_known, 16, 3, padding=1),
                nn.ReLU(),
                nn.Conv2d(16, 16, (3, 1), padding=(2, 0), dilation=(2, 1)),
                nn.ReLU(),
                nn.Conv2d(16, 1 + beside_known, 1),
            )
            for _ in range(2)
        )

    def forward(self, features: Tensor, known: Tensor | None = None) -> Tensor:
        with full_precision(features.device):
            cues = Cues.of(features)
            band = torch.linspace(-1, 1, features.shape[3], device=features.device)
            fixed = [cues.level / 2, cues.directness * 2, cues.gradient_level, band]
            estimate = cues.dominant()
            if known is not None:
                fixed += _agreement(cues, known)
                estimate = estimate - known * (estimate * known).sum(dim=-1, keepdim=True)
            estimate = unit(estimate.sum(dim=1, keepdim=True))
            for layers in self.passes:
                output = layers(as_maps(*fixed, *_agreement(cues, estimate)))
                weights = (4 * output[:, 0]).flatten(1).softmax(dim=1).view_as(cues.level)
                vectors = cues.weighted_sum(weights)
                if known is not None:
                    vectors = vectors - known * (weights * output[:, 1]).sum(dim=2, keepdim=True)
                estimate = unit(vectors.sum(dim=1, keepdim=True))
            return estimate.expand(-1, features.shape[2], -1)

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        return ((output[:, 0] - unit(target.sum(dim=1))).square().sum(dim=-1) + 1e-4).sqrt().mean()


def _agreement(cues: Cues, directions: Tensor) -> list[Tensor]:
    """Each bin's intensity along the direction and across it."""
    along = cues.along(directions)
    return [2 * along, 3 * ((cues.directness.square() - along.square()).clamp_min(0) + 1e-4).sqrt()]


class SteeredClassifier(FastNetwork, Classifier):
    """Names the source in a given direction. It can so follow an event out of a short solo, into the duos around."""

    frames, margin, time_share, is_steered = 256, 48, 9, True

    def __init__(self, classes: int, recipe: ConsecutiveRecipe) -> None:
        super().__init__()
        self.categorical = recipe.class_loss == "categorical"
        self.encoder = _MapEncoder(4, 64, recipe.dropout)
        self.output = nn.Linear(128, classes)

    def forward(self, features: Tensor, direction: Tensor) -> Tensor:
        with full_precision(features.device):
            cues = Cues.of(features)
            if self.training:
                direction = unit(direction + _MISAIM * torch.randn_like(direction[:, :1]))
            along, across = _agreement(cues, direction)
            maps = as_maps(cues.level / 2, cues.level / 2 + (along / 2).clamp_min(0.02).log10(), along, across)
            maps = _distorted(maps) if self.training else maps
        steps = self.output.forward(self.encoder.steps(maps))
        return steps.repeat_interleave(_STEP_FRAMES, dim=1)[:, : features.shape[2]]

    def loss(self, output: Tensor, target: Tensor) -> Tensor:
        return super().loss(output, target.lerp(target.mean(dim=-1, keepdim=True), _LABEL_SMOOTHING))


def _distorted(maps: Tensor) -> Tensor:
    """Another contrast, with some bands hidden. A class's few clips are easily memorised."""
    contrast, hidden_at, reach = torch.rand(3, len(maps), 1, device=maps.device) * 2 - 1
    shown = (torch.linspace(-1, 1, maps.shape[3], device=maps.device) - hidden_at).abs() > 0.25 * reach.abs()
    return maps.mul((shown * 1.25**contrast)[:, None, None])


def fast_networks(recipe: ConsecutiveRecipe, classes: int) -> dict[Subtask, SubtaskNetwork]:
    return {
        "noas": Counter(recipe.dropout),
        "doa1": Locator(beside_known=False),
        "doa2": Locator(beside_known=True),
        "class": SteeredClassifier(classes, recipe),
    }
