"""Whole processes from file to file, as ratios to the published method's two networks."""

from collections.abc import Iterator
from itertools import chain, cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
from common import DATA, Figure, timed, tool, vidstyle

FOOTAGE, PAINTING = DATA / "footage/juggle.mp4", DATA / "paintings/starry.jpg"
FRAMES = 300
API_CALL = "import sys, vidstyle; vidstyle.stylize(*sys.argv[1:], overwrite=True)"


def enlarged(path: Path, size: tuple[int, int], frames: int) -> Path:
    """The footage played back and forth as one shot, at this size, with grain."""
    with av.open(FOOTAGE) as source:
        pictures = [frame.to_ndarray() for frame in source.decode(video=0)]
    width, height = size
    grains = np.random.default_rng(0).integers(0, 6, (7, height, width), np.uint8)
    shot = islice(cycle(chain(pictures, pictures[-2:0:-1])), frames)
    with av.open(path, "w") as movie:
        video = movie.add_stream("libx264", 24, {"preset": "veryfast", "crf": "20"})
        video.cctx.width, video.cctx.height = size
        for picture, grain in zip(shot, cycle(grains), strict=False):
            frame = av.VideoFrame.from_ndarray(picture, "yuv420p").reformat(width, height)
            planes = frame.to_ndarray()
            planes[:height] = cv2.add(planes[:height], grain)
            movie.mux(video.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        movie.mux(video.encode(None))
    return path


def measure(work: Path) -> Iterator[Figure]:
    film, style, out = work / "1080p.mp4", work / "starry.vstyle", work / "out.mp4"
    enlarged(film, (1920, 1080), FRAMES)
    for effort, limit in ("draft", 20), ("standard", 120):
        seconds, _ = vidstyle("fit", film, "--style", PAINTING, "--effort", effort, "-yo", style)
        yield Figure(f"first fit, {effort}: seconds", seconds, at_most=limit)

    baseline = tool("baseline.py")["fps"]
    yield Figure("baseline at 1080p: frames a second", baseline)
    seconds, memory = vidstyle(film, "--style", style, "-yo", out)
    yield Figure("1080p: frames a second", FRAMES / seconds)
    yield Figure("1080p: times the baseline", FRAMES / seconds / baseline, at_least=15)
    yield Figure("1080p: peak GiB", memory, at_most=2.5)
    seconds, _ = timed("-c", API_CALL, film, style, out)
    yield Figure("1080p from Python: times the baseline", FRAMES / seconds / baseline, at_least=15)
    seconds, _ = vidstyle("matte", film, "-yo", out)
    yield Figure("1080p, vidstyle matte: frames a second", FRAMES / seconds)
    yield Figure("1080p, vidstyle shots: frames a second", FRAMES / vidstyle("shots", film)[0])
    seconds, _ = vidstyle(film, "--style", style, "-s", 200, "-e", 200, "-yo", work / "one.png")
    yield Figure("1080p, one frame: seconds", seconds)

    for name, size, frames, limit in (
        ("1080p, 5 times as long", (1920, 1080), 5 * FRAMES, 2.5),
        ("4K", (3840, 2160), FRAMES // 3, float("inf")),
    ):
        seconds, memory = vidstyle(enlarged(film, size, frames), "--style", style, "-yo", out)
        yield Figure(f"{name}: frames a second", frames / seconds)
        yield Figure(f"{name}: peak GiB", memory, at_most=limit)
    yield Figure("--help: seconds", vidstyle("--help")[0])
