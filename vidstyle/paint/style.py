"""A fitted painting, and the .vstyle file that keeps it."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors import SafetensorError
from safetensors.torch import load, save
from torch import Tensor

from vidstyle.errors import InputError
from vidstyle.paint.network import PaintNetwork

FORMAT, VERSION = "vidstyle", "2"
MAX_BYTES = 64 * 2**20
MIN_PAINTING_SIDE = 16
_NETWORK = "network."


@dataclass(frozen=True, eq=False)
class Style:
    painting: NDArray[np.uint8]  # (H, W, 3) RGB; people take their palette from it
    weights: dict[str, Tensor]  # of a PaintNetwork, in float16
    seed: int
    underpainting: NDArray[np.int8]  # (H, W) levels to add where a frame is blank

    def to_bytes(self) -> bytes:
        tensors = {_NETWORK + name: weight.contiguous() for name, weight in self.weights.items()}
        tensors |= {"painting": torch.from_numpy(self.painting), "seed": torch.tensor(self.seed)}
        tensors["underpainting"] = torch.from_numpy(self.underpainting)
        # One key, as safetensors writes several in no fixed order.
        return save(tensors, {FORMAT: VERSION})

    @classmethod
    def load(cls, path: Path) -> "Style":
        try:
            with path.open("rb") as file:
                return cls.from_bytes(file.read(MAX_BYTES), path)
        except OSError as error:
            raise InputError(f"cannot read the style {path}: {error.strerror}") from error

    @classmethod
    def from_bytes(cls, data: bytes, path: Path) -> "Style":
        """`path` names it in messages."""
        unusable = InputError(
            f"{path} is not a whole .vstyle file: make it again with vidstyle fit"
        )
        try:
            tensors = load(data)
        except (SafetensorError, KeyError, ValueError) as error:
            raise unusable from error
        header = json.loads(data[8 : 8 + int.from_bytes(data[:8], "little")])
        version = (header.get("__metadata__") or {}).get(FORMAT)
        if version == "1":
            tensors["underpainting"] = torch.zeros(1, 1, dtype=torch.int8)
        elif version not in (VERSION, None):
            raise InputError(f"{path} is a version {version!r} style: upgrade vidstyle to read it")
        painting, seed, marks = (
            tensors.pop(name, torch.empty(0)) for name in ("painting", "seed", "underpainting")
        )
        weights = {name.removeprefix(_NETWORK): weight for name, weight in tensors.items()}
        parts = _is_painting(painting), _is_seed(seed), _is_sheet(marks), _fits_network(weights)
        if not (version and all(parts)):
            raise unusable
        return cls(painting.numpy(), weights, int(seed), marks.numpy())


def _is_painting(tensor: Tensor) -> bool:
    is_rgb = tensor.dtype == torch.uint8 and tensor.shape[2:] == (3,)
    return is_rgb and min(tensor.shape[:2]) >= MIN_PAINTING_SIDE


def _is_seed(tensor: Tensor) -> bool:
    return tensor.dtype == torch.int64 and not tensor.ndim and 0 <= int(tensor) < 2**32


def _is_sheet(tensor: Tensor) -> bool:
    return tensor.dtype == torch.int8 and tensor.ndim == 2 and tensor.numel() > 0


def _fits_network(weights: dict[str, Tensor]) -> bool:
    expected = {
        name: (one.shape, torch.float16) for name, one in PaintNetwork().state_dict().items()
    }
    found = {name: (one.shape, one.dtype) for name, one in weights.items()}
    return found == expected and all(one.isfinite().all() for one in weights.values())
