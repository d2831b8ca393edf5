"""Carries a sound track into a movie: copied if the whole of it is wanted and fits, or encoded."""

from fractions import Fraction
from itertools import takewhile

import av
from av.container import OutputContainer
from av.stream import Stream

from vidstyle.media.container import opened
from vidstyle.media.excerpt import Excerpt, Packets
from vidstyle.media.filters import filtered

COMMON = ("aac", "ac3", "eac3")
COPIED = {  # by muxer: what its players expect
    "mp4": COMMON,
    "mov": (*COMMON, "alac"),
    "matroska": (*COMMON, "alac", "flac", "opus", "vorbis", "mp3", "dts", "truehd"),
    "webm": ("opus", "vorbis"),
}
UNCOMPRESSED = "pcm_s24le"
BITS_PER_CHANNEL, MAX_COMPRESSED_CHANNELS = 96_000, 8
PRIMING = Fraction(1, 10)  # seconds that a decoder may need of what comes before


def encoder_for(sound: av.AudioStream, muxer: str) -> str | None:
    """None if the track cannot be carried."""
    if sound.cctx is None or not (channels := sound.cctx.channels):
        return None
    is_master = sound.name.startswith("pcm_") or channels > MAX_COMPRESSED_CHANNELS
    if muxer == "matroska" or (muxer == "mov" and is_master):
        return UNCOMPRESSED if is_master else "flac"
    if channels > MAX_COMPRESSED_CHANNELS:
        return None
    return "libopus" if muxer == "webm" else "aac"


def add_sound(
    movie: OutputContainer, sound: av.AudioStream, excerpt: Excerpt
) -> tuple[Stream, Packets]:
    muxer, own = movie.format.name, sound.cctx
    if excerpt.is_whole and own.codec.canonical_name in COPIED[muxer]:
        copy = movie.add_stream_from_template(sound, opaque=True)
        return copy, _copied(copy, sound.index, excerpt)
    name = encoder_for(sound, muxer) or ""
    rates = av.Codec(name, "w").audio_rates or [own.rate]
    layout = f"{own.channels}{'c' if own.channels <= MAX_COMPRESSED_CHANNELS else 'C'}"
    stream = movie.add_stream(name, own.rate if own.rate in rates else 48000, layout=layout)
    assert isinstance(stream, av.AudioStream)
    stream.cctx.bit_rate = BITS_PER_CHANNEL * own.channels
    if name == "flac":
        stream.cctx.format = av.AudioFormat("s32")
    return stream, _reencoded(stream, sound.index, excerpt)


def _copied(stream: Stream, index: int, excerpt: Excerpt) -> Packets:
    with opened(excerpt.film.path) as source:
        for packet in source.demux(source.streams[index]):
            if packet.size and packet.pts is not None and (tick := packet.time_base * Fraction(1)):
                packet.pts = packet.dts = packet.pts - round(excerpt.origin / tick)
                if (packet.pts + (packet.duration or 0)) * tick > -PRIMING:
                    packet.stream = stream
                    yield packet


def _reencoded(stream: av.AudioStream, index: int, excerpt: Excerpt) -> Packets:
    codec = stream.cctx
    first, last = (round(time * codec.rate) for time in (excerpt.origin, excerpt.end))
    steps = [
        # Silence fills gaps, to keep sync. Smaller ones are jitter: Vorbis has 20 ms of it.
        ("aresample", f"{codec.rate}:async=1:min_hard_comp=0.06"),
        ("aformat", f"sample_fmts=fltp:channel_layouts={codec.layout.name}"),
        ("atrim", f"start_pts={first}" + ("" if excerpt.is_whole else f":end_pts={last}")),
    ]
    with opened(excerpt.film.path) as source:
        sound = source.streams[index]
        assert isinstance(sound, av.AudioStream)
        excerpt.seek(source, 2)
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
