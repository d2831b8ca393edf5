"""How far painted crops are from the painting's style and from their own content."""

import torch
from torch import Tensor
from torch.nn import functional

from vidstyle.paint.features import Features

ENLARGED_DEPTH = 2  # blocks that also see the picture at twice its size, for the finest marks
MEMORY = 0.7  # a small batch forced to match the whole painting turns gray, so average batches
CONTENT, LIGHTNESS, COLOR, PATCHES = 0.22, 0.5, 2.0, 0.0
PATCH_MAP = -2
COLOR_SAMPLES, COLOR_DIRECTIONS = 1024, 16


def _rows(maps: Tensor) -> Tensor:
    """(N, C, H, W) to one row for each position."""
    return maps.permute(0, 2, 3, 1).flatten(0, 2)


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
        self.seen: tuple[Tensor, Tensor] | None = None

    def standardized(self, rows: Tensor) -> Tensor:
        return (rows - self.center.to(rows.dtype)) * self.scale.to(rows.dtype)

    def _standard_moments(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        gram, mean = _Moments.apply(rows - self.center.to(rows.dtype))
        return gram * self.scale * self.scale[:, None], mean * self.scale

    def distance(self, rows: Tensor) -> Tensor:
        gram, mean = self._standard_moments(rows)
        if self.seen is not None:
            # The value is the running average's; the gradient is the whole of this batch's.
            gram = gram + MEMORY * (self.seen[0] - gram.detach())
            mean = mean + MEMORY * (self.seen[1] - mean.detach())
        self.seen = gram.detach(), mean.detach()
        gap = (gram - self.gram).norm() / self.gram.norm().clamp(min=1)
        return gap + mean.norm() / len(mean) ** 0.5


class StyleLoss:
    def __init__(self, features: Features, painting: Tensor, random: torch.Generator) -> None:
        """`painting` is (1, 3, H, W) RGB in 0..1, on the device and scale of the crops."""
        self.features, self.random = features, random
        self.precision = features.stem.weight.dtype
        self.colors = _rows(painting)
        described = self._describe(painting)
        self.textures = [Texture(rows) for rows in described]
        patches = self.textures[PATCH_MAP].standardized(described[PATCH_MAP])
        self.patches = functional.normalize(patches, dim=1)

    def _describe(self, pictures: Tensor, enlarged: bool = True) -> list[Tensor]:
        """Rows of each feature map, deepest last. The root evens out rare strong responses."""
        pictures = pictures.to(self.precision).contiguous(memory_format=torch.channels_last)
        maps = self.features(pictures)
        if enlarged and ENLARGED_DEPTH >= 0:
            large = functional.interpolate(pictures, scale_factor=2.0, mode="bilinear")
            maps = self.features(large, ENLARGED_DEPTH) + maps
        return [(_rows(one) + 0.05).sqrt() for one in (maps if enlarged else maps[-1:])]

    def __call__(self, painted: Tensor, content: Tensor) -> Tensor:
        described = self._describe(painted)
        pairs = zip(self.textures, described, strict=True)
        style = torch.stack([texture.distance(rows) for texture, rows in pairs]).mean()
        with torch.no_grad():
            wanted = self._describe(content, enlarged=False)[-1]
        drift = ((described[-1] - wanted).float() * self.textures[-1].scale).square().mean()
        return (
            style
            + CONTENT * drift
            + LIGHTNESS * _lightness_error(painted, content)
            + COLOR * self._color_distance(painted)
            + (PATCHES * self._patch_distance(described[PATCH_MAP]) if PATCHES else 0)
        )

    def _patch_distance(self, rows: Tensor) -> Tensor:
        """Pooled statistics let some regions stay photographic; this asks it of every place."""
        ours = functional.normalize(self.textures[PATCH_MAP].standardized(rows), dim=1)
        nearest = (ours.detach() @ self.patches.T).argmax(1)
        return 1 - (ours * self.patches[nearest]).float().sum(1).mean()

    def _color_distance(self, painted: Tensor) -> Tensor:
        """Sliced Wasserstein distance between samples of the two sets of colors."""
        directions = torch.randn(COLOR_DIRECTIONS, 3, generator=self.random).to(painted.device)
        directions = functional.normalize(directions, dim=1)

        def slices(colors: Tensor) -> Tensor:
            chosen = torch.randint(len(colors), (COLOR_SAMPLES,), generator=self.random)
            return (directions @ colors[chosen.to(colors.device)].T).sort().values

        return (slices(_rows(painted[:, :, ::4, ::4])) - slices(self.colors)).abs().mean()


def _lightness_error(painted: Tensor, content: Tensor) -> Tensor:
    error = functional.avg_pool2d(painted - content, 8).mean(1)
    return (error - error.mean((1, 2), keepdim=True)).abs().mean()
