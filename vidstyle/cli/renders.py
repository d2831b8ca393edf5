"""The commands that write pictures."""

from typing import Annotated, Any, Literal

import typer

import vidstyle
from vidstyle.cli import flags
from vidstyle.cli.app import DEFAULT_COMMAND, command
from vidstyle.cli.flags import CLUSTER, CONFIG, HANDLES, MATTE_OUT, OVERWRITE, RANGE
from vidstyle.cli.report import Report, described
from vidstyle.errors import UsageError
from vidstyle.settings import FIT, INPUT, LOOK, MACHINE, MATTE, OUTPUT

WRITING = *OVERWRITE, *CONFIG, *RANGE, *HANDLES
EVERY_SETTING = flags.settings(LOOK, MATTE, FIT, INPUT, OUTPUT, MACHINE)


@command(
    DEFAULT_COMMAND,
    *(WRITING, EVERY_SETTING, MATTE_OUT, CLUSTER),
    epilog=[
        "vidstyle film.mp4 --style starry.jpg -s 10s -e 12s",
        "vidstyle film.mov --style starry.vstyle --codec prores --matte-out mattes/####.png",
        "vidstyle clips/ --style starry.jpg -o painted/ --workers 2",
        "Other commands, each with its own --help: preview, fit, matte, shots, luts; "
        "plan, work, status, join; doctor, download, cache. "
        "For shell completion, run vidstyle --install-completion.",
    ],
)
def _stylize(
    report: Report,
    films: Annotated[
        list[str],
        typer.Argument(
            metavar="FILM...", help="Movies, stills, stills like in/####.exr, or folders."
        ),
    ],
    style: flags.Style,
    output: Annotated[
        str | None,
        flags.output(f"{flags.FORMATS} For several films, a folder.", "FILM.PAINTING.mp4"),
    ] = None,
    **options: Any,
) -> None:
    """Turn a film into a moving painting: vidstyle film.mp4 --style starry.jpg"""
    from vidstyle.api.batches import is_batch

    if not is_batch(films, output):
        report.finish(
            *described(vidstyle.stylize(films[0], style, output, progress=report, **options))
        )
        return
    batch = vidstyle.stylize_all(films, style, output or ".", progress=report, **options)
    lines, documents = [], []
    for one in batch.films:
        line, document = described(one.result) if one.result else ("", {})
        lines += [f"Kept {document['output']}, which is up to date" if one.skipped else line]
        state = "failed" if one.error else "skipped" if one.skipped else "done"
        documents.append(
            {"film": str(one.film), "status": state, "error": one.error and str(one.error)}
            | document
        )
    report.finish("\n".join(filter(None, lines)), {"style": str(batch.style), "films": documents})
    if errors := [one for one in batch.films if one.error]:
        for one in errors:
            named = str(one.film) in str(one.error)
            typer.echo(f"vidstyle: {'' if named else f'{one.film}: '}{one.error}", err=True)
        raise typer.Exit(1)


@command("matte", WRITING, flags.settings(MATTE, INPUT, OUTPUT, MACHINE), CLUSTER)
def _matte(
    report: Report,
    film: flags.Film,
    output: Annotated[str, flags.output(flags.FORMATS)],
    **options: Any,
) -> None:
    """Write a film's mattes: gray, white on the subject."""
    report.finish(*described(vidstyle.extract_matte(film, output, progress=report, **options)))


@command(
    "preview",
    *(WRITING, EVERY_SETTING),
    epilog=[
        "vidstyle preview film.mp4 --style starry.jpg --style wave.jpg --effort draft",
        "vidstyle preview film.mp4 --style starry.jpg --compare -s 300 -e 300",
    ],
)
def _preview(
    report: Report,
    film: flags.Film,
    style: Annotated[
        list[str], typer.Option(metavar="FILE", help="Repeat it to see several side by side.")
    ],
    output: Annotated[str | None, flags.output(flags.FORMATS, "FILM.PAINTING.sheet.png")] = None,
    compare: Annotated[
        bool, typer.Option("--compare", help="Source, matte and each mode.")
    ] = False,
    split: Annotated[bool, typer.Option("--split", help="A clip of before and after.")] = False,
    proxy: Annotated[
        bool, typer.Option("--proxy", help="A small clip with the final strokes.")
    ] = False,
    **options: Any,
) -> None:
    """Write a contact sheet with a frame from each shot, or another kind of preview."""
    asked: dict[Literal["compare", "split", "proxy"], bool] = {
        "compare": compare,
        "split": split,
        "proxy": proxy,
    }
    if sum(asked.values()) > 1:
        raise UsageError("choose one of --compare, --split and --proxy")
    kind = next((name for name, is_asked in asked.items() if is_asked), None)
    result = vidstyle.preview(film, style, output, kind=kind or "sheet", progress=report, **options)
    summary, document = described(result)
    report.finish(summary if kind else f"Wrote {result.output}", document)
