import pytest
from films import FACE, FILM, FILM_CUT, WALL, read_film, read_pngs

import vidstyle


def test_the_person_is_white_and_nothing_carries_over_the_cut():
    vidstyle.extract_matte(FILM, "matte.mp4", start=FILM_CUT - 3, end=FILM_CUT + 2)
    mattes = read_film("matte.mp4")[1]
    assert all(0.2 < matte.mean() / 255 < 0.5 for matte in mattes[:3])
    assert mattes[3:].max() <= 2


@pytest.mark.parametrize("settings", [{}, {"boundary": "none"}, {"config": "paper"}], ids=str)
def test_each_boundary_keeps_the_face_and_drops_the_wall(settings):
    vidstyle.extract_matte(FILM, "out/#.png", end=0, **settings)
    (matte,) = read_pngs("out")
    assert matte[FACE].mean() > 250 and matte[WALL].max() == 0


def test_keep_chooses_the_classes():
    for keep in "dog", "dog,person":
        vidstyle.extract_matte(FILM, f"{keep}/#.png", end=0, keep=keep)
    assert read_pngs("dog").max() == 0
    assert read_pngs("dog,person")[0][FACE].min() == 255
