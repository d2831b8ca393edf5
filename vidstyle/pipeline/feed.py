"""Reads a stretch of one shot once, and deals it out to the stages with its motion."""

from collections.abc import Generator, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from vidstyle.media.frame import Frame
from vidstyle.media.pixels import Picture, Size
from vidstyle.media.reader import decode
from vidstyle.motion import FLOW_AREA, Field, Link, Tracked, Tracker
from vidstyle.pipeline.machine import Machine
from vidstyle.pipeline.source import Source
from vidstyle.streams import fork


@dataclass(frozen=True)
class Order:
    """What one stage wants: frames counted from the start of the shot, at a size."""

    frames: range
    size: Size


@dataclass
class _Decoded:
    index: int
    frame: Frame | None  # not kept for a lead-in
    views: dict[Size, Picture]
    back: Field | None = None
    forth: Field | None = None


@contextmanager
def feed(
    source: Source, shot: range, wanted: range, orders: Sequence[Order], machine: Machine
) -> Iterator[tuple[Iterator[Frame], list[Iterator[Tracked]]]]:
    """Yield the `wanted` frames, and the views for each order."""
    device, spans = machine.device, [wanted, *(order.frames for order in orders)]
    span = range(min(one.start for one in spans), max(one.stop for one in spans))

    def link(field: Field | None) -> Link | None:
        return None if field is None else Link(*device.upload(field[None]).contiguous().split(2, 1))

    def tracked(branch: Iterator[_Decoded], size: Size) -> Iterator[Tracked]:
        for one in branch:
            yield Tracked(
                one.index, device.upload(one.views[size][None]), link(one.back), link(one.forth)
            )

    with machine.decoding.ahead(_decode(source, shot, span, wanted, orders)) as decoded:
        whole, *branches = fork(decoded, span.start, spans)
        sizes = [order.size for order in orders]
        yield (
            (one.frame for one in whole if one.frame),
            list(map(tracked, branches, sizes)),
        )


def _decode(
    source: Source, shot: range, span: range, wanted: range, orders: Sequence[Order]
) -> Generator[_Decoded, None, None]:
    window, tracker, held = source.window, Tracker(), None
    flow_size = window.scaled(FLOW_AREA, 2)
    for index, frame in zip(span, decode(source.film, shot[span.start : span.stop]), strict=True):
        sizes = {order.size for order in orders if index in order.frames}
        views = {size: window.view(frame, size) for size in sizes}
        decoded = _Decoded(index, frame if index in wanted else None, views)
        fields = tracker.step(window.view(frame, flow_size))
        if held and fields:
            decoded.back, held.forth = fields
            yield held
        held = decoded
    if held:
        yield held
