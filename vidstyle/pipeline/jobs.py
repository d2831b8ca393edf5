"""The jobs that users ask for. Each checks its inputs first, and only then imports torch."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidstyle.errors import UsageError
from vidstyle.media.companions import left_out
from vidstyle.media.film import Film, probe
from vidstyle.media.output import Destination, is_movie, names_for
from vidstyle.media.painting import read_painting
from vidstyle.media.reader import Picture, Pictures, read
from vidstyle.media.writer import write
from vidstyle.pipeline.source import Source
from vidstyle.progress import Progress, counted, silent
from vidstyle.settings import Settings, resolve
from vidstyle.streams import Worker
from vidstyle.timeline import Position

if TYPE_CHECKING:
    from vidstyle.paint.style import Style

STYLE_SUFFIX = ".vstyle"
Name = str | os.PathLike[str]


@dataclass(frozen=True)
class Result:
    output: Path
    frames: range  # of the source
    left_out: Sequence[str] = ()  # the source's tracks that a movie could not carry


def stylize(
    film: Name,
    style: Name,
    output: Name | None = None,
    *,
    start: Position | None = None,
    end: Position | None = None,
    overwrite: bool = False,
    config: str | Path | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Result:
    """Repaint a film in the style of a painting or a .vstyle file.

    `start` and `end` are frame numbers from 0 or times such as "12.5s", and `end` is included.
    Other keywords are settings, which beat those of `config`.
    """
    chosen, style_path = resolve(config, **settings), Path(style)
    look = _read_style(style_path)
    movie = probe(Path(film))
    frames = movie.timeline.select(start, end)
    span = "" if start is None and end is None else f".{frames[0]}-{frames[-1]}"
    path = Path(output or f"{movie.path.stem}.{style_path.stem}{span}.mp4")
    destination = _checked(names_for(path, frames), overwrite, movie.path, style_path)
    pictures = (
        _painted(movie, frames, look, chosen, progress) if chosen.strength else read(movie, frames)
    )
    _deliver(destination, movie, frames, pictures, progress)
    return _result(path, movie, frames)


def extract_matte(
    film: Name,
    output: Name,
    *,
    start: Position | None = None,
    end: Position | None = None,
    overwrite: bool = False,
    config: str | Path | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Result:
    """Write a film's mattes: gray, white on the subject."""
    chosen, movie = resolve(config, **settings), probe(Path(film))
    frames = movie.timeline.select(start, end)
    destination = _checked(names_for(Path(output), frames), overwrite, movie.path)
    from vidstyle.pipeline.machine import Machine
    from vidstyle.pipeline.render import render_mattes

    machine, source = Machine.start(chosen, segments=True), Source.of(movie)
    mattes = render_mattes(source, source.shots(frames, progress), frames, machine)
    _deliver(destination, movie, frames, mattes, progress)
    return _result(Path(output), movie, frames)


def fit_style(
    films: Name | Sequence[Name],
    painting: Name,
    output: Name | None = None,
    *,
    overwrite: bool = False,
    config: str | Path | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> Path:
    """Fit a painting to frames of some films, and save it as a .vstyle that works on any film."""
    chosen, path = resolve(config, **settings), Path(output or Path(painting).stem + STYLE_SUFFIX)
    paths = [Path(one) for one in ([films] if isinstance(films, str | os.PathLike) else films)]
    if not paths:
        raise UsageError("a fit needs a film to learn on: name at least one")
    if not _is_style(path):
        raise UsageError(f"cannot write {path}: a style's name ends in {STYLE_SUFFIX}")
    picture, movies = read_painting(Path(painting)), [probe(one) for one in paths]
    destination = _checked([path], overwrite, Path(painting), *paths)
    from vidstyle.pipeline.cache import save_style
    from vidstyle.pipeline.fitting import fitted_style
    from vidstyle.pipeline.machine import Machine

    machine, sources = Machine.start(chosen, segments=False), [Source.of(one) for one in movies]
    save_style(fitted_style(picture, sources, machine, progress), destination)
    return path


def find_shots(film: Name, *, progress: Progress = silent) -> list[range]:
    """The frames of each shot of a film."""
    movie = probe(Path(film))
    return Source.of(movie).shots(range(len(movie.timeline)), progress)


def _is_style(path: Path) -> bool:
    return path.suffix.lower() == STYLE_SUFFIX


def _read_style(path: Path) -> "Style | Picture":
    if not _is_style(path):
        return read_painting(path)
    from vidstyle.paint.style import Style

    return Style.load(path)


def _checked(files: Sequence[Path], overwrite: bool, *inputs: Path) -> Destination:
    destination = Destination(files, overwrite, inputs)
    destination.check()
    return destination


def _painted(
    film: Film, frames: range, look: "Style | Picture", settings: Settings, progress: Progress
) -> Pictures:
    from vidstyle.paint.style import Style
    from vidstyle.pipeline.fitting import fitted_style
    from vidstyle.pipeline.machine import Machine
    from vidstyle.pipeline.plan import make_plan
    from vidstyle.pipeline.render import render

    machine, source = Machine.start(settings, segments=settings.mode != "global"), Source.of(film)
    style = look if isinstance(look, Style) else fitted_style(look, [source], machine, progress)
    return render(make_plan(source, frames, style, machine, progress), frames, machine)


def _deliver(
    destination: Destination, film: Film, frames: range, pictures: Pictures, progress: Progress
) -> None:
    """Encode in this thread while the pictures are made in another."""
    with Worker().ahead(pictures) as made:
        write(destination, film, frames, counted(made, "Rendering", len(frames), progress))


def _result(output: Path, film: Film, frames: range) -> Result:
    return Result(output, frames, left_out(film) if is_movie(output) else ())
