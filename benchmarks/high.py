"""The look at --effort high, which takes longer than the other suites together."""

from collections.abc import Iterator
from pathlib import Path

from common import Figure
from look import at_effort


def measure(work: Path) -> Iterator[Figure]:
    figures, seconds = at_effort(work, "high")
    yield from figures
    yield Figure("high: seconds of the slowest fit", seconds, at_most=15 * 60)
