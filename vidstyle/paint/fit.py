"""Fits the network to one painting, on frames of the films that it is meant for."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from numpy.typing import NDArray
from safetensors.torch import load_file

from vidstyle import hub
from vidstyle.device import Device
from vidstyle.moments import Moments
from vidstyle.paint.features import Features
from vidstyle.paint.lesson import Exercise, Lesson
from vidstyle.paint.network import PaintNetwork
from vidstyle.paint.optimizer import Optimizer
from vidstyle.paint.style import Style
from vidstyle.progress import Progress, counted
from vidstyle.replay import forget_graphs, replayed
from vidstyle.settings import Settings

RECIPE = 2  # raise this when a change to the fit should retire cached styles
START = Path(__file__).parent / "weights" / "start.safetensors"
STEPS = {"draft": 200, "standard": 1500, "high": 8000}
PACE = 1.0
WARM_UP = 8


def fit(
    painting: NDArray[np.uint8],
    films: Sequence[NDArray[np.uint8]],
    settings: Settings,
    device: Device,
    progress: Progress,
) -> Style:
    """`films` holds (N, H, W, 3) RGB samples of each film, at the canvas's size."""
    features = device.prepare(Features(hub.locate(hub.RESNET18, settings.models, progress)))
    frames = [
        (sample, Moments.of(sample).within(film_colors))
        for samples, film_colors in zip(films, map(Moments.of, films), strict=True)
        for sample in samples
    ]
    lesson = Lesson(painting, frames, features, device, settings.seed, settings.balance)
    network = PaintNetwork()
    network.load_state_dict(load_file(START))
    network.to(device.place, memory_format=torch.channels_last)  # type: ignore[call-overload]
    optimizer = Optimizer(network.parameters(), network.hidden_kernels(), device.precision)
    steps = STEPS[settings.effort]

    @replayed
    def learn(exercise: Exercise, rates: tuple[float, float]) -> None:
        optimizer.step(lesson.loss(network, exercise), rates)

    with torch.backends.cudnn.flags(enabled=True, deterministic=True):
        for step in counted(range(steps), "Fitting the painting", steps, progress):
            pace = PACE * min((step + 1) / WARM_UP, 1 - step / steps)
            learn(lesson.exercise(), optimizer.next_rates(pace))
    forget_graphs()
    weights = {name: one.half().cpu().numpy() for name, one in network.state_dict().items()}
    return Style(painting, weights, settings.seed, lesson.underpainting)
