"""A film with what is known of it as a whole: its window, and sample frames from end to end."""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from vidstyle.media.film import Film, Size
from vidstyle.media.reader import Picture, read
from vidstyle.media.window import Window
from vidstyle.progress import Progress, counted
from vidstyle.settings import CANVAS_AREA
from vidstyle.shots.cuts import THUMBNAIL
from vidstyle.shots.search import shots_over

FILM_SAMPLES = 24


@dataclass(frozen=True)
class Source:
    film: Film
    window: Window
    samples: Picture  # (N, H, W, 3) at the canvas's size, the same whatever range is rendered

    @classmethod
    def of(cls, film: Film) -> "Source":
        whole, numbers = Window.whole(film), _sample_numbers(film)
        samples = []

        def kept(picture: Picture) -> Picture:
            samples.append(whole.view(picture, whole.scaled(CANVAS_AREA, 2)))
            return picture

        window = whole.inside_bars(map(kept, read(film, numbers)))
        if window != whole:  # reading again costs less than holding every sample at full size
            size = window.scaled(CANVAS_AREA, 2)
            samples = [window.view(picture, size) for picture in read(film, numbers)]
        return cls(film, window, np.stack(samples))

    def views(self, numbers: Iterable[int], size: Size) -> Iterator[Picture]:
        return (self.window.view(picture, size) for picture in read(self.film, numbers))

    def shots(self, frames: range, progress: Progress) -> list[range]:
        def thumbnails(seen: range) -> Iterator[Picture]:
            return counted(self.views(seen, THUMBNAIL), "Finding cuts", len(seen), progress)

        return shots_over(frames, len(self.film.timeline), thumbnails)


def _sample_numbers(film: Film) -> list[int]:
    """A frame from each equal part of the film: a keyframe if it has one, as those seek fastest."""
    ticks, length = film.timeline.ticks, len(film.timeline)
    keyframes = [bisect_left(ticks, tick) for tick in film.keyframes]
    count = min(FILM_SAMPLES, length)
    numbers = []
    for start, stop in pairwise(length * part // count for part in range(count + 1)):
        choices = keyframes[bisect_left(keyframes, start) : bisect_left(keyframes, stop)]
        numbers.append(choices[len(choices) // 2] if choices else (start + stop) // 2)
    return numbers
