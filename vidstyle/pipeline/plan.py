"""Decides everything that a frame depends on, in a way that no range can change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import numpy as np
import torch

from vidstyle.color.space import Ranking
from vidstyle.color.table import shot_ranking
from vidstyle.device import download
from vidstyle.media.reader import Picture
from vidstyle.motion import resized
from vidstyle.paint.palette import Moments
from vidstyle.paint.style import Style
from vidstyle.pipeline.looks import Looks
from vidstyle.pipeline.machine import Machine
from vidstyle.pipeline.source import Source
from vidstyle.progress import Progress, counted
from vidstyle.settings import Settings
from vidstyle.timeline import spread

SAMPLE_AREA = 600 * 338
FRAMES_A_SAMPLE, MAX_SHOT_SAMPLES = 24, 6


@dataclass(frozen=True)
class Shot:
    frames: range
    style: Path  # a painting or a .vstyle
    settings: Settings
    colors: Moments  # as the painter is to take them
    ranking: Ranking | None  # the CDF for the subject's colors; None leaves them alone


@dataclass(frozen=True)
class Plan:
    source: Source
    shots: Sequence[Shot]  # only those that the planned range lies in
    styles: Mapping[range, Style]  # by a shot's frames; a shot at strength 0 has none


def measure_shots(
    source: Source, frames: range, style: Path, looks: Looks, machine: Machine, progress: Progress
) -> list[Shot]:
    size = source.window.scaled(SAMPLE_AREA, 2)
    film_colors = Moments.of(source.samples)
    spans = source.shots(frames, progress)
    picks = [
        spread(span, min(2 + len(span) // FRAMES_A_SAMPLE, MAX_SHOT_SAMPLES)) for span in spans
    ]
    views = source.views([number for numbers in picks for number in numbers], size)
    shots = []
    for span, numbers in counted(
        zip(spans, picks, strict=True), "Measuring shots", len(spans), progress
    ):
        samples, settings = np.stack(list(islice(views, len(numbers)))), looks.settings_for(span)
        colors = Moments.of(samples).within(film_colors)
        ranking = _ranking(samples, settings, machine)
        shots.append(Shot(span, looks.style_for(span, style), settings, colors, ranking))
    return shots


@torch.inference_mode()
def _ranking(samples: Picture, settings: Settings, machine: Machine) -> Ranking | None:
    if not settings.recolors:
        return None
    if settings.color == "paper":
        return shot_ranking(samples)
    assert machine.segmenter
    batches = machine.device.upload(samples).split(machine.device.batch_size)
    mattes = torch.cat([machine.segmenter.find(batch, settings.keep) for batch in batches])
    return shot_ranking(samples, download(resized(mattes, samples.shape[1:3])))
