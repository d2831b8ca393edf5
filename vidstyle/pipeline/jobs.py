"""The jobs that users ask for. Each checks its inputs first, and only then imports torch."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from vidstyle.config import resolve
from vidstyle.errors import UsageError
from vidstyle.media.companions import left_out
from vidstyle.media.film import Film, probe
from vidstyle.media.output import Destination, is_movie, names_for
from vidstyle.media.painting import read_painting
from vidstyle.media.reader import Picture, Pictures, read
from vidstyle.media.writer import write
from vidstyle.pipeline.looks import STYLE_SUFFIX, Looks, is_style, read_styles
from vidstyle.pipeline.source import Source
from vidstyle.progress import Progress, counted, silent
from vidstyle.streams import Worker
from vidstyle.timeline import Position

if TYPE_CHECKING:
    from vidstyle.paint.style import Style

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
    models, movie = read_styles(style_path, chosen), probe(Path(film))
    frames, looks = movie.timeline.select(start, end), Looks.on(movie.timeline, chosen)
    span = "" if start is None and end is None else f".{frames[0]}-{frames[-1]}"
    path = Path(output or f"{movie.path.stem}.{style_path.stem}{span}.mp4")
    destination = _checked(names_for(path, frames), overwrite, movie.path, *models)
    if looks.paints:
        pictures = _painted(movie, frames, style_path, models, looks, progress)
    else:
        pictures = read(movie, frames)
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
    frames, looks = movie.timeline.select(start, end), Looks.on(movie.timeline, chosen)
    destination = _checked(names_for(Path(output), frames), overwrite, movie.path)
    from vidstyle.pipeline.machine import Machine
    from vidstyle.pipeline.render import render_mattes

    machine, source = Machine.start(looks.settings, segments=True), Source.of(movie)
    mattes = render_mattes(source, source.shots(frames, progress), frames, looks, machine)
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
    chosen = resolve(config, **settings).settings
    path = Path(output or Path(painting).stem + STYLE_SUFFIX)
    paths = [Path(one) for one in ([films] if isinstance(films, str | os.PathLike) else films)]
    if not paths:
        raise UsageError("a fit needs a film to learn on: name at least one")
    if not is_style(path):
        raise UsageError(f"cannot write {path}: a style's name ends in {STYLE_SUFFIX}")
    picture, movies = read_painting(Path(painting)), [probe(one) for one in paths]
    destination = _checked([path], overwrite, Path(painting), *paths)
    from vidstyle.device import choose
    from vidstyle.pipeline.cache import save_style
    from vidstyle.pipeline.fitting import fitted_style

    device, sources = choose(chosen.device), [Source.of(one) for one in movies]
    save_style(fitted_style(picture, sources, chosen, device, progress), destination)
    return path


def export_luts(
    film: Name,
    style: Name,
    folder: Name | None = None,
    *,
    start: Position | None = None,
    end: Position | None = None,
    overwrite: bool = False,
    config: str | Path | None = None,
    progress: Progress = silent,
    **settings: Any,
) -> dict[range, Path]:
    """Write each shot's transfer of the subject's colors as a .cube file.

    Returns the file of each shot, by the shot's frames.
    """
    chosen, style_path = resolve(config, **settings), Path(style)
    models, movie = read_styles(style_path, chosen), probe(Path(film))
    frames, looks = movie.timeline.select(start, end), Looks.on(movie.timeline, chosen)
    stem = f"{movie.path.stem}.{style_path.stem}"
    place = Path(folder or f"{stem}.luts")
    _checked([place / f"{stem}.cube"], overwrite=True)  # the real names wait for the cuts
    from vidstyle.pipeline.luts import shot_cube
    from vidstyle.pipeline.machine import Machine
    from vidstyle.pipeline.plan import measure_shots

    machine, source = Machine.start(looks.settings, looks.segments), Source.of(movie)
    shots = measure_shots(source, frames, style_path, looks, machine, progress)
    spans = [shot.frames for shot in shots]
    files = [place / f"{stem}.{span[0]:06}-{span[-1]:06}.cube" for span in spans]
    with _checked(files, overwrite, movie.path, *models).publishing() as drafts:
        for draft, shot in zip(drafts, shots, strict=True):
            draft.write_text(shot_cube(shot, models[shot.style]), encoding="ascii")
    return dict(zip(spans, files, strict=True))


def find_shots(film: Name, *, progress: Progress = silent) -> list[range]:
    """The frames of each shot of a film."""
    movie = probe(Path(film))
    return Source.of(movie).shots(range(len(movie.timeline)), progress)


def _checked(files: Sequence[Path], overwrite: bool, *inputs: Path) -> Destination:
    destination = Destination(files, overwrite, inputs)
    destination.check()
    return destination


def _painted(
    film: Film,
    frames: range,
    style: Path,
    models: "Mapping[Path, Style | Picture]",
    looks: Looks,
    progress: Progress,
) -> Pictures:
    from vidstyle.pipeline.fitting import shot_styles
    from vidstyle.pipeline.machine import Machine
    from vidstyle.pipeline.plan import Plan, measure_shots
    from vidstyle.pipeline.render import render

    machine, source = Machine.start(looks.settings, looks.segments), Source.of(film)
    shots = measure_shots(source, frames, style, looks, machine, progress)
    styles = shot_styles(shots, models, source, machine.device, progress)
    return render(Plan(source, shots, styles), frames, machine)


def _deliver(
    destination: Destination, film: Film, frames: range, pictures: Pictures, progress: Progress
) -> None:
    """Encode in this thread while the pictures are made in another."""
    with Worker().ahead(pictures) as made:
        write(destination, film, frames, counted(made, "Rendering", len(frames), progress))


def _result(output: Path, film: Film, frames: range) -> Result:
    return Result(output, frames, left_out(film) if is_movie(output) else ())
