"""Runs the stages over one shot: matte, paint, color and blend."""

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import repeat
from threading import Event

import cv2
import numpy as np
import torch
from torch import Tensor

from vidstyle.color.space import ranked
from vidstyle.color.table import Table, ranking_of
from vidstyle.crew import shared_out
from vidstyle.device import memory_checked
from vidstyle.errors import DeviceError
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
from vidstyle.pipeline.stages import STAGE_SHARE, as_stage, use_cores
from vidstyle.pipeline.subjects import Subject, supplied
from vidstyle.replay import forget_graphs
from vidstyle.settings import CANVAS_AREA, Settings
from vidstyle.streams import BLENDING, fork
from vidstyle.timeline import overlap

GRADE_SHARE = 0.5  # of the canvas: a grade takes its detail from the full-size pixels


@dataclass(frozen=True)
class _Coat:
    """One painter's work on a frame, and the region that it is for."""

    painter: Painter
    paint: Tensor
    region: Subject | None


@dataclass(frozen=True)
class _Blended:
    """A source picture, with what the device is sending back for its window."""

    picture: Picture
    results: Sequence[Callable[[], Picture]]  # after any snapshots
    matte: Callable[[], Picture] | None


class Studio:
    def __init__(self, plan: Plan, wish: Wish, settings: Settings, stop: Event) -> None:
        self.plan, self.wish, self.machine = plan, wish, Machine.start(settings)
        self.stop = stop
        self.painter = lru_cache(4)(
            lambda key, own: painter_from(plan.styles[key], own, self.machine)
        )
        self.palette = lru_cache(2)(lambda key, own: ranked(self.painter(key, own).painting))

    def render(self, shot: Shot, wanted: range) -> Generator[Rendered, None, None]:
        """Frames count from the start of the shot. Short of memory, it goes on with less."""
        use_cores(STAGE_SHARE)
        while wanted:
            try:
                with memory_checked(), closing(self._render(shot, wanted)) as frames:
                    for frame in frames:
                        wanted = wanted[1:]
                        yield frame
                return
            except DeviceError:
                if (device := self.machine.device).batch_size == 1:
                    raise
            self.close()
            smaller = replace(device, batch_size=device.batch_size // 2)
            self.machine = replace(self.machine, device=smaller)

    def close(self) -> None:
        self.painter.cache_clear()
        forget_graphs()

    @torch.inference_mode()
    def _render(self, shot: Shot, wanted: range) -> Generator[Rendered, None, None]:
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
            pictures = shared_out(BLENDING, self._opened, feed.start())
            # Pictures come last: asking for one first would hold a lead-in's views all at once.
            begun = (
                self._blended(shot, picture, pixels, subject, own, table)
                for _, *own, subject, (picture, pixels) in zip(
                    wanted, *coats, subjects, pictures, strict=False
                )
            )
            yield from shared_out(BLENDING, self._finished, begun)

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
        scene = Scene(shot.frames, Moments.from_numbers(shot.colors), self.wish.progress, self.stop)
        cores = 1 if shot.settings.painter == "optimize" else STAGE_SHARE
        stage = as_stage(painter.run(views, hidden, wanted, scene), cores)
        paints = feed.later(self.machine.painting, stage, 3)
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
        cores = 1 if shot.settings.matte_effort == "high" else STAGE_SHARE
        found = feed.later(self.machine.matting, as_stage(matter.run(views, frames), cores))
        return (replace(subject, found=one) for one, subject in zip(found, subjects, strict=True))

    def _opened(self, frame: Frame) -> tuple[Picture, Tensor]:
        """The whole picture, and the RGB inside its window as (3, H, W)."""
        picture = frame.picture(self.wish.picture or PLAIN, self.wish.halvings)
        part = self._window_of(picture)
        planes = np.empty((part.shape[2], *part.shape[:2]), part.dtype)
        cv2.split(part, list(planes))
        return picture, self.machine.device.send(planes[:3])

    def _blended(
        self,
        shot: Shot,
        picture: Picture,
        pixels: Tensor,
        subject: Subject | None,
        coats: Sequence[_Coat],
        table: Table | None,
    ) -> _Blended:
        fetch, cutout = self.machine.device.fetch, subject.cutout(pixels) if subject else None
        kept = cutout if shot.keeps_subject else None
        results = [
            fetch(blend(pixels, _painted(coats, at, pixels), kept, table, shot.settings.strength))
            for at in range(len(coats[0].paint) if coats else 0)
        ]
        matte = fetch(cutout.whole(pixels.shape[1:])) if cutout and self.wish.matte else None
        return _Blended(picture, results, matte)

    def _finished(self, blended: _Blended) -> Rendered:
        picture = blended.picture
        gray = np.zeros((*picture.shape[:2], 1), np.uint8) if self.wish.matte else None
        if gray is not None and blended.matte:
            self._window_of(gray)[..., 0] = blended.matte()
        snapshots = [picture.copy() for _ in blended.results[1:]]
        for one, result in zip([*snapshots, picture], blended.results, strict=False):
            _draw(self._window_of(one), list(result()))
        return Rendered(picture if self.wish.picture else None, gray, tuple(snapshots))

    def _window_of(self, picture: Picture) -> Picture:
        return self.plan.source.window.crop(picture, self.wish.halvings)


def _draw(part: Picture, planes: list[Picture]) -> None:
    if part.shape[2] == 3:
        cv2.merge(planes, part)
    else:  # what is transparent is left alone: in a premultiplied format, paint there would glow
        np.copyto(part[..., :3], cv2.merge(planes), where=part[..., 3:] > 0)


def _painted(coats: Sequence[_Coat], snapshot: int, pixels: Tensor) -> Tensor:
    """The first coat covers the frame, and each later one its region."""
    base, *layers = coats
    result = base.painter.developed(base.paint[snapshot, None], pixels)
    for layer in layers:
        if layer.region and (cutout := layer.region.cutout(pixels)):
            paint = layer.painter.developed(layer.paint[snapshot, None], pixels)[:, *cutout.box]
            overlaid(result, replace(cutout, colors=paint[:, *cutout.rim]), paint)
    return result
