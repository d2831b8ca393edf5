"""Last touches to paint, which is (N, 3, H, W) RGB in 0..1."""

import torch
from torch import Tensor
from torch.nn import functional

from vidstyle.motion import resized

MAX_BOOST = 1.2
BLACK, DARK = 0.015, 0.09  # between these levels of a frame's brightest part, the paint fades out


def without_screen(paint: Tensor) -> Tensor:
    """Remove ripples that keep step with the pixels, like a printer's screen, and spare the grain.

    Takes 2 off each side.
    """
    smooth = paint
    for axis in 2, 3:
        taps = [smooth.narrow(axis, start, smooth.shape[axis] - 4) for start in range(5)]
        smooth = (taps[1] + taps[3]).mul_(4).add_(taps[2], alpha=10).sub_(taps[0]).sub_(taps[4])
    paint = paint[:, :, 2:-2, 2:-2]
    phases = functional.pixel_unshuffle(paint.sub(smooth, alpha=1 / 256), 2)
    lasting = resized(functional.avg_pool2d(phases, 4), phases.shape[2:])
    return paint - functional.pixel_shuffle(lasting, 2)


def in_colors_of(views: Tensor, paint: Tensor) -> Tensor:
    """The paint's light and dark marks, on the pictures' own hues and broad tones."""
    size, marks = paint.shape[2:], paint.mean(1, keepdim=True)
    wash = functional.avg_pool2d(views, 4)
    tone = wash.mean(1, keepdim=True)
    lift = _blurred(functional.avg_pool2d(tone - functional.avg_pool2d(marks, 4), 2))
    return (marks + resized(wash - tone + resized(lift, wash.shape[2:]), size)).clamp_(0, 1)


def _blurred(maps: Tensor) -> Tensor:
    for _ in range(2):
        maps = functional.avg_pool2d(maps, 5, 1, 2, count_include_pad=False)
    return maps


def as_crisp(steady: Tensor, fresh: Tensor) -> Tensor:
    """Averaging frames weakens fine strokes. Give them back the contrast that fresh paint has."""
    size, both = steady.shape[2:], torch.cat([steady, fresh])
    grays = (both[:, :1] + both[:, 1:2] + both[:, 2:]) / 3
    detail = grays - resized(functional.avg_pool2d(grays, 2), size)
    patches = functional.avg_pool2d(detail.abs(), 8)
    has, wants = functional.avg_pool2d(patches, 5, 1, 2).split(1)
    boost = (wants / (has + 1e-4) - 1).clamp_(0, MAX_BOOST)
    return steady.add_(detail[:1] * resized(boost, size))


def fade(view: Tensor) -> Tensor:
    """The gain for the paint of this source frame. The network would fill black with strokes."""
    brightest = functional.avg_pool2d(view[:, :, ::4, ::4], 4).amax()
    return ((brightest - BLACK) / (DARK - BLACK)).clamp(0, 1)
