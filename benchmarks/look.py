"""Style gap, likeness and flicker, with the whole frame painted and lossless output."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean

from common import DATA, Figure, tool, vidstyle

PAIRS = {"lucia": "udnie", "parkour": "wave", "tennis": "scream"}
MAX_GAP = {"standard": 0.42}


def measure(work: Path) -> Iterator[Figure]:
    for effort in "standard", "draft":
        scores = []
        for clip, name in PAIRS.items():
            film, painting = DATA / f"davis/{clip}.mp4", DATA / f"paintings/{name}.jpg"
            out = work / f"{clip}-{effort}"
            vidstyle(
                film,
                "--style",
                painting,
                "--mode=global",
                "--effort",
                effort,
                "-o",
                out / "###.png",
            )
            scores.append(
                tool("judge.py", "look", film, out, painting)
                | tool("judge.py", "flicker", film, out)
            )
        for score in scores[0]:
            limit = MAX_GAP.get(effort) if score == "style_gap" else None
            value = mean(one[score] for one in scores)
            yield Figure(f"look, {effort}: {score}", value, at_most=limit or float("inf"))
