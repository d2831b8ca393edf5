"""Make the pictures in docs/.

python benchmarks/gallery.py [paintings] [controls] [painters] [before-after]
"""

import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from common import DATA
from PIL import Image, ImageDraw

import vidstyle

DOCS = Path(__file__).parents[1] / "docs"
FILM, FRAME = DATA / "footage/tos.webm", 1220
PAINTING_FRAMES = {
    **{"starry": 600, "wave": 100, "udnie": 1220, "scream": 1220, "kandinsky": 100, "klimt": 600},
    **{"monet": 600, "renoir": 100, "shipwreck": 1220, "mondrian": 1220, "delaunay": 100},
    "ink": 600,
}
CONTROLS: dict[str, dict[str, Any]] = {
    "source": {"strength": 0},
    "default": {},
    "--stroke 2": {"stroke": 2},
    "--strength 0.5": {"strength": 0.5},
    "--keep-colors": {"keep_colors": True},
    "--seed 1": {"seed": 1},
    "--balance 0": {"balance": 0},
    "--balance 1": {"balance": 1},
}


PAINTERS: dict[str, tuple[str, dict[str, Any]]] = {
    "source": ("starry", {"strength": 0}),
    "network": ("starry", {}),
    "optimize": ("starry", {"painter": "optimize"}),
    "photo": ("night_style", {"painter": "photo", "mode": "global"}),
}


def tile(label: str, painting: str, frame: int, **settings: Any) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        style, out = next(DATA.glob(f"*/{painting}.*g")), Path(folder, "frame.png")
        vidstyle.stylize(FILM, style, out, start=frame, end=frame, effort="draft", **settings)
        picture = Image.open(out).convert("RGB")
    outline = {"stroke_width": 2, "stroke_fill": "black"}
    ImageDraw.Draw(picture).text((8, 6), label, "white", font_size=18, **outline)
    return picture


def save(name: str, tiles: list[Image.Image]) -> None:
    width, height = tiles[0].size
    sheet = Image.new("RGB", (2 * width, len(tiles) // 2 * height))
    for number, picture in enumerate(tiles):
        sheet.paste(picture, (number % 2 * width, number // 2 * height))
    sheet.save(DOCS / name, quality=85)


def before_after() -> None:
    frames, style = range(600, 636), DATA / "paintings/starry.jpg"
    ends = {"start": frames[0], "end": frames[-1]}
    pairs = zip(
        *(vidstyle.frames(FILM, style, effort="draft", strength=n, **ends) for n in (0, 1)),
        strict=True,
    )
    first, *rest = (Image.fromarray(np.vstack(pair)).resize((640, 532)) for pair in pairs)
    first.save(
        DOCS / "before-after.webp", save_all=True, append_images=rest, duration=42, quality=60
    )


PICTURES = {
    "paintings": lambda: save(
        "paintings.jpg", [tile(name, name, at) for name, at in PAINTING_FRAMES.items()]
    ),
    "controls": lambda: save(
        "controls.jpg", [tile(label, "starry", FRAME, **one) for label, one in CONTROLS.items()]
    ),
    "painters": lambda: save(
        "painters.jpg", [tile(label, name, 608, **one) for label, (name, one) in PAINTERS.items()]
    ),
    "before-after": before_after,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or PICTURES:
        PICTURES[name]()
