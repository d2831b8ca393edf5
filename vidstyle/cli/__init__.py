"""The command line: turns what a job raises into one line and an exit code."""

import gc
import logging
import signal
import sys
from types import FrameType
from typing import NoReturn

import typer

from vidstyle.cli import farm, renders, tools
from vidstyle.cli.app import DEFAULT_COMMAND, app
from vidstyle.errors import UsageError, VidstyleError

__all__ = ["farm", "main", "renders", "tools"]  # importing them registers their commands

FAILED, BAD_USAGE = 1, 2


def _stop(number: int, _: FrameType | None) -> NoReturn:
    # Exiting unwinds the job, which removes its drafts. Schedulers may signal again meanwhile.
    signal.signal(number, signal.SIG_IGN)
    sys.exit(128 + number)


def _fail(message: str, code: int) -> NoReturn:
    print("vidstyle:", *message.splitlines(), file=sys.stderr)
    sys.exit(code)


def main() -> NoReturn:
    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, _stop)
    gc.set_threshold(100_000)  # or importing torch spends half a second on collections
    logging.disable()  # the hub logs each retry, and then we report the failure ourselves
    try:
        sys.exit(app(sys.argv[1:], "vidstyle", standalone_mode=False))
    except typer.TyperException as error:
        named = getattr(getattr(error, "ctx", None), "command_path", "vidstyle")
        named = named.removesuffix(f" {DEFAULT_COMMAND}")
        _fail(f"{error.format_message().rstrip('.')}. See {named} --help.", BAD_USAGE)
    except VidstyleError as error:
        _fail(str(error), BAD_USAGE if isinstance(error, UsageError) else FAILED)
    finally:
        gc.freeze()  # and as long again on leaving
