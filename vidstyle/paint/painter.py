"""What the pipeline asks of a painting algorithm."""

from collections.abc import Callable, Iterable, Iterator
from typing import Protocol

from torch import Tensor

from vidstyle.device import Device
from vidstyle.moments import Moments
from vidstyle.motion import Tracked
from vidstyle.paint.network_painter import NetworkPainter
from vidstyle.paint.style import Style
from vidstyle.settings import Settings


class Painter(Protocol):
    """Frames are counted from the start of a shot. A frame's paint must not depend on `wanted`."""

    def paints(self, wanted: range) -> range:
        """The frames whose mattes must be known to paint `wanted`."""

    def needs(self, wanted: range) -> range:
        """The frames that must be seen to paint `wanted`."""

    def run(
        self,
        frames: Iterable[Tracked],
        mattes: Iterator[Tensor] | None,
        wanted: range,
        colors: Moments,
        start: int,
    ) -> Iterator[Tensor]:
        """(1, 3, H, W) RGB in 0..1 for each wanted frame.

        `colors` and `start`, a frame of the film, are the shot's. Without mattes it has no subject.
        """


PAINTERS: dict[str, Callable[[Style, Settings, Device], Painter]] = {"network": NetworkPainter}
