"""Gets the style for some films: from the cache, or by fitting the painting to their frames."""

from collections.abc import Sequence

from vidstyle.media.reader import Picture
from vidstyle.paint import fit
from vidstyle.paint.style import Style
from vidstyle.pipeline.cache import cached_style
from vidstyle.pipeline.machine import Machine
from vidstyle.pipeline.source import FILM_SAMPLES, Source
from vidstyle.progress import Progress
from vidstyle.timeline import spread

MAX_SAMPLES = 4 * FILM_SAMPLES


def fitted_style(
    painting: Picture, sources: Sequence[Source], machine: Machine, progress: Progress
) -> Style:
    settings, share = machine.settings, max(MAX_SAMPLES // len(sources), 1)
    films = [one.samples[spread(range(len(one.samples)), share)] for one in sources]
    recipe = f"{fit.RECIPE} {settings.painter} {settings.effort} {settings.seed} {painting.shape}"
    ingredients = [memoryview(recipe.encode()), painting.data, *(one.data for one in films)]
    return cached_style(
        ingredients, lambda: fit.fit(painting, films, settings, machine.device, progress)
    )
