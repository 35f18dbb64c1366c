import pytest
import torch
from plain_networks import plain

from seldkit.systems import convolution
from seldkit.systems.convolution import ConvBlock, ResidualBlock
from seldkit.systems.recurrent import Recurrent


def randomised(block):
    """With batch norms that matter, negative gains included."""
    torch.manual_seed(0)
    for name, tensor in block.state_dict().items():
        if ".norm." in name and tensor.is_floating_point():
            tensor.copy_(torch.rand_like(tensor) + 0.5 if name.endswith("var") else torch.randn_like(tensor))
    return block


def maps(*shape):
    return torch.randn(*shape).contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize("kind", [ConvBlock, ResidualBlock])
@pytest.mark.parametrize(
    ("shape", "pool"), [((5, 7, 40, 64), (5, 4)), ((2, 7, 1005, 64), (5, 4)), ((2, 7, 70, 1024), (1, 8))]
)
def test_slices_give_what_plain_layers_give(kind, shape, pool):
    block, x = randomised(kind(7, 8, pool)).eval(), maps(*shape)
    with torch.inference_mode():
        torch.testing.assert_close(block(x), plain(block)(x), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("shape", [(3, 7, 20, 64), (2, 7, 45, 1024)])
def test_the_first_layer_has_the_gradients_of_plain_layers(monkeypatch, shape):
    monkeypatch.setattr(convolution, "_STATISTICS_STRIDE", 1)
    fast, x = randomised(ConvBlock(7, 8, (5, 4))), maps(*shape)
    slow = plain(fast)
    for block in fast, slow:
        block(x).square().mean().backward()
    for ours, theirs in zip(fast.parameters(), slow.parameters(), strict=True):
        torch.testing.assert_close(ours.grad, theirs.grad, atol=1e-4, rtol=1e-3)
    torch.testing.assert_close(fast.layer.norm.running_var, slow.layer.norm.running_var, atol=1e-3, rtol=1e-3)


def test_the_coarse_block_computes_the_middle_of_each_five_frames():
    block, x = randomised(ResidualBlock(7, 8, (5, 4))).eval(), maps(2, 7, 20, 64)
    unpooled = plain(block)
    unpooled.pool = (1, 4)
    torch.testing.assert_close(block.coarse(x), unpooled(x)[:, :, 2::5], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("cell", ["gru", "lstm"])
def test_recurrent_dropout_masks_hidden_units_in_training_only(cell):
    torch.manual_seed(0)
    layer, x = Recurrent(4, 64, cell, recurrent_dropout=0.5), torch.randn(2, 6, 4)
    before = layer.eval()(x)
    layer.train()(x).sum().backward()
    unused = (layer.layer.weight_hh_l0.grad == 0).all(dim=0)
    assert 16 < unused.sum() < 48
    assert torch.equal(layer.eval()(x), before)
