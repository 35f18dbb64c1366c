"""SELDnet, Residual-GRU and the transformers: one encoder of 100 ms frames, then a sequence model."""

import torch
from torch import Tensor, nn

from seldkit.systems.accdoa.recipe import AccdoaRecipe
from seldkit.systems.convolution import ConvBlock, ResidualBlock, as_sequence
from seldkit.systems.hardware import full_precision
from seldkit.systems.recurrent import Recurrent

FRAME_POOL = 5
_FILTERS = 64
_UNITS = 128
_POOLS = (FRAME_POOL, 4), (1, 4), (1, 2)


class AttentionLayer(nn.Module):
    """A transformer encoder layer, normalised before each part so that it trains without a warm-up."""

    def __init__(self, recipe: AccdoaRecipe) -> None:
        super().__init__()
        width = recipe.width
        self.heads = recipe.attention_heads
        self.project = nn.Sequential(nn.LayerNorm(width), nn.Linear(width, 3 * width))
        self.merge = nn.Sequential(nn.Linear(width, width), nn.Dropout(recipe.dropout))
        self.feed_forward = nn.Sequential(
            nn.LayerNorm(width),
            nn.Linear(width, recipe.feed_forward),
            nn.ReLU(),
            nn.Linear(recipe.feed_forward, width),
            nn.Dropout(recipe.dropout),
        )

    def forward(self, x: Tensor) -> Tensor:
        query, key, value = self.project(x).unflatten(-1, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        x = x + self.merge(nn.functional.scaled_dot_product_attention(query, key, value).transpose(1, 2).flatten(2))
        return torch.add(x, self.feed_forward(x))


class PositionalEncoding(nn.Module):
    def forward(self, x: Tensor) -> Tensor:
        frames, width = x.shape[1:]
        rates = 10_000 ** -(torch.arange(0, width, 2, device=x.device) / width)
        angles = torch.arange(frames, device=x.device)[:, None] * rates
        return x + torch.stack([angles.sin(), angles.cos()], dim=-1).flatten(1)


class _PreciseLinear(nn.Linear):
    """In float32: rounding to bfloat16 would magnify the last bits, which depend on the size of the batch."""

    def forward(self, x: Tensor) -> Tensor:
        with full_precision(x.device):
            return super().forward(x.float())


class AccdoaNetwork(nn.Module):
    """(batch, 7, frames, 64) to (batch, frames / 5, classes, 3)."""

    def __init__(self, recipe: AccdoaRecipe, classes: int) -> None:
        super().__init__()
        block = ResidualBlock if recipe.residual else ConvBlock
        pools = _POOLS[:2] if recipe.attention_layers else _POOLS
        self.blocks = nn.ModuleList(block(_FILTERS if i else 7, _FILTERS, pool) for i, pool in enumerate(pools))
        self.dropout = nn.Dropout(recipe.dropout)
        if recipe.attention_layers:
            self.sequence = nn.Sequential(
                nn.Linear(4 * _FILTERS, recipe.width, bias=False),
                PositionalEncoding() if recipe.positional_encoding else nn.Identity(),
                *(AttentionLayer(recipe) for _ in range(recipe.attention_layers)),
                nn.LayerNorm(recipe.width),
            )
        else:
            self.sequence = nn.Sequential(
                Recurrent(2 * _FILTERS, _UNITS),
                self.dropout,
                Recurrent(_UNITS, _UNITS),
                self.dropout,
                _PreciseLinear(_UNITS, _UNITS),
                self.dropout,
            )
        self.output = _PreciseLinear(recipe.width if recipe.attention_layers else _UNITS, 3 * classes)
        if recipe.attention_layers:  # Most targets are zero, and starting far from there wrecks the first steps.
            nn.init.normal_(self.output.weight, std=0.002)
        nn.init.zeros_(self.output.bias)

    def forward(self, features: Tensor, coarse: bool = False) -> Tensor:
        return self.locate(self.encode(features, coarse))

    def encode(self, maps: Tensor, coarse: bool = False) -> Tensor:
        for index, block in enumerate(self.blocks):
            cheap = coarse and index == 0 and isinstance(block, ResidualBlock)
            maps = self.dropout(block.coarse(maps) if cheap else block(maps))  # type: ignore[operator]
        return as_sequence(maps)

    def locate(self, encoded: Tensor) -> Tensor:
        hidden = self.sequence(encoded)
        return torch.tanh(self.output(hidden)).view(*hidden.shape[:2], -1, 3)
