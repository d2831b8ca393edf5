"""The one render path. A frame is a pure function of the plan and its number."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack

import numpy as np
import torch

from vidstyle.color.space import Floats, ranked
from vidstyle.color.table import Table
from vidstyle.device import download
from vidstyle.matte import matter, refiner
from vidstyle.media.reader import Picture, Pictures
from vidstyle.motion import resized
from vidstyle.paint import network
from vidstyle.paint.painter import PAINTERS, Painter
from vidstyle.pipeline.composite import blend
from vidstyle.pipeline.feed import Order, feed
from vidstyle.pipeline.machine import Machine
from vidstyle.pipeline.plan import Plan, Shot
from vidstyle.pipeline.source import Source
from vidstyle.settings import CANVAS_AREA


@torch.inference_mode()
def render(plan: Plan, frames: range, machine: Machine) -> Pictures:
    """(H, W, 3) RGB for each of `frames`, which must lie in the plan's shots."""
    painter = PAINTERS[plan.settings.painter](plan.style, machine.device)
    palette = ranked(plan.style.painting)
    for shot in plan.shots:
        if wanted := _within(shot.frames, frames):
            yield from _render_shot(plan, shot, wanted, machine, painter, palette)


@torch.inference_mode()
def render_mattes(
    source: Source, shots: Sequence[range], frames: range, machine: Machine
) -> Pictures:
    """(H, W, 1) gray, white on the subject: the mattes that `render` blends with."""
    window = source.window
    for shot in shots:
        wanted = _within(shot, frames)
        stage, order = _matte_stage(source, shot, wanted, machine)
        with feed(source, shot, wanted, [order], machine) as (pictures, (views,)):
            for picture, matte in zip(pictures, stage.run(views, wanted), strict=True):
                gray = np.zeros_like(picture[..., :1])
                window.crop(gray)[:] = download(resized(matte, window.size[::-1]))[0]
                yield gray


def _within(shot: range, frames: range) -> range:
    """The part of `frames` that lies in a shot, counted from the shot's start."""
    return range(max(frames.start - shot.start, 0), min(frames.stop, shot.stop) - shot.start)


def _matte_stage(
    source: Source, shot: range, wanted: range, machine: Machine
) -> tuple[matter.Matter, Order]:
    assert machine.segmenter
    stage = matter.Matter(machine.segmenter, machine.settings, source.film.timeline.rate, len(shot))
    return stage, Order(stage.needs(wanted), source.window.scaled(matter.VIEW_AREA, refiner.STRIDE))


def _render_shot(
    plan: Plan, shot: Shot, wanted: range, machine: Machine, painter: Painter, palette: Floats
) -> Iterator[Picture]:
    settings, window, place = plan.settings, plan.source.window, machine.device.place
    canvas = window.scaled(CANVAS_AREA / settings.stroke**2, network.STRIDE)
    orders, stage, table = [Order(painter.needs(wanted), canvas)], None, None
    if settings.mode != "global":
        stage, order = _matte_stage(plan.source, shot.frames, wanted, machine)
        orders.append(order)
    if shot.ranking:
        table = Table.bake(settings.color, shot.ranking, palette, settings.color_strength, place)
    with ExitStack() as stack:
        fed = feed(plan.source, shot.frames, wanted, orders, machine)
        pictures, views = stack.enter_context(fed)
        paints = painter.run(views[0], wanted, shot.colors)
        mattes: Iterable[torch.Tensor | None] = [None] * len(wanted)
        if stage:
            mattes = made = stage.run(views[1], wanted)
            if place.type == "cpu":  # where neither stage keeps every core busy by itself
                mattes = stack.enter_context(machine.matting.ahead(made, 2))
        for paint, matte, picture in zip(paints, mattes, pictures, strict=True):
            pixels = torch.from_numpy(window.crop(picture)).to(place)
            blended = blend(pixels, paint, matte, table, settings.strength)
            window.crop(picture)[:] = blended.cpu().numpy()
            yield picture
