"""Carries mattes along the motion: from keyframes to the frames between, and across neighbors."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import accumulate

import torch
from torch import Tensor

from vidstyle.matte.regions import Box
from vidstyle.motion import Link, Tracked, resized
from vidstyle.streams import with_neighbors

MIN_TRUST = 0.05  # where neither keyframe can be followed, the nearer one counts for more


@dataclass(frozen=True)
class Matted:
    frame: Tracked
    matte: Tensor  # (1, 1, H, W): the chance of the subject
    box: Box | None  # the matte is zero outside it


@dataclass(frozen=True)
class Span:
    """A keyframe and the frames since the keyframe before it."""

    frames: Sequence[Tracked]
    backs: Sequence[Link]  # from each frame to the previous keyframe; empty for the first span
    forths: Sequence[Link]  # to this keyframe, from the previous one and from each frame between

    @property
    def key(self) -> Tracked:
        return self.frames[-1]

    @classmethod
    def of(cls, previous_key: Tracked | None, frames: Sequence[Tracked]) -> "Span":
        if previous_key is None:
            return cls(frames, [], [])
        backs = _chained([frame.back for frame in frames])
        forths = _chained([frame.forth for frame in [previous_key, *frames][-2::-1]])
        return cls(frames, backs, forths[::-1])


def _chained(links: Sequence[Link | None]) -> list[Link]:
    return list(accumulate(filter(None, links), lambda onward, link: link.then(onward)))


def _heard(own: Tensor, link: Link, neighbor: Tensor, box: Box | None = None) -> Tensor:
    """What a neighbor says of this frame. Where it cannot be followed, it has no say."""
    part = box.of if box else lambda maps: maps
    said = link.pull(neighbor, part=part)
    return torch.lerp(part(own), said, resized(part(link.trust), said.shape[2:]))


def outvote_blips(keys: Iterable[tuple[Span, Tensor]]) -> Iterator[tuple[Span, Tensor]]:
    """The median of three keyframes drops a patch, or fills a hole, that only one of them has."""
    for before, (span, own), after in with_neighbors(keys):
        if before and after:
            earlier = _heard(own, span.backs[-1], before[1])
            later = _heard(own, after[0].forths[0], after[1])
            own = own.clamp(torch.minimum(earlier, later), torch.maximum(earlier, later))
        yield span, own


def between(early: Tensor, back: Link, late: Tensor, forth: Link, share: float) -> Tensor:
    """Mix two mattes that were pulled along these links to a frame `share` of the way between."""
    weights = (1 - share) * (back.trust + MIN_TRUST), share * (forth.trust + MIN_TRUST)
    return torch.lerp(early, late, resized(weights[1] / sum(weights), late.shape[2:]))


def fill_between(keys: Iterable[tuple[Span, Tensor]]) -> Iterator[tuple[Span, Tensor]]:
    """From each span's matte for its keyframe, to a batch of mattes for all its frames."""
    previous = None
    for span, current in keys:
        mattes: list[Tensor] = []
        for step in range(1, len(span.frames)):
            assert previous is not None
            back, forth, share = span.backs[step - 1], span.forths[step], step / len(span.frames)
            mattes.append(between(back.pull(previous), back, forth.pull(current), forth, share))
        yield span, torch.cat([*mattes, current])
        previous = current


def calm_edges(mattes: Iterable[Matted]) -> Iterator[Matted]:
    """Average each matte with the one before and the one after."""
    for before, own, after in with_neighbors(mattes):
        calm, box = torch.zeros_like(own.matte), own.box
        if box:
            links = (own.frame.back, before), (own.frame.forth, after)
            heard = [_heard(own.matte, link, one.matte, box) for link, one in links if link and one]
            box.of(calm)[:] = sum(heard, box.of(own.matte)) / (1 + len(heard))
        yield Matted(own.frame, calm, box)
