"""Turn a film into a moving painting in which people stay recognizable."""

from typing import TYPE_CHECKING

from vidstyle.errors import InputError, ModelError, OutputError, UsageError, VidstyleError

if TYPE_CHECKING:
    from vidstyle.pipeline.jobs import (
        Result,
        export_luts,
        extract_matte,
        find_shots,
        fit_style,
        stylize,
    )

__all__ = [
    "InputError",
    "ModelError",
    "OutputError",
    "Result",
    "UsageError",
    "VidstyleError",
    "export_luts",
    "extract_matte",
    "find_shots",
    "fit_style",
    "stylize",
]


def __getattr__(name: str) -> object:
    # The jobs load FFmpeg and OpenCV, which `vidstyle --help` should not wait for.
    if name not in __all__:
        raise AttributeError(f"module 'vidstyle' has no attribute {name!r}")
    from vidstyle.pipeline import jobs

    return getattr(jobs, name)
