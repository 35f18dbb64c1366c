"""Convolution blocks that keep their largest tensors inside the CPU's cache.

Before pooling, a first layer's output is some hundred megabytes a batch, and moving it through memory for the batch
norm, the ReLU and the pooling costs more than the convolution does. So the norm is folded into the weights, the ReLU
follows the pooling, and the work goes slice by slice. Tensors are (batch, channels, frames, bands), channels last.
"""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

Pool = tuple[int, int]

_SLICE_POSITIONS = 20_000  # frames times bands
_STATISTICS_STRIDE = 7


def in_slices(block: Callable[[Tensor], Tensor], x: Tensor, frame_pool: int, reach: int) -> Tensor:
    """`block(x)` for a block that pools `frame_pool` frames into one and looks `reach` frames to either side."""
    frames, bands = x.shape[2:]
    if x.device.type != "cpu" or torch.onnx.is_in_onnx_export():
        return block(x)
    if frames * bands <= 2 * _SLICE_POSITIONS:
        return torch.cat([block(part) for part in x.split(max(1, _SLICE_POSITIONS // (frames * bands)))])
    margin = -(-reach // frame_pool) * frame_pool
    step = max(_SLICE_POSITIONS // bands // frame_pool, 32) * frame_pool

    def piece(example: Tensor, start: int) -> Tensor:
        first = max(start - margin, 0)
        out = block(example[:, :, first : start + step + margin])
        return out[:, :, (start - first) // frame_pool :][:, :, : step // frame_pool].permute(0, 2, 3, 1)

    starts = range(0, frames - frame_pool + 1, step)
    pieces = [piece(example, start) for example in x.split(1) for start in starts]
    return torch.cat(pieces, dim=1).view(len(x), -1, *pieces[0].shape[2:]).permute(0, 3, 1, 2)


class NormedConv(nn.Module):
    """A convolution and its batch norm."""

    def __init__(self, inputs: int, outputs: int, size: int = 3) -> None:
        super().__init__()
        self.conv = nn.Conv2d(inputs, outputs, size, padding=size // 2)
        self.norm = nn.BatchNorm2d(outputs)

    def forward(self, x: Tensor) -> Tensor:
        if self.training:
            return self.norm.forward(self.conv(x))
        return functional.conv2d(x, *self.folded(x), padding=self.conv.padding)

    def folded(self, x: Tensor) -> tuple[Tensor, Tensor]:
        """Weight and bias of the one convolution that does both. Training takes statistics from every 7th frame."""
        if not self.training:
            return fold_norm(self.conv, self.norm)
        sample = functional.conv2d(x, self.conv.weight, self.conv.bias, (_STATISTICS_STRIDE, 1), self.conv.padding)
        sample = sample.permute(0, 2, 3, 1).flatten(0, 2).float()
        mean = sample.mean(dim=0)
        variance = (sample - mean).square().mean(dim=0)
        self.norm.get_buffer("running_mean").lerp_(mean.detach(), 0.1)
        self.norm.get_buffer("running_var").lerp_(variance.detach(), 0.1)
        return fold_norm(self.conv, self.norm, (mean, variance))


def fold_norm(
    conv: nn.Conv2d, norm: nn.BatchNorm2d, statistics: tuple[Tensor, Tensor] | None = None
) -> tuple[Tensor, Tensor]:
    """Weight and bias of one convolution that does both, by default with the norm's running mean and variance."""
    mean, variance = statistics or (norm.get_buffer("running_mean"), norm.get_buffer("running_var"))
    gain = norm.weight * (variance + norm.eps).rsqrt()
    return conv.weight * gain[:, None, None, None], norm.bias + gain * (
        -mean if conv.bias is None else conv.bias - mean
    )


class _PooledConvolution(torch.autograd.Function):
    """A 3 x 3 convolution of features, then max pooling.

    Only each pool's winner has a gradient, so the weights' gradient is a weighted sum of the winners' input patches.
    """

    @staticmethod
    def forward(ctx: Any, x: Tensor, weight: Tensor, pool: Pool) -> Tensor:
        pooled, winners = functional.max_pool2d_with_indices(functional.conv2d(x, weight, padding=1), pool)
        ctx.save_for_backward(x, winners)
        return pooled

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor, None]:
        x, winners = ctx.saved_tensors
        batch, channels, frames, bands = x.shape
        padded = functional.pad(x.permute(0, 2, 3, 1), (0, 0, 1, 1, 1, 1)).flatten(2)
        patches = padded.unfold(1, 3, 1).unfold(2, 3 * channels, channels).reshape(-1, 9 * channels)
        winners = winners + frames * bands * torch.arange(batch)[:, None, None, None]
        rows, weights = (t.transpose(0, 1).flatten(1).contiguous() for t in (winners, gradient.float()))
        summed = functional.embedding_bag(rows, patches.float(), per_sample_weights=weights, mode="sum")
        return None, summed.view(-1, 3, 3, channels).permute(0, 3, 1, 2), None


class ConvBlock(nn.Module):
    """3 x 3 convolution, batch norm, ReLU, max pooling."""

    def __init__(self, inputs: int, outputs: int, pool: Pool) -> None:
        super().__init__()
        self.layer = NormedConv(inputs, outputs)
        self.pool = pool

    def forward(self, x: Tensor) -> Tensor:
        if self.training and (x.requires_grad or x.device.type != "cpu"):
            return functional.max_pool2d(self.layer(x), self.pool).relu()
        weight, bias = self.layer.folded(x)
        weight = weight.contiguous(memory_format=torch.channels_last)

        def convolve_and_pool(part: Tensor) -> Tensor:
            if self.training:
                return _PooledConvolution.apply(part, weight, self.pool)  # type: ignore[no-any-return]
            return functional.max_pool2d(functional.conv2d(part, weight, padding=1), self.pool)

        pooled = in_slices(convolve_and_pool, x, self.pool[0], reach=1)
        return pooled.add_(bias[:, None, None]).relu_()


class ResidualBlock(nn.Module):
    """Two 3 x 3 convolutions beside a 1 x 1 shortcut, then ReLU and max pooling."""

    def __init__(self, inputs: int, outputs: int, pool: Pool) -> None:
        super().__init__()
        self.first = NormedConv(inputs, outputs)
        self.second = NormedConv(outputs, outputs)
        self.shortcut = NormedConv(inputs, outputs, size=1)
        self.pool = pool

    def forward(self, x: Tensor) -> Tensor:
        return self._whole(x) if self.training else in_slices(self._whole, x, self.pool[0], reach=2)

    def _whole(self, x: Tensor) -> Tensor:
        return functional.max_pool2d(self.second(self.first(x).relu_()) + self.shortcut(x), self.pool).relu()

    def coarse(self, x: Tensor) -> Tensor:
        """A cheaper stand-in for training: of each five frames that are pooled, compute only the middle one.

        Its two convolutions still see all five, so the weights learn the same job for a fifth of the work.
        """
        batch, channels, _, bands = x.shape
        groups = x.permute(0, 2, 3, 1).reshape(-1, 5, bands, channels).permute(0, 3, 1, 2)
        weight, bias = self.first.folded(x)
        hidden = functional.conv2d(groups, weight, bias, padding=(0, 1)).relu_()
        middle = functional.conv2d(hidden, self.second.conv.weight, self.second.conv.bias, padding=(0, 1))
        summed = self.second.norm(middle) + self.shortcut(
            groups[:, :, 2:3].contiguous(memory_format=torch.channels_last)
        )
        pooled = functional.max_pool2d(summed, (1, self.pool[1])).relu()
        return pooled.permute(0, 2, 3, 1).reshape(batch, -1, pooled.shape[3], pooled.shape[1]).permute(0, 3, 1, 2)


def as_sequence(maps: Tensor) -> Tensor:
    """Feature maps as (batch, frames, bands times channels)."""
    return maps.permute(0, 2, 3, 1).flatten(2)
