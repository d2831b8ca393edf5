"""The one render path. A frame is a pure function of the plan and its number."""

from collections.abc import Generator
from contextlib import ExitStack, closing
from threading import Event

from vidstyle.crew import hands
from vidstyle.media.reader import read
from vidstyle.pipeline.plan import Plan
from vidstyle.pipeline.wish import Rendered, Wish
from vidstyle.settings import Settings
from vidstyle.streams import BLENDING, Worker
from vidstyle.timeline import overlap


def render(
    plan: Plan, frames: range, wish: Wish, settings: Settings
) -> Generator[Rendered, None, None]:
    """`frames` must lie in the plan's shots. `settings` are the machine's."""
    stop = Event()  # for a frame that takes long, when nobody waits for it any more
    with Worker(BLENDING).ahead(_render(plan, frames, wish, settings, stop), 3 + hands()) as made:
        try:
            yield from made
        finally:
            stop.set()


def _render(
    plan: Plan, frames: range, wish: Wish, settings: Settings, stop: Event
) -> Generator[Rendered, None, None]:
    with ExitStack() as stack:
        studio = None
        for shot in plan.shots:
            if not (wanted := overlap(shot.frames, frames)):
                continue
            if wish.picture and not (shot.style or wish.matte):
                pictures = read(plan.source.film, wanted, wish.picture, wish.halvings)
                yield from map(Rendered, pictures)
                continue
            from vidstyle.pipeline.studio import Studio  # passing pictures through needs no torch

            studio = studio or stack.enter_context(closing(Studio(plan, wish, settings, stop)))
            own = range(wanted.start - shot.start, wanted.stop - shot.start)
            yield from studio.render(shot, own)
