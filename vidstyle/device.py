"""Where tensors live, at what precision, and how pictures get there and back."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from itertools import groupby
from typing import TypeVar

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.nn import functional

from vidstyle.errors import UsageError

Item = TypeVar("Item")
Network = TypeVar("Network", bound=nn.Module)


@dataclass(frozen=True)
class Device:
    place: torch.device
    precision: torch.dtype  # of networks; pictures between the stages are float32
    batch_size: int

    def prepare(self, network: Network) -> Network:
        """Make a network ready for inference."""
        network.eval().requires_grad_(False).to(self.place, self.precision)
        return network.to(memory_format=torch.channels_last)

    def autocast(self) -> AbstractContextManager[object]:
        """For training, which keeps its weights in float32."""
        reduced = self.precision != torch.float32
        return torch.autocast(self.place.type, self.precision) if reduced else nullcontext()

    def upload(self, arrays: NDArray[np.generic]) -> Tensor:
        """(N, H, W, C) to (N, C, H, W) in channels-last layout. Bytes become 0..1."""
        return as_unit(torch.from_numpy(arrays).to(self.place).permute(0, 3, 1, 2))

    def in_batches(
        self, run: Callable[..., Tensor], jobs: Iterable[tuple[int, Item, Sequence[Tensor]]]
    ) -> Iterator[tuple[Item, Tensor]]:
        """For each job of (number, item, inputs), yield the item and `run(*inputs)`.

        A job's number fixes its place in a batch that is always full, so its result is the same,
        bit for bit, whichever other jobs there are.
        """
        size = self.batch_size
        for _, group in groupby(jobs, lambda job: job[0] // size):
            numbers, items, inputs = zip(*group, strict=True)
            slots = dict(zip((number % size for number in numbers), inputs, strict=True))
            filled = (slots.get(slot, inputs[0]) for slot in range(size))
            results = run(*map(torch.cat, zip(*filled, strict=True))).split(1)
            yield from zip(items, (results[slot] for slot in slots), strict=True)

    def for_network(self, maps: Tensor) -> Tensor:
        return maps.to(self.precision, memory_format=torch.channels_last)


def to_bytes(pictures: Tensor) -> Tensor:
    return pictures.mul(255).add_(0.5).clamp_(0, 255).to(torch.uint8)


def as_unit(pixels: Tensor) -> Tensor:
    """Bytes become float32 in 0..1."""
    return pixels.float().div_(255) if pixels.dtype == torch.uint8 else pixels


def in_type_of(pixels: Tensor, values: Tensor) -> Tensor:
    return to_bytes(values) if pixels.dtype == torch.uint8 else values


def scaled_bytes(maps: Tensor, size: tuple[int, ...], mode: str) -> Tensor:
    """(1, C, h, w) in 0..1 to (H, W, C) bytes."""
    # Only a CPU can resize bytes, and it does so ten times as fast as floats.
    if maps.is_cpu:
        maps = to_bytes(maps).contiguous(memory_format=torch.channels_last)
    result = functional.interpolate(maps, size, mode=mode, antialias=size[0] < maps.shape[2])
    return (result if maps.is_cpu else to_bytes(result))[0].permute(1, 2, 0)


def download(pictures: Tensor) -> NDArray[np.uint8]:
    """(N, C, H, W) in 0..1 to (N, H, W, C) bytes."""
    return to_bytes(pictures).permute(0, 2, 3, 1).contiguous().cpu().numpy()


def choose(name: str = "auto", batch_size: int | None = None) -> Device:
    """`name` is auto, cpu, mps, cuda or cuda:N."""
    gpus = [f"cuda:{index}" for index in range(torch.cuda.device_count())]
    present = ["cuda", *gpus] if torch.cuda.is_available() else []
    present += ["mps", "cpu"] if torch.backends.mps.is_available() else ["cpu"]
    if name != "auto" and name not in present:
        raise UsageError(f"this machine has no device {name}: use auto, {', '.join(present)}")
    place = torch.device(present[0] if name == "auto" else name)
    # A CPU is fastest while one frame's activations fit in its cache.
    return Device(place, _fastest_precision(place), batch_size or (1 if place.type == "cpu" else 8))


def _fastest_precision(place: torch.device) -> torch.dtype:
    if place.type == "cuda":
        return (
            torch.bfloat16 if torch.cuda.get_device_capability(place) >= (8, 0) else torch.float32
        )
    # Without these instructions bfloat16 is emulated, and several times slower than float32.
    native = torch.cpu._is_avx512_bf16_supported() and torch.ops.mkldnn._is_mkldnn_bf16_supported()
    return torch.bfloat16 if place.type == "cpu" and native else torch.float32
