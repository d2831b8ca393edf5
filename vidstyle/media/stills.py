"""Decodes one still: through Pillow where 8 bits hold it, and through FFmpeg where they do not."""

import struct
from pathlib import Path

import av
import numpy as np
from PIL import Image, ImageOps

from vidstyle.errors import InputError
from vidstyle.media.container import DECODER_LIMITS, check_size, damaged, unreadable
from vidstyle.media.images import in_srgb, opened_image
from vidstyle.media.lut import Lut

SIGNATURES = {b"v/1\x01": "exr", b"SDPX": "dpx", b"XPDS": "dpx", b"II*\0": "tiff", b"MM\0*": "tiff"}
PNG, PNG_DEPTH = b"\x89PNG", 24
TIFF_BITS, TIFF_MODEL, TIFF_CMYK = 258, 262, 5
PROFILE_STEP = 5  # levels between the colors on which a profile is tried


def decode_still(path: Path) -> av.VideoFrame:
    """An 8-bit still comes upright and in sRGB. A deeper one is left as it is stored."""
    try:
        with path.open("rb") as file:
            head = file.read(32)
        codec = "png" if head[:4] == PNG and head[PNG_DEPTH:][:1] == b"\x10" else None
        codec = codec or SIGNATURES.get(head[:4])
        if codec and (codec != "tiff" or _is_deep_tiff(path)):
            return _through_ffmpeg(path, codec, path.read_bytes())
    except OSError as error:
        raise unreadable(path, error) from error
    with opened_image(path) as image:
        check_size(path, *image.size)
        picture = in_srgb(ImageOps.exif_transpose(image))
    kind = "rgba" if picture.mode == "RGBA" else "rgb24"
    return av.VideoFrame.from_ndarray(np.asarray(picture), kind)


def profile_of(path: Path) -> Lut | None:
    """What brings a deep still's ICC profile to sRGB, unless it is there already."""
    try:
        with opened_image(path) as image:
            profile = image.info.get("icc_profile")
    except InputError:  # a kind that only FFmpeg reads
        return None
    side = 255 // PROFILE_STEP + 1
    lattice = np.indices((side,) * 3, np.uint8)[::-1].reshape(3, side**2, side) * PROFILE_STEP
    colors = Image.fromarray(np.dstack(list(lattice)))
    colors.info["icc_profile"] = profile
    moved = np.asarray(in_srgb(colors), np.float32)
    return (
        Lut(None, np.float32(1 / 255) * moved)
        if np.abs(moved - np.asarray(colors)).max() > 2
        else None
    )


def _is_deep_tiff(path: Path) -> bool:
    try:
        with opened_image(path) as image:
            tags = image.getexif()
            return bool(np.max(tags.get(TIFF_BITS, 1)) > 8 and tags.get(TIFF_MODEL) != TIFF_CMYK)
    except InputError:  # Pillow knows no TIFF of floating-point colors
        return True


def _through_ffmpeg(path: Path, codec: str, data: bytes) -> av.VideoFrame:
    if codec == "png":
        check_size(path, *struct.unpack_from(">2I", data, 16))
    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.options = {**DECODER_LIMITS, "err_detect": "explode"}
    try:
        frames = decoder.decode(av.Packet(data)) + decoder.decode(None)
    except av.FFmpegError as error:
        raise damaged(path, "or too large, or of a kind that cannot be decoded") from error
    if not frames or frames[0].is_corrupt:
        raise damaged(path, "it is cut short")
    check_size(path, frames[0].width, frames[0].height)
    return frames[0]
