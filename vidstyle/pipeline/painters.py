"""Makes each kind of painter from the bytes that a plan keeps for it."""

import io
from pathlib import Path

import numpy as np
import torch

from vidstyle.media.pixels import Picture
from vidstyle.paint.network_painter import NetworkPainter
from vidstyle.paint.optimize_painter import FilmOptimizer, StillOptimizer
from vidstyle.paint.painter import Painter
from vidstyle.paint.photo_painter import PhotoPainter
from vidstyle.paint.style import Style
from vidstyle.pipeline.machine import Machine
from vidstyle.settings import Settings


def painting_bytes(painting: Picture) -> bytes:
    np.save(file := io.BytesIO(), painting)
    return file.getvalue()


@torch.inference_mode(False)
@torch.no_grad()
def painter_from(data: bytes, settings: Settings, machine: Machine) -> Painter:
    if settings.painter == "photo":
        return PhotoPainter(data, settings, machine.device)
    if data.startswith(np.lib.format.MAGIC_PREFIX):
        return StillOptimizer(np.load(io.BytesIO(data)), machine.features, settings, machine.device)
    style = Style.from_bytes(data, Path("the plan's style"))
    if settings.painter == "optimize":
        return FilmOptimizer(style, machine.features, settings, machine.device)
    return NetworkPainter(style, settings, machine.device)
