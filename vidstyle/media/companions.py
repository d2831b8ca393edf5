"""Carries what accompanies the picture into a movie: sound, subtitles, chapters and tags."""

from collections.abc import Generator
from dataclasses import dataclass
from fractions import Fraction
from itertools import takewhile
from typing import Any

import av
from av.container import InputContainer, OutputContainer
from av.stream import Stream
from av.subtitles.subtitle import AssSubtitle

from vidstyle.media.container import opened
from vidstyle.media.film import Film
from vidstyle.media.filters import filtered

Packets = Generator["av.Packet[Any]", None, None]

COPIED_SOUND = ("aac", "ac3", "eac3")  # what players expect in MP4; the rest becomes AAC
AAC_BITS_PER_CHANNEL, AAC_MAX_CHANNELS = 96_000, 8
TEXT_SUBTITLES = ("mov_text", "srt", "subrip", "ass", "ssa", "webvtt")
KEPT_TAGS = ("language", "title", "name", "artist", "copyright", "comment", "creation_time")
MILLISECOND = Fraction(1, 1000)


@dataclass(frozen=True)
class Excerpt:
    """A stretch of a film. Times are seconds on the source's clock."""

    film: Film
    frames: range
    origin: Fraction  # becomes time zero in every track

    @classmethod
    def of(cls, film: Film, frames: range) -> "Excerpt":
        starts = [film.timeline.time(frames.start)]
        if len(frames) == len(film.timeline):  # sound may begin before the picture
            with opened(film.path) as source:
                sounds = source.streams.audio
                starts += [
                    s.start_time * s.time_base
                    for s in sounds
                    if s.start_time is not None and s.time_base
                ]
        tick = film.timeline.time_base
        return cls(film, frames, round(min(starts) / tick) * tick)

    @property
    def is_whole(self) -> bool:
        return len(self.frames) == len(self.film.timeline)

    @property
    def end(self) -> Fraction:
        return self.film.timeline.time(self.frames.stop)

    def clipped(self, start: Fraction, end: Fraction) -> tuple[int, int] | None:
        """The part of a span that lies inside, in milliseconds of the output."""
        start, end = max(start, self.origin), end if self.is_whole else min(end, self.end)
        first, last = (round((time - self.origin) / MILLISECOND) for time in (start, end))
        return (first, last) if first < last else None


def add_companions(movie: OutputContainer, video: Stream, excerpt: Excerpt) -> list[Packets]:
    """Add the other tracks to `movie`, and return the packets of each."""
    tracks = []
    with opened(excerpt.film.path) as source:
        for sound in filter(can_carry, source.streams.audio):
            stream, packets = _add_sound(movie, sound, excerpt)
            stream.metadata.update(_tags(sound.metadata))
            stream.disposition = sound.disposition
            tracks.append(packets)
        for subtitles in filter(can_carry, source.streams.subtitles):
            stream = movie.add_mux_stream("mov_text", time_base=MILLISECOND)
            stream.metadata.update(_tags(subtitles.metadata))
            tracks.append(_cues(stream, subtitles.index, excerpt))
        movie.metadata.update(_tags(source.metadata))
        _copy_chapters(movie, source, excerpt)
        tags = source.metadata | source.streams[excerpt.film.stream].metadata
        if "timecode" in tags and excerpt.frames.start == 0:
            video.metadata["timecode"] = tags["timecode"]
    return tracks


def can_carry(stream: Stream) -> bool:
    """MP4 has no place for subtitles that are pictures, and some sound has no decoder."""
    if stream.codec_context is None:
        return False
    if isinstance(stream, av.AudioStream):
        return 0 < stream.channels <= AAC_MAX_CHANNELS
    return stream.name in TEXT_SUBTITLES


def left_out(film: Film) -> list[str]:
    """The tracks that a movie made from this film will lack."""
    with opened(film.path) as source:
        tracks = *source.streams.audio, *source.streams.subtitles
        return [f"{one.type} track {one.index}" for one in tracks if not can_carry(one)]


