"""A film with what is known of it as a whole: its window, and sample frames from end to end."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from vidstyle.media.film import Film, Size
from vidstyle.media.reader import Picture, read
from vidstyle.media.window import Window
from vidstyle.progress import Progress, counted
from vidstyle.shots.cuts import THUMBNAIL
from vidstyle.shots.search import shots_over
from vidstyle.timeline import spread

FILM_SAMPLES = 24


@dataclass(frozen=True)
class Source:
    film: Film
    window: Window

    @classmethod
    def of(cls, film: Film) -> "Source":
        return cls(film, Window.of(film, read(film, _sampled(film))))

    def views(self, numbers: Iterable[int], size: Size) -> Iterator[Picture]:
        return (self.window.view(picture, size) for picture in read(self.film, numbers))

    def samples(self, size: Size) -> Picture:
        """(N, H, W, 3), the same whatever range is being rendered."""
        return np.stack(list(self.views(_sampled(self.film), size)))

    def shots(self, frames: range, progress: Progress) -> list[range]:
        def thumbnails(seen: range) -> Iterator[Picture]:
            return counted(self.views(seen, THUMBNAIL), "Finding cuts", len(seen), progress)

        return shots_over(frames, len(self.film.timeline), thumbnails)


def _sampled(film: Film) -> list[int]:
    return spread(range(len(film.timeline)), FILM_SAMPLES)
