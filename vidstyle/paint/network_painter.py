"""The default painter: a fitted network, with strokes that travel with the scene."""

from collections.abc import Iterable, Iterator
from functools import partial

import torch
from torch import Tensor
from torch.nn import functional

from vidstyle.device import Device
from vidstyle.motion import Link, Tracked, resized
from vidstyle.paint.network import NOISE_STRIDE, PaintNetwork
from vidstyle.paint.noise import mixed_noise, noise_sheet
from vidstyle.paint.palette import Moments, matched, matching
from vidstyle.paint.relay import Relay
from vidstyle.paint.style import Style

NOISE_LEG, PAINT_LEG = 32, 8
PERSISTENCE = 0.75  # the share of the last frame's paint that stays, where it can be followed
MAX_BOOST = 0.8
LOST = 0.25  # trust under which a place counts as newly uncovered
MARGIN = 16  # mirrored around the canvas, or the network would draw a frame
BLACK, DARK = 0.015, 0.09  # between these levels of a frame's brightest part, the paint fades out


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
                yield _as_crisp(steady, fresh).mul_(_fade(frame.view))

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
        painted = self.network(*padded)[:, :, MARGIN:-MARGIN, MARGIN:-MARGIN]
        return painted.to(torch.float32, memory_format=torch.contiguous_format)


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


def _as_crisp(steady: Tensor, fresh: Tensor) -> Tensor:
    """Averaging frames weakens fine strokes. Give them back the contrast that fresh paint has."""
    size, both = steady.shape[2:], torch.cat([steady, fresh])
    grays = (both[:, :1] + both[:, 1:2] + both[:, 2:]) / 3
    detail = grays - resized(functional.avg_pool2d(grays, 4), size)
    patches = functional.avg_pool2d(detail.abs(), 8)
    has, wants = functional.avg_pool2d(patches, 5, 1, 2).split(1)
    boost = (wants / (has + 1e-4) - 1).clamp_(0, MAX_BOOST)
    return steady.add_(detail[:1] * resized(boost, size))


def _fade(view: Tensor) -> Tensor:
    brightest = functional.avg_pool2d(view[:, :, ::4, ::4], 4).amax()
    return ((brightest - BLACK) / (DARK - BLACK)).clamp(0, 1)
