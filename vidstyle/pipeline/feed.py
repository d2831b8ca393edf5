"""Reads a stretch of one shot once, and deals it out to the stages with its motion."""

from collections.abc import Generator, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from typing import Any, TypeVar

from vidstyle.media.frame import Frame
from vidstyle.media.pixels import Picture, Size
from vidstyle.media.reader import decode
from vidstyle.motion import FLOW_AREA, LOST, Field, Link, Tracked, Tracker
from vidstyle.pipeline.machine import Machine
from vidstyle.pipeline.source import Source
from vidstyle.streams import Worker, fork
from vidstyle.timeline import overlap

DEPTH = 12  # frames that a stage may run ahead, since the matte works in bursts

Item = TypeVar("Item")


@dataclass
class _Decoded:
    index: int
    frame: Frame | None  # not kept for a lead-in
    views: dict[Size, Picture]
    back: Field | None = None
    forth: Field | None = None


class Feed(ExitStack):
    """Stages place their orders, and then it starts. Frames count from the start of the shot."""

    def __init__(self, source: Source, shot: range, wanted: range, machine: Machine) -> None:
        super().__init__()
        self.source, self.shot, self.wanted, self.machine = source, shot, wanted, machine
        self.orders: list[tuple[range, Size]] = []
        self.branches: list[Iterator[_Decoded]] = []
        self.stages: list[tuple[Worker, Generator[Any, None, None], int]] = []
        self.results: list[Iterator[Any]] = []
        self.tracks = False

    def order(self, frames: range, size: Size, with_motion: bool = True) -> Iterator[Tracked]:
        self.orders.append((overlap(frames, range(len(self.shot))), size))
        self.tracks |= with_motion
        return self._tracked(len(self.orders), size)

    def later(
        self, worker: Worker, items: Generator[Item, None, None], depth: int = DEPTH
    ) -> Iterator[Item]:
        """Have a worker run a stage, once the feed starts. A stage comes after those it reads."""
        self.stages.append((worker, items, depth))
        return self._results_of(len(self.stages) - 1)

    def start(self) -> Iterator[Frame]:
        """The wanted frames."""
        spans = [self.wanted, *(frames for frames, _ in self.orders)]
        span = range(min(one.start for one in spans), max(one.stop for one in spans))
        decoded = self.enter_context(self.machine.decoding.ahead(self._decode(span), DEPTH))
        self.branches = fork(decoded, span.start, spans)
        for worker, items, depth in self.stages:
            self.results.append(self.enter_context(worker.ahead(items, depth)))
        return (one.frame for one in self.branches[0] if one.frame)

    def _results_of(self, stage: int) -> Iterator[Any]:
        yield from self.results[stage]

    def _tracked(self, branch: int, size: Size) -> Iterator[Tracked]:
        upload = self.machine.device.upload

        def link(field: Field | None) -> Link | None:
            return None if field is None else Link(*upload(field[None]).contiguous().split(2, 1))

        for one in self.branches[branch]:
            lost = 1.0 if one.forth is None else float((one.forth[::4, ::4, 2] < LOST).mean())
            view = upload(one.views[size][None])
            yield Tracked(one.index, view, link(one.back), link(one.forth), lost)

    def _decode(self, span: range) -> Generator[_Decoded, None, None]:
        window, tracker, held = self.source.window, Tracker(), None
        frames = decode(self.source.film, self.shot[span.start : span.stop])
        for index, frame in zip(span, frames, strict=True):
            sizes = {size for ordered, size in self.orders if index in ordered}
            views = {size: window.view(frame, size) for size in sizes}
            decoded = _Decoded(index, frame if index in self.wanted else None, views)
            if (
                self.tracks
                and (fields := tracker.step(window.view(frame, window.scaled(FLOW_AREA))))
                and held
            ):
                decoded.back, held.forth = fields
            if held:
                yield held
            held = decoded
        if held:
            yield held
