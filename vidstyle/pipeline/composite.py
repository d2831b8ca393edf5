"""Puts paint and subject together at the film's own size."""

import torch
from torch import Tensor

from vidstyle.color.table import Table
from vidstyle.motion import resized


def blend(
    pixels: Tensor, paint: Tensor, matte: Tensor | None, table: Table | None, strength: float
) -> Tensor:
    """(H, W, 3) bytes, with paint and matte of any size in 0..1, to (H, W, 3) bytes."""
    size = pixels.shape[:2]
    paint = (paint * 255).contiguous(memory_format=torch.channels_last)
    result = resized(paint, size, "bicubic")[0].permute(1, 2, 0)
    if matte is not None:
        subject = pixels.float() if table is None else table.apply(pixels)
        result.lerp_(subject, resized(matte, size)[0].permute(1, 2, 0))
    if strength < 1:
        result.lerp_(pixels.float(), 1 - strength)
    return result.add_(0.5).clamp_(0, 255).to(torch.uint8)
