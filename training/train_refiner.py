"""Train the refiner to restore true outlines from ones spoiled as segmentation and flow spoil them.

python training/train_refiner.py DATA OUT.safetensors
"""

import sys
from pathlib import Path

import cv2
import numpy as np
import torch
from labelled import IGNORED, PERSON, Example, Labelled
from loop import train
from torch import Tensor
from torch.nn import functional

from vidstyle.matte.refiner import Refiner

STEPS, BATCH, RATE = 14000, 12, 4e-3
SCENE, SIDE = 320, 112
SCENES, NEW_SCENES = 400, 2  # making a scene costs more than learning from it, so keep a pool


def scene(labelled: Labelled) -> Example:
    """A picture, and a mask of one class in it that has an outline."""
    random = labelled.random
    while True:
        kind = random.choice(["street", "voc", "pasted"], p=[0.3, 0.45, 0.25])
        if kind == "street":
            example = labelled.street(random.choice(labelled.street_ids))
            example = labelled.crop(example, SCENE, np.exp(random.uniform(-0.9, 0.6)))
        else:
            example = labelled.voc(random.choice(labelled.voc_ids))
            example = labelled.crop(example, SCENE, np.exp(random.uniform(-0.3, 0.7)))
        picture, labels = labelled.with_stranger(example) if kind == "pasted" else example
        present = [one for one in np.unique(labels) if one not in (0, IGNORED)]
        if PERSON in present or (present and random.random() < 0.35):
            subject = labels == (PERSON if PERSON in present else random.choice(present))
            if 0.003 < subject.mean() < 0.95:
                mask = np.where(labels == IGNORED, IGNORED, subject).astype(np.uint8)
                return labelled.filmed(picture), mask


def spoiled(mask: np.ndarray, random: np.random.Generator) -> np.ndarray:
    def field(cells: int, channels: int) -> np.ndarray:
        values = random.standard_normal((cells, cells, channels), np.float32)
        return cv2.resize(values, (SIDE, SIDE), interpolation=cv2.INTER_CUBIC)

    def carried() -> np.ndarray:
        grid = np.indices((SIDE, SIDE), np.float32)[::-1].transpose(1, 2, 0)
        places = grid + field(random.integers(3, 9), 2) * reach
        return cv2.remap(subject, places, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)

    reach = float(np.exp(random.uniform(np.log(0.7), np.log(6))))
    subject = (mask == 1).astype(np.float32)
    soft = cv2.GaussianBlur(carried(), (0, 0), random.uniform(1.5, 4.5))
    soft = soft.clip(1e-3, 1 - 1e-3)
    bias = random.normal(0.2, 0.4) + field(8, 1) * random.uniform(0, 1)
    rough = 1 / (1 + np.exp(-(np.log(soft / (1 - soft)) + bias) * random.uniform(0.6, 2)))
    if random.random() < 0.4:  # between two keyframes, the rough matte is a mix of both
        rough += (cv2.GaussianBlur(carried(), (0, 0), 2) - rough) * random.uniform(0.2, 0.5)
    return rough.astype(np.float32)


def crop(example: Example, random: np.random.Generator) -> tuple[np.ndarray, ...]:
    picture, mask = example
    subject = mask[::4, ::4] == 1
    rim = np.argwhere(subject[1:, 1:] != subject[:-1, :-1]) * 4
    anywhere = not len(rim) or random.random() < 0.12
    center = random.integers(SCENE, size=2) if anywhere else random.choice(rim)
    top, left = np.clip(center + random.integers(-30, 30, 2) - SIDE // 2, 0, SCENE - SIDE)
    picture, mask = (one[top : top + SIDE, left : left + SIDE] for one in example)
    return picture, mask, spoiled(mask, random)


def main(data: Path, out: Path) -> None:
    torch.manual_seed(0)
    labelled = Labelled(data, seed=1)
    random = labelled.random
    pool = [scene(labelled) for _ in range(SCENES)]
    refiner = Refiner().to(memory_format=torch.channels_last)

    def loss() -> Tensor:
        pool[:] = pool[NEW_SCENES:] + [scene(labelled) for _ in range(NEW_SCENES)]
        crops = [crop(pool[index], random) for index in random.integers(SCENES, size=BATCH)]
        pictures, masks, rough = (torch.from_numpy(np.stack(p)) for p in zip(*crops, strict=True))
        with torch.autocast("cpu"):
            logits = refiner(pictures.permute(0, 3, 1, 2) / 255, rough[:, None])[:, 0].float()
        truth, known = (masks == 1).float(), (masks != IGNORED).float()
        return functional.binary_cross_entropy_with_logits(logits, truth, known)

    train(refiner, loss, STEPS, RATE, out)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
