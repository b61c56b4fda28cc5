"""Muon (Jordan et al., 2024): momentum whose singular values are all set near 1.

Torch's own takes no convolutions, and works in a precision that many processors only emulate.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_NEWTON_SCHULZ = [(3.4445, -4.7750, 2.0315)] * 5
_MOMENTUM = 0.95
_LIKE_ADAM = 0.2
"""The root mean square of an update, so that AdamW's learning rate suits this too."""


class Muon(torch.optim.Optimizer):
    """For weights with two or more axes, each taken as a matrix with a row for each output."""

    def __init__(self, weights: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(weights, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        (group,) = self.param_groups
        for weight in group["params"]:
            state = self.state[weight] or {"mean": torch.zeros_like(weight)}
            self.state[weight] = state
            ahead = weight.grad.lerp(state["mean"].lerp_(weight.grad, 1 - _MOMENTUM), _MOMENTUM)
            update = _orthogonal(ahead.flatten(1))
            rate = group["lr"] * _LIKE_ADAM * max(update.shape) ** 0.5
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(update.reshape(weight.shape), alpha=rate)


def _orthogonal(matrix: Tensor) -> Tensor:
    if matrix.shape[0] > matrix.shape[1]:
        return _orthogonal(matrix.T).T
    matrix = matrix / (matrix.norm() + 1e-12)
    for a, b, c in _NEWTON_SCHULZ:
        gram = matrix @ matrix.T
        matrix = matrix.addmm(gram.addmm(gram, gram, beta=b, alpha=c), matrix, beta=a)
    return matrix
