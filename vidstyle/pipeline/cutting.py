"""Finds a film's shots, searching no frame for cuts twice."""

import zlib
from functools import partial

import numpy as np

from vidstyle.cache import digest
from vidstyle.pipeline.source import Source
from vidstyle.pipeline.version import renderer
from vidstyle.pipeline.workshop import Workshop
from vidstyle.progress import Progress, counted, silent
from vidstyle.shots.cuts import REACH, THUMBNAIL, find_cuts
from vidstyle.shots.search import shots_over
from vidstyle.timeline import overlap

STEP = "Finding cuts"
STRETCH = 1200  # frames for one worker at a time
UNKNOWN, WITHIN, CUT = range(3)


def find_shots(source: Source, frames: range, shop: Workshop) -> list[range]:
    length, key = len(source.film.frames), digest(renderer(), source.film.digest)
    known = shop.cache.get("cuts", key)
    verdicts = np.frombuffer(zlib.decompress(known) if known else bytes(length), np.uint8).copy()

    def cuts_in(start: int, stop: int) -> set[int]:
        unknown = np.diff(verdicts[start:stop] == UNKNOWN, prepend=False, append=False)
        gaps = [range(*ends) for ends in (start + np.flatnonzero(unknown)).reshape(-1, 2).tolist()]
        stretches = [gap[at : at + STRETCH] for gap in gaps for at in range(0, len(gap), STRETCH)]
        if len(stretches) == 1:
            results = iter([_search(source, stretches[0], shop.progress)])
        else:
            found = shop.spread(
                partial(_search, Source(source.film.portable(), source.window)), stretches
            )
            results = counted(found, STEP, len(stretches), shop.progress)
        for cuts, stretch in zip(results, stretches, strict=True):
            verdicts[stretch.start : stretch.stop] = WITHIN
            verdicts[cuts] = CUT
            shop.cache.put("cuts", key, zlib.compress(verdicts.data))
        return set((start + np.flatnonzero(verdicts[start:stop] == CUT)).tolist())

    return shots_over(frames, length, cuts_in)


def _search(source: Source, stretch: range, progress: Progress = silent) -> list[int]:
    seen = overlap(range(stretch.start - REACH, stretch.stop + REACH), source.film.frames)
    thumbnails = counted(source.views(seen, THUMBNAIL), STEP, len(seen), progress)
    return [cut for cut in find_cuts(thumbnails, seen.start) if cut in stretch]
