"""Flags that commands share. Those for settings are made from the settings themselves."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, Literal, get_args, get_origin

import typer
from pydantic.fields import FieldInfo

from vidstyle.settings import Settings

Command = Callable[..., None]
POSITION = "a frame from 0, or a time such as 12.5s or 00:01:40.000"

Film = Annotated[Path, typer.Argument(metavar="FILM", help="A video file.", readable=False)]
Style = Annotated[str, typer.Option(metavar="FILE", help="A painting, or a .vstyle file.")]
Start = Annotated[str | None, typer.Option("-s", "--start", help=f"The first frame: {POSITION}.")]
End = Annotated[str | None, typer.Option("-e", "--end", help="The last frame, which is included.")]
Overwrite = Annotated[
    bool, typer.Option("-y", "--overwrite", help="Replace the output if it exists.")
]
Config = Annotated[
    str | None, typer.Option(metavar="NAME|FILE", help="A preset or a TOML file of settings.")
]
Json = Annotated[bool, typer.Option("--json", help="Print the result as JSON on stdout.")]
Quiet = Annotated[bool, typer.Option("-q", "--quiet", help="Print errors only.")]
Verbose = Annotated[
    bool, typer.Option("-v", "--verbose", help="End with the time that each step took.")
]


def with_settings(*groups: str) -> Callable[[Command], Command]:
    """Give a command that takes **settings a flag for each setting in these groups."""

    def decorate(command: Command) -> Command:
        signature = inspect.signature(command)
        own = [one for one in signature.parameters.values() if one.kind != one.VAR_KEYWORD]
        fields = Settings.model_fields.items()
        added = [_flag(name, field) for name, field in fields if field.title in groups]
        command.__signature__ = signature.replace(parameters=own + added)  # type: ignore[attr-defined]
        return command

    return decorate


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    """Values stay text, for the settings to check, and None means that the flag was not given."""
    kind, default = field.annotation, field.default
    if kind is bool:
        flag = name.replace("_", "-")
        switch = typer.Option(
            f"--{flag}/--no-{flag}",
            help=field.description,
            show_default=False,
            rich_help_panel=field.title,
        )
        return _keyword(name, Annotated[bool | None, switch])
    if get_origin(kind) is Literal:
        metavar = "|".join(get_args(kind))
    else:
        metavar = "N" if {int, float} & {kind, *get_args(kind)} else "TEXT"
    repeats = isinstance(default, tuple)
    shown = ",".join(default) if repeats else default
    option = typer.Option(
        help=field.description,
        metavar=metavar,
        show_default=False if default is None else str(shown),
        rich_help_panel=field.title,
    )
    return _keyword(
        name, Annotated[list[str] | None, option] if repeats else Annotated[str | None, option]
    )


def _keyword(name: str, annotation: Any) -> inspect.Parameter:
    return inspect.Parameter(
        name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation
    )
