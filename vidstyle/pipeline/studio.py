"""Runs the stages over one shot: matte, paint, color and blend."""

from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import repeat

import numpy as np
import torch
from torch import Tensor

from vidstyle.color.space import ranked
from vidstyle.color.table import Table, ranking_of
from vidstyle.matte.cutout import Cutout
from vidstyle.matte.matter import VIEW_AREA, Matter
from vidstyle.matte.regions import CELL
from vidstyle.media.frame import PLAIN, Frame
from vidstyle.media.pixels import Picture
from vidstyle.moments import Moments
from vidstyle.motion import Tracked
from vidstyle.paint import network
from vidstyle.paint.painter import Painter, Scene
from vidstyle.pipeline.composite import blend, overlaid
from vidstyle.pipeline.feed import Feed
from vidstyle.pipeline.machine import Machine
from vidstyle.pipeline.painters import painter_from
from vidstyle.pipeline.plan import Plan, Shot
from vidstyle.pipeline.render import Rendered, Wish
from vidstyle.pipeline.subjects import Subject, supplied
from vidstyle.settings import CANVAS_AREA, Settings
from vidstyle.streams import fork
from vidstyle.timeline import overlap

GRADE_SHARE = 0.5  # of the canvas: a grade takes its detail from the full-size pixels


@dataclass(frozen=True)
class _Coat:
    """One painter's work on a frame, and the region that it is for."""

    painter: Painter
    paint: Tensor
    region: Subject | None


class Studio:
    def __init__(self, plan: Plan, wish: Wish, settings: Settings) -> None:
        self.plan, self.wish, self.machine = plan, wish, Machine.start(settings)
        self.painter = lru_cache(4)(
            lambda key, own: painter_from(plan.styles[key], own, self.machine)
        )
        self.palette = lru_cache(2)(lambda key, own: ranked(self.painter(key, own).painting))

    @torch.inference_mode()
    def render(self, shot: Shot, wanted: range) -> Generator[Rendered, None, None]:
        """Frames are counted from the start of the shot."""
        settings, whole = shot.settings, range(len(shot.frames))
        painter = self.painter(shot.style, settings) if shot.style and self.wish.picture else None
        # A subject that is painted keeps its outline, and a photograph has no strokes to trace one.
        hides = painter and painter.makes_strokes and shot.keeps_subject and not settings.invert
        matted = overlap(painter.paints(wanted), whole) if painter and hides else wanted
        with ExitStack() as stack:
            feed = stack.enter_context(Feed(self.plan.source, shot.frames, wanted, self.machine))
            subjects: Iterable[Subject | None] = repeat(None)
            hidden, table, coats = None, None, []
            if shot.keeps_subject or self.wish.matte:
                subjects = made = self._subjects(shot, matted, feed)
                if hides:
                    early, subjects = fork(made, matted.start, [matted, wanted])
                    hidden = (subject.coarse(self.machine.device) for subject in early)
            if painter:
                table = self._table(shot)
                coats.append(self._coats(painter, shot, wanted, feed, hidden, repeat(None)))
                for layer in shot.layers:
                    regions = self._subjects(shot.region(layer), wanted, feed)
                    other = self.painter(layer.style, settings)
                    coats.append(self._coats(other, shot, wanted, feed, None, regions))
            # Frames come last: asking for one first would hold a lead-in's views all at once.
            frames = feed.start()
            for _, *own, subject, frame in zip(wanted, *coats, subjects, frames, strict=False):
                yield self._finished(shot, frame, subject, own, table)

    def _table(self, shot: Shot) -> Table | None:
        if not shot.subject_colors:
            return None
        settings = shot.settings
        ranking = ranking_of(shot.subject_colors)
        place = self.machine.device.place
        return Table.bake(
            settings.color,
            ranking,
            self.palette(shot.style, settings),
            settings.color_strength,
            place,
        )

    def _coats(
        self,
        painter: Painter,
        shot: Shot,
        wanted: range,
        feed: Feed,
        hidden: Iterator[Tensor] | None,
        regions: Iterable[Subject | None],
    ) -> Iterator[_Coat]:
        share = 1 / shot.settings.stroke**2 if painter.makes_strokes else GRADE_SHARE
        canvas = self.plan.source.window.scaled(share * CANVAS_AREA, network.STRIDE)
        views = feed.order(painter.needs(wanted), canvas, painter.makes_strokes)
        scene = Scene(
            shot.frames, Moments.from_numbers(shot.colors), self.wish.progress, self.wish.stop
        )
        paints = feed.later(
            self.machine.painting, _inferred(painter.run(views, hidden, wanted, scene)), 3
        )
        return map(_Coat, repeat(painter), paints, regions)

    def _subjects(self, shot: Shot, frames: range, feed: Feed) -> Iterator[Subject]:
        source = self.plan.source
        subjects = supplied(self.plan, shot, shot.frames[frames.start : frames.stop])
        if shot.matte:
            return subjects
        matter = Matter(
            self.machine.segmenter, shot.settings, source.film.timeline.rate, len(shot.frames)
        )
        views: Iterator[Tracked] = feed.order(
            matter.needs(frames), source.window.scaled(VIEW_AREA, CELL)
        )
        found = feed.later(self.machine.matting, matter.run(views, frames))
        return (replace(subject, found=one) for one, subject in zip(found, subjects, strict=True))

    def _finished(
        self,
        shot: Shot,
        frame: Frame,
        subject: Subject | None,
        coats: Sequence[_Coat],
        table: Table | None,
    ) -> Rendered:
        wish, window, gray = self.wish, self.plan.source.window, None
        picture = frame.picture(wish.picture or PLAIN, wish.halvings)
        pixels = torch.from_numpy(window.crop(picture, wish.halvings)[..., :3]).to(
            self.machine.device.place
        )
        cutout = subject.cutout(pixels) if subject else None
        if wish.matte:
            gray = np.zeros((*picture.shape[:2], 1), np.uint8)
            if cutout:
                window.crop(gray, wish.halvings)[..., 0] = (
                    cutout.whole(pixels.shape[:2]).cpu().numpy()
                )
        if not coats:
            return Rendered(picture if wish.picture else None, gray)
        kept, count = cutout if shot.keeps_subject else None, len(coats[0].paint)
        pictures = [*(picture.copy() for _ in range(count - 1)), picture]
        for at, one in enumerate(pictures):
            self._draw(
                one, blend(pixels, _painted(coats, at, pixels), kept, table, shot.settings.strength)
            )
        return Rendered(picture, gray, tuple(pictures[:-1]))

    def _draw(self, picture: Picture, result: Tensor) -> None:
        part = self.plan.source.window.crop(picture, self.wish.halvings)
        # What is transparent is left alone: in a premultiplied format, paint there would glow.
        shown = part[..., 3:] > 0 if part.shape[2] == 4 else True
        np.copyto(part[..., :3], result.cpu().numpy(), where=shown)


@torch.inference_mode()
def _inferred(paints: Iterator[Tensor]) -> Generator[Tensor, None, None]:
    """The mode is a thread's own."""
    yield from paints


def _painted(coats: Sequence[_Coat], snapshot: int, pixels: Tensor) -> Tensor:
    """The first coat covers the frame, and each later one its region."""
    base, *layers = coats
    result = base.painter.developed(base.paint[snapshot, None], pixels)
    for layer in layers:
        if layer.region and (cutout := layer.region.cutout(pixels)):
            paint = layer.painter.developed(layer.paint[snapshot, None], pixels)[cutout.box]
            overlaid(result, Cutout(cutout.box, cutout.alpha, cutout.rim, paint[cutout.rim]), paint)
    return result
