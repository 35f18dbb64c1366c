"""Muon (Jordan et al. 2024): momentum whose matrices are made orthogonal. It learns more from each step than Adam.

PyTorch's own takes no convolutions and always computes in bfloat16, which many CPUs only emulate. This heeds autocast.
"""

from typing import Any

import torch
from torch import Tensor

_MOMENTUM = 0.9
_LEAST_ROWS = 32  # Narrower weights, such as an output layer's, are left to AdamW.
_ADAM_SIZED = 0.2  # root mean square of an update, so that one learning rate serves both


class Muon(torch.optim.AdamW):
    @torch.no_grad()
    def step(self, closure: Any = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            for weight in group["params"]:
                if weight.grad is None or weight.ndim < 2 or len(weight) < _LEAST_ROWS:
                    continue
                if not self.state[weight]:  # AdamW loads no state without a step.
                    self.state[weight] = {"momentum": torch.zeros_like(weight), "step": torch.zeros(())}
                momentum = self.state[weight]["momentum"]
                ahead = weight.grad.lerp_(momentum.lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM).flatten(1)
                size = group["lr"] * _ADAM_SIZED * max(ahead.shape) ** 0.5
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(
                    _orthogonal(ahead).view_as(weight), alpha=size
                )
                weight.grad = None
        super().step(closure)


def _orthogonal(matrix: Tensor) -> Tensor:
    """Five Newton-Schulz steps, which bring all singular values near 1."""
    if len(matrix) > matrix.shape[1]:
        return _orthogonal(matrix.T).T.contiguous()
    x: Tensor = matrix / (matrix.norm() + 1e-12)
    for _ in range(5):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=-4.775, alpha=2.0315), x, beta=3.4445)
    return x
