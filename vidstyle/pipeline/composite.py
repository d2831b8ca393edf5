"""Puts paint and subject together at the film's own size."""

from torch import Tensor

from vidstyle.color.table import Table
from vidstyle.device import as_unit, in_type_of
from vidstyle.matte.cutout import Cutout


def blend(
    pixels: Tensor, paint: Tensor, cutout: Cutout | None, table: Table | None, strength: float
) -> Tensor:
    """`pixels` and `paint` are (H, W, 3) of one type. The paint is drawn over."""
    if cutout:
        subject, rim = pixels[cutout.box], cutout.colors
        subject, rim = (table.apply(subject), table.apply(rim)) if table else (subject, rim)
        part, shares = paint[cutout.box], as_unit(cutout.alpha[cutout.rim])[:, None]
        # Only the rim is mixed: full-size work in floats is costly.
        mixed = as_unit(part[cutout.rim]).lerp(as_unit(rim), shares)
        part[:] = subject.where(cutout.alpha[..., None] == 255, part)
        part[cutout.rim] = in_type_of(pixels, mixed)
    if strength < 1:
        return in_type_of(pixels, as_unit(pixels).lerp(as_unit(paint), strength))
    return paint
