"""A small network over steps of a few frames. With those frames as its channels, it costs little for each second."""

from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from seldkit.systems.convolution import fold_norm

_BANDS = 64
_DILATIONS = (1, 2, 4, 8)
REACH_STEPS = 5 + sum(_DILATIONS)  # with the residual convolutions


class _Convolution(nn.Module):
    """With its batch norm and a ReLU. By default it halves the bands."""

    def __init__(self, inputs: int, outputs: int, size: tuple[int, int] = (3, 3), band_stride: int = 2) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, (1, band_stride), (size[0] // 2, 1), bias=False)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor, used: Tensor) -> Tensor:
        if self.training:
            return (self.norm.forward(self.conv(x)) * used).relu_()
        weight, bias = fold_norm(self.conv, self.norm)
        # With the long axis last it is a tenth faster, though its gradients would be slower. Only the first one copies.
        x = x.transpose(2, 3).contiguous(memory_format=torch.channels_last)
        x = functional.conv2d(x, weight.transpose(2, 3), bias, self.conv.stride[::-1], self.conv.padding[::-1])
        return x.transpose(2, 3).mul_(used).relu_()


class _Residual(_Convolution):
    def __init__(self, width: int) -> None:
        super().__init__(width, width, band_stride=1)

    def forward(self, x: Tensor, used: Tensor) -> Tensor:
        out = super().forward(x, used)
        return x + out if self.training else out.add_(x)


class _OverTime(nn.Module):
    """A residual layer on each step and the steps `dilation` before and after it in the same sequence."""

    def __init__(self, width: int, dilation: int, dropout: float) -> None:
        super().__init__()
        self.dilation = dilation
        self.norm = nn.LayerNorm(width)
        self.layers = nn.Sequential(
            nn.Linear(3 * width, width), nn.ReLU(), nn.Dropout(dropout), nn.Linear(width, width)
        )

    def forward(self, x: Tensor, number: Tensor) -> Tensor:
        normed, both = self.norm.forward(x), 2 * self.dilation
        wide = functional.pad(normed, (0, 0, self.dilation, self.dilation))
        numbers = functional.pad(number, (self.dilation, self.dilation), value=-1)
        before = wide[:-both] * (numbers[:-both] == number)[:, None]
        after = wide[both:] * (numbers[both:] == number)[:, None]
        return x + self.layers.forward(torch.cat([before, normed, after], dim=1))  # type: ignore[no-any-return]


class StepEncoder(nn.Module):
    """From sequences end to end, (rows, bands, channels), to (rows, 2 * width).

    `number` tells each row's sequence, and is -1 in the empty row that must follow each. No sequence affects another.
    """

    def __init__(self, channels: int, width: int, dropout: float, *, residual: bool = False) -> None:
        super().__init__()
        self.convolutions = nn.ModuleList([_Convolution(channels, 3 * width // 4, (1, 4))])
        for index, (inputs, outputs) in enumerate(pairwise([3 * width // 4, width, width, 3 * width // 2])):
            self.convolutions.append(_Convolution(inputs, outputs))
            if residual and index:  # One over 16 bands would add a third to the work.
                self.convolutions.append(_Residual(outputs))
        self.merge = nn.Linear(_BANDS // 16 * (3 * width // 2), 2 * width)
        self.over_time = nn.ModuleList(_OverTime(2 * width, dilation, dropout) for dilation in _DILATIONS)
        self.norm = nn.LayerNorm(2 * width)

    def convolved(self, steps: Tensor, number: Tensor) -> Tensor:
        """The input of the layers over time."""
        x, used = steps[None].permute(0, 3, 1, 2), (number >= 0)[:, None]
        for layer in self.convolutions:
            x = layer(x, used)
        return self.merge.forward(x.permute(0, 2, 3, 1).flatten(2).flatten(0, 1))

    def forward(self, steps: Tensor, number: Tensor) -> Tensor:
        x = self.convolved(steps, number)
        for layer in self.over_time:
            x = layer(x, number)
        return self.norm.forward(x)
