"""Optical flow between neighboring frames, found once and shared by the matte and the paint."""

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

FLOW_AREA = 480 * 270
WARP_SMOOTHING = 1.15  # warping averages grain, which looks like a better match by this much
GRAIN = 0.3  # levels of difference that motion must explain somewhere, or the camera is still
SHADOW = 1.6  # levels that it must explain in one place, under a still camera, to count in full
MISMATCH = 12.0  # levels of difference left after warping, at which trust is down to 1/e
DETOUR = 1.0  # pixels by which going there and back may miss, likewise

Floats = NDArray[np.float32]


def fields_between(old: MatLike, new: MatLike) -> Floats:
    """From gray views of about FLOW_AREA pixels, the fields from new to old and from old to new.

    Each is (3, H, W): the shift in x and in y as a share of half the frame, and its trust.
    """
    finder = cv2.DISOpticalFlow.create(cv2.DISOPTICAL_FLOW_PRESET_FAST)
    finder.setFinestScale(1)
    finder.setVariationalRefinementIterations(3)
    finder.setGradientDescentIterations(10)
    back, forth = finder.calc(new, old, None), finder.calc(old, new, None)  # type: ignore[call-overload]
    unmoved, fields = _mismatch(new, old), np.empty((2, 3, *old.shape), np.float32)
    _fill(fields[0], new, old, back, forth, unmoved)
    _fill(fields[1], old, new, forth, back, unmoved)
    return fields


def _mismatch(one: MatLike, other: MatLike) -> MatLike:
    return cv2.boxFilter(cv2.absdiff(one, other), cv2.CV_32F, (5, 5))


def _fill(
    field: Floats, here: MatLike, there: MatLike, flow: Floats, reverse: Floats, unmoved: MatLike
) -> None:
    def pulled(maps: MatLike) -> MatLike:
        method = cv2.INTER_LINEAR | cv2.WARP_RELATIVE_MAP
        return cv2.remap(maps, flow, None, method, None, cv2.BORDER_REPLICATE)

    mismatch = _mismatch(here, pulled(there))
    x, y = cv2.split(flow)
    length = cv2.magnitude(x, y)
    missed = cv2.magnitude(*cv2.split(flow + pulled(reverse)))
    detour = missed**2 / (DETOUR**2 + 0.02 * length**2)
    # Grain and shadows make blank walls seem to drift. Pin them, unless the camera moves.
    explained = cv2.blur(cv2.scaleAdd(mismatch, -WARP_SMOOTHING, unmoved), (9, 9))
    is_flat = np.count_nonzero(explained > GRAIN) < 0.02 * explained.size
    if is_flat or np.median(length[::8, ::8]) < 0.08:
        moving = np.clip(2 * explained / SHADOW - 1, 0, 1)
        x, y, detour = x * moving, y * moving, detour * moving
    height, width = x.shape
    np.multiply(x, 2 / width, field[0])
    np.multiply(y, 2 / height, field[1])
    columns = x + np.arange(width, dtype=np.float32)
    rows = y + np.arange(height, dtype=np.float32)[:, None]
    inside = (columns > -1) & (columns < width) & (rows > -1) & (rows < height)
    np.multiply(cv2.exp(-detour - np.square(mismatch / MISMATCH)), inside, field[2])
