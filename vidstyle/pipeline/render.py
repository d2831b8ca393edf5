"""The one render path. A frame is a pure function of the plan and its number."""

from collections.abc import Generator, Iterable, Iterator
from contextlib import ExitStack, closing
from dataclasses import dataclass
from threading import Event
from typing import NamedTuple

from vidstyle.crew import hands
from vidstyle.media.frame import PLAIN, Form
from vidstyle.media.pixels import Picture
from vidstyle.media.reader import read
from vidstyle.pipeline.plan import Plan
from vidstyle.progress import Progress, silent
from vidstyle.settings import Settings
from vidstyle.streams import BLENDING, Worker
from vidstyle.timeline import overlap


@dataclass(frozen=True)
class Wish:
    """What is wanted of each frame."""

    picture: Form | None = PLAIN
    matte: bool = False
    halvings: int = 0  # for a proxy
    progress: Progress = silent  # for a frame that takes long


class Rendered(NamedTuple):
    picture: Picture | None
    matte: Picture | None = None  # (H, W, 1) bytes, white on what is kept
    snapshots: tuple[Picture, ...] = ()


def pictures_of(frames: Iterable[Rendered]) -> Iterator[Picture]:
    return (one.picture for one in frames if one.picture is not None)


def render(
    plan: Plan, frames: range, wish: Wish, settings: Settings
) -> Generator[Rendered, None, None]:
    """`frames` must lie in the plan's shots. `settings` are the machine's."""
    stop = Event()  # for a frame that takes long, when nobody waits for it any more
    with Worker(BLENDING).ahead(_render(plan, frames, wish, settings, stop), 4 * hands()) as made:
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
