"""Muon (Jordan et al. 2024): momentum whose matrices are made orthogonal. It learns more from each step than Adam.

PyTorch's own takes no convolutions and always computes in bfloat16, which many CPUs only emulate. This heeds autocast.
"""

from collections import defaultdict
from typing import Any, cast

import torch
from torch import Tensor

_MOMENTUM = 0.9
_LEAST_ROWS = 32  # Narrower weights, such as an output layer's, are left to AdamW.
_ADAM_SIZED = 0.2  # root mean square of an update, so that one learning rate serves both


class Muon(torch.optim.AdamW):
    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            alike = defaultdict(list)  # Matrices this small cost more to hand over than to multiply.
            for weight in group["params"]:
                if weight.grad is not None and weight.ndim >= 2 and len(weight) >= _LEAST_ROWS:
                    alike[weight.shape].append(weight)
            for weights in alike.values():
                self._update(weights, group["lr"], group["weight_decay"])
        super().step(closure)

    def _update(self, weights: list[Tensor], learning_rate: float, weight_decay: float) -> None:
        for weight in weights:
            if not self.state[weight]:  # AdamW loads no state without a step.
                self.state[weight] = {"momentum": torch.zeros_like(weight), "step": torch.zeros(())}
        gradients = [cast(Tensor, weight.grad) for weight in weights]
        momenta = [self.state[weight]["momentum"] for weight in weights]
        torch._foreach_lerp_(momenta, gradients, 1 - _MOMENTUM)
        torch._foreach_lerp_(gradients, momenta, _MOMENTUM)
        ahead = torch.stack(gradients).flatten(2)
        updates = _orthogonal(ahead).to(ahead.dtype).view(-1, *weights[0].shape).unbind()
        torch._foreach_mul_(weights, 1 - learning_rate * weight_decay)
        torch._foreach_sub_(weights, updates, alpha=learning_rate * _ADAM_SIZED * max(ahead.shape[1:]) ** 0.5)
        for weight in weights:
            weight.grad = None


def _orthogonal(matrices: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring all singular values near 1."""
    if matrices.shape[1] > matrices.shape[2]:
        return _orthogonal(matrices.mT).mT.contiguous()
    x: Tensor = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-12)
    for _ in range(5):
        gram = x @ x.mT
        x = torch.baddbmm(x, torch.baddbmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
