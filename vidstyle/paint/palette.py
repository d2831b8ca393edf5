"""Moves a film's colors toward the painting's before the network sees them."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

SHOT_SHARE = 0.5  # the rest is film-wide, so that shots agree and a night stays darker than a day
FLOOR = 0.03**2  # added to each variance, so that a flat or gray shot's noise is not blown up

Floats = NDArray[np.float64]


@dataclass(frozen=True)
class Moments:
    """Mean and covariance of RGB in 0..1."""

    mean: Floats
    covariance: Floats

    @classmethod
    def of(cls, pictures: NDArray[np.uint8]) -> "Moments":
        colors = pictures[..., ::5, ::5, :].reshape(-1, 3) / 255
        return cls(colors.mean(0), np.cov(colors.T, bias=True))

    def within(self, film: "Moments") -> "Moments":
        """The moments of a shot's pixels pooled with the whole film's."""
        rest, offset = 1 - SHOT_SHARE, self.mean - film.mean
        between = SHOT_SHARE * rest * np.outer(offset, offset)
        return Moments(
            film.mean + SHOT_SHARE * offset,
            SHOT_SHARE * self.covariance + rest * film.covariance + between,
        )


def _power(covariance: Floats, exponent: float) -> Floats:
    values, vectors = np.linalg.eigh(covariance)
    return (vectors * (values + FLOOR) ** exponent) @ vectors.T


def matching(source: Moments, target: Moments) -> Tensor:
    """The (3, 4) affine map of RGB that gives `source` the moments of `target`."""
    matrix = _power(target.covariance, 0.5) @ _power(source.covariance, -0.5)
    return torch.from_numpy(np.c_[matrix, target.mean - matrix @ source.mean]).float()


def matched(pictures: Tensor, affine: Tensor) -> Tensor:
    colors = torch.nn.functional.linear(pictures.permute(0, 2, 3, 1), affine[:, :3], affine[:, 3])
    return colors.clamp_(-0.1, 1.1).permute(0, 3, 1, 2)
