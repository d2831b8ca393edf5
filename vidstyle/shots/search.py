"""Finds the shots that a range lies in, reading little more than those shots."""

from collections.abc import Callable, Iterable
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from vidstyle.shots.cuts import REACH, find_cuts

FIRST_STRETCH = 48

Thumbnails = Callable[[range], Iterable[NDArray[np.uint8]]]


def shots_over(frames: range, length: int, thumbnails: Thumbnails) -> list[range]:
    """The whole shots that overlap `frames`. They are the same whatever range finds them."""

    def cuts_in(start: int, stop: int) -> set[int]:
        seen = range(max(start - REACH, 0), min(stop + REACH, length))
        return {cut for cut in find_cuts(thumbnails(seen), seen.start) if start <= cut < stop}

    start, stop = max(frames.start - FIRST_STRETCH, 0), min(frames.stop + FIRST_STRETCH, length)
    cuts = cuts_in(start, stop)
    while start > 0 and not any(cut <= frames.start for cut in cuts):
        start, end = max(2 * start - frames.start, 0), start
        cuts |= cuts_in(start, end)
    while stop < length and not any(cut >= frames.stop for cut in cuts):
        begin, stop = stop, min(2 * stop - frames.stop, length)
        cuts |= cuts_in(begin, stop)
    shots = (range(*ends) for ends in pairwise(sorted({0, *cuts, length})))
    return [shot for shot in shots if shot.start < frames.stop and frames.start < shot.stop]
