"""Sets a network crops to paint in the manner of one painting, and marks the result."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vidstyle.device import Device
from vidstyle.moments import Moments
from vidstyle.paint import noise
from vidstyle.paint.features import Features
from vidstyle.paint.losses import StyleLoss
from vidstyle.paint.network import NOISE_STRIDE, STRIDE
from vidstyle.paint.scenes import Frame, Scenes
from vidstyle.paint.underpainting import as_sheet, quilt, underpainted

CROP, CROPS = 112, 7  # many small crops stand for a frame better than a few large ones
PIECE = CROP + STRIDE
BORDER = 8  # is not scored, or the network would learn to draw frames
SCORED = CROP - 2 * BORDER
CONTENT, CONTENT_RANGE = 0.48, 3  # its weight at an even balance, and the factor at either end
STEADINESS = 1.0
GRAIN = 0.012
BUSY_SHARE = 0.12
MIN_SCALE = 0.55


class Lesson:
    def __init__(
        self,
        painting: NDArray[np.uint8],
        frames: Sequence[Frame],
        features: Features,
        device: Device,
        seed: int,
        balance: float,
    ) -> None:
        self.device, self.random = device, np.random.default_rng(seed)
        self.scenes = Scenes(frames, Moments.of(painting), PIECE, device, self.random)
        model = _at_stroke_scale(painting)
        self.underpainting = quilt(model, seed, 0.5 + balance)
        self.marks = as_sheet(self.underpainting).to(device.place)
        self.noise = noise.noise_sheet(seed).to(device.place)
        content = CONTENT * CONTENT_RANGE ** (1 - 2 * balance)
        self.style_loss = StyleLoss(
            features, device.upload(model[None]), SCORED, content, self.random
        )

    def loss(self, network: Callable[[Tensor, Tensor], Tensor]) -> Tensor:
        """The last crop is painted twice, the second time shifted and grainy, and must agree."""
        # A style must work on any film, so some steps see a busier, harder version of this one.
        busy = self.random.random() < BUSY_SHARE
        pieces = torch.cat([self.scenes.piece(busy) for _ in range(CROPS)])
        pieces = underpainted(pieces, self._cuttings(self.marks, PIECE))
        cells = self._cuttings(self.noise, PIECE // NOISE_STRIDE + 1)
        down, right = self.random.integers(STRIDE, size=2).tolist()
        crops = _cropped(pieces, cells, 0, 0), _cropped(pieces[-1:], cells[-1:], down, right)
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

    def _cuttings(self, sheet: Tensor, side: int) -> Tensor:
        corners = self.random.integers(sheet.shape[2] - side, size=(CROPS, 2)).tolist()
        return torch.cat([sheet[:, :, y : y + side, x : x + side] for y, x in corners])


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
