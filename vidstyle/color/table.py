"""A shot's color transfer, baked into a lookup table."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

from vidstyle.color import rules
from vidstyle.color.space import Floats, Ranking, lab_from_rgb
from vidstyle.settings import ColorRule

SAMPLES = 8192  # pixels that stand for a shot
BACKDROP_WEIGHT = 0.002  # the rest of the frame stands in where a shot has hardly any subject
SMOOTH_SIDE, SMOOTH_BITS = 43, 7  # harmonize is worked out on a coarse lattice, then interpolated


def shot_ranking(views: NDArray[np.uint8], mattes: NDArray[np.uint8] | None = None) -> Ranking:
    """The CDF of a shot's sample frames, or of their subject where there are mattes."""
    colors = views.reshape(-1, 3)
    weights = np.ones(len(colors)) if mattes is None else (mattes.ravel() > 127) + BACKDROP_WEIGHT
    if len(colors) > SAMPLES or mattes is not None:
        colors = np.random.default_rng(0).choice(colors, SAMPLES, p=weights / weights.sum())
    return Ranking.of(lab_from_rgb(colors / 255))


def _lattice(reds: Floats, others: Floats) -> Floats:
    return np.stack(np.meshgrid(reds, others, others, indexing="ij"), -1)


@dataclass(frozen=True)
class Table:
    """Holds each color's change rather than its result, so a coarse table makes no bands."""

    changes: Tensor  # (3, 2 ** (3 * bits)) in 8-bit levels; red varies slowest
    bits: int

    @classmethod
    def bake(
        cls, rule: ColorRule, ranking: Ranking, palette: Floats, amount: float, place: torch.device
    ) -> "Table":
        if rule == "paper":  # neighboring colors map far apart, so each needs its own entry
            levels, bits = np.arange(256) / 255, 8
            changes = torch.empty(256, 256, 256, 3, dtype=torch.float16)
            for red in range(256):
                colors = _lattice(levels[red : red + 1], levels)[0]
                changes[red] = torch.from_numpy(
                    255 * (rules.paper(colors, ranking, palette) - colors)
                )
        else:
            levels, bits = np.linspace(0, 1, SMOOTH_SIDE), SMOOTH_BITS
            colors = _lattice(levels, levels)
            coarse = torch.from_numpy(255 * (rules.harmonize(colors, ranking, palette) - colors))
            volume = coarse.float()[None].permute(0, 4, 1, 2, 3)
            fine = functional.interpolate(volume, 2**bits, mode="trilinear", align_corners=True)
            changes = fine.permute(0, 2, 3, 4, 1)
        return cls(changes.reshape(-1, 3).T.contiguous().mul_(amount).to(place), bits)

    def apply(self, pixels: Tensor) -> Tensor:
        """(..., 3) bytes to float32 levels in 0..255."""
        red, green, blue = (pixels >> (8 - self.bits)).int().unbind(-1)
        index = (red << 2 * self.bits) | (green << self.bits) | blue
        # Fetching single numbers is several times as fast as fetching rows.
        changes = [channel.index_select(0, index.flatten()) for channel in self.changes]
        return pixels.float().add_(torch.stack(changes, 1).view(pixels.shape)).clamp_(0, 255)
