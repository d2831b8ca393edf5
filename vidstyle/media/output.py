"""Where results go. Nothing is replaced unasked, and nothing appears until it is whole."""

import os
import re
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import av

from vidstyle.errors import OutputError, UsageError

_COUNTER = re.compile(r"%(\d{0,2})d|(#+)")


def is_movie(path: Path) -> bool:
    return path.suffix.lower() in (".mp4", ".mov")


def names_for(path: Path, frames: range) -> list[Path]:
    """The files that a render to `path` writes: one movie, or a PNG for each source frame."""
    if is_movie(path):
        return [path]
    if path.suffix.lower() != ".png":
        raise UsageError(
            f"cannot write {path}: name an .mp4, a .mov, or a sequence like out/%05d.png"
        )
    if counters := list(_COUNTER.finditer(path.name)):
        counter = counters[-1]
        digits = len(counter[2]) if counter[2] else int(counter[1] or 0)
        before, after = path.name[: counter.start()], path.name[counter.end() :]
        return [path.with_name(f"{before}{number:0{digits}}{after}") for number in frames]
    if len(frames) > 1:
        raise UsageError(
            f"{path} holds one frame, not {len(frames)}: number them, as in out/%05d.png"
        )
    return [path]


@dataclass(frozen=True)
class Destination:
    """Files in one folder that are published together."""

    files: Sequence[Path]
    overwrite: bool = False
    inputs: Sequence[Path] = ()

    def check(self) -> None:
        """Fail now, rather than after the work."""
        with self._reporting(), self._scratch() as scratch:
            self._refuse_to_destroy()
            Path(scratch, self.files[-1].name).touch()

    @contextmanager
    def publishing(self) -> Iterator[list[Path]]:
        """Yield a draft path for each file, and move them all into place if the block succeeds."""
        with self._reporting(), self._scratch() as scratch:
            drafts = [Path(scratch, file.name) for file in self.files]
            yield drafts
            self._refuse_to_destroy()
            self.files[0].parent.mkdir(parents=True, exist_ok=True)
            for draft in drafts:
                with draft.open("r+b") as written:
                    os.fsync(written.fileno())
            for draft, file in zip(drafts, self.files, strict=True):
                draft.replace(file)

    def _refuse_to_destroy(self) -> None:
        # Resolved, since a path like new/../film.mp4 leads to a file only once its folder is made.
        folder = self.files[0].parent.resolve()
        for file in filter(os.path.lexists, (folder / one.name for one in self.files)):
            if file.exists() and any(one.exists() and file.samefile(one) for one in self.inputs):
                raise OutputError(
                    f"{file} is an input, which is never replaced: choose another name"
                )
            if file.exists() and not file.is_file():
                raise OutputError(f"{file} is not a regular file: choose another name")
            if not self.overwrite:
                raise OutputError(
                    f"{file} already exists: choose another name, or replace it with -y"
                )

    def _scratch(self) -> tempfile.TemporaryDirectory[str]:
        # A rename is atomic only within one file system.
        folder = next(one for one in self.files[0].absolute().parents if one.exists())
        return tempfile.TemporaryDirectory(".partial", ".vidstyle-", folder)

    @contextmanager
    def _reporting(self) -> Iterator[None]:
        try:
            yield
        except (OSError, av.FFmpegError) as error:
            raise OutputError(f"cannot write {self.files[0]}: {error.strerror}") from error
