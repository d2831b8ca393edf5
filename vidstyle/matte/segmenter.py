"""The matte's networks, loaded and ready to run."""

from collections.abc import Sequence
from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import Tensor
from torch.nn import functional

from vidstyle import hub
from vidstyle.device import Device, Network
from vidstyle.matte.backbone import PATCH, Backbone
from vidstyle.matte.head import Head
from vidstyle.matte.refiner import Refiner
from vidstyle.motion import resized
from vidstyle.settings import CLASSES

TOKENS = 1000  # patches that the backbone sees of a picture
JOINED, DOUBTFUL, CERTAIN = 0.25, 0.8, 0.95
SPREAD_STEPS = 16  # of one patch each: how far certainty vouches for what is joined to it
WEIGHTS = Path(__file__).parent / "weights"


def _shipped(network: Network, name: str) -> Network:
    network.load_state_dict(load_file(WEIGHTS / f"{name}.safetensors"))
    return network


def without_doubtful_patches(chances: Tensor) -> Tensor:
    """A real subject is certain somewhere. Debris and blur that only resemble one never are."""
    joined = functional.max_pool2d(chances, 2) > JOINED
    peaks = functional.avg_pool2d(chances, 2)
    for _ in range(SPREAD_STEPS):
        peaks = functional.max_pool2d(peaks * joined, 5, 1, 2)
    belief = ((peaks - DOUBTFUL) / (CERTAIN - DOUBTFUL)).clamp(0, 1)
    return chances * resized(belief, chances.shape[2:])


class Segmenter:
    """Pictures are (N, 3, H, W) RGB and mattes (N, 1, H, W), all float32 in 0..1."""

    def __init__(self, device: Device, models: Path | None = None) -> None:
        self.device = device
        self.backbone = device.prepare(Backbone(hub.locate(hub.DINOV2, models)))
        self.head = device.prepare(_shipped(Head(), "head"))
        self.refiner = device.prepare(_shipped(Refiner(), "refiner"))

    def logits(self, pictures: Tensor) -> Tensor:
        """For the background and then each class, at the decoder's size."""
        height, width = pictures.shape[2:]
        scale = (TOKENS / (height * width)) ** 0.5
        size = PATCH * round(height * scale), PATCH * round(width * scale)
        pictures = self.device.for_network(resized(pictures, size))
        return self.head(self.backbone(pictures), pictures).float()

    def find(self, pictures: Tensor, keep: Sequence[str]) -> Tensor:
        """Rough mattes of the kept classes, at the decoder's size."""
        chances = self.logits(pictures).softmax(1)
        kept = torch.stack([chances[:, 1 + CLASSES.index(name)] for name in keep]).sum(0)
        return without_doubtful_patches(kept[:, None])

    def refine(self, pictures: Tensor, rough: Tensor) -> Tensor:
        precision = self.device.precision
        fine = self.refiner(pictures.to(precision), rough.to(precision)).float().sigmoid()
        # The refiner may move an outline, but not find a subject of its own in a bright lamp.
        nearby = functional.max_pool2d(functional.avg_pool2d(rough[:, :, ::2, ::2], 4), 3, 1, 1)
        return fine.mul_(resized((nearby / JOINED).clamp_(max=1), rough.shape[2:]))
