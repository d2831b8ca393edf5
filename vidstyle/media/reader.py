"""Decodes exactly the frames that are asked for, and turns them into upright RGB."""

from bisect import bisect_right
from collections.abc import Generator, Iterable, Iterator
from itertools import chain
from typing import cast

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.reformatter import (
    ColorPrimaries,
    Colorspace,
    ColorTrc,
    Interpolation,
    VideoReformatter,
)
from numpy.typing import NDArray

from vidstyle.media.container import damaged, opened
from vidstyle.media.film import Film
from vidstyle.media.filters import filtered

Picture = NDArray[np.uint8]  # (H, W, 3) RGB, BT.709 primaries
Pictures = Generator[Picture, None, None]

UNTAGGED = 2
# FFmpeg's default conversion is a level too dark.
EXACT = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
HDR_TRANSFERS = (ColorTrc.SMPTE2084, ColorTrc.ARIB_STD_B67)
WIDE_GAMUTS = (ColorPrimaries.BT2020, ColorPrimaries.SMPTE431, ColorPrimaries.SMPTE432)


def read(film: Film, numbers: Iterable[int]) -> Pictures:
    """The picture for each frame number. The numbers must not fall."""
    reformatter = VideoReformatter()
    with opened(film.path) as container:
        for frame in _frames(film, container, numbers):
            yield _upright(film, frame, reformatter)


def _frames(
    film: Film, container: InputContainer, numbers: Iterable[int]
) -> Iterator[av.VideoFrame]:
    ticks = film.timeline.ticks
    decoded: Iterator[av.VideoFrame] = iter(())
    shown = upcoming = None
    for number in numbers:
        lead = ticks[max(number - film.interlaced, 0)]  # deinterlacing reads the frame before
        passed = bisect_right(film.keyframes, lead)
        if shown is None or (upcoming and passed > bisect_right(film.keyframes, _tick(upcoming))):
            decoded = _decode_from(film, container, lead)
            shown, upcoming = None, next(decoded, None)
        # Some codecs have packets that mean "no change". The picture is then held, as in a player.
        while upcoming and _tick(upcoming) <= ticks[number]:
            shown, upcoming = upcoming, next(decoded, None)
        ran_out = shown and not upcoming and _tick(shown) < ticks[max(number - 2, 0)]
        if shown is None or shown.is_corrupt or ran_out:
            raise damaged(film.path, f"at frame {number}")
        yield shown


def _tick(frame: av.VideoFrame) -> int:
    return frame.pts or 0


def _decode_from(film: Film, container: InputContainer, tick: int) -> Iterator[av.VideoFrame]:
    """Frames from `tick` or earlier. A seek can land late, so back off until it does not."""
    stream = container.streams[film.stream]
    assert isinstance(stream, av.VideoStream)
    second = round(1 / film.timeline.time_base)
    back = 0
    while True:
        container.seek(tick - back, stream=stream)
        frames = (frame for frame in container.decode(stream) if frame.pts is not None)
        first = next(frames, None)
        if first is not None and _tick(first) <= tick:
            found = chain([first], frames)
            return _deinterlaced(stream, found) if film.interlaced else found
        if tick - back < film.timeline.ticks[0] - 4 * second:
            return iter(())
        back = 2 * back or max(second // 2, 1)


def _deinterlaced(
    stream: av.VideoStream, frames: Iterator[av.VideoFrame]
) -> Iterator[av.VideoFrame]:
    steps = [("bwdif", "mode=send_frame:deint=interlaced"), ("settb", str(stream.time_base))]
    return filtered(frames, steps)


def _upright(film: Film, frame: av.VideoFrame, reformatter: VideoReformatter) -> Picture:
    turn = film.turn
    width, height = film.size[::-1] if turn.swap else film.size
    is_hd = frame.width >= 1280 or frame.height > 576
    is_wide = frame.color_trc in HDR_TRANSFERS or frame.color_primaries in WIDE_GAMUTS
    planar = reformatter.reformat(
        frame,
        width,
        height,
        "gbrp",  # exact conversion to planes is twice as fast as to packed pixels
        interpolation=EXACT,
        src_colorspace=Colorspace.ITU709 if frame.colorspace == UNTAGGED and is_hd else None,
        dst_color_trc=ColorTrc.BT709 if is_wide else None,
        dst_color_primaries=ColorPrimaries.BT709 if is_wide else None,
        threads=1,
    )
    planes = (
        np.frombuffer(cast(bytes, one), np.uint8).reshape(height, -1)[:, :width]
        for one in planar.planes
    )
    green, blue, red = planes
    picture = cv2.merge([red, green, blue])
    picture = picture.swapaxes(0, 1) if turn.swap else picture
    picture = picture[:: -1 if turn.flip_y else 1, :: -1 if turn.flip_x else 1]
    return np.ascontiguousarray(picture, np.uint8)
