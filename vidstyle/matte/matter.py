"""The matte stage: segment keyframes, carry them along the motion, and fit every frame's edges."""

from collections.abc import Generator, Iterable, Iterator
from dataclasses import dataclass
from fractions import Fraction

import numpy as np
import torch
from torch import Tensor

from vidstyle.device import download
from vidstyle.matte.boundary import feathered, find_edges, optimize_boundary
from vidstyle.matte.segmenter import Segmenter
from vidstyle.matte.smoothing import Matted, Span, calm_edges, fill_between, outvote_blips
from vidstyle.motion import Tracked, resized
from vidstyle.settings import Settings

VIEW_AREA = 768 * 432
KEYFRAMES_A_SECOND, MAX_STRIDE = 8, 6
FIRM = 0.25  # chances this near to 0 or 1 are taken as sure, so that doubt leaves no haze


@dataclass(frozen=True)
class Matter:
    """Makes the mattes of one shot. Frames are counted from its start."""

    segmenter: Segmenter
    settings: Settings
    rate: Fraction
    length: int

    @property
    def stride(self) -> int:
        return min(max(round(self.rate / KEYFRAMES_A_SECOND), 1), MAX_STRIDE)

    def needs(self, wanted: range) -> range:
        """One frame each way for calming, out to a keyframe, and one keyframe more for the vote."""
        first_key = (wanted.start - 1) // self.stride - 1
        last_key = -(-wanted.stop // self.stride) + 1
        return range(max(first_key * self.stride, 0), min(last_key * self.stride + 1, self.length))

    @torch.inference_mode()
    def run(self, frames: Iterable[Tracked], wanted: range) -> Generator[Tensor, None, None]:
        """From the frames that `needs` names, a (1, 1, H, W) matte in 0..1 for each wanted one."""
        jobs = (
            (-(-span.frames[-1].index // self.stride), span, [span.frames[-1].view])
            for span in self._spans(frames)
        )
        keys = self.segmenter.device.in_batches(self._find, jobs)
        rough = fill_between(outvote_blips(keys))
        near = (one for one in rough if wanted.start - 1 <= one.frame.index <= wanted.stop)
        for one in calm_edges(self._outlined(near)):
            if one.frame.index in wanted:
                yield self._finished(one.matte)

    def _spans(self, frames: Iterable[Tracked]) -> Iterator[Span]:
        key, gathered = None, []
        for frame in frames:
            gathered.append(frame)
            if frame.index % self.stride == 0 or frame.index == self.length - 1:
                yield Span.of(key, gathered)
                key, gathered = frame, []

    def _find(self, views: Tensor) -> Tensor:
        # At twice the decoder's size, a matte loses little to being warped.
        rough = self.segmenter.find(views, self.settings.keep)
        return resized(rough, (views.shape[2] // 2, views.shape[3] // 2))

    def _outlined(self, mattes: Iterable[Matted]) -> Iterator[Matted]:
        fit = {"learned": self.segmenter.refine, "paper": self._optimized, "none": lambda _, m: m}
        jobs = (
            (
                one.frame.index,
                one.frame,
                [one.frame.view, resized(one.matte, one.frame.view.shape[2:])],
            )
            for one in mattes
        )
        results = self.segmenter.device.in_batches(fit[self.settings.boundary], jobs)
        return (Matted(*result) for result in results)

    def _optimized(self, views: Tensor, mattes: Tensor) -> Tensor:
        pairs = zip(download(views), download(mattes)[..., 0] > 127, strict=True)
        masks = [optimize_boundary(mask, find_edges(view)) for view, mask in pairs]
        return self.segmenter.device.upload(np.stack(masks)[..., None].astype(np.float32))

    def _finished(self, matte: Tensor) -> Tensor:
        if not self.settings.feather:
            return ((matte - FIRM) / (1 - 2 * FIRM)).clamp_(0, 1)
        width = self.settings.feather * min(matte.shape[2:])
        soft = feathered(download(matte)[0, ..., 0] > 127, width)
        return self.segmenter.device.upload(soft[None, ..., None])
