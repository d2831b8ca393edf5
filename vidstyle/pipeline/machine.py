"""The device and the loaded models: what rendering a plan takes, but a plan does not hold."""

from dataclasses import dataclass

from vidstyle.device import Device, choose
from vidstyle.matte.segmenter import Segmenter
from vidstyle.settings import Settings


@dataclass(frozen=True)
class Machine:
    settings: Settings
    device: Device
    segmenter: Segmenter | None

    @classmethod
    def start(cls, settings: Settings, segments: bool) -> "Machine":
        """Load now, so that a missing model is reported before a fit rather than after it."""
        device = choose(settings.device, settings.batch_size)
        return cls(settings, device, Segmenter(device, settings.models) if segments else None)
