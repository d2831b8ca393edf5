"""Muon for the hidden convolutions and Adam for the rest."""

from collections.abc import Iterable

import torch
from torch import Tensor, nn

MUON_RATE, ADAM_RATE = 0.012, 0.003
MOMENTUM, DECAY = 0.9, 0.04


def _orthogonalized(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps that bring each wide matrix's singular values near 1."""
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(4):
        square = matrices @ matrices.mT
        polynomial = torch.baddbmm(square, square, square, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices


class Optimizer:
    """torch's own Muon takes no convolutions, and does not batch kernels of one shape."""

    def __init__(
        self, parameters: Iterable[Tensor], hidden: list[Tensor], precision: torch.dtype
    ) -> None:
        self.precision = precision
        self.parameters = list(parameters)
        self.groups: dict[torch.Size, list[Tensor]] = {}
        for kernel in hidden:
            self.groups.setdefault(kernel.shape, []).append(kernel)
        self.velocities = {shape: hidden[0].new_zeros(()) for shape in self.groups}
        others = [one for one in self.parameters if all(one is not kernel for kernel in hidden)]
        self.adam = torch.optim.Adam(others, betas=(0.9, 0.99), fused=True)

    def step(self, loss: Tensor, pace: float) -> None:
        """Descend on `loss`, at `pace` times the full learning rates."""
        loss.backward()
        nn.utils.clip_grad_norm_(self.parameters, 1.0, foreach=True)
        self.adam.param_groups[0]["lr"] = ADAM_RATE * pace
        self.adam.step()
        with torch.no_grad():
            for shape, kernels in self.groups.items():
                gradients = torch.stack([one.grad for one in kernels if one.grad is not None])
                velocity = self.velocities[shape] = gradients + MOMENTUM * self.velocities[shape]
                ahead = gradients.add_(velocity, alpha=MOMENTUM).flatten(2).to(self.precision)
                for kernel, update in zip(kernels, _orthogonalized(ahead), strict=True):
                    kernel.mul_(1 - DECAY * MUON_RATE * pace).sub_(
                        update.view(shape), alpha=MUON_RATE * pace
                    )
        for parameter in self.parameters:
            parameter.grad = None
