"""Gatys's painter: keyframes are optimized pixel by pixel, and their paint is carried between.

Anchors start from the picture. A keyframe between two known ones starts from both, warped. So no
paint depends on a frame beyond the anchors on each side of it.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, reduce
from itertools import islice

import cv2
import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from vidstyle.device import Device
from vidstyle.moments import Moments
from vidstyle.motion import Link, Tracked, resized
from vidstyle.paint.backdrop import without_subject
from vidstyle.paint.descent import Descent
from vidstyle.paint.enlarge import enlarged
from vidstyle.paint.features import Features
from vidstyle.paint.finish import as_crisp, fade, in_colors_of
from vidstyle.paint.painter import Scene
from vidstyle.paint.palette import matched, matching
from vidstyle.paint.underpainting import as_sheet, quilt, underpainted
from vidstyle.progress import counted, silent
from vidstyle.settings import Settings

ANCHOR_STRIDE, KEY_STRIDE = 32, 4
ANCHOR_SHARE, KEY_SHARE = 0.3, 0.07  # of a still's iterations
PAINTING_SIDE = 512  # its short one, against the canvas's 480
MIN_TRUST = 0.02


class OptimizePainter:
    follows_motion = True
    developed = staticmethod(enlarged)

    def __init__(
        self, painting: NDArray[np.uint8], features: Features, settings: Settings, device: Device
    ) -> None:
        self.painting, self.settings, self.device = painting, settings, device
        scale = min(PAINTING_SIDE / min(painting.shape[:2]), 1)
        model = np.asarray(cv2.resize(painting, None, None, scale, scale, cv2.INTER_AREA), np.uint8)
        self.marks = as_sheet(quilt(model, settings.seed, 0.5 + settings.balance)).to(device.place)
        self.descent = Descent(
            features, device.upload(model[None]), settings.balance, settings.seed
        )

    def paints(self, wanted: range) -> range:
        last = -(-wanted[-1] // ANCHOR_STRIDE) * ANCHOR_STRIDE
        return range(wanted.start // ANCHOR_STRIDE * ANCHOR_STRIDE, last + 1)

    needs = paints

    def run(
        self,
        frames: Iterable[Tracked],
        mattes: Iterator[Tensor] | None,
        wanted: range,
        scene: Scene,
    ) -> Iterator[Tensor]:
        affine = matching(scene.colors, Moments.of(self.painting)).to(self.device.place)
        seen = (
            replace(one, view=without_subject(one.view, next(mattes))) if mattes else one
            for one in frames
        )
        group = [next(seen)]
        first = self._anchor(matched(group[0].view, affine), scene)
        if group[0].index in wanted:
            yield self._finished(first, group[0])
        while len(group := [group[-1], *islice(seen, ANCHOR_STRIDE)]) > 1:
            contents = [matched(one.view, affine) for one in group]
            last = self._anchor(contents[-1], scene)
            places = [at for at, one in enumerate(group) if at and one.index in wanted]
            for at, paint in zip(
                places, self._between(group, contents, first, last, places), strict=True
            ):
                yield self._finished(paint, group[at])
            first = last

    def _finished(self, paint: Tensor, frame: Tracked) -> Tensor:
        paint = in_colors_of(frame.view, paint) if self.settings.keep_colors else paint
        return paint * fade(frame.view)

    def _anchor(self, content: Tensor, scene: Scene) -> Tensor:
        height, width = content.shape[2:]
        tiles = [1, 1, *(-(-side // len(self.marks[0, 0])) for side in (height, width))]
        start = underpainted(content, self.marks.repeat(tiles)[:, :, :height, :width])
        if len(scene.frames) > 1:
            return self._optimized(content, start, ANCHOR_SHARE)
        return self._optimized(content, start, 1, None, scene)

    def _optimized(
        self,
        content: Tensor,
        start: Tensor,
        share: float,
        held: Tensor | None = None,
        still: Scene | None = None,
    ) -> Tensor:
        count = max(round(share * self.settings.iterations), 1)
        kept = {count, *(self.settings.snapshots if still else ())}
        with torch.inference_mode(False), torch.enable_grad():
            steps = self.descent.steps(content, start, count, held)
            shown = counted(steps, "Optimizing", count, still.progress if still else silent)
            return torch.cat([one.clamp(0, 1) for step, one in enumerate(shown, 1) if step in kept])

    def _between(
        self,
        group: Sequence[Tracked],
        contents: Sequence[Tensor],
        first: Tensor,
        last: Tensor,
        places: Sequence[int],
    ) -> Iterator[Tensor]:
        """The paint at these places in a group. Only the keyframes that they rest on are made."""
        end = len(group) - 1

        @cache
        def paint_at(place: int) -> Tensor:
            if place in (0, end):
                return first if place == 0 else last
            reach = max(place & -place, KEY_STRIDE)  # halving the stretch between the anchors
            before = (place - 1) // reach * reach
            after = min(before + (2 if place % KEY_STRIDE == 0 else 1) * reach, end)
            back = reduce(Link.then, filter(None, (one.back for one in group[place:before:-1])))
            forth = reduce(Link.then, filter(None, (one.forth for one in group[place:after])))
            sides = [
                (link, paint_at(at), contents[at]) for link, at in ((back, before), (forth, after))
            ]
            carried, held = _carried(sides, contents[place], (place - before) / (after - before))
            return (
                carried
                if place % KEY_STRIDE
                else self._optimized(contents[place], carried, KEY_SHARE, held)
            )

        yield from map(paint_at, places)
        paint_at.cache_clear()


def _carried(
    sides: Sequence[tuple[Link, Tensor, Tensor]], content: Tensor, share: float
) -> tuple[Tensor, Tensor]:
    """The paint of two frames, brought to one that is `share` of the way between, and its trust."""
    size, paints, trusts = content.shape[2:], [], []
    for link, paint, own in sides:
        pulled, shown = link.pull(torch.cat([paint, own], 1), "bicubic").split(3, 1)
        trusts.append(resized(link.trust, size))
        # Where the flow is lost, the picture's own change keeps shapes from trailing.
        paints.append(pulled + (1 - trusts[-1]) ** 2 * (content - shown))
    early, late = (1 - share) * (trusts[0] + MIN_TRUST), share * (trusts[1] + MIN_TRUST)
    mixed = as_crisp(torch.lerp(paints[0], paints[1], late / (early + late)), sides[share > 0.5][1])
    return mixed.clamp_(0, 1), torch.maximum(*trusts)
