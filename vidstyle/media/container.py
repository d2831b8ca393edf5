"""Opens films, in a way that lets no file lead to another file or a URL."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import av
from av.container import InputContainer

from vidstyle.errors import InputError

# No playlists or concat lists: they name other files.
FORMATS = "mov,matroska,avi,mpegts,mpeg,gif,mxf,flv,asf,ogg,dv,yuv4mpegpipe"


def damaged(path: Path, sign: str) -> InputError:
    return InputError(f"{path} is damaged ({sign}): copy or export it again")


@contextmanager
def opened(path: Path) -> Iterator[InputContainer]:
    """FFmpeg's errors inside the block are put down to the film."""
    options = {"format_whitelist": FORMATS, "protocol_whitelist": "file"}
    try:
        path.open("rb").close()
    except OSError as error:
        raise InputError(f"cannot read the film {path}: {error.strerror}") from error
    try:
        container = av.open(f"file:{path}", container_options=options)
    except av.FFmpegError as error:
        raise InputError(
            f"{path} is not a video, or is incomplete: give a whole film, such as an MP4 or MOV"
        ) from error
    with container:
        try:
            yield container
        except av.FFmpegError as error:
            raise damaged(path, str(error.strerror)) from error
