"""Puts paint and subject together at the film's own size."""

import torch
from torch import Tensor

from vidstyle.color.table import Table
from vidstyle.motion import resized
from vidstyle.pipeline.enlarge import enlarged


def blend(
    pixels: Tensor, paint: Tensor, matte: Tensor | None, table: Table | None, strength: float
) -> Tensor:
    """(H, W, 3) bytes, with paint and matte of any size in 0..1, to (H, W, 3) bytes."""
    size = pixels.shape[:2]
    result = enlarged(paint, size)
    if matte is not None:
        alpha = resized(matte, size)[0, 0]
        if box := _box(alpha):  # people rarely fill the frame, and full-size work is costly
            subject = pixels[box].float() if table is None else table.apply(pixels[box])
            weights = torch.stack([alpha[box]] * 3, 2)
            result[box] = result[box].float().lerp_(subject, weights).add_(0.5)
    if strength < 1:
        result = pixels.float().lerp_(result.float(), strength).add_(0.5).byte()
    return result


def _box(alpha: Tensor) -> tuple[slice, ...]:
    """The rows and columns that hold any of the subject. Empty if there is none."""
    lines = (alpha.amax(axis).cpu().nonzero() for axis in (1, 0))
    return tuple(slice(int(held[0]), int(held[-1]) + 1) for held in lines if len(held))
