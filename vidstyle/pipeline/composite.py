"""Puts paint and subject together at the film's own size."""

import torch
from torch import Tensor
from torch.nn import functional

from vidstyle.color.table import Table
from vidstyle.device import to_bytes
from vidstyle.motion import resized


def blend(
    pixels: Tensor, paint: Tensor, matte: Tensor | None, table: Table | None, strength: float
) -> Tensor:
    """(H, W, 3) bytes, with paint and matte of any size in 0..1, to (H, W, 3) bytes."""
    size = pixels.shape[:2]
    result = _enlarged(paint, size)
    if matte is not None:
        alpha = resized(matte, size)[0, 0]
        if box := _box(alpha):  # people rarely fill the frame, and full-size work is costly
            subject = pixels[box].float() if table is None else table.apply(pixels[box])
            weights = torch.stack([alpha[box]] * 3, 2)
            result[box] = result[box].float().lerp_(subject, weights).add_(0.5)
    if strength < 1:
        result = pixels.float().lerp_(result.float(), strength).add_(0.5).byte()
    return result


def _enlarged(paint: Tensor, size: torch.Size) -> Tensor:
    # Only a CPU can resize bytes, and it does so ten times as fast as floats.
    if paint.is_cpu:
        paint = to_bytes(paint).contiguous(memory_format=torch.channels_last)
    shrinks = size[0] < paint.shape[2]
    result = functional.interpolate(paint, size, mode="bicubic", antialias=shrinks)
    return (result if paint.is_cpu else to_bytes(result))[0].permute(1, 2, 0)


def _box(alpha: Tensor) -> tuple[slice, ...]:
    """The rows and columns that hold any of the subject. Empty if there is none."""
    lines = (alpha.amax(axis).cpu().nonzero() for axis in (1, 0))
    return tuple(slice(int(held[0]), int(held[-1]) + 1) for held in lines if len(held))
