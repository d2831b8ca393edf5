"""Carries what accompanies the picture into a movie: sound, subtitles, chapters and tags."""

from pathlib import Path
from typing import Any

from av.container import InputContainer, OutputContainer
from av.stream import Stream

from vidstyle.media.container import opened
from vidstyle.media.encoding import CONTAINERS
from vidstyle.media.excerpt import MILLISECOND, Excerpt, Packets
from vidstyle.media.film import Film
from vidstyle.media.sound import add_sound, encoder_for
from vidstyle.media.subtitles import add_subtitles, can_carry

KEPT_TAGS = ("language", "title", "name", "artist", "copyright", "comment", "creation_time")
TIMECODE_RATES = range(1, 121)


def add_companions(movie: OutputContainer, video: Stream, excerpt: Excerpt) -> list[Packets]:
    """Add the other tracks to `movie`, and return the packets of each."""
    timeline, muxer, first = excerpt.film.timeline, movie.format.name, excerpt.frames.start
    is_placed = timeline.timecode or timeline.first_number + first
    if is_placed and timeline.counting.rate in TIMECODE_RATES:
        video.metadata["timecode"] = timeline.timecode_of(first)
    if excerpt.film.stream is None:
        return []
    with opened(excerpt.film.path) as source:
        sounds = [one for one in source.streams.audio if encoder_for(one, muxer)]
        subtitles = [one for one in source.streams.subtitles if can_carry(one, muxer)]
        tracks = [add_sound(movie, one, excerpt) for one in sounds]
        tracks += [add_subtitles(movie, one, excerpt) for one in subtitles]
        for own, (stream, _) in zip([*sounds, *subtitles], tracks, strict=True):
            stream.metadata.update(_tags(own.metadata))
            stream.disposition = own.disposition
        for font in source.streams.attachments if muxer == "matroska" else ():
            movie.add_attachment(font.name or "file", font.mimetype or "text/plain", font.data)
        movie.metadata.update(_tags(source.metadata))
        _copy_chapters(movie, source, excerpt)
    return [packets for _, packets in tracks]


def left_out(film: Film, output: Path) -> list[str]:
    """The tracks that a movie made from this film will lack."""
    container = CONTAINERS.get(output.suffix.lower())
    if container is None or film.stream is None:
        return []
    with opened(film.path) as source:
        lost: list[Stream] = [
            s for s in source.streams.audio if not encoder_for(s, container.muxer)
        ]
        lost += [one for one in source.streams.subtitles if not can_carry(one, container.muxer)]
        return [f"{one.type} track {one.index}" for one in lost]


def _tags(metadata: dict[str, str]) -> dict[str, str]:
    return {key.lower(): value for key, value in metadata.items() if key.lower() in KEPT_TAGS}


def _copy_chapters(movie: OutputContainer, source: InputContainer, excerpt: Excerpt) -> None:
    chapters: list[Any] = []
    for chapter in source.chapters():
        tick = chapter["time_base"] or MILLISECOND
        if span := excerpt.clipped(chapter["start"] * tick, chapter["end"] * tick):
            chapter["start"], chapter["end"], chapter["time_base"] = *span, MILLISECOND
            chapter["id"] = len(chapters) + 1
            chapters.append(chapter)
    movie.set_chapters(chapters)
