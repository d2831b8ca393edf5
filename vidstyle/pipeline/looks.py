"""Which painting and which settings each shot of a film gets."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from vidstyle.config import Config, ShotEntry
from vidstyle.errors import UsageError
from vidstyle.media.painting import read_painting
from vidstyle.media.reader import Picture
from vidstyle.settings import Settings
from vidstyle.timeline import Timeline

if TYPE_CHECKING:
    from vidstyle.paint.style import Style

STYLE_SUFFIX = ".vstyle"


def is_style(path: Path) -> bool:
    return path.suffix.lower() == STYLE_SUFFIX


def read_styles(style: Path, config: Config) -> "Mapping[Path, Style | Picture]":
    """Each painting or .vstyle that a render may use."""
    paths = dict.fromkeys([style, *(entry.style for entry in config.shots if entry.style)])
    return {path: _read_style(path) for path in paths}


def _read_style(path: Path) -> "Style | Picture":
    if not is_style(path):
        return read_painting(path)
    from vidstyle.paint.style import Style

    return Style.load(path)


@dataclass(frozen=True)
class Looks:
    """A config, with its entries for shots placed on one film's frames."""

    settings: Settings
    entries: Sequence[tuple[range, ShotEntry]] = ()

    @classmethod
    def on(cls, timeline: Timeline, config: Config) -> "Looks":
        entries = []
        for entry in config.shots:
            try:
                entries.append((timeline.select(entry.start, entry.end), entry))
            except UsageError as error:
                raise UsageError(f"{entry.where}{error}") from None
        return cls(config.settings, entries)

    @property
    def paints(self) -> bool:
        return any([self.settings.strength, *self._changes_to("strength")])

    @property
    def segments(self) -> bool:
        return any(mode != "global" for mode in (self.settings.mode, *self._changes_to("mode")))

    def settings_for(self, shot: range) -> Settings:
        changes = {name: one for entry in self._over(shot) for name, one in entry.changes.items()}
        return self.settings.model_copy(update=changes)

    def style_for(self, shot: range, usual: Path) -> Path:
        return [usual, *(entry.style for entry in self._over(shot) if entry.style)][-1]

    def _over(self, shot: range) -> list[ShotEntry]:
        return [one for at, one in self.entries if at.start < shot.stop and shot.start < at.stop]

    def _changes_to(self, name: str) -> list[object]:
        return [entry.changes[name] for _, entry in self.entries if name in entry.changes]
