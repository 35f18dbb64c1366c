"""The convolutional and recurrent trunk of Kapka and Lewandowski's Table 1, which their two systems share."""

from torch import nn

from seldkit.systems.convolution import ConvBlock
from seldkit.systems.recurrent import Cell, Recurrent

FILTERS, BINS, UNITS = 64, 4, 128
_POOLS = {1024: (8, 8, 4), 64: (4, 2, 2)}  # Either leaves four bins.


def convolution_blocks(channels: int, bands: int, dropout: float) -> nn.Sequential:
    layers = nn.Sequential()
    for index, pool in enumerate(_POOLS[bands]):
        layers.extend([ConvBlock(FILTERS if index else channels, FILTERS, (1, pool)), nn.Dropout(dropout)])
    return layers


def recurrent_blocks(inputs: int, cell: Cell, dropout: float) -> nn.Sequential:
    layers = nn.Sequential()
    for size in inputs, UNITS:
        layers.extend([Recurrent(size, UNITS, cell, recurrent_dropout=dropout), nn.Tanh(), nn.Dropout(dropout)])
    return layers
