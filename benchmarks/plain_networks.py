"""The same weights run the plain way, to check and time the fast path against."""

import copy
from types import MethodType

from torch import Tensor, nn
from torch.nn import functional

from seldkit.systems.convolution import ConvBlock, NormedConv, ResidualBlock


def _normed(layer: NormedConv, x: Tensor) -> Tensor:
    return layer.norm(layer.conv(x.contiguous()))


def _conv_block(block: ConvBlock, x: Tensor) -> Tensor:
    return functional.max_pool2d(_normed(block.layer, x).relu(), block.pool)


def _residual_block(block: ResidualBlock, x: Tensor) -> Tensor:
    summed = _normed(block.second, _normed(block.first, x).relu()) + _normed(block.shortcut, x)
    return functional.max_pool2d(summed.relu(), block.pool)


def plain(network: nn.Module) -> nn.Module:
    """A copy that goes layer by layer over whole tensors, channels first."""
    copied = copy.deepcopy(network)
    for module in copied.modules():
        if forward := {ConvBlock: _conv_block, ResidualBlock: _residual_block}.get(type(module)):
            module.forward = MethodType(forward, module)
    return copied
