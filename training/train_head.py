"""Train the DeepLabv3+ head on cached backbone features.

python training/train_head.py CACHE OUT.safetensors
"""

import sys
from pathlib import Path

import numpy as np
import torch
from cache_features import FEATURE_STEPS
from labelled import IGNORED, PERSON
from loop import train
from torch import Tensor
from torch.nn import functional

from vidstyle.matte.head import Head

STEPS, BATCH, RATE = 6000, 8, 2e-3
WINDOW = 20  # patches; a random window of each view is free augmentation


def main(cache: Path, out: Path) -> None:
    torch.manual_seed(0)
    random = np.random.default_rng(0)
    arrays = [np.load(cache / f"{name}.npy", "r") for name in ("features", "pictures", "labels")]
    count, grid = arrays[0].shape[:2]
    head = Head().to(memory_format=torch.channels_last)

    def window(array: np.ndarray, index: int, top: int, left: int) -> np.ndarray:
        cell = array.shape[1] // grid
        return array[index, top * cell :, left * cell :][: WINDOW * cell, : WINDOW * cell]

    def loss() -> Tensor:
        picks = random.integers([count, grid - WINDOW + 1, grid - WINDOW + 1], size=(BATCH, 3))
        features, pictures, labels = (
            torch.from_numpy(np.stack([window(array, *pick) for pick in picks])) for array in arrays
        )
        features = features.permute(0, 3, 1, 2).bfloat16() / FEATURE_STEPS
        with torch.autocast("cpu"):
            logits = head(features, pictures.permute(0, 3, 1, 2) / 255).float()
        labels = functional.interpolate(labels[:, None], logits.shape[2:], mode="nearest-exact")
        labels, logs = labels[:, 0].long(), logits.log_softmax(1)
        # People matter most, and small ones as much as large: add each picture's soft overlap.
        found, truth = logs[:, PERSON].exp() * (labels != IGNORED), labels == PERSON
        both = (found * truth).sum((1, 2))
        overlap = (both + 20) / ((found + truth).sum((1, 2)) - both + 20)
        return functional.nll_loss(logs, labels, ignore_index=IGNORED) + (1 - overlap).mean()

    train(head, loss, STEPS, RATE, out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
