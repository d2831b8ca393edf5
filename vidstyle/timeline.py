"""When each frame of a film is shown, and which frames a typed range means."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from fractions import Fraction

from vidstyle.errors import UsageError

Position = int | str  # a frame number, or text such as "300", "12.5s" or "00:01:40.000"

_FRAME = re.compile(r"\d{1,12}")
_TIME = re.compile(
    r"(?:(?:(\d{1,6}):)?(\d{1,6}):(?=[0-5]\d(?!\d)))?(\d{1,9}(?:\.\d{0,9})?|\.\d{1,9})s?"
)
# Times are typed, and often stored, to the millisecond: 0.333s means frame 8 of 24 a second.
_ROUNDING = Fraction(1, 1000)


def parse(position: Position) -> int | Fraction:
    """A frame number as an int, or seconds as a Fraction."""
    text = str(position).strip()
    if _FRAME.fullmatch(text):
        return int(text)
    if match := _TIME.fullmatch(text):
        hours, minutes, seconds = (Fraction(part or 0) for part in match.groups())
        return 3600 * hours + 60 * minutes + seconds
    raise UsageError(f"{text!r} is not a frame or a time: write 300, 12.5s or 00:01:40.000")


@dataclass(frozen=True)
class Timeline:
    ticks: Sequence[int]  # when each frame starts, then when the last one ends
    time_base: Fraction
    rate: Fraction  # nominal frames a second; the ticks are the truth

    def __len__(self) -> int:
        return len(self.ticks) - 1

    def time(self, frame: int) -> Fraction:
        """Seconds on the source's own clock."""
        return self.ticks[frame] * self.time_base

    def select(self, start: Position | None = None, end: Position | None = None) -> range:
        """The frames from `start` to `end`, both included."""
        first = 0 if start is None else self._frame_at(start)
        last = len(self) - 1 if end is None else self._frame_at(end, is_end=True)
        if first > last:
            raise UsageError(
                f"the start (frame {first}) is after the end (frame {last}): swap them"
            )
        return range(first, last + 1)

    def _frame_at(self, position: Position, is_end: bool = False) -> int:
        value, length = parse(position), self.time(len(self)) - self.time(0)
        if isinstance(value, int):
            frame = value
        elif is_end and abs(value - length) <= _ROUNDING:
            frame = len(self) - 1
        else:
            tick = self.ticks[0] + (value + _ROUNDING) / self.time_base
            frame = bisect_right(self.ticks, tick) - 1
        if frame >= len(self):
            raise UsageError(
                f"{position} is past the end of the film: "
                f"choose from frames 0 to {len(self) - 1} ({float(length):.3f}s)"
            )
        return frame


def spread(frames: range, count: int) -> list[int]:
    """Up to `count` frames, one from the middle of each equal part."""
    count = min(count, len(frames))
    return [frames[(2 * part + 1) * len(frames) // (2 * count)] for part in range(count)]
