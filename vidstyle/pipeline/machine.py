"""The device, models and threads: what rendering a plan takes, but a plan does not hold."""

from dataclasses import dataclass, field

from vidstyle.device import Device, choose
from vidstyle.matte.segmenter import Segmenter
from vidstyle.settings import Settings
from vidstyle.streams import Worker


@dataclass(frozen=True)
class Machine:
    device: Device
    segmenter: Segmenter | None
    decoding: Worker = field(default_factory=Worker)
    matting: Worker = field(default_factory=Worker)

    @classmethod
    def start(cls, settings: Settings, segments: bool) -> "Machine":
        """Load now, so that a missing model is reported before a fit rather than after it."""
        device = choose(settings.device, settings.batch_size)
        return cls(device, Segmenter(device, settings.models) if segments else None)
