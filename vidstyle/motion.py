"""Optical flow between neighboring frames, found once and shared by the matte and the paint."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

import cv2
import numpy as np
import torch
from cv2.typing import MatLike
from numpy.typing import NDArray
from torch import Tensor
from torch.nn import functional

FLOW_AREA = 480 * 270
WARP_SMOOTHING = 1.15  # warping averages grain, which looks like a better match by this much
GRAIN = 0.3  # levels of difference that motion must explain somewhere, or the camera is still
SHADOW = 1.6  # levels that it must explain in one place, under a still camera, to count in full
MISMATCH = 12.0  # levels of difference left after warping, at which trust is down to 1/e
RESTORED = 0.9  # times the blur of a bilinear warp; 0.5 would only undo it for broad shapes
LOST = 0.25  # trust under which a place counts as covered or newly uncovered
DETOUR = 1.0  # pixels by which going there and back may miss, likewise

Field = NDArray[np.float32]  # (H, W, 3): shift in x and y as a share of half the frame, and trust


@lru_cache(maxsize=8)
def identity_grid(size: tuple[int, ...], place: torch.device) -> Tensor:
    """(1, 2, H, W): each pixel's own x and y, from -1 to 1."""
    rows, columns = ((torch.arange(side, device=place) * 2 + 1) / side - 1 for side in size)
    return torch.stack(torch.meshgrid(columns, rows, indexing="xy"), 2)[None].permute(0, 3, 1, 2)


def resized(maps: Tensor, size: tuple[int, ...]) -> Tensor:
    if maps.shape[2:] == size:
        return maps
    shrinks = size[0] * 1.5 < maps.shape[2]
    return functional.interpolate(maps, size, mode="bilinear", antialias=shrinks)


def pooled(maps: Tensor, cell: int) -> Tensor:
    """Means over square cells, whose side is a power of 2. On a CPU, avg_pool2d is far slower."""
    height, width = (side // cell * cell for side in maps.shape[2:])
    maps = maps[:, :, :height, :width]
    for _ in range(cell.bit_length() - 1):
        maps = maps[:, :, ::2] + maps[:, :, 1::2]
    for _ in range(cell.bit_length() - 1):
        maps = maps[..., ::2] + maps[..., 1::2]
    return maps / cell**2


def local_means(maps: Tensor) -> Tensor:
    """Over 3x3 pixels."""
    maps = functional.pad(maps, [1] * 4, "replicate")
    for axis in 2, 3:
        first, second, third = (maps.narrow(axis, at, maps.shape[axis] - 2) for at in range(3))
        maps = first + second + third
    return maps / 9


@dataclass(frozen=True)
class Link:
    """Where each pixel of one frame is in another, and how sure that is."""

    shift: Tensor  # (1, 2, H, W)
    trust: Tensor  # (1, 1, H, W) in 0..1

    def pull(
        self, maps: Tensor, mode: str = "bilinear", part: Callable[[Tensor], Tensor] = lambda m: m
    ) -> Tensor:
        """Bring the other frame's maps, of any size, into line with this frame or a crop of it."""
        own = part(identity_grid(maps.shape[2:], maps.device))
        places = resized(part(self.shift), own.shape[2:]) + own
        places = places.permute(0, 2, 3, 1).expand(len(maps), -1, -1, -1)
        return functional.grid_sample(maps, places, mode, "border", align_corners=False)

    def pull_sharply(self, pictures: Tensor) -> Tensor:
        """For RGB. Gives back the contrast that mixing neighbors takes, far faster than bicubic."""
        size = pictures.shape[2:]
        shift = resized(self.shift, size)
        pulled = Link(shift, self.trust).pull(pictures)
        gray = functional.pad(pulled.sum(1, keepdim=True), [1] * 4, "replicate")
        middle, lift = gray[:, :, 1:-1, 1:-1], []
        sides = (
            (gray[:, :, 1:-1, :-2], gray[:, :, 1:-1, 2:]),
            (gray[:, :, :-2, 1:-1], gray[:, :, 2:, 1:-1]),
        )
        for axis, (before, after) in enumerate(sides):
            part = shift[:, axis, None].mul(size[1 - axis] / 2).frac_().abs_()
            lift.append(
                (before + after).sub_(middle, alpha=2).mul_(part.addcmul_(part, part, value=-1))
            )
        return pulled.sub_(lift[0].add_(lift[1]), alpha=RESTORED / 3)

    def at(self, size: tuple[int, ...]) -> "Link":
        maps = self.shift, self.trust
        return Link(*(functional.interpolate(one, size, mode="bilinear") for one in maps))

    def then(self, onward: "Link") -> "Link":
        """The link to wherever `onward` leads from the other frame."""
        shift, trust = self.pull(torch.cat([onward.shift, onward.trust], 1)).split(2, 1)
        return Link(self.shift + shift, self.trust * trust)


@dataclass(frozen=True)
class Tracked:
    """A frame as a stage sees it. The links are None at the ends of what was read."""

    index: int  # counted from the start of the shot
    view: Tensor  # (1, 3, H, W) RGB in 0..1, at the stage's own size
    back: Link | None
    forth: Link | None
    lost: float = 0  # the share of it that cannot be followed into the next frame


class Tracker:
    """Fed RGB views of about FLOW_AREA pixels, in order."""

    def __init__(self) -> None:
        self.finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
        self.finder.setFinestScale(1)
        self.finder.setVariationalRefinementIterations(3)
        self.finder.setGradientDescentIterations(10)
        self.previous: MatLike | None = None

    def step(self, view: NDArray[np.uint8]) -> tuple[Field, Field] | None:
        """The fields from this view to the last one, and from the last one to this."""
        old, new = self.previous, cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
        self.previous = new
        if old is None:
            return None
        back, forth = self.finder.calc(new, old, None), self.finder.calc(old, new, None)  # type: ignore[call-overload]
        unmoved = _mismatch(new, old)
        return _field(new, old, back, forth, unmoved), _field(old, new, forth, back, unmoved)


def _mismatch(one: MatLike, other: MatLike) -> MatLike:
    return cv2.boxFilter(cv2.absdiff(one, other), cv2.CV_32F, (5, 5))


def _field(here: MatLike, there: MatLike, flow: Field, reverse: Field, unmoved: MatLike) -> Field:
    def pulled(maps: MatLike) -> MatLike:
        method = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        return cv2.remap(maps, flow, None, method, None, cv2.BORDER_REPLICATE)

    mismatch = _mismatch(here, pulled(there))
    x, y = cv2.split(flow)
    missed_x, missed_y = cv2.split(flow + pulled(reverse))
    detour = (missed_x**2 + missed_y**2) / (DETOUR**2 + 0.02 * (x**2 + y**2))
    # Grain and shadows make blank walls seem to drift. Pin them, unless the camera moves.
    explained = cv2.blur(unmoved - WARP_SMOOTHING * mismatch, (9, 9))
    if (explained > GRAIN).mean() < 0.02 or np.median(np.hypot(x[::8, ::8], y[::8, ::8])) < 0.08:
        moving = np.clip(2 * explained / SHADOW - 1, 0, 1)
        x, y, detour = x * moving, y * moving, detour * moving
    height, width = x.shape
    columns = x + np.arange(width, dtype=np.float32)
    rows = y + np.arange(height, dtype=np.float32)[:, None]
    inside = (columns > -1) & (columns < width) & (rows > -1) & (rows < height)
    trust = cv2.exp(-detour - np.square(mismatch / MISMATCH)) * inside
    return np.asarray(cv2.merge([x * (2 / width), y * (2 / height), trust]), np.float32)
