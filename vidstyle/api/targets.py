"""A render's outputs, named and checked before any slow work."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from vidstyle.errors import UsageError
from vidstyle.farm.job import Job
from vidstyle.farm.record import Output, Place
from vidstyle.media.companions import left_out
from vidstyle.media.encoding import Encoding, choose_encoding, default_suffix
from vidstyle.media.output import Destination, names_for
from vidstyle.pipeline.request import Cut, Request

Name = str | os.PathLike[str]


@dataclass(frozen=True)
class Result:
    output: Path
    frames: range  # by the source's own numbers
    left_out: Sequence[str] = ()  # the source's tracks that a movie could not carry
    matte: Path | None = None
    hardware: str = ""  # the hardware encoder, if one was used

    @classmethod
    def of(cls, job: Job, paths: Mapping[str, Path]) -> "Result":
        name, film = next(iter(paths)), job.film
        frames, encoder = (
            film.timeline.numbered(job.record.frames),
            job.record.outputs[name].encoding.hardware,
        )
        matte = paths.get("matte") if name == "picture" else None
        return cls(paths[name], frames, left_out(film, paths[name]), matte, encoder)


@dataclass(frozen=True)
class Target:
    path: Path
    literal: bool = False  # a name that vidstyle made has no frame counter


def default_target(
    request: Request, style: Path, cut: Cut, folder: Path = Path(), kind: str = ""
) -> Target:
    """A range or a preview gets a name of its own, so that it never replaces a final."""
    numbers = request.film.timeline.numbered(request.frames)
    span = "" if cut.start is None and cut.end is None else f".{numbers[0]}-{numbers[-1]}"
    suffix = kind or default_suffix(request.film, request.settings)
    return Target(folder / f"{request.film.stem}.{style.stem}{span}{suffix}", literal=True)


@dataclass(frozen=True)
class Targets:
    request: Request
    named: Mapping[str, Target]  # as in a job's record
    encodings: dict[str, Encoding] = field(default_factory=dict)

    def check(self, overwrite: bool) -> "Targets":
        request, taken = self.request, set[Path]()
        for name, target in self.named.items():
            is_extra = name == "matte" and len(self.named) > 1
            self.encodings[name] = choose_encoding(
                target.path, request.film, request.settings, name == "matte", is_extra
            )
            files = names_for(
                target.path, request.film.timeline.numbered(request.frames), target.literal
            )
            if taken & (own := {files[0].parent.resolve() / file.name for file in files}):
                raise UsageError(
                    f"the film and its mattes cannot both be {target.path}: rename one"
                )
            taken |= own
            Destination(files, overwrite, request.inputs).check()
        return self

    @property
    def paths(self) -> dict[str, Path]:
        return {name: target.path for name, target in self.named.items()}

    def outputs(self, folder: Path) -> dict[str, Output]:
        return {
            name: Output(
                place=Place.of(one.path, folder), encoding=self.encodings[name], literal=one.literal
            )
            for name, one in self.named.items()
        }


def _snapshots(request: Request) -> list[int]:
    settings = request.looks.settings_for(request.frames)
    if settings.snapshots and not (
        settings.painter == "optimize" and settings.strength and len(request.film.frames) == 1
    ):
        raise UsageError("snapshots are of --painter optimize at work on a still: give both")
    if max(settings.snapshots, default=0) > settings.iterations:
        raise UsageError(
            f"there is no snapshot {max(settings.snapshots)} in "
            f"{settings.iterations} iterations: raise --iterations"
        )
    return sorted(set(settings.snapshots) - {settings.iterations})


def targets_for(request: Request, picture: Target | None, matte: Name | None) -> Targets:
    named = {"picture": picture, "matte": None if matte is None else Target(Path(matte))}
    for number in _snapshots(request) if picture else ():
        assert picture
        file = names_for(
            picture.path, request.film.timeline.numbered(request.frames), picture.literal
        )[0]
        named[f"snapshot{number}"] = Target(
            file.with_suffix(f".{number}{file.suffix}"), literal=True
        )
    return Targets(request, {name: target for name, target in named.items() if target})
