"""How far painted crops are from the painting's style and from their own content."""

from collections.abc import Hashable

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vidstyle.paint.features import Features

MEMORY = 0.6  # a small batch forced to match the whole painting turns gray, so average batches
CONTENT, LIGHTNESS, COLOR = 0.25, 0.7, 2.0
# At half size and then full size, from the stem to the deepest. Deep maps hold a stroke's shape.
MAP_WEIGHTS = (1, 1, 1, 1, 1, 1, 1, 1, 1, 2, 2, 2)
COLOR_SAMPLES, COLOR_DIRECTIONS = 1024, 8


def _rows(maps: Tensor) -> Tensor:
    """(N, C, H, W) to one row for each position."""
    return maps.permute(0, 2, 3, 1).flatten(0, 2)


def _softened(maps: Tensor) -> Tensor:
    """Rows, under a root that evens out rare strong responses."""
    return (_rows(maps) + 0.05).sqrt()


class _Moments(torch.autograd.Function):
    """Gram matrix and mean of rows. Being symmetric, the gradient needs one product, not two."""

    @staticmethod
    def forward(
        context: torch.autograd.function.FunctionCtx, rows: Tensor
    ) -> tuple[Tensor, Tensor]:
        context.save_for_backward(rows)
        return (rows.T @ rows).float() / len(rows), rows.mean(0).float()

    @staticmethod
    def backward(context: torch.autograd.function.FunctionCtx, *gradients: Tensor) -> Tensor:
        (rows,), (gram, mean) = context.saved_tensors, gradients  # type: ignore[attr-defined]
        gram, mean = (gram + gram.T) / len(rows), mean / len(rows)
        return torch.addmm(mean.to(rows.dtype), rows, gram.to(rows.dtype))


class Texture:
    """One feature map's statistics in the painting, and a running estimate of the output's."""

    def __init__(self, rows: Tensor) -> None:
        self.center = rows.float().mean(0)
        spread = rows.float().std(0)
        self.scale = 1 / (spread + 0.1 * spread.mean() + 0.01)
        self.gram, _ = self._standard_moments(rows.float())
        self.seen: dict[Hashable, tuple[Tensor, Tensor]] = {}

    def _standard_moments(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        gram, mean = _Moments.apply(rows - self.center.to(rows.dtype))
        return gram * self.scale * self.scale[:, None], mean * self.scale

    def distance(self, rows: Tensor, kind: Hashable) -> Tensor:
        gram, mean = self._standard_moments(rows)
        if seen := self.seen.get(kind):
            # The value is the running average's; the gradient is the whole of this batch's.
            gram = gram + MEMORY * (seen[0] - gram.detach())
            mean = mean + MEMORY * (seen[1] - mean.detach())
        self.seen[kind] = gram.detach(), mean.detach()
        gap = (gram - self.gram).norm() / self.gram.norm().clamp(min=1)
        return gap + mean.norm() / len(mean) ** 0.5


class StyleLoss:
    def __init__(
        self, features: Features, painting: Tensor, side: int, random: np.random.Generator
    ) -> None:
        """`painting` is (1, 3, H, W) RGB in 0..1. The crops to be scored are `side` wide."""
        self.features, self.random = features, random
        self.colors = _rows(painting)
        # Deep features of a small crop feel its border, so the painting is seen in such crops too.
        tops, lefts = (
            torch.linspace(0, length - side, length * 4 // (3 * side) + 1).int().tolist()
            for length in painting.shape[2:]
        )
        tiles = [painting[:, :, y : y + side, x : x + side] for y in tops for x in lefts]
        self.textures = [Texture(rows) for rows in self._describe(torch.cat(tiles))]

    def _maps(self, pictures: Tensor) -> list[Tensor]:
        precision = self.features.stem.weight.dtype
        return self.features(pictures.to(precision, memory_format=torch.channels_last))

    def _describe(self, pictures: Tensor) -> list[Tensor]:
        """Rows of each feature map at half and at full size, the deepest last."""
        halved = self._maps(functional.avg_pool2d(pictures, 2))
        return [_softened(one) for one in halved + self._maps(pictures)]

    def __call__(self, painted: Tensor, content: Tensor, kind: Hashable) -> Tensor:
        """Each kind of crop must match the painting by itself, or busy ones excuse bland ones."""
        described = self._describe(painted)
        terms = zip(MAP_WEIGHTS, self.textures, described, strict=True)
        style = sum(weight * texture.distance(rows, kind) for weight, texture, rows in terms)
        with torch.no_grad():
            wanted = _softened(self._maps(content)[-1])
        drift = ((described[-1] - wanted).float() * self.textures[-1].scale).square().mean()
        return (
            style / sum(MAP_WEIGHTS)
            + CONTENT * drift
            + LIGHTNESS * _lightness_error(painted, content)
            + COLOR * self._color_distance(painted)
        )

    def _color_distance(self, painted: Tensor) -> Tensor:
        """Sliced Wasserstein distance between samples of the two sets of colors."""
        drawn = self.random.standard_normal((COLOR_DIRECTIONS, 3), np.float32)
        directions = functional.normalize(torch.from_numpy(drawn), dim=1).to(painted.device)

        def slices(colors: Tensor) -> Tensor:
            chosen = torch.from_numpy(self.random.integers(len(colors), size=COLOR_SAMPLES))
            return (directions @ colors[chosen.to(colors.device)].T).sort().values

        return (slices(_rows(painted[:, :, ::4, ::4])) - slices(self.colors)).abs().mean()


def _lightness_error(painted: Tensor, content: Tensor) -> Tensor:
    """Half of an error common to a whole crop is forgiven, to leave room for the palette."""
    error = functional.avg_pool2d(painted - content, 8).mean(1)
    return (error - error.mean((1, 2), keepdim=True) / 2).abs().mean()
