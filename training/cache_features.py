"""Run the frozen backbone once over varied views of the training set.

python training/cache_features.py DATA CACHE
"""

import sys
from pathlib import Path

import numpy as np
import torch
from labelled import Labelled
from tqdm import tqdm

from vidstyle import hub
from vidstyle.matte.backbone import CHANNELS, PATCH, Backbone

GRID = 24
SIDE = GRID * PATCH
PASSES = 3
FEATURE_STEPS = 24  # features are stored as int8, in steps of 1/24


@torch.inference_mode()
def main(data: Path, cache: Path) -> None:
    labelled = Labelled(data, seed=0)
    random = labelled.random
    sources = [(labelled.voc, name) for name in labelled.voc_ids]
    sources += [(labelled.street, name) for name in labelled.street_ids]
    backbone = Backbone(hub.locate(hub.DINOV2)).bfloat16()
    cache.mkdir(parents=True, exist_ok=True)
    shapes = {
        "features": ((GRID, GRID, CHANNELS), np.int8),
        "pictures": ((SIDE, SIDE, 3), np.uint8),
        "labels": ((SIDE, SIDE), np.uint8),
    }
    features, pictures, labels = (
        np.lib.format.open_memmap(
            cache / f"{name}.npy", "w+", kind, (PASSES * len(sources), *shape)
        )
        for name, (shape, kind) in shapes.items()
    )
    for index, (read, name) in enumerate(tqdm(sources * PASSES, mininterval=30)):
        plain = index < len(sources)
        zoom = random.uniform(0.95, 1.25) if plain else np.exp(random.uniform(-0.3, 0.75))
        example = labelled.crop(read(name), SIDE, zoom)
        if not plain and random.random() < 0.25:
            example = labelled.with_stranger(example)
        pictures[index] = example[0] if plain else labelled.filmed(example[0])
        labels[index] = example[1]
        batch = torch.from_numpy(pictures[index : index + 1]).permute(0, 3, 1, 2).bfloat16() / 255
        found = backbone(batch)[0].permute(1, 2, 0).float()
        features[index] = (found * FEATURE_STEPS).round().clamp(-127, 127).char().numpy()


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
