"""Muon for the hidden convolutions and Adam for the rest."""

from collections.abc import Iterable

import torch
from torch import Tensor

MUON_RATE, ADAM_RATE = 0.012, 0.003
MOMENTUM, POWER_MEMORY, DECAY = 0.8, 0.99, 0.04


def _orthogonalized(matrices: Tensor) -> Tensor:
    """Newton-Schulz steps that bring each wide matrix's singular values near 1."""
    matrices = matrices / (matrices.norm(dim=(1, 2), keepdim=True) + 1e-7)
    for _ in range(4):
        square = matrices @ matrices.mT
        polynomial = torch.baddbmm(square, square, square, beta=-4.775, alpha=2.0315)
        matrices = torch.baddbmm(matrices, polynomial, matrices, beta=3.4445)
    return matrices


class Optimizer:
    """torch's Muon takes no convolutions, and loading torch.optim costs a tenth of a draft fit."""

    def __init__(
        self, parameters: Iterable[Tensor], hidden: list[Tensor], precision: torch.dtype
    ) -> None:
        self.precision, self.steps = precision, 0
        self.others = [one for one in parameters if all(one is not kernel for kernel in hidden)]
        self.sizes = [one.numel() for one in self.others]
        self.mean, self.power = hidden[0].new_zeros(2, sum(self.sizes))
        # Kernels of one shape are orthogonalized as one batch.
        shapes = dict.fromkeys(kernel.shape for kernel in hidden)
        self.groups = [[one for one in hidden if one.shape == shape] for shape in shapes]
        self.velocities = [group[0].new_zeros(len(group), *group[0].shape) for group in self.groups]

    def step(self, loss: Tensor, pace: float) -> None:
        """Descend on `loss`, at `pace` times the full learning rates."""
        loss.backward()
        with torch.no_grad():
            flat = torch.cat([_taken_gradient(one).flatten() for one in self.others])
            stacks = [torch.stack([_taken_gradient(one) for one in group]) for group in self.groups]
            clip = 1 / torch.stack([one.norm() for one in (flat, *stacks)]).norm().clamp(min=1)
            self._adam(flat * clip, ADAM_RATE * pace)
            for group, velocity, stack in zip(self.groups, self.velocities, stacks, strict=True):
                self._muon(group, velocity, stack.mul_(clip), MUON_RATE * pace)

    def _adam(self, gradient: Tensor, rate: float) -> None:
        self.steps += 1
        mean = self.mean.lerp_(gradient, 1 - MOMENTUM) / (1 - MOMENTUM**self.steps)
        power = self.power.lerp_(gradient.square(), 1 - POWER_MEMORY) / (
            1 - POWER_MEMORY**self.steps
        )
        updates = (mean / (power.sqrt() + 1e-8)).split(self.sizes)
        for parameter, update in zip(self.others, updates, strict=True):
            parameter.sub_(update.view(parameter.shape), alpha=rate)

    def _muon(self, kernels: list[Tensor], velocity: Tensor, gradient: Tensor, rate: float) -> None:
        velocity.mul_(MOMENTUM).add_(gradient)
        ahead = gradient.add_(velocity, alpha=MOMENTUM).flatten(2).to(self.precision)
        for kernel, update in zip(kernels, _orthogonalized(ahead), strict=True):
            kernel.mul_(1 - DECAY * rate).sub_(update.view(kernel.shape), alpha=rate)


def _taken_gradient(parameter: Tensor) -> Tensor:
    gradient, parameter.grad = parameter.grad, None
    return torch.zeros_like(parameter) if gradient is None else gradient
