"""Sets a network crops to paint in the manner of one painting, and marks the result."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vidstyle.device import Device
from vidstyle.paint import noise
from vidstyle.paint.features import Features
from vidstyle.paint.losses import StyleLoss
from vidstyle.paint.network import NOISE_STRIDE, STRIDE
from vidstyle.paint.palette import Moments, matched, matching

CROP, CROPS = 192, 2
BORDER = 16  # is not scored, or the network would learn to draw frames
SCORED = CROP - 2 * BORDER
STEADINESS = 1.5
GRAIN = 0.012
BUSY_SHARE, SPECKS = 0.25, 8
MIN_SCALE = 0.55

Frame = tuple[NDArray[np.uint8], Moments]  # (H, W, 3) RGB at the canvas's scale, and its colors


class Lesson:
    def __init__(
        self,
        painting: NDArray[np.uint8],
        frames: Sequence[Frame],
        features: Features,
        device: Device,
        seed: int,
    ) -> None:
        self.device, self.random = device, np.random.default_rng(seed)
        colors = Moments.of(painting)
        self.frames = [(one, matching(own, colors).to(device.place)) for one, own in frames]
        self.sheet = noise.noise_sheet(seed).to(device.place)
        model = device.upload(_at_stroke_scale(painting)[None])
        self.style_loss = StyleLoss(features, model, SCORED, self.random)

    def loss(self, network: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """The last crop is painted twice, the second time shifted and grainy, and must agree."""
        # A style must work on any film, so some steps see a busier, harder version of this one.
        busy = self.random.random() < BUSY_SHARE
        scenes = [self._scene(busy) for _ in range(CROPS)]
        down, right = self.random.integers(STRIDE, size=2).tolist()
        crops = [_cropped(*scene, 0, 0) for scene in scenes] + [_cropped(*scenes[-1], down, right)]
        pictures, noises = map(torch.cat, zip(*crops, strict=True))
        grain = self.random.standard_normal((1, CROP, CROP, 1), np.float32) * GRAIN
        pictures[-1:] += self.device.upload(grain)
        with self.device.autocast():
            painted = network(*map(self.device.for_network, (pictures, noises))).float()
        inner = slice(BORDER, -BORDER)
        first = painted[-2, :, down:, right:][:, inner, inner]
        second = painted[-1, :, : CROP - down, : CROP - right][:, inner, inner]
        # Scoring at a random offset keeps the judge's own strides from printing a grid.
        top, left = self.random.integers(BORDER - 4, BORDER + 4, 2).tolist()
        scored = np.s_[:CROPS, :, top : top + SCORED, left : left + SCORED]
        style = self.style_loss(painted[scored], pictures[scored], busy)
        return style + STEADINESS * (first - second).abs().mean()

    def _scene(self, busy: bool) -> tuple[Tensor, Tensor]:
        """A piece of a frame and a piece of noise, each a little larger than a crop."""

        def corner(sides: Sequence[int], side: int) -> tuple[slice, ...]:
            starts = (int(self.random.integers(length - side + 1)) for length in sides)
            return tuple(slice(start, start + side) for start in starts)

        frame, affine = self.frames[self.random.integers(len(self.frames))]
        side = span = CROP + STRIDE
        if busy:
            span = int(self.random.uniform(side, min(frame.shape[:2])))
        piece = cv2.resize(frame[corner(frame.shape[:2], span)], (side, side))
        if busy:
            edge, contrast = self.random.uniform((0, 1), (1.5, 1.4))
            soft = cv2.GaussianBlur(piece, (0, 0), 1.5)
            piece = cv2.addWeighted(
                piece, contrast + edge, soft, -edge, (1 - contrast) * piece.mean()
            )
            specks = self.random.standard_normal(piece.shape, np.float32) * edge * SPECKS
            piece = np.clip(piece + specks, 0, 255).astype(np.uint8)
        rows, columns = corner(self.sheet.shape[2:], side // NOISE_STRIDE + 1)
        return matched(self.device.upload(piece[None]), affine), self.sheet[:, :, rows, columns]


def _at_stroke_scale(painting: NDArray[np.uint8]) -> NDArray[np.uint8]:
    """Fine brushwork is seen large, to stay visible. Broad shapes are seen small, to fit a crop."""
    gray = painting.mean(2, dtype=np.float32)
    blurs = [cv2.GaussianBlur(gray, (0, 0), radius) for radius in (1, 2, 4, 8, 16)]
    bands = [np.abs(fine - coarse).mean() + 1e-3 for fine, coarse in pairwise(blurs)]
    scale = float(np.clip((sum(bands[:2]) / sum(bands[2:])) ** 1.5, MIN_SCALE, 1))
    return np.asarray(cv2.resize(painting, None, None, scale, scale, cv2.INTER_AREA), np.uint8)


def _cropped(picture: Tensor, cells: Tensor, top: int, left: int) -> tuple[Tensor, Tensor]:
    """Crop both at an offset in pixels, which for the noise falls between cells."""
    for axis, offset in (2, top), (3, left):
        whole, part = divmod(offset, NOISE_STRIDE)
        near, far = (cells.narrow(axis, whole + step, CROP // NOISE_STRIDE) for step in (0, 1))
        picture, cells = picture.narrow(axis, offset, CROP), near.lerp(far, part / NOISE_STRIDE)
    return picture, cells
