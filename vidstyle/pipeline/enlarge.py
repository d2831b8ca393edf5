"""Brings paint from the canvas to the film's own size, with its edges still sharp."""

import torch
from torch import Tensor
from torch.nn import functional

from vidstyle.device import to_bytes

SOFT_FROM = 1.3  # times the canvas's size, from which plain scaling looks soft
STEEPNESS, HEIGHT, REPLACED = 1.8, 1.7, 1.2  # of an edge, in shares of the paint's fine detail


def enlarged(paint: Tensor, size: tuple[int, ...]) -> Tensor:
    """(1, 3, h, w) in 0..1 to (H, W, 3) bytes.

    Scaling turns each edge into a ramp. So the fine detail is exaggerated before it, and cut off
    at its true height after it, which leaves a step and no halo.
    """
    times = (size[0] * size[1] / (paint.shape[2] * paint.shape[3])) ** 0.5
    if times < SOFT_FROM:
        return _scaled(paint, size)
    gray = (paint[:, :1] + paint[:, 1:2] + paint[:, 2:]) / 3
    gray = gray.lerp(_blurred(gray), 0.5)  # or the edges would follow the canvas's pixels
    detail = gray - _blurred(_blurred(gray))
    height = _blurred(detail.abs()).mul_(HEIGHT)
    offsets = detail * (STEEPNESS * times), -height, height
    steep, low, high = (_scaled(paint + (one - REPLACED * detail), size) for one in offsets)
    return torch.minimum(torch.maximum(steep, low), high)


def _blurred(maps: Tensor) -> Tensor:
    maps = functional.pad(maps, [1] * 4, "replicate")
    for axis in 2, 2, 3, 3:
        length = maps.shape[axis] - 1
        maps = maps.narrow(axis, 0, length) + maps.narrow(axis, 1, length)
    return maps.div_(16)


def _scaled(paint: Tensor, size: tuple[int, ...]) -> Tensor:
    # Only a CPU can resize bytes, and it does so ten times as fast as floats.
    if paint.is_cpu:
        paint = to_bytes(paint).contiguous(memory_format=torch.channels_last)
    shrinks = size[0] < paint.shape[2]
    result = functional.interpolate(paint, size, mode="bicubic", antialias=shrinks)
    return (result if paint.is_cpu else to_bytes(result))[0].permute(1, 2, 0)
