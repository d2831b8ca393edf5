"""The two ways for a subject to take on a palette. Each maps (..., 3) RGB in 0..1 to the same."""

import numpy as np

from vidstyle.color.space import Floats, Ranking, lab_from_rgb, project, rgb_from_lab

BANDS = 32
RANK_BLUR = 0.18  # of the CDF, over which the palette is averaged
PLACE_BLUR = 0.35  # of lαβ, likewise for the CDF, so that a flat subject cannot make it steep
TONE_PULL, MAX_TONE_SHIFT = 0.35, 0.45  # the limit is a gain of 1.3, so a night stays a night
OWN_COLOR = 0.8
TINT_PULL, MAX_TINT = 0.55, 0.26
SKIN_HUE = 0.3  # radians from yellow toward red, at every depth of skin
SKIN_SHARE = 0.33  # of its own chroma, the most by which the color of skin is moved


def paper(colors: Floats, ranking: Ranking, palette: Floats) -> Floats:
    """Each color becomes the painting's pixel at the same place in the CDF."""
    places = project(lab_from_rgb(colors), ranking.axis)
    # The margin keeps a color's own place, give or take the last bit, among those not above it.
    not_above = np.searchsorted(ranking.places, places + 1e-11)
    index = -(-not_above * len(palette) // len(ranking.places)) - 1
    return palette[np.maximum(index, 0)]


def harmonize(colors: Floats, ranking: Ranking, palette: Floats) -> Floats:
    """Light the subject with the painting's color at the same place in the CDF.

    A shift in lαβ is a gain in LMS, as colored light is, so shading and detail survive.
    """
    lab = lab_from_rgb(colors)
    tone, tint = _light(project(lab, ranking.axis), ranking, palette)
    tone_shift = _limited(TONE_PULL * (tone - lab[..., :1]), MAX_TONE_SHIFT)
    chroma = lab[..., 1:]
    shift = _limited(TINT_PULL * tint, MAX_TINT) - (1 - OWN_COLOR) * chroma
    amount = np.linalg.norm(chroma, axis=-1, keepdims=True)
    hue = np.arctan2(chroma[..., 1:], chroma[..., :1])
    is_skin = np.exp(-(((hue - SKIN_HUE) / 1.1) ** 4)) * np.tanh(amount / 0.05) ** 2
    shift += is_skin * (_limited(shift, SKIN_SHARE * amount + 0.01) - shift)
    moved = rgb_from_lab(lab + np.concatenate([tone_shift, shift], -1))
    # Colors under the logarithm's floor are not lifted to it, so black stays black.
    return colors + (moved - rgb_from_lab(lab)) * np.minimum(colors.max(-1, keepdims=True) * 50, 1)


def _light(places: Floats, ranking: Ranking, palette: Floats) -> tuple[Floats, Floats]:
    """At each place on the axis, the lightness and the chroma of the palette."""
    middles = (np.arange(BANDS) + 0.5) / BANDS
    bands = lab_from_rgb(np.stack([band.mean(0) for band in np.array_split(palette, BANDS)]))
    quantiles = np.quantile(ranking.places, middles)
    steps = np.linspace(places.min(), places.max(), 256)
    cdf = (0.5 + 0.5 * np.tanh((steps[:, None] - quantiles) / PLACE_BLUR)).mean(1)
    weights = np.exp(-0.5 * ((cdf[:, None] - middles) / RANK_BLUR) ** 2)
    curves = weights @ bands / weights.sum(1, keepdims=True)
    light = np.stack([np.interp(places, steps, curve) for curve in curves.T], -1)
    return light[..., :1], light[..., 1:]


def _limited(vectors: Floats, limit: Floats | float) -> Floats:
    length = np.linalg.norm(vectors, axis=-1, keepdims=True) + 1e-9
    return vectors * (limit * np.tanh(length / limit) / length)
