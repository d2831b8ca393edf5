"""The two ways for a subject to take on a palette. Each maps (..., 3) RGB in 0..1 to the same."""

import numpy as np

from vidstyle.color.space import Floats, Ranking, lab_from_rgb, project, rgb_from_lab

BANDS = 32
RANK_BLUR = 0.12  # of the CDF, over which the palette is averaged
PLACE_BLUR = 0.35  # of lαβ, likewise for the CDF, so that a flat subject cannot make it steep
TONE_PULL, MAX_TONE_SHIFT = 0.35, 0.45  # the limit is a gain of 1.3, so a night stays a night
OWN_COLOR = 0.7
TINT_PULL, MAX_TINT = 1.6, 0.5
SKIN_HUE = np.array([0.96, 0.28])  # in α and β: yellow with some red, at every depth of skin
SKIN_SHARE = 0.28  # of its own chroma, the most by which the color of skin is moved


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
    shift = _sparing_skin(shift, chroma)
    moved = rgb_from_lab(lab + np.concatenate([tone_shift, shift], -1))
    # Colors under the logarithm's floor are not lifted to it, so black stays black.
    return colors + (moved - rgb_from_lab(lab)) * np.minimum(colors.max(-1, keepdims=True) * 50, 1)


def _sparing_skin(shift: Floats, chroma: Floats) -> Floats:
    """Skin of every depth shares a hue. It bears more or less of it, but dies if it turns green."""
    warmth = chroma @ SKIN_HUE
    greenness = np.logaddexp(0, -(chroma[..., 1] + 0.02) * 50) / 50
    # A wide ramp, since a steep one would turn chroma noise into blotches.
    ramp = np.clip((warmth - 6 * greenness + 0.15) / 0.25, 0, 1)[..., None]
    is_skin = ramp * ramp * (3 - 2 * ramp)
    richer = SKIN_SHARE * np.tanh(shift @ SKIN_HUE / 0.15)[..., None]
    # Red against green is what makes a face look alive, and it is a small part of the chroma.
    borne = chroma * richer * [1, 0.8] + _limited(shift, 0.006) * [1, 0.3]
    return shift + is_skin * (borne - shift)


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
