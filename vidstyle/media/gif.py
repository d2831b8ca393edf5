"""Writes a GIF with one palette for all its frames, since one for each would flicker."""

from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
from PIL import Image

from vidstyle.media.film import Film
from vidstyle.media.pixels import Picture, bytes_from

TICK = Fraction(1, 100)
SHORTEST = 2  # ticks: browsers slow a shorter frame down to a tenth of a second
CLEAR = 255  # the palette's last entry
SAMPLES = 2**18  # pixels from which the palette is made


def write_gif(path: Path, parts: Sequence[Path], film: Film, frames: range, alpha: bool) -> None:
    """`parts` are lossless movies."""
    random, share = np.random.default_rng(0), SAMPLES // len(frames) + 1
    samples = [random.choice(one.reshape(-1, 4), share)[:, :3] for one in _pictures(parts, film)]
    palette = Image.fromarray(np.stack(samples)).quantize(CLEAR, kmeans=1)
    colors = np.zeros((256, 4), np.uint8)
    chosen = np.reshape(palette.getpalette() or [], (-1, 3))[:CLEAR]
    colors[:CLEAR, 0], colors[: len(chosen), 1:] = 255, chosen
    times = [film.timeline.time(frame) for frame in range(frames.start, frames.stop + 1)]
    ticks = [round((time - times[0]) / TICK) for time in times]
    with av.open(f"file:{path}", "w", "gif") as movie:
        video = movie.add_stream("gif", film.timeline.rate, time_base=TICK)
        video.cctx.width, video.cctx.height = film.size
        video.cctx.pix_fmt, due = "pal8", 0
        for tick, picture in zip(ticks, _pictures(parts, film), strict=False):
            if tick < due:
                continue
            # Dither would crawl from frame to frame, and strokes hide bands by themselves.
            image = Image.fromarray(picture[..., :3]).quantize(
                palette=palette, dither=Image.Dither.NONE
            )
            indices = np.where(alpha & (picture[..., 3] < 128), CLEAR, np.asarray(image))
            frame = av.VideoFrame.from_ndarray((indices.astype(np.uint8), colors), "pal8")
            frame.pts, frame.time_base, due = tick, TICK, tick + SHORTEST
            for packet in video.encode(frame):
                packet.duration = max(ticks[-1] - tick, SHORTEST)  # heeded for the last one only
                movie.mux(packet)
        movie.mux(video.encode(None))


def _pictures(parts: Sequence[Path], film: Film) -> Iterator[Picture]:
    for part in parts:
        with av.open(f"file:{part}") as movie:
            yield from (bytes_from(frame, film.size, True) for frame in movie.decode(video=0))
