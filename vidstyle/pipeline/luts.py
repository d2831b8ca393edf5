"""Each shot's color transfer, as a file for a grading program."""

from vidstyle.color import rules
from vidstyle.color.cube import cube_text, lattice
from vidstyle.color.space import ranked
from vidstyle.media.reader import Picture
from vidstyle.paint.style import Style
from vidstyle.pipeline.plan import Shot


def shot_cube(shot: Shot, style: Style | Picture) -> str:
    """What a render does to the subject in this shot. It needs no fit."""
    colors, settings = lattice(), shot.settings
    if shot.ranking:
        rule = rules.paper if settings.color == "paper" else rules.harmonize
        palette = ranked(style.painting if isinstance(style, Style) else style)
        change = settings.color_strength * (rule(colors, shot.ranking, palette) - colors)
        colors += settings.strength * ((colors + change).clip(0, 1) - colors)
    return cube_text(f"vidstyle, frames {shot.frames[0]} to {shot.frames[-1]}", colors)
