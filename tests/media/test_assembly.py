"""At strength 0, pictures pass through the same reader and writer as in any render."""

import errno
from fractions import Fraction
from itertools import accumulate
from pathlib import Path

import av
import numpy as np
import pytest
from films import (
    FILM,
    PAINTING,
    clicks_in,
    copy,
    files,
    number_of,
    numbered,
    read_film,
    read_pngs,
    write_film,
)

import vidstyle


def test_uneven_timestamps_are_kept_and_start_at_zero():
    times = [Fraction(ms, 1000) for ms in accumulate([30, 40, 20, 120, 250] * 4, initial=10_000)]
    shown, pictures = read_film(copy(write_film("film.mkv", numbered(21), times)))
    assert shown == pytest.approx([float(time - 10) for time in times])
    assert [number_of(one) for one in pictures] == list(range(21))


@pytest.mark.parametrize(
    ("name", "codec"),
    [("film.mp4", "aac"), ("film.mov", "pcm_s16le"), ("film.mkv", "libopus"), ("film.ts", "mp2")],
)
def test_sound_stays_in_sync(name, codec):
    times = [Fraction(n, 8) for n in range(40)]
    film = write_film(name, numbered(40), times, codec, clicks=[0.25, 3.5, 4.5])
    lead = read_film(copy(film))[0][0]
    assert clicks_in("out.mp4") == pytest.approx([lead + at for at in (0.25, 3.5, 4.5)], abs=0.004)
    assert clicks_in(copy(film, "part.mp4", start=24, end=31)) == pytest.approx([0.5], abs=0.004)


def test_jittery_timestamps_put_no_gaps_in_the_sound():
    with av.open("film.mkv", "w") as movie:
        video, audio = movie.add_stream("libx264", 1), movie.add_stream("pcm_s16le", 48000)
        movie.mux([*video.encode(av.VideoFrame(640, 480)), *video.encode(None)])
        for n in range(20):
            packet = av.Packet(np.full(2 * 2400, 8000, np.int16).tobytes())
            packet.stream, packet.time_base = audio, Fraction(1, 1000)
            packet.pts = packet.dts = 50 * n + 22 * (n % 2)
            movie.mux(packet)
    with av.open(copy("film.mkv")) as movie:
        sound = np.concatenate([frame.to_ndarray()[0] for frame in movie.decode(audio=0)])
    assert sound[2000:46000].min() > 0.2


def test_a_track_that_cannot_be_carried_is_reported():
    film = write_film("film.mkv", numbered(3), sound="libopus")
    film.write_bytes(film.read_bytes().replace(b"A_OPUS", b"A_WHAT"))
    assert vidstyle.stylize(film, PAINTING, strength=0).left_out == ["audio track 1"]
    assert vidstyle.extract_matte(film, "matte.mp4").left_out == ["audio track 1"]


def test_windows_media_sound_which_ends_without_a_timestamp():
    with av.open("film.wmv", "w") as movie:
        video = movie.add_stream("wmv2", 24)
        audio = movie.add_stream("wmav2", 48000, bit_rate=96000, layout="mono")
        silence = av.AudioFrame.from_ndarray(np.zeros((1, 48000), np.float32), "fltp", "mono")
        silence.sample_rate, silence.pts = 48000, 0
        movie.mux([*video.encode(av.VideoFrame(640, 480)), *video.encode(None)])
        movie.mux([*audio.encode(silence), *audio.encode(None)])
    with av.open(copy("film.wmv")) as movie:
        assert sum(frame.samples for frame in movie.decode(audio=0)) > 45000


def test_a_range_after_the_sound_has_ended():
    times = [Fraction(n, 4) for n in range(40)]
    write_film("long.mp4", numbered(40), times)
    write_film("short.mp4", numbered(4), sound="aac")
    with (
        av.open("long.mp4") as long,
        av.open("short.mp4") as short,
        av.open("film.mp4", "w") as out,
    ):
        tracks = [
            (one, out.add_stream_from_template(one)) for one in (long.streams[0], short.streams[1])
        ]
        for source, copied in tracks:
            for packet in filter(lambda one: one.size, source.container.demux(source)):
                packet.stream = copied
                out.mux(packet)
    assert [number_of(one) for one in read_film(copy("film.mp4", start=38))[1]] == [38, 39]


