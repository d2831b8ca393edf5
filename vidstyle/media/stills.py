"""Decodes one still: through Pillow where 8 bits hold it, and else through FFmpeg or OpenCV."""

import struct
from pathlib import Path

import av
import cv2
import numpy as np
from PIL import Image, ImageOps

from vidstyle.errors import InputError
from vidstyle.media import exr
from vidstyle.media.container import DECODER_LIMITS, check_size, damaged, unreadable
from vidstyle.media.images import UNWARNED, in_srgb, opened_image
from vidstyle.media.lut import Lut

SIGNATURES = {b"v/1\x01": "exr", b"SDPX": "dpx", b"XPDS": "dpx", b"\x89PNG": "png"}
TIFF_SIGNATURES, PNG_DEPTH = (b"II*\0", b"MM\0*"), slice(24, 25)
TIFF_WIDTH, TIFF_HEIGHT, TIFF_BITS, TIFF_MODEL, TIFF_CMYK = 256, 257, 258, 262, 5
PROFILE_STEP = 5  # levels between the colors on which a profile is tried


def decode_still(path: Path) -> av.VideoFrame:
    """An 8-bit still comes upright and in sRGB. A deeper one is left as it is stored."""
    try:
        with path.open("rb") as file:
            head = file.read(32)
        codec = SIGNATURES.get(head[:4])
        if codec and (codec != "png" or head[PNG_DEPTH] == b"\x10"):
            return _through_ffmpeg(path, codec, path.read_bytes())
        if head[:4] in TIFF_SIGNATURES and _is_deep_tiff(path):
            return _through_opencv(path, path.read_bytes())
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
    is_srgb = np.abs(moved - np.asarray(colors)).max() <= 2
    return None if is_srgb else Lut(None, np.float32(1 / 255) * moved)


def _is_deep_tiff(path: Path) -> bool:
    # Pillow reads the tags of any TIFF, but opens none with floating-point colors.
    with path.open("rb") as file, UNWARNED:
        (tags := Image.Exif()).load_from_fp(file)
        check_size(path, tags.get(TIFF_WIDTH, 0), tags.get(TIFF_HEIGHT, 0))
        return bool(np.max(tags.get(TIFF_BITS, 1)) > 8 and tags.get(TIFF_MODEL) != TIFF_CMYK)


def _through_opencv(path: Path, data: bytes) -> av.VideoFrame:
    """FFmpeg reads no tiled TIFF, and passes over a broken strip."""
    cv2.utils.logging.setLogLevel(cv2.utils.logging.LOG_LEVEL_SILENT)
    stored = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_UNCHANGED)
    if stored is None or stored.dtype not in (np.uint16, np.float32):
        raise damaged(path, "or of a kind that cannot be decoded")
    alpha = stored.shape[2:] == (4,)
    order = [0, 0, 0] if stored.ndim == 2 else [2, 1, 0, 3][: 3 + alpha]
    picture = np.atleast_3d(stored)[..., order]
    kind = f"gbr{'a' * alpha}p{'16' if stored.dtype == np.uint16 else 'f32'}le"
    return av.VideoFrame.from_ndarray(picture, kind, channel_last=True)  # type: ignore[arg-type]


def _through_ffmpeg(path: Path, codec: str, data: bytes) -> av.VideoFrame:
    if codec == "png":
        check_size(path, *struct.unpack_from(">2I", data, 16))
    if codec == "exr" and not exr.is_whole(data):
        raise damaged(path, "it is cut short or garbled")
    decoder = av.CodecContext.create(codec, "r")
    assert isinstance(decoder, av.VideoCodecContext)
    decoder.options = {**DECODER_LIMITS, "err_detect": "crccheck+explode"}
    try:
        frames = decoder.decode(av.Packet(data)) + decoder.decode(None)
    except av.FFmpegError as error:
        raise damaged(path, "or too large, or of a kind that cannot be decoded") from error
    if not frames or frames[0].is_corrupt:
        raise damaged(path, "it is cut short")
    check_size(path, frames[0].width, frames[0].height)
    return frames[0]
