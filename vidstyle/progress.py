"""How long steps report on themselves. The library never prints."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Item = TypeVar("Item")
Progress = Callable[[str, int, int], None]
"""Called with the step's name, how much of it is done, and its total."""


def silent(step: str, done: int, total: int) -> None:
    pass


def counted(items: Iterable[Item], step: str, total: int, progress: Progress) -> Iterator[Item]:
    progress(step, 0, total)
    for done, item in enumerate(items, 1):
        yield item
        progress(step, done, total)
