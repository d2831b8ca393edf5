"""The one render path. A frame is a pure function of the plan and its number."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import lru_cache

import numpy as np
import torch

from vidstyle.color.space import Floats, ranked
from vidstyle.color.table import Table
from vidstyle.device import download
from vidstyle.matte import matter, refiner
from vidstyle.media.reader import Picture, Pictures, read
from vidstyle.motion import resized
from vidstyle.paint import network
from vidstyle.paint.painter import PAINTERS, Painter
from vidstyle.paint.style import Style
from vidstyle.pipeline.composite import blend
from vidstyle.pipeline.feed import Order, feed
from vidstyle.pipeline.looks import Looks
from vidstyle.pipeline.machine import Machine
from vidstyle.pipeline.plan import Plan, Shot
from vidstyle.pipeline.source import Source
from vidstyle.settings import CANVAS_AREA, Settings
from vidstyle.streams import fork


@torch.inference_mode()
def render(plan: Plan, frames: range, machine: Machine) -> Pictures:
    """(H, W, 3) RGB for each of `frames`, which must lie in the plan's shots."""

    @lru_cache(maxsize=2)
    def tools(style: Style, settings: Settings) -> tuple[Painter, Floats]:
        return PAINTERS[settings.painter](style, settings, machine.device), ranked(style.painting)

    for shot in plan.shots:
        wanted = _within(shot.frames, frames)
        if wanted and (style := plan.styles.get(shot.frames)):
            yield from _render_shot(
                plan.source, shot, wanted, machine, *tools(style, shot.settings)
            )
        elif wanted:
            yield from read(plan.source.film, shot.frames[wanted.start : wanted.stop])


@torch.inference_mode()
def render_mattes(
    source: Source, shots: Sequence[range], frames: range, looks: Looks, machine: Machine
) -> Pictures:
    """(H, W, 1) gray, white on the subject: the mattes that `render` blends with."""
    window = source.window
    for shot in shots:
        wanted = _within(shot, frames)
        stage, order = _matte_stage(source, shot, wanted, looks.settings_for(shot), machine)
        with feed(source, shot, wanted, [order], machine) as (pictures, (views,)):
            for picture, matte in zip(pictures, stage.run(views, wanted), strict=True):
                gray = np.zeros_like(picture[..., :1])
                window.crop(gray)[:] = download(resized(matte, window.size[::-1]))[0]
                yield gray


def _within(shot: range, frames: range) -> range:
    """The part of `frames` that lies in a shot, counted from the shot's start."""
    return range(max(frames.start - shot.start, 0), min(frames.stop, shot.stop) - shot.start)


def _matte_stage(
    source: Source, shot: range, wanted: range, settings: Settings, machine: Machine
) -> tuple[matter.Matter, Order]:
    assert machine.segmenter
    stage = matter.Matter(machine.segmenter, settings, source.film.timeline.rate, len(shot))
    return stage, Order(stage.needs(wanted), source.window.scaled(matter.VIEW_AREA, refiner.STRIDE))


def _render_shot(
    source: Source, shot: Shot, wanted: range, machine: Machine, painter: Painter, palette: Floats
) -> Iterator[Picture]:
    settings, window, place = shot.settings, source.window, machine.device.place
    canvas = window.scaled(CANVAS_AREA / settings.stroke**2, network.STRIDE)
    orders, stage, table = [Order(painter.needs(wanted), canvas)], None, None
    matted = painter.paints(wanted)
    if settings.mode != "global":
        stage, order = _matte_stage(source, shot.frames, matted, settings, machine)
        orders.append(order)
    if shot.ranking:
        table = Table.bake(settings.color, shot.ranking, palette, settings.color_strength, place)
    with ExitStack() as stack:
        pictures, views = stack.enter_context(feed(source, shot.frames, wanted, orders, machine))
        subjects = None
        mattes: Iterable[torch.Tensor | None] = [None] * len(wanted)
        if stage:
            made: Iterator[torch.Tensor]
            made = making = stage.run(views[1], matted)
            if place.type == "cpu":  # where neither stage keeps every core busy by itself
                made = stack.enter_context(machine.matting.ahead(making, 2))
            subjects, mattes = fork(made, matted.start, [matted, wanted])
        paints = painter.run(views[0], subjects, wanted, shot.colors, shot.frames.start)
        for paint, matte, picture in zip(paints, mattes, pictures, strict=True):
            pixels = torch.from_numpy(window.crop(picture)).to(place)
            blended = blend(pixels, paint, matte, table, settings.strength)
            window.crop(picture)[:] = blended.cpu().numpy()
            yield picture
