"""Turn a film into a moving painting in which people stay recognizable."""

from importlib import import_module
from typing import TYPE_CHECKING

from vidstyle.errors import (
    DeviceError,
    FarmError,
    InputError,
    ModelError,
    OutputError,
    UsageError,
    VidstyleError,
)

if TYPE_CHECKING:
    from vidstyle.api.batches import Batch, Outcome, stylize_all
    from vidstyle.api.jobs import job_status, join_job, plan_job, work_job
    from vidstyle.api.previews import preview
    from vidstyle.api.renders import extract_matte, frames, stylize
    from vidstyle.api.setup import download_models
    from vidstyle.api.targets import Result
    from vidstyle.api.tools import export_luts, find_shots, fit_style
    from vidstyle.farm.status import Status

__all__ = [
    "Batch",
    "DeviceError",
    "FarmError",
    "InputError",
    "ModelError",
    "Outcome",
    "OutputError",
    "Result",
    "Status",
    "UsageError",
    "VidstyleError",
    "download_models",
    "export_luts",
    "extract_matte",
    "find_shots",
    "fit_style",
    "frames",
    "job_status",
    "join_job",
    "plan_job",
    "preview",
    "stylize",
    "stylize_all",
    "work_job",
]


def __getattr__(name: str) -> object:
    # The API loads FFmpeg and OpenCV, which `vidstyle --help` should not wait for.
    modules = "renders", "tools", "batches", "jobs", "previews", "setup"
    for module in modules if name in __all__ else ():
        if found := getattr(import_module(f"vidstyle.api.{module}"), name, None):
            return found
    raise AttributeError(f"module 'vidstyle' has no attribute {name!r}")
