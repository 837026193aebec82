"""An image file as a program's input."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..dtypes import Array, kind
from ..errors import Error
from ..files import contents
from ..ir.graph import Operand, Tensor
from ..runner.inputs import declared_text
from .report import printable

SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}


def _layout(shape: tuple[int, ...]) -> tuple[int, int, int, bool] | None:
    """Height, width, channels, and whether the channels come first."""
    *batch, first, second, third = (1, 1, 1, *shape)
    if len(shape) < 2 or any(size != 1 for size in batch):
        return None
    if first in _MODES:
        return second, third, first, True
    return (first, second, third, False) if third in _MODES else None


def _pixels(path: Path, height: int, width: int, channels: int) -> Array:
    """From 0 to 255, with the channels last."""
    from PIL import Image, ImageOps

    try:
        image = ImageOps.exif_transpose(Image.open(io.BytesIO(contents(path))))
        if image.mode.startswith("I"):  # 16 bits, which `convert` would clip
            image = Image.fromarray((np.asarray(image) // 257).astype(np.uint8))
        resized = image.convert(_MODES[channels]).resize((width, height), Image.Resampling.BILINEAR)
    except (Image.DecompressionBombError, OSError, SyntaxError, ValueError):
        raise Error(f"{path} is not a whole image file") from None
    return np.asarray(resized).reshape(height, width, channels)


def read_image(path: Path, declared: Operand, mean: Sequence[float], std: Sequence[float]) -> Array:
    """Stretched to the input's size. Floats are (pixel / 255 - mean) / std, and uint8 takes the pixels as they are."""
    is_usable = isinstance(declared, Tensor) and (kind(declared.dtype) == "floating" or declared.dtype == np.uint8)
    if not is_usable or not (layout := _layout(declared.shape)):
        raise Error(f"{path} is an image, but the input is {declared_text(declared)}: give a .npy file")
    height, width, channels, channels_first = layout
    if not {len(mean), len(std)} <= {1, channels} or not all(std):
        raise Error(f"--mean and --std each take one number or one for each of {channels} channels, and std is not 0")
    pixels = _pixels(path, height, width, channels)
    values = "as they are" if declared.dtype == np.uint8 else f"as (pixel / 255 - {list(mean)}) / {list(std)}"
    print(printable(f"{path}: {_MODES[channels]} pixels, stretched to {width} x {height}, {values}"), file=sys.stderr)
    if declared.dtype != np.uint8:
        pixels = ((pixels / 255 - mean) / std).astype(declared.dtype)
    return (pixels.transpose(2, 0, 1) if channels_first else pixels).reshape(declared.shape)
