"""Style gap, likeness and flicker, with the whole frame painted and lossless output."""

from collections.abc import Iterator
from pathlib import Path
from statistics import mean
from tempfile import mkdtemp

import av
from common import DATA, Figure, tool, vidstyle

PAIRS = {"lucia": "udnie", "parkour": "wave", "tennis": "scream"}
CLIPS = [DATA / f"davis/{clip}.mp4" for clip in PAIRS]
PAINTINGS = [DATA / f"paintings/{name}.jpg" for name in PAIRS.values()]
STARRY, ROOM = DATA / "paintings/starry.jpg", DATA / "footage/room.mp4"
MAX_GAP = {"draft": 0.40, "standard": 0.30, "high": 0.24}
MIN_LIKENESS, MAX_FLICKER, MAX_MP4_LOSS = 0.55, 3.3, 0.02
TAIL = 100

Scores = dict[str, float]


def rendered(work: Path, film: Path, style: Path, *options: object) -> Path:
    folder = Path(mkdtemp(dir=work))
    vidstyle(film, "--style", style, "--mode=global", *options, "-o", folder / "####.png")
    return folder


def judged(source: Path, render: Path, painting: Path) -> Scores:
    return tool("judge.py", "look", source, render, painting) | tool(
        "judge.py", "flicker", source, render
    )


def averaged(scores: list[Scores]) -> Scores:
    return {name: mean(one[name] for one in scores) for name in scores[0]}


def reported(title: str, scores: Scores) -> Iterator[Figure]:
    return (Figure(f"{title}: {name}", value) for name, value in scores.items())


def fitted(work: Path, painting: Path, effort: str, *films: Path) -> tuple[Path, float]:
    """The style's file, and the seconds that it took."""
    style = Path(mkdtemp(dir=work), "look.vstyle")
    return style, vidstyle("fit", *films, "--style", painting, "--effort", effort, "-o", style)[0]


def at_effort(work: Path, effort: str) -> tuple[list[Figure], float]:
    """The figures of the three pairs, and the seconds of the slowest fit."""
    scores, times = [], []
    for clip, painting in zip(CLIPS, PAINTINGS, strict=True):
        style, seconds = fitted(work, painting, effort, clip)
        scores.append(judged(clip, rendered(work, clip, style), painting))
        times.append(seconds)
    gap, likeness, flicker = averaged(scores).values()
    return [
        Figure(f"{effort}: style_gap", gap, at_most=MAX_GAP[effort]),
        Figure(f"{effort}: likeness", likeness, at_least=MIN_LIKENESS),
        Figure(f"{effort}: flicker", flicker, at_most=MAX_FLICKER),
        *(
            Figure(f"{effort}, {painting.stem}: style_gap", one["style_gap"])
            for painting, one in zip(PAINTINGS, scores, strict=True)
        ),
    ], max(times)


def measure(work: Path) -> Iterator[Figure]:
    yield from at_effort(work, "draft")[0]
    standard, _ = at_effort(work, "standard")
    yield from standard

    gaps, movie = [], work / "out.mp4"
    for clip, painting in zip(CLIPS, PAINTINGS, strict=True):
        vidstyle(clip, "--style", painting, "--mode=global", "-yo", movie)
        gaps.append(tool("judge.py", "look", clip, movie, painting)["style_gap"])
    yield Figure("standard, MP4: style_gap", mean(gaps), at_most=standard[0].value + MAX_MP4_LOSS)

    own, other = (fitted(work, STARRY, "standard", *films)[0] for films in (CLIPS, [ROOM]))
    for title, style in ("starry", own), ("starry, fitted on room", other):
        scores = [judged(clip, rendered(work, clip, style), STARRY) for clip in CLIPS]
        yield from reported(title, averaged(scores))

    with av.open(ROOM) as room:
        first = room.streams.video[0].frames - TAIL
    source = rendered(work, ROOM, other, "-s", first, "--strength", 0)
    painted = rendered(work, ROOM, other, "-s", first)
    yield from reported("starry, end of room", judged(source, painted, STARRY))
