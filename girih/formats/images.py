"""Image files as pixels."""

import io
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from girih.errors import InputError
from girih.util import limits
from girih.util.arrays import Bools, Pixels
from girih.util.files import naming, read_bytes

ENDINGS = (".png", ".gif", ".bmp", ".webp", ".tga", ".tif", ".tiff", ".jpg", ".jpeg")
# Of the others that Pillow knows, it would hand PostScript to an interpreter.
_FORMATS = ("PNG", "GIF", "BMP", "WEBP", "TIFF", "JPEG", "TGA", "PPM", "PCX", "QOI", "DDS", "PSD")


def open_image(path: Path) -> Image.Image:
    with naming(path), warnings.catch_warnings():
        warnings.simplefilter("error", Image.DecompressionBombWarning)
        try:
            with Image.open(io.BytesIO(read_bytes(path)), formats=_FORMATS) as image:
                limits.IMAGE_PIXELS.check(image.width * image.height, "the image")
                return ImageOps.exif_transpose(image)
        except UnidentifiedImageError:
            raise InputError("this is not an image") from None
        except (Image.DecompressionBombError, Image.DecompressionBombWarning):
            raise limits.IMAGE_PIXELS.refusal("the image") from None
        except InputError:
            raise
        except (SyntaxError, ValueError) as error:
            raise InputError(f"the image is damaged: {error}") from None


def is_picture(source: Any) -> bool:
    """Whether this is a Pillow image, or an array of bytes as `[y, x, RGB or RGBA]`."""
    if isinstance(source, np.ndarray):
        return source.dtype == np.uint8 and source.ndim == 3 and source.shape[2] in (3, 4)
    return isinstance(source, Image.Image)


def is_jpeg(source: Any) -> bool:
    """Whether an image file or a picture is a JPEG, whatever it is called."""
    if not isinstance(source, Path):
        return getattr(source, "format", None) == "JPEG"
    with source.open("rb") as file:
        return file.read(3) == b"\xff\xd8\xff"


def pixels_of(source: Any) -> Pixels:
    """The pixels of an image file or a picture. All that are transparent are equal."""
    if not isinstance(source, Path) and not is_picture(source):
        raise InputError("an image must be a path, a Pillow image or RGB(A) bytes in an array")
    image = open_image(source) if isinstance(source, Path) else source
    if isinstance(image, np.ndarray):
        image = Image.fromarray(image)
    if image.mode.startswith("I"):  # Pillow would clip 16-bit grey, not scale it
        grey = np.asarray(image)
        alpha = np.where(grey == image.info.get("transparency", -1), 0, 255)
        image = Image.fromarray(np.dstack([grey >> 8, alpha]).astype(np.uint8))
    pixels = np.array(image.convert("RGBA"))
    pixels[pixels[..., 3] == 0] = 0
    return pixels


def mask_of(pixels: Pixels) -> Bools:
    """The opaque part of a picture or, if all is opaque, the light part."""
    opaque = pixels[..., 3] >= 128
    return np.asarray(Image.fromarray(pixels).convert("L")) >= 128 if opaque.all() else opaque
