"""Speed on a CUDA GPU, and how far its pictures are from the CPU's. Targets are for an H100."""

import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from common import Figure, vidstyle
from footage import FRAMES, FULL_HD, PAINTING, enlarged

from vidstyle import frames

LENGTH = 5 * FRAMES


def measure(work: Path) -> Iterator[Figure]:
    if not torch.cuda.is_available():
        print("Skipped gpu: there is no CUDA device.")
        return
    film, style = enlarged(work / "1080p.mp4", FULL_HD, LENGTH), work / "starry.vstyle"
    yield Figure(
        "GPU, standard fit: seconds",
        vidstyle("fit", film, "--style", PAINTING, "-o", style)[0],
        at_most=10,
    )
    for flags in [], ["--hardware"]:
        seconds, _ = vidstyle(film, "--style", style, *flags, "-yo", work / "out.mp4")
        yield Figure(
            f"GPU, 1080p {' '.join(flags)}: frames a second", LENGTH / seconds, at_least=150
        )
    made = frames(film, style)
    next(made)
    began, count = time.perf_counter(), sum(1 for _ in made)
    yield Figure(
        "GPU, 1080p without encoding: frames a second", count / (time.perf_counter() - began)
    )
    gpu, cpu = (np.stack(list(frames(film, style, end=23, device=one))) for one in ("cuda", "cpu"))
    yield Figure(
        "GPU against CPU: mean difference in levels",
        np.abs(gpu.astype(int) - cpu).mean(),
        at_most=2,
    )
