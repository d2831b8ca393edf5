"""Carries mattes along the motion: from keyframes to the frames between, and across neighbors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor

from vidstyle.motion import Link, Tracked, resized
from vidstyle.streams import with_neighbors

MIN_TRUST = 0.05  # where neither keyframe can be followed, the nearer one counts for more


@dataclass(frozen=True)
class Matted:
    frame: Tracked
    matte: Tensor


@dataclass(frozen=True)
class Span:
    """A keyframe and the frames since the keyframe before it."""

    frames: Sequence[Tracked]
    backs: Sequence[Link]  # from each frame to the previous keyframe; empty for the first span
    forths: Sequence[Link]  # to this keyframe, from the previous one and from each frame between

    @classmethod
    def of(cls, previous_key: Tracked | None, frames: Sequence[Tracked]) -> "Span":
        if previous_key is None:
            return cls(frames, [], [])
        backs = _chained([frame.back for frame in frames])
        forths = _chained([frame.forth for frame in [previous_key, *frames][-2::-1]])
        return cls(frames, backs, forths[::-1])


def _chained(links: Sequence[Link | None]) -> list[Link]:
    return list(accumulate(filter(None, links), lambda onward, link: link.then(onward)))


def _heard(own: Tensor, link: Link, neighbor: Tensor) -> Tensor:
    """What a neighbor says of this frame. Where it cannot be followed, it has no say."""
    return torch.lerp(own, link.pull(neighbor), resized(link.trust, own.shape[2:]))


def outvote_blips(keys: Iterable[tuple[Span, Tensor]]) -> Iterator[tuple[Span, Tensor]]:
    """The median of three keyframes drops a patch, or fills a hole, that only one of them has."""
    for before, (span, own), after in with_neighbors(keys):
        if before and after:
            earlier = _heard(own, span.backs[-1], before[1])
            later = _heard(own, after[0].forths[0], after[1])
            own = own.clamp(torch.minimum(earlier, later), torch.maximum(earlier, later))
        yield span, own


def fill_between(keys: Iterable[tuple[Span, Tensor]]) -> Iterator[Matted]:
    previous = None
    for span, current in keys:
        *between, key = span.frames
        for step, frame in enumerate(between, 1):
            assert previous is not None
            back, forth, share = span.backs[step - 1], span.forths[step], step / len(span.frames)
            early, late = (1 - share) * (back.trust + MIN_TRUST), share * (forth.trust + MIN_TRUST)
            weight = resized(late / (early + late), current.shape[2:])
            yield Matted(frame, torch.lerp(back.pull(previous), forth.pull(current), weight))
        yield Matted(key, current)
        previous = current


def calm_edges(mattes: Iterable[Matted]) -> Iterator[Matted]:
    """Average each matte with the one before and the one after."""
    for before, own, after in with_neighbors(mattes):
        neighbors = (own.frame.back, before), (own.frame.forth, after)
        heard = [_heard(own.matte, link, one.matte) for link, one in neighbors if link and one]
        yield Matted(own.frame, sum(heard, own.matte) / (1 + len(heard)))
