"""What a film holds, found by reading its packets rather than trusting its header."""

import struct
from array import array
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path

import av
from av.container import InputContainer
from av.stream import Disposition

from vidstyle.errors import InputError
from vidstyle.media.container import damaged, opened
from vidstyle.timeline import Timeline

MAX_SIDE = 8192
Size = tuple[int, int]  # width, height


@dataclass(frozen=True)
class Turn:
    """What makes a stored picture upright: swap its axes, then flip them."""

    swap: bool = False
    flip_x: bool = False
    flip_y: bool = False


@dataclass(frozen=True)
class Film:
    path: Path
    stream: int
    timeline: Timeline
    keyframes: Sequence[int]  # ticks
    size: Size  # upright
    pixel_aspect: Fraction
    turn: Turn
    interlaced: bool


def probe(path: Path) -> Film:
    with opened(path) as container:
        videos = [
            s for s in container.streams.video if Disposition.attached_pic not in s.disposition
        ]
        if not videos:
            raise InputError(f"{path} has no picture: give a film with a video track")
        stream = videos[0]
        if stream.codec_context is None:
            raise InputError(f"{path} is in a codec that cannot be decoded: export it as H.264")
        if max(stream.width, stream.height) > MAX_SIDE:
            raise InputError(f"{path} is over {MAX_SIDE} pixels a side: scale it down")
        first = next(container.decode(stream), None)
        if first is None or first.pts is None:
            raise damaged(path, "it has no frames")
        index, turn = stream.index, _turn(first)
        aspect = stream.sample_aspect_ratio * Fraction(1) or Fraction(1)
    with opened(path) as container:
        timeline, keyframes = _index(path, container, index, first.pts)
    size = (first.height, first.width) if turn.swap else (first.width, first.height)
    aspect = 1 / aspect if turn.swap else aspect
    return Film(path, index, timeline, keyframes, size, aspect, turn, bool(first.interlaced_frame))


def _turn(frame: av.VideoFrame) -> Turn:
    matrix = frame.side_data.get("DISPLAYMATRIX")
    if matrix is None:
        return Turn()
    a, b, _, c, d = struct.unpack_from("5i", bytes(matrix))
    return Turn(True, c < 0, b < 0) if abs(b) > abs(a) else Turn(False, a < 0, d < 0)


def _index(
    path: Path, container: InputContainer, index: int, first_tick: int
) -> tuple[Timeline, Sequence[int]]:
    stream = container.streams[index]
    assert isinstance(stream, av.VideoStream) and stream.time_base
    file_size = path.stat().st_size
    if any(entry.pos + entry.size > file_size for entry in stream.index_entries):
        raise damaged(path, "it is cut short")
    ticks, keyframes, end, reach = array("q"), array("q"), first_tick, 0.0
    for packet in container.demux():
        if not packet.size or packet.pts is None or packet.time_base is None:
            continue
        stop = packet.pts + (packet.duration or 0)
        reach = max(reach, stop * float(packet.time_base))
        if packet.stream_index != index:
            continue
        if packet.is_corrupt:
            raise damaged(path, f"near frame {len(ticks)}")
        if packet.is_keyframe:
            keyframes.append(packet.pts)
        if not packet.is_discard and packet.pts >= first_tick:
            ticks.append(packet.pts)
            end = max(end, stop)
    if not ticks:
        raise damaged(path, "it has no frames")
    rate = (stream.guessed_rate or stream.average_rate or 24) * Fraction(1)
    # Matroska has no index of frames, so only its stated length shows a cut.
    stated = (container.duration or 0) / av.time_base
    if "matroska" in container.format.name and reach < stated - max(0.25, 2 / float(rate)):
        raise damaged(path, "it is cut short")
    ticks = array("q", sorted(set(ticks)))
    ticks.append(end if end > ticks[-1] else ticks[-1] + max(round(1 / rate / stream.time_base), 1))
    return Timeline(ticks, stream.time_base * Fraction(1), rate), array("q", sorted(keyframes))
