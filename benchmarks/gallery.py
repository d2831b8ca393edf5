"""Make the pictures in docs/.

python benchmarks/gallery.py
"""

import tempfile
from pathlib import Path
from typing import Any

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


def tile(label: str, painting: str, frame: int, **settings: Any) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        style, out = DATA / f"paintings/{painting}.jpg", Path(folder, "frame.png")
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


if __name__ == "__main__":
    save("paintings.jpg", [tile(name, name, frame) for name, frame in PAINTING_FRAMES.items()])
    save("controls.jpg", [tile(label, "starry", FRAME, **one) for label, one in CONTROLS.items()])
    save("before-after.jpg", [tile("", "starry", 600, strength=strength) for strength in (0, 1)])
