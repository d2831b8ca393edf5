"""Runs the stages over one shot: matte, paint, color and blend."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from vidstyle.color.space import Floats, ranked
from vidstyle.color.table import Table, ranking_of
from vidstyle.matte.matter import VIEW_AREA, Matter
from vidstyle.matte.regions import CELL
from vidstyle.media.frame import PLAIN, Frame
from vidstyle.moments import Moments
from vidstyle.motion import Tracked
from vidstyle.paint import network
from vidstyle.paint.painter import PAINTERS, Painter
from vidstyle.paint.style import Style
from vidstyle.pipeline.composite import blend
from vidstyle.pipeline.enlarge import enlarged
from vidstyle.pipeline.feed import Order, feed
from vidstyle.pipeline.machine import Machine
from vidstyle.pipeline.plan import Plan, Shot
from vidstyle.pipeline.render import Rendered, Wish
from vidstyle.pipeline.subjects import Subject, supplied
from vidstyle.settings import CANVAS_AREA, Settings
from vidstyle.streams import fork


class Studio:
    def __init__(self, plan: Plan, wish: Wish, settings: Settings) -> None:
        self.plan, self.wish, self.machine = plan, wish, Machine.start(settings)
        self.tools = lru_cache(maxsize=2)(self._tools)

    @torch.inference_mode()
    def render(self, shot: Shot, wanted: range) -> Generator[Rendered, None, None]:
        """Frames are counted from the start of the shot."""
        settings, source, device = shot.settings, self.plan.source, self.machine.device
        painter, table, matter, orders = None, None, None, []
        if shot.style and self.wish.picture:
            painter, palette = self.tools(shot.style, settings)
            canvas = source.window.scaled(CANVAS_AREA / settings.stroke**2, network.STRIDE)
            orders.append(Order(painter.needs(wanted), canvas))
            if shot.subject_colors:
                ranking, amount = ranking_of(shot.subject_colors), settings.color_strength
                table = Table.bake(settings.color, ranking, palette, amount, device.place)
        # A subject that is painted keeps its outline.
        hides = painter and shot.keeps_subject and not settings.invert
        matted = painter.paints(wanted) if painter and hides else wanted
        if shot.segments(self.wish.matte):
            matter = Matter(
                self.machine.segmenter, settings, source.film.timeline.rate, len(shot.frames)
            )
            orders.append(Order(matter.needs(matted), source.window.scaled(VIEW_AREA, CELL)))
        with ExitStack() as stack:
            frames, views = stack.enter_context(
                feed(source, shot.frames, wanted, orders, self.machine)
            )
            paints: Iterable[Tensor | None] = [None] * len(wanted)
            subjects: Iterable[Subject | None] = [None] * len(wanted)
            hidden = None
            if shot.keeps_subject or self.wish.matte:
                made = self._subjects(shot, matted, matter, views[-1] if matter else ())
                # Neither stage keeps every core busy by itself.
                subjects = ahead = stack.enter_context(self.machine.matting.ahead(made, 2))
                if hides:
                    early, subjects = fork(ahead, matted.start, [matted, wanted])
                    hidden = (subject.coarse(device) for subject in early)
            if painter:
                paints = painter.run(
                    views[0], hidden, wanted, Moments.from_numbers(shot.colors), shot.start
                )
            for paint, subject, frame in zip(paints, subjects, frames, strict=True):
                yield self._finished(shot, frame, paint, subject, table)

    def _tools(self, key: str, settings: Settings) -> tuple[Painter, Floats]:
        style = Style.from_bytes(self.plan.styles[key], Path(key))
        painter = PAINTERS[settings.painter](style, settings, self.machine.device)
        return painter, ranked(style.painting)

    @torch.inference_mode()
    def _subjects(
        self, shot: Shot, frames: range, matter: Matter | None, views: Iterable[Tracked]
    ) -> Generator[Subject, None, None]:
        subjects: Iterator[Subject] = supplied(
            self.plan, shot, shot.frames[frames.start : frames.stop]
        )
        if matter:
            pairs = zip(matter.run(views, frames), subjects, strict=True)
            subjects = (replace(subject, found=found) for found, subject in pairs)
        yield from subjects

    def _finished(
        self,
        shot: Shot,
        frame: Frame,
        paint: Tensor | None,
        subject: Subject | None,
        table: Table | None,
    ) -> Rendered:
        wish, window, gray = self.wish, self.plan.source.window, None
        picture = frame.picture(wish.picture or PLAIN, wish.halvings)
        part = window.crop(picture, wish.halvings)
        pixels = torch.from_numpy(part[..., :3]).to(self.machine.device.place)
        cutout = subject.cutout(pixels) if subject else None
        if wish.matte:
            gray = np.zeros((*picture.shape[:2], 1), np.uint8)
            if cutout:
                window.crop(gray, wish.halvings)[..., 0] = (
                    cutout.whole(part.shape[:2]).cpu().numpy()
                )
        if paint is not None:
            kept = cutout if shot.keeps_subject else None
            result = blend(pixels, enlarged(paint, pixels), kept, table, shot.settings.strength)
            # What is transparent is left alone: in a premultiplied format, paint there would glow.
            shown = part[..., 3:] > 0 if part.shape[2] == 4 else True
            np.copyto(part[..., :3], result.cpu().numpy(), where=shown)
        return Rendered(picture if wish.picture else None, gray)
