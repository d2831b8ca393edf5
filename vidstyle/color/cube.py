"""A color transfer as a .cube file, the lookup table that grading programs read."""

import numpy as np

from vidstyle.color.space import Floats

SIDE = 33


def lattice() -> Floats:
    """(SIDE ** 3, 3) RGB in 0..1, in the file's order: red changes fastest."""
    return np.indices((SIDE,) * 3)[::-1].reshape(3, -1).T / (SIDE - 1)


def cube_text(title: str, results: Floats) -> str:
    """`results` is what each color of the lattice becomes."""
    rows = ("{:.5f} {:.5f} {:.5f}\n".format(*color) for color in results.clip(0, 1).tolist())
    return f'TITLE "{title}"\nLUT_3D_SIZE {SIDE}\n{"".join(rows)}'
