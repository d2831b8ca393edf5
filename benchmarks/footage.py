"""The film that the timed suites use, and a style for it."""

from bisect import bisect_right
from itertools import chain, cycle, islice
from pathlib import Path

import av
import cv2
import numpy as np
from common import DATA, vidstyle

FOOTAGE, PAINTING = DATA / "footage/juggle.mp4", DATA / "paintings/starry.jpg"
FULL_HD, FRAMES = (1920, 1080), 300


def enlarged(path: Path, size: tuple[int, int], frames: int, cuts: range = range(0)) -> Path:
    """The footage played back and forth, at this size, with grain. A cut turns it over."""
    with av.open(FOOTAGE) as source:
        pictures = [frame.to_ndarray() for frame in source.decode(video=0)]
    width, height = size
    grains = np.random.default_rng(0).integers(0, 6, (7, height, width), np.uint8)
    shot = islice(cycle(chain(pictures, pictures[-2:0:-1])), frames)
    with av.open(path, "w") as movie:
        video = movie.add_stream("libx264", 24, {"preset": "veryfast", "crf": "20"})
        video.cctx.width, video.cctx.height = size
        for number, (picture, grain) in enumerate(zip(shot, cycle(grains), strict=False)):
            frame = av.VideoFrame.from_ndarray(picture, "yuv420p").reformat(width, height)
            planes = frame.to_ndarray()
            planes[:height] = cv2.add(planes[:height], grain)
            if bisect_right(cuts, number) % 2:
                for plane in np.split(planes.ravel(), np.multiply([4, 5], width * height // 4)):
                    plane[:] = plane[::-1].copy()
            movie.mux(video.encode(av.VideoFrame.from_ndarray(planes, "yuv420p")))
        movie.mux(video.encode(None))
    return path


def draft_style(work: Path) -> Path:
    vidstyle("fit", FOOTAGE, "--style", PAINTING, "--effort", "draft", "-yo", work / "draft.vstyle")
    return work / "draft.vstyle"
