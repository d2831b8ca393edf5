from pathlib import Path

import numpy as np
import pytest
from films import PAINTING, difference, scenery
from PIL import Image

from vidstyle import InputError
from vidstyle.media.painting import read_painting

ART = Image.fromarray(scenery(0))


def saved(image, name="art.png", **options):
    image.save(name, **options)
    return read_painting(Path(name))


def test_a_painting_reads_the_same_however_it_was_saved():
    exif = Image.Exif()
    exif[0x0112] = 6
    plain = saved(ART)
    assert difference(saved(ART.transpose(Image.Transpose.ROTATE_90), exif=exif), plain) == 0
    assert difference(saved(ART.convert("RGBA"), "wrong.jpg", format="PNG"), plain) == 0
    assert difference(saved(ART.convert("CMYK"), "cmyk.jpg", quality=98), plain) < 2
    gray = np.array(ART.convert("L"))
    assert (
        difference(saved(Image.fromarray(gray * np.uint16(257))), saved(Image.fromarray(gray))) == 0
    )


@pytest.mark.parametrize(("length", "message"), [(0, "not a picture"), (90_000, "damaged")])
def test_a_broken_painting_is_refused(length, message):
    Path("art.jpg").write_bytes(PAINTING.read_bytes()[:length])
    with pytest.raises(InputError, match=message):
        read_painting(Path("art.jpg"))
