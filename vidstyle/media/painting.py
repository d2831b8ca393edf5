"""Reads a painting, however it was saved, as sRGB."""

import io
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageCms, ImageOps, UnidentifiedImageError

from vidstyle.errors import InputError

FORMATS = ("JPEG", "PNG", "WEBP", "TIFF", "BMP", "GIF", "AVIF")
AREA = 820 * 656  # every painting is seen at this many pixels, so its scan's size is no matter
MAX_ASPECT = 5  # a longer scroll is cropped to its middle


def read_painting(path: Path) -> NDArray[np.uint8]:
    """(H, W, 3) RGB of about AREA pixels."""
    try:
        # Pillow warns from 89 megapixels, which museums' scans reach, and refuses from 179.
        with warnings.catch_warnings(action="ignore"), Image.open(path, formats=FORMATS) as image:
            image.draft(None, (2048, 2048))
            picture = _in_srgb(ImageOps.exif_transpose(image))
    except UnidentifiedImageError as error:
        raise InputError(f"{path} is not a picture: give a JPEG, PNG, WebP or TIFF") from error
    except Image.DecompressionBombError as error:
        raise InputError(f"{path} is over 178 megapixels: scale it down") from error
    except (OSError, ValueError, SyntaxError) as error:
        reason = getattr(error, "strerror", None) or "it is damaged, so save it again"
        raise InputError(f"cannot read the painting {path}: {reason}") from error
    aspect = min(max(picture.width / picture.height, 1 / MAX_ASPECT), MAX_ASPECT)
    size = round((AREA * aspect) ** 0.5), round((AREA / aspect) ** 0.5)
    return np.array(ImageOps.fit(picture, size, Image.Resampling.LANCZOS))


def _in_srgb(image: Image.Image) -> Image.Image:
    profile = image.info.get("icc_profile")
    if image.mode.startswith("I"):  # Pillow would clip 16-bit gray, not scale it
        image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    if image.mode not in ("L", "CMYK"):
        image = image.convert("RGB")
    if profile:
        try:
            srgb = ImageCms.createProfile("sRGB")
            image = (
                ImageCms.profileToProfile(image, io.BytesIO(profile), srgb, outputMode="RGB")
                or image
            )
        except ImageCms.PyCMSError:
            pass  # viewers, too, ignore a profile that does not fit its picture
    return image.convert("RGB")
