"""Flags that commands share. Those for settings are made from the settings themselves."""

import inspect
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from vidstyle.settings import FILE_SETTINGS, MACHINE, OUTPUT, Settings

POSITION = "a frame number, a time such as 12.5s or 00:01:40.000, or a timecode such as 01:00:12:08"
FORMATS = "An .mp4, .mov, .mkv, .webm or .gif, a still, or stills named like out/%05d.png."

Film = Annotated[
    Path,
    typer.Argument(
        metavar="FILM", help="A movie, a still, or stills like in/####.exr.", readable=False
    ),
]
Style = Annotated[str, typer.Option(metavar="FILE", help="A painting, or a .vstyle file.")]


def output(description: str, default: str | bool = False) -> Any:
    return typer.Option("-o", "--output", metavar="NAME", help=description, show_default=default)


def option(
    name: str,
    kind: Any,
    default: Any,
    panel: str | None,
    description: str,
    *words: str,
    **more: Any,
) -> inspect.Parameter:
    words = words or (f"--{name.replace('_', '-')}",)
    more = {"help": description, "rich_help_panel": panel, "show_default": False} | more
    annotation = Annotated[kind, typer.Option(*words, **more)]
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation
    )


Text, Lines = str | None, Literal["plain", "openjd", "deadline"]
RANGE = (
    option(
        "start",
        Text,
        None,
        "Range",
        f"The first frame: {POSITION}. Movies count from 0.",
        "-s",
        "--start",
        metavar="FRAME",
    ),
    option(
        "end",
        Text,
        None,
        "Range",
        "The last frame, which is included.",
        "-e",
        "--end",
        metavar="FRAME",
    ),
)
HANDLES = (option("handles", int, 0, "Range", "Frames to add before and after.", metavar="N"),)
OVERWRITE = (
    option("overwrite", bool, False, None, "Replace the output if it exists.", "-y", "--overwrite"),
)
CONFIG = (
    option("config", Text, None, None, "A preset or a TOML file of settings.", metavar="NAME|FILE"),
)
MATTE_OUT = (
    option("matte_out", Text, None, OUTPUT, "Also write the mattes here.", metavar="NAME"),
)
CLUSTER = (
    option(
        "workers",
        int | None,
        None,
        MACHINE,
        "Local processes, at most one for each GPU.",
        metavar="N",
    ),
    option(
        "scheduler", Text, None, MACHINE, "A Dask scheduler to work through.", metavar="ADDRESS"
    ),
)
REPORTING = (
    option("as_json", bool, False, "Messages", "Print the result as JSON on stdout.", "--json"),
    option("quiet", bool, False, "Messages", "Print errors only.", "-q", "--quiet"),
    option(
        "verbose",
        bool,
        False,
        "Messages",
        "End with the time that each step took.",
        "-v",
        "--verbose",
    ),
    option(
        "lines", Lines, "plain", "Messages", "The form of progress lines in a log.", "--progress"
    ),
)


def settings(*groups: str) -> list[inspect.Parameter]:
    return [_flag(name, one) for name, one in Settings.model_fields.items() if one.title in groups]


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    """Values stay text, for the settings to check, and None means that the flag was not given."""
    kind, default, flag = field.annotation, field.default, name.replace("_", "-")
    about = field.title, field.description or ""
    if kind is bool:
        return option(name, bool | None, None, *about, f"--{flag}/--no-{flag}")
    choices = get_args(kind) if get_origin(kind) is Literal else ()
    is_number = {int, float, Fraction} & {kind, *get_args(kind)}
    metavar = "|".join(choices) or (
        "N" if is_number else "FILE" if name in FILE_SETTINGS else "TEXT"
    )
    repeats = isinstance(default, tuple)
    shown = ",".join(default) if repeats else "" if default is None else str(default)
    more: dict[str, Any] = {"autocompletion": lambda: list(choices)} if choices else {}
    text = list[str] | None if repeats else Text
    return option(name, text, None, *about, metavar=metavar, show_default=shown or False, **more)
