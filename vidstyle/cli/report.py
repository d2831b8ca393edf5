"""Progress and results: words on stderr, and JSON alone on stdout."""

import json
import sys
import time
from collections import defaultdict
from typing import Any, Self

from tqdm import tqdm

LINE_SECONDS = 10  # between progress lines in a log


class Report:
    """A progress callback that draws bars at a terminal, and prints plain lines elsewhere."""

    def __init__(self, as_json: bool, quiet: bool, verbose: bool) -> None:
        self.as_json, self.quiet, self.verbose = as_json, quiet, verbose
        self.bar: tqdm[Any] | None = None
        self.logged_step = ""
        self.seconds: dict[str, float] = defaultdict(float)
        self.began = self.last_call = self.last_line = time.monotonic()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_bar()

    def __call__(self, step: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done == 0:
            self._close_bar()
            self.began = now
            self.bar = tqdm(
                desc=step, total=total, unit="", leave=False, disable=self.quiet or None
            )
        elif self.bar is not None:
            self.seconds[step] += now - self.last_call
            self.bar.update()
            begins = step != self.logged_step and now - self.began >= 1
            if self.bar.disable and (begins or now - self.last_line >= LINE_SECONDS):
                left = tqdm.format_interval((now - self.began) * (total - done) / done)
                self._say(f"{step}: {done} of {total}, {left} left")
                self.logged_step, self.last_line = step, now
        self.last_call = now

    def finish(self, summary: str, document: dict[str, object]) -> None:
        self._close_bar()
        if self.verbose:
            for step, seconds in self.seconds.items():
                self._say(f"{step}: {seconds:.1f} s")
        if self.as_json:
            print(json.dumps(document))
        self._say(summary)

    def _say(self, line: str) -> None:
        if not self.quiet:
            print(line, file=sys.stderr, flush=True)

    def _close_bar(self) -> None:
        if self.bar is not None:
            self.bar.close()
