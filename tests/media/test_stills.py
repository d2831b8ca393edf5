"""Stills and sequences, in and out."""

from pathlib import Path

import numpy as np
import pytest
from films import (
    PAINTING,
    copy,
    difference,
    files,
    number_of,
    numbered,
    read_film,
    read_still,
    scenery,
    write_still,
)
from PIL import Image, ImageCms

import vidstyle
from vidstyle.media.painting import read_painting


def plates(suffix=".png", count=6):
    for number, picture in enumerate(numbered(count), 1001):
        write_still(f"in/plate.{number}{suffix}", picture)
    return f"in/plate.####{suffix}"


def swapped_primaries():
    """An ICC profile in which the first channel is blue and the last red."""
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    return profile.replace(b"rXYZ", b"-XYZ").replace(b"bXYZ", b"rXYZ").replace(b"-XYZ", b"bXYZ")


@pytest.mark.parametrize("suffix", [".png", ".jpg", ".tif", ".exr"])
def test_a_sequence_keeps_its_own_numbers(suffix):
    result = vidstyle.stylize(
        plates(), PAINTING, f"mid/%04d{suffix}", strength=0, start=1002, end=1004
    )
    assert result.frames == range(1002, 1005)
    copy(f"mid/####{suffix}", "out/#.png")
    assert [number_of(np.array(Image.open(f"out/{n}.png"))) for n in result.frames] == [1, 2, 3]


def test_a_sequence_or_its_folder_becomes_a_movie_at_its_rate():
    assert copy(plates(), None, fps="23.976") == Path("plate.painting.mp4")
    assert read_film("plate.painting.mp4")[0][5] == pytest.approx(5 * 1001 / 24000)
    assert len(read_film(copy("in"))[0]) == 6
    assert vidstyle.find_shots("in")[-1].stop == 1007
    with pytest.raises(vidstyle.UsageError, match="own timing"):
        copy("out.mp4", "again.mp4", fps=25)


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (Path.unlink, "frame 1003 is missing"),
        (lambda path: path.write_bytes(path.read_bytes()[:90]), "plate.1003.png"),
        (lambda path: write_still(path, scenery(0)), "plate.1003.png is 160x96"),
    ],
)
def test_a_bad_frame_is_named(spoil, message):
    pattern = plates()
    spoil(Path("in/plate.1003.png"))
    with pytest.raises(vidstyle.InputError, match=message):
        copy(pattern)
    assert all(name.startswith("in") for name in files())


@pytest.mark.parametrize("suffix", [".png", ".tif", ".exr"])
@pytest.mark.parametrize("rest", [0, 1], ids=["cut short", "garbled"])
def test_a_broken_deep_still_is_refused(suffix, rest):
    picture = scenery(0) / np.float32(255) if suffix == ".exr" else scenery(0) * np.uint16(257)
    path = write_still(f"in{suffix}", picture, compression="zip16")
    data, at = path.read_bytes(), path.stat().st_size * 2 // 3
    path.write_bytes(data[:at] + rest * (b"\xff" * 500 + data[at + 500 :]))
    with pytest.raises(vidstyle.InputError):
        copy(path, "out.png")


def test_a_sequence_is_never_replaced_by_its_render():
    with pytest.raises(vidstyle.OutputError, match="is an input"):
        copy(plates(), "in/plate.%d.png", overwrite=True)


def test_a_still_gives_a_still_whatever_is_in_its_name():
    assert copy(write_still("take #2.jpg", scenery(0)), None) == Path("take #2.painting.jpg")
    assert files() == ["take #2.jpg", "take #2.painting.jpg"]


@pytest.mark.parametrize("suffix", [".jpg", ".heic", ".avif"])
def test_a_phone_photo_is_upright_and_in_srgb_as_a_film_and_as_a_painting(suffix):
    exif, picture = Image.Exif(), scenery(0)
    exif[0x0112] = 6
    stored = Image.fromarray(np.rot90(picture[..., ::-1]))
    stored.save(f"in{suffix}", exif=exif.tobytes(), icc_profile=swapped_primaries(), quality=95)
    assert difference(read_still(copy(f"in{suffix}", "out.png")), picture) < 6
    assert (
        difference(*map(read_painting, (Path(f"in{suffix}"), write_still("plain.png", picture))))
        < 6
    )


def test_a_deep_stills_profile_is_applied():
    gray = Image.fromarray(scenery(0))
    gray.save("small.png", icc_profile=swapped_primaries())
    small, deep = Path("small.png").read_bytes(), write_still("in.png", scenery(0) * np.uint16(257))
    profile = small[small.index(b"iCCP") - 4 : small.index(b"IDAT") - 4]
    deep.write_bytes(deep.read_bytes()[:33] + profile + deep.read_bytes()[33:])
    assert difference(read_still(copy(deep, "out.png")) / 257, scenery(0)[..., ::-1]) < 1


def test_a_still_cannot_name_another_file():
    Path("in.png").write_text("ffconcat version 1.0\nfile private.mp4\n")
    with pytest.raises(vidstyle.InputError, match="not a picture"):
        copy("in.png", "out.png")
