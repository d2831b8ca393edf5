"""Pieces of messages."""

import difflib
from collections.abc import Iterable, Sequence
from itertools import groupby

NAMED = 12  # runs of numbers in a message


def unknown(kind: str, name: str, known: Iterable[str]) -> str:
    close = difflib.get_close_matches(name, known := list(known), 1)
    cure = f"did you mean {close[0]}?" if close else f"choose from {', '.join(known)}"
    return f"there is no {kind} {name!r}: {cure}"


def listing(numbers: Sequence[int]) -> str:
    """Such as 0-3, 7."""
    runs = [[n for _, n in run] for _, run in groupby(enumerate(numbers), lambda p: p[1] - p[0])]
    words = [f"{run[0]}-{run[-1]}" if len(run) > 2 else ", ".join(map(str, run)) for run in runs]
    return ", ".join(words[:NAMED]) + (" and more" if len(words) > NAMED else "")