def _tags(metadata: dict[str, str]) -> dict[str, str]:
    return {key.lower(): value for key, value in metadata.items() if key.lower() in KEPT_TAGS}


def _add_sound(
    movie: OutputContainer, sound: av.AudioStream, excerpt: Excerpt
) -> tuple[Stream, Packets]:
    if excerpt.is_whole and sound.name in COPIED_SOUND:
        copy = movie.add_stream_from_template(sound)
        return copy, _copied(copy, sound.index, excerpt)
    rate = sound.rate if sound.rate in (av.Codec("aac", "w").audio_rates or ()) else 48000
    encoder = movie.add_stream("aac", rate, layout=f"{sound.channels}c")
    encoder.bit_rate = AAC_BITS_PER_CHANNEL * sound.channels
    return encoder, _reencoded(encoder, sound.index, excerpt)


def _copied(stream: Stream, index: int, excerpt: Excerpt) -> Packets:
    with opened(excerpt.film.path) as source:
        for packet in source.demux(source.streams[index]):
            if packet.size and packet.pts is not None and packet.time_base:
                packet.pts = packet.dts = packet.pts - round(excerpt.origin / packet.time_base)
                packet.stream = stream
                yield packet


def _reencoded(stream: av.AudioStream, index: int, excerpt: Excerpt) -> Packets:
    first, last = (round(time * stream.rate) for time in (excerpt.origin, excerpt.end))
    steps = [
        # Silence fills gaps, to keep sync. Smaller ones are jitter: Vorbis has 20 ms of it.
        ("aresample", f"{stream.rate}:async=1:min_hard_comp=0.06"),
        ("aformat", f"sample_fmts=fltp:channel_layouts={stream.layout.name}"),
        ("atrim", f"start_pts={first}" + ("" if excerpt.is_whole else f":end_pts={last}")),
    ]
    with opened(excerpt.film.path) as source:
        sound = source.streams[index]
        assert isinstance(sound, av.AudioStream)
        if (early := excerpt.origin - 2) > excerpt.film.timeline.time(0):
            source.seek(int(early * av.time_base))
        decoded = takewhile(
            lambda one: excerpt.is_whole or (one.time or 0) < excerpt.end + 1, source.decode(sound)
        )
        reached = 0
        for frame in filtered(decoded, steps):
            # A decoder's last frame may have no timestamp, or a wrong one.
            frame.pts = max((frame.pts or 0) - first, reached)
            reached = frame.pts + frame.samples
            yield from stream.encode(frame)
        yield from stream.encode(None)


def _cues(stream: Stream, index: int, excerpt: Excerpt) -> Packets:
    with opened(excerpt.film.path) as source:
        shown_until = 0
        for packet in source.demux(source.streams[index]):
            if packet.pts is None or not packet.duration or not packet.time_base:
                continue
            start = packet.pts * packet.time_base
            span = excerpt.clipped(start, start + packet.duration * packet.time_base)
            lines = [part.dialogue for part in packet.decode() if isinstance(part, AssSubtitle)]
            text = b"\n".join(lines)[:0xFFFF]
            if span and text:
                # MP4 shows one cue at a time, so one that overlaps waits its turn.
                first = max(span[0], shown_until)
                shown_until = max(span[1], first + 1)
                cue: av.Packet[Any] = av.Packet(len(text).to_bytes(2, "big") + text)
                cue.stream, cue.time_base = stream, MILLISECOND
                cue.pts, cue.dts, cue.duration = first, first, shown_until - first
                yield cue


def _copy_chapters(movie: OutputContainer, source: InputContainer, excerpt: Excerpt) -> None:
    chapters: list[Any] = []
    for chapter in source.chapters():
        tick = chapter["time_base"] or MILLISECOND
        if span := excerpt.clipped(chapter["start"] * tick, chapter["end"] * tick):
            chapter["start"], chapter["end"], chapter["time_base"] = *span, MILLISECOND
            chapter["id"] = len(chapters)
            chapters.append(chapter)
    movie.set_chapters(chapters)
