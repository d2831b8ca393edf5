"""Encodes pictures as an H.264 movie, with the source's timing and sound, or as PNG files."""

from collections.abc import Iterable
from contextlib import ExitStack, closing
from heapq import merge
from pathlib import Path

import av
import cv2
import numpy as np
from av.container import OutputContainer
from av.video.reformatter import ColorPrimaries, ColorRange, Colorspace, ColorTrc, VideoReformatter

from vidstyle.media.companions import Excerpt, Packets, add_companions
from vidstyle.media.film import Film
from vidstyle.media.output import Destination, is_movie
from vidstyle.media.reader import Picture

# Without B-frames, variable-rate films state their true length, and chunks can be joined.
# The usual deblocking and chroma quality would smooth away the grain of the paint.
X264_OPTIONS = {
    "preset": "veryfast",
    "crf": "17",
    "bf": "0",
    "x264-params": "deblock=-2,-2:chroma-qp-offset=-3",
}
BT709_MATRIX = 1


def write(destination: Destination, film: Film, frames: range, pictures: Iterable[Picture]) -> None:
    """`pictures` stand for `frames` of `film`. They are RGB, or gray with one channel."""
    with destination.publishing() as drafts:
        if is_movie(drafts[0]):
            _write_movie(drafts[0], film, frames, pictures)
            return
        for draft, picture in zip(drafts, pictures, strict=True):
            draft.write_bytes(cv2.imencode(".png", picture[..., ::-1])[1].data)


def _write_movie(path: Path, film: Film, frames: range, pictures: Iterable[Picture]) -> None:
    kind, options = path.suffix[1:].lower(), {"movflags": "+faststart"}
    with (
        av.open(f"file:{path}", "w", kind, container_options=options) as movie,
        ExitStack() as stack,
    ):
        excerpt = Excerpt.of(film, frames)
        video = _add_video(movie, film)
        tracks = [_encoded(video, excerpt, pictures), *add_companions(movie, video, excerpt)]
        for track in tracks:
            stack.enter_context(closing(track))
        movie.start_encoding()
        for packet in merge(*tracks, key=lambda one: (one.pts or 0) * (one.time_base or 0)):
            movie.mux(packet)


def _add_video(movie: OutputContainer, film: Film) -> av.VideoStream:
    timeline = film.timeline
    video = movie.add_stream("libx264", timeline.rate, X264_OPTIONS, time_base=timeline.time_base)
    assert isinstance(video, av.VideoStream)
    video.width, video.height = (side + side % 2 for side in film.size)  # 4:2:0 needs even sides
    video.pix_fmt = "yuv420p"
    codec = video.codec_context
    codec.thread_type = "FRAME"
    codec.sample_aspect_ratio = film.pixel_aspect
    codec.colorspace, codec.color_range = BT709_MATRIX, ColorRange.MPEG
    codec.color_primaries, codec.color_trc = ColorPrimaries.BT709, ColorTrc.BT709
    return video


def _encoded(video: av.VideoStream, excerpt: Excerpt, pictures: Iterable[Picture]) -> Packets:
    timeline, reformatter = excerpt.film.timeline, VideoReformatter()
    origin = round(excerpt.origin / timeline.time_base)

    def packets() -> Packets:
        for number, picture in zip(excerpt.frames, pictures, strict=True):
            height, width, channels = picture.shape
            if height % 2 or width % 2:
                picture = np.pad(picture, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
            rgb = picture.repeat(3, 2) if channels == 1 else picture
            frame = reformatter.reformat(
                av.VideoFrame.from_numpy_buffer(rgb, "rgb24"),
                format="yuv420p",
                dst_colorspace=Colorspace.ITU709,
                dst_color_range=ColorRange.MPEG,
                threads=1,
            )
            frame.pts, frame.time_base = timeline.ticks[number] - origin, timeline.time_base
            yield from video.encode(frame)
        yield from video.encode(None)

    for number, packet in zip(excerpt.frames, packets(), strict=True):
        packet.duration = timeline.ticks[number + 1] - timeline.ticks[number]
        yield packet
