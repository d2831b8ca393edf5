"""Keeps fitted styles, so that each painting is fitted to a film only once."""

import hashlib
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

import platformdirs

from vidstyle.errors import InputError, OutputError
from vidstyle.media.output import Destination
from vidstyle.paint.style import Style

FOLDER_VARIABLE = "VIDSTYLE_CACHE"


def save_style(style: Style, destination: Destination) -> None:
    with destination.publishing() as (draft,):
        draft.write_bytes(style.to_bytes())


def cached_style(ingredients: Sequence[memoryview], fit: Callable[[], Style]) -> Style:
    """`ingredients` is everything that the fit depends on. A damaged entry is made again."""
    key = hashlib.sha256(b"".join(hashlib.sha256(one).digest() for one in ingredients)).hexdigest()
    folder = Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_path("vidstyle"))
    path = folder / "styles" / f"{key[:32]}.vstyle"
    with suppress(InputError):
        return Style.load(path)
    style = fit()
    with suppress(OutputError):  # a read-only home folder costs time, not the render
        save_style(style, Destination([path], overwrite=True))
    return style
