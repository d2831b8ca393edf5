"""The default painter: a fitted network, with strokes that travel with the scene."""

from collections.abc import Iterable, Iterator
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from vidstyle.device import Device
from vidstyle.motion import Link, Tracked, resized
from vidstyle.paint.finish import as_crisp, fade, without_screen
from vidstyle.paint.network import NOISE_STRIDE, PaintNetwork
from vidstyle.paint.noise import mixed_noise, noise_sheet
from vidstyle.paint.palette import Moments, matched, matching
from vidstyle.paint.relay import Relay
from vidstyle.paint.style import Style

NOISE_LEG, PAINT_LEG = 32, 8
PERSISTENCE = 0.75  # the share of the last frame's paint that stays, where it can be followed
LOST = 0.25  # trust under which a place counts as newly uncovered
MARGIN = 32  # mirrored around the canvas, or the network would draw a frame


class NetworkPainter:
    def __init__(self, style: Style, device: Device) -> None:
        self.device = device
        network = PaintNetwork()
        network.load_state_dict(style.weights)
        self.network = device.prepare(network)
        self.sheet = noise_sheet(style.seed).to(device.place)
        self.colors = Moments.of(style.painting)

    def needs(self, wanted: range) -> range:
        return range(
            Relay(NOISE_LEG).start_for(Relay(PAINT_LEG).start_for(wanted.start)), wanted.stop
        )

    def run(self, frames: Iterable[Tracked], wanted: range, colors: Moments) -> Iterator[Tensor]:
        paint = partial(self._paint, matching(colors, self.colors).to(self.device.place))
        relay = Relay(PAINT_LEG)
        jobs = self._with_noise(frames, relay.start_for(wanted.start))
        for frame, fresh in self.device.in_batches(paint, jobs):
            lanes, weight = relay.step(frame.index, fresh, partial(_carry_paint, frame.back, fresh))
            if frame.index in wanted:
                steady = torch.lerp(lanes[:1], lanes[1:], weight)
                yield as_crisp(steady, fresh).mul_(fade(frame.view))

    def _with_noise(
        self, frames: Iterable[Tracked], first: int
    ) -> Iterator[tuple[int, Tracked, list[Tensor]]]:
        relay = Relay(NOISE_LEG)
        for frame in frames:
            still = frame.view.new_zeros(
                1, 2, *(side // NOISE_STRIDE for side in frame.view.shape[2:])
            )
            offsets, weight = relay.step(frame.index, still, partial(_carry_offsets, frame.back))
            if frame.index >= first:
                yield frame.index, frame, [frame.view, mixed_noise(self.sheet, offsets, weight)]

    def _paint(self, affine: Tensor, views: Tensor, noise: Tensor) -> Tensor:
        inputs = (matched(views, affine), MARGIN), (noise, MARGIN // NOISE_STRIDE)
        padded = (
            functional.pad(self.device.for_network(maps), [by] * 4, "reflect")
            for maps, by in inputs
        )
        painted = self.network(*padded).to(torch.float32, memory_format=torch.contiguous_format)
        kept = slice(MARGIN - 2, 2 - MARGIN)
        return without_screen(painted[:, :, kept, kept])


def _carry_offsets(back: Link | None, offsets: Tensor) -> Tensor:
    assert back is not None
    size = offsets.shape[2:]
    carried = back.pull(offsets) + resized(back.shift, size)
    # What a passer-by uncovers moves with the scene. Their own offsets would leave streaks.
    usual = carried[:, :, ::8, ::8].flatten(2).median(2).values[..., None, None]
    return torch.where(resized(back.trust, size) < LOST, usual, carried)


def _carry_paint(back: Link | None, fresh: Tensor, lanes: Tensor) -> Tensor:
    assert back is not None
    kept = resized(back.trust * PERSISTENCE, fresh.shape[2:])
    return torch.lerp(fresh, back.pull(lanes, "bicubic"), kept)
