"""The smooth noise from which the network invents strokes where the picture has none."""

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from vidstyle.motion import identity_grid

SIDE = 384  # cells; the sheet repeats beyond this, which is wider than a canvas
BLURS = (0.8, 0.8, 1.2, 1.2, 2.0, 2.0, 4.0, 4.0)  # of each channel, in cells


def noise_sheet(seed: int) -> Tensor:
    """(1, C, SIDE + 1, SIDE + 1) of unit variance. The last row and column repeat the first."""
    # NumPy promises that RandomState's numbers never change, and a saved look rests on them.
    whites = np.random.RandomState(seed).standard_normal((len(BLURS), SIDE, SIDE))
    margin, channels = 24, []
    for white, blur in zip(whites, BLURS, strict=True):
        smooth = cv2.GaussianBlur(np.pad(white, margin, "wrap"), (0, 0), blur)
        channels.append(smooth[margin : 1 - margin, margin : 1 - margin] / smooth.std())
    return torch.from_numpy(np.stack(channels)).float()[None]


def mixed_noise(sheet: Tensor, offsets: Tensor, weight: float) -> Tensor:
    """Look the sheet up through two (2, H, W) fields of offsets, and mix the results.

    Offsets are shares of half the frame. The mix keeps unit variance, whether the two fields
    agree, as on a tripod, or have drifted apart.
    """
    height, width = offsets.shape[2:]
    x, y = (offsets + identity_grid((height, width), sheet.device) + 1).unbind(1)
    cells = torch.stack([x * (width / 2), y * (height / 2)], 3) - 0.5
    places = cells.remainder(SIDE) * (2 / SIDE) - 1
    looks = functional.grid_sample(sheet.expand(2, -1, -1, -1), places, align_corners=True)
    apart = (cells[0] - cells[1]).square().sum(2)
    agreement = torch.stack([torch.exp(apart * (-0.25 / blur**2)) for blur in BLURS])
    variance = 1 - 2 * weight * (1 - weight) * (1 - agreement)
    return torch.lerp(looks[:1], looks[1:], weight) * variance.rsqrt()
