"""Finds the shots that a range lies in, reading little more than those shots."""

from collections.abc import Callable, Iterable
from itertools import pairwise

from vidstyle.timeline import overlap

FIRST_STRETCH = 48


def shots_over(frames: range, length: int, cuts_in: Callable[[int, int], set[int]]) -> list[range]:
    """The whole shots that overlap `frames`. They are the same whatever range finds them."""
    start, stop = max(frames.start - FIRST_STRETCH, 0), min(frames.stop + FIRST_STRETCH, length)
    cuts = cuts_in(start, stop)
    while start > 0 and not any(cut <= frames.start for cut in cuts):
        start, end = max(2 * start - frames.start, 0), start
        cuts |= cuts_in(start, end)
    while stop < length and not any(cut >= frames.stop for cut in cuts):
        begin, stop = stop, min(2 * stop - frames.stop, length)
        cuts |= cuts_in(begin, stop)
    return shots_between(cuts, frames, length)


def shots_between(cuts: Iterable[int], frames: range, length: int) -> list[range]:
    shots = (range(*ends) for ends in pairwise(sorted({0, *cuts, length})))
    return [shot for shot in shots if overlap(shot, frames)]
