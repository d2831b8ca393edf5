"""The commands. Each hands its arguments to one job of the Python API."""

from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated, Any

import typer

import vidstyle
from vidstyle.cli import flags
from vidstyle.cli.report import Report
from vidstyle.settings import FIT, LOOK, MACHINE, MATTE

DEFAULT_COMMAND = "stylize"
OUTPUT_HELP = "An .mp4, a .mov, or PNG files named like out/%05d.png or out/####.png."

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def with_default_command(arguments: Sequence[str]) -> list[str]:
    names = {command.name for command in app.registered_commands}
    if arguments and arguments[0] in {*names, "--version"}:
        return list(arguments)
    return [DEFAULT_COMMAND, *(arguments or ["--help"])]


@app.callback(invoke_without_command=True)
def _top(show_version: Annotated[bool, typer.Option("--version")] = False) -> None:
    if show_version:
        print(f"vidstyle {version('vidstyle')}")
        raise typer.Exit


@app.command(
    DEFAULT_COMMAND,
    epilog="Other commands: fit, matte, luts and shots. See vidstyle fit --help, and so on.",
)
@flags.with_settings(LOOK, MATTE, FIT, MACHINE)
def _stylize(
    film: flags.Film,
    style: flags.Style,
    output: Annotated[
        str | None,
        typer.Option("-o", "--output", help=OUTPUT_HELP, show_default="FILM.PAINTING.mp4"),
    ] = None,
    start: flags.Start = None,
    end: flags.End = None,
    overwrite: flags.Overwrite = False,
    config: flags.Config = None,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
    verbose: flags.Verbose = False,
    **settings: Any,
) -> None:
    """Turn a film into a moving painting: vidstyle film.mp4 --style starry.jpg"""
    with Report(as_json, quiet, verbose) as report:
        settings |= {"start": start, "end": end, "overwrite": overwrite, "config": config}
        _finish(report, vidstyle.stylize(film, style, output, progress=report, **settings))


@app.command("matte")
@flags.with_settings(MATTE, MACHINE)
def _matte(
    film: flags.Film,
    output: Annotated[str, typer.Option("-o", "--output", help=OUTPUT_HELP)],
    start: flags.Start = None,
    end: flags.End = None,
    overwrite: flags.Overwrite = False,
    config: flags.Config = None,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
    verbose: flags.Verbose = False,
    **settings: Any,
) -> None:
    """Write a film's mattes: gray, white on the subject."""
    with Report(as_json, quiet, verbose) as report:
        settings |= {"start": start, "end": end, "overwrite": overwrite, "config": config}
        _finish(report, vidstyle.extract_matte(film, output, progress=report, **settings))


@app.command("fit")
@flags.with_settings(FIT, MACHINE)
def _fit(
    films: Annotated[list[str], typer.Argument(metavar="FILM...", help="Films to learn on.")],
    style: Annotated[str, typer.Option(metavar="FILE", help="A painting.")],
    output: Annotated[
        str | None,
        typer.Option("-o", "--output", help="The style file.", show_default="PAINTING.vstyle"),
    ] = None,
    overwrite: flags.Overwrite = False,
    config: flags.Config = None,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
    verbose: flags.Verbose = False,
    **settings: Any,
) -> None:
    """Fit a painting, and save it as a .vstyle file that works on any film."""
    with Report(as_json, quiet, verbose) as report:
        settings |= {"overwrite": overwrite, "config": config}
        path = vidstyle.fit_style(films, style, output, progress=report, **settings)
        report.finish(f"Wrote {path}", {"output": str(path)})


@app.command("luts")
@flags.with_settings(LOOK, MATTE, MACHINE)
def _luts(
    film: flags.Film,
    style: flags.Style,
    output: Annotated[
        str | None,
        typer.Option("-o", "--output", help="A folder.", show_default="FILM.PAINTING.luts"),
    ] = None,
    start: flags.Start = None,
    end: flags.End = None,
    overwrite: flags.Overwrite = False,
    config: flags.Config = None,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
    verbose: flags.Verbose = False,
    **settings: Any,
) -> None:
    """Write each shot's transfer of the subject's colors as a .cube file."""
    with Report(as_json, quiet, verbose) as report:
        settings |= {"start": start, "end": end, "overwrite": overwrite, "config": config}
        files = vidstyle.export_luts(film, style, output, progress=report, **settings)
        shots = [{**_ends(shot), "output": str(path)} for shot, path in files.items()]
        report.finish("\n".join(f"Wrote {path}" for path in files.values()), {"shots": shots})


@app.command("shots")
def _shots(
    film: flags.Film,
    as_json: flags.Json = False,
    quiet: flags.Quiet = False,
    verbose: flags.Verbose = False,
) -> None:
    """List the first and last frame of each shot."""
    with Report(as_json, quiet, verbose) as report:
        shots = vidstyle.find_shots(film, progress=report)
        lines = [
            f"Shot {number}: frames {shot[0]} to {shot[-1]}" for number, shot in enumerate(shots, 1)
        ]
        report.finish("\n".join(lines), {"shots": [_ends(shot) for shot in shots]})


def _ends(frames: range) -> dict[str, int]:
    return {"start": frames[0], "end": frames[-1]}


def _finish(report: Report, result: "vidstyle.Result") -> None:
    frames, lost = result.frames, list(result.left_out)
    summary = f"Wrote frames {frames[0]} to {frames[-1]} to {result.output}"
    if lost:
        summary += f", without {' and '.join(lost)}, which MP4 cannot hold or FFmpeg cannot decode"
    document = {"output": str(result.output), "frames": len(frames), "left_out": lost}
    report.finish(summary, {**document, **_ends(frames)})