def test_colors_survive_and_are_tagged():
    colors = np.array([(200, 30, 30), (30, 190, 40), (40, 40, 210), (128, 128, 128)], np.uint8)
    picture = colors[None].repeat(32, 0).repeat(32, 1)
    result = read_film(copy(write_film("film.mp4", [picture])))[1][0]
    assert np.abs(result[16, 16::32] - colors.astype(int)).max() <= 5
    with av.open("out.mp4") as movie:
        codec = movie.streams.video[0].codec_context
        assert (codec.name, codec.pix_fmt, codec.colorspace, codec.color_trc) == (
            "h264",
            "yuv420p",
            1,
            1,
        )


def test_a_pass_does_not_darken_the_picture():
    source, result = (read_film(path)[1][:8].mean() for path in (FILM, copy(FILM, end=7)))
    assert result == pytest.approx(source, abs=0.4)


def test_chapters_and_subtitles_follow_a_range():
    def add_text(movie, _):
        tick = Fraction(1, 1000)
        movie.set_chapters(
            [{"id": 1, "start": 0, "end": 1500, "time_base": tick, "metadata": {"title": "Été"}}]
        )
        cue = av.Packet(b"\0\5Hello")
        cue.stream, cue.time_base = movie.add_mux_stream("mov_text", time_base=tick), tick
        cue.pts, cue.dts, cue.duration = 750, 750, 500
        movie.mux(cue)

    with av.open(copy(write_film("film.mp4", numbered(36), prepare=add_text), start=12)) as movie:
        assert [one["metadata"]["title"] for one in movie.chapters()] == ["Été"]
        (cue,) = (one for one in movie.demux(subtitles=0) if b"Hello" in bytes(one))
        assert (cue.pts * cue.time_base, cue.duration * cue.time_base) == (0.25, 0.5)


@pytest.mark.parametrize("pattern", ["out/f%03d.png", "out/f###.png"])
def test_a_sequence_is_numbered_by_source_frame(pattern):
    copy(write_film("film.mp4", numbered(12)), pattern, start=9, end=10)
    assert files() == ["film.mp4", "out", "out/f009.png", "out/f010.png"]
    assert [number_of(one) for one in read_pngs("out")] == [9, 10]


def test_default_names_keep_a_preview_from_replacing_a_final():
    film = write_film("100% take:%03d.mp4", numbered(6))
    assert copy(film, None).name == "100% take:%03d.painting.mp4"
    assert copy(film, None, start=2).name == "100% take:%03d.painting.2-5.mp4"


@pytest.mark.parametrize(("output", "existing"), [("out.mp4", "out.mp4"), ("#.png", "2.png")])
def test_a_file_is_replaced_only_when_asked(output, existing):
    film = write_film("film.mp4", numbered(3))
    Path(existing).write_text("precious")
    with pytest.raises(vidstyle.OutputError, match="-y"):
        copy(film, output)
    assert Path(existing).read_text() == "precious" and len(files()) == 2
    copy(film, output, overwrite=True)
    assert Path(existing).read_bytes() != b"precious"


def test_an_input_is_never_replaced():
    film = write_film("film.mp4", numbered(3))
    Path("link.mp4").hardlink_to(film)
    Path("1.png").write_bytes(PAINTING.read_bytes())
    for output in "./film.mp4", "link.mp4", "#.png", "new/../film.mp4":
        with pytest.raises(vidstyle.OutputError, match="is an input"):
            vidstyle.stylize(film, "1.png", output, strength=0, overwrite=True)


@pytest.mark.parametrize("output", ["out.mp4", "new/##.png"])
def test_a_failure_partway_leaves_nothing(output):
    def fill_disk(step, done, total):
        if done == 20:
            raise OSError(errno.ENOSPC, "No space left on device")

    with pytest.raises(vidstyle.OutputError, match="No space left"):
        copy(write_film("film.mp4", numbered(30), sound="aac"), output, progress=fill_disk)
    assert files() == ["film.mp4"]


def test_prores_from_a_millisecond_clock_has_an_exact_rate():
    vidstyle.stylize(
        write_film("in.mkv", numbered(20)), PAINTING, "out.mov", strength=0, codec="prores"
    )
    with av.open("out.mov") as movie:
        packets = [one for one in movie.demux(video=0) if one.size]
        assert {one.duration * one.time_base * 24 for one in packets} == {1}
