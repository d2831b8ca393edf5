"""Gets the style for some films: from the cache, or by fitting the painting to their frames."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from vidstyle.device import Device
from vidstyle.media.reader import Picture
from vidstyle.paint import fit
from vidstyle.paint.style import Style
from vidstyle.pipeline.cache import cached_style
from vidstyle.pipeline.plan import Shot
from vidstyle.pipeline.source import FILM_SAMPLES, Source
from vidstyle.progress import Progress
from vidstyle.settings import FIT, Settings
from vidstyle.timeline import spread

MAX_SAMPLES = 4 * FILM_SAMPLES


def fitted_style(
    painting: Picture,
    sources: Sequence[Source],
    settings: Settings,
    device: Device,
    progress: Progress,
) -> Style:
    share = max(MAX_SAMPLES // len(sources), 1)
    films = [one.samples[spread(range(len(one.samples)), share)] for one in sources]
    recipe = f"{fit.RECIPE} {_recipe(settings)} {painting.shape}"
    ingredients = [memoryview(recipe.encode()), painting.data, *(one.data for one in films)]
    return cached_style(ingredients, lambda: fit.fit(painting, films, settings, device, progress))


def shot_styles(
    shots: Sequence[Shot],
    models: Mapping[Path, Style | Picture],
    source: Source,
    device: Device,
    progress: Progress,
) -> dict[range, Style]:
    """The style of each shot that is painted, by its frames. Shots that can share a fit do."""
    fitted: dict[tuple[Path, str], Style] = {}

    def style_of(shot: Shot) -> Style:
        model, key = models[shot.style], (shot.style, _recipe(shot.settings))
        if isinstance(model, Style):
            return model
        if key not in fitted:
            fitted[key] = fitted_style(model, [source], shot.settings, device, progress)
        return fitted[key]

    return {shot.frames: style_of(shot) for shot in shots if shot.settings.strength}


def _recipe(settings: Settings) -> str:
    fields = Settings.model_fields.items()
    return settings.model_dump_json(include={name for name, one in fields if one.title == FIT})
