"""Brings paint from the canvas to the film's own size, with its edges still sharp."""

import torch
from torch import Tensor
from torch.nn import functional

from vidstyle.device import scaled_bytes
from vidstyle.replay import replayed

SOFT_FROM = 1.3  # times the canvas's size, from which plain scaling looks soft
STEEPNESS, HEIGHT, REPLACED = 1.8, 1.7, 1.2  # of an edge, in shares of the paint's fine detail


@replayed
def enlarged(paint: Tensor, pixels: Tensor) -> Tensor:
    """(1, 3, h, w) in 0..1 to the shape and type of `pixels`, which is (H, W, 3).

    Scaling turns each edge into a ramp. So the fine detail is exaggerated before it, and cut off
    at its true height after it, which leaves a step and no halo.
    """
    size = pixels.shape[:2]

    def scaled(maps: Tensor) -> Tensor:
        if pixels.dtype == torch.uint8:
            return scaled_bytes(maps, size, "bicubic")
        result = functional.interpolate(
            maps, size, mode="bicubic", antialias=size[0] < maps.shape[2]
        )
        return result.clamp_(0, 1)[0].permute(1, 2, 0)

    times = (size[0] * size[1] / (paint.shape[2] * paint.shape[3])) ** 0.5
    if times < SOFT_FROM:
        return scaled(paint)
    gray = (paint[:, :1] + paint[:, 1:2] + paint[:, 2:]) / 3
    gray = gray.lerp(_blurred(gray), 0.5)  # or the edges would follow the canvas's pixels
    detail = gray - _blurred(_blurred(gray))
    height = _blurred(detail.abs()).mul_(HEIGHT)
    offsets = detail * (STEEPNESS * times), -height, height
    steep, low, high = (scaled(paint + (one - REPLACED * detail)) for one in offsets)
    return torch.minimum(torch.maximum(steep, low), high)


def _blurred(maps: Tensor) -> Tensor:
    maps = functional.pad(maps, [1] * 4, "replicate")
    for axis in 2, 2, 3, 3:
        length = maps.shape[axis] - 1
        maps = maps.narrow(axis, 0, length) + maps.narrow(axis, 1, length)
    return maps.div_(16)
