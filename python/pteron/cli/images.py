"""An image file as a program's input."""

import io
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ..dtypes import Array, kind
from ..errors import Error
from ..files import contents
from ..ir.graph import Operand, Tensor
from ..runner.inputs import declared_text
from .report import printable

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_BITS_PER_SAMPLE = 258  # the TIFF tag


class Layout(NamedTuple):
    shape: tuple[int, ...]  # of the input, for one image
    height: int
    width: int
    channels: int
    channels_first: bool


def _layout(declared: Tensor) -> Layout | None:
    """A dynamic input takes a batch of one, at its largest height and width."""
    shape = declared.shape
    if declared.dynamic and len(shape) > 3:
        shape = (1,) * (len(shape) - 3) + shape[-3:]
    elif declared.dynamic and len(shape) == 3 and _MODES.keys().isdisjoint(shape[::2]):
        shape = (1, *shape[1:])
    *batch, first, second, third = (1, 1, 1, *shape)
    if any(size != 1 for size in batch):
        return None
    if first in _MODES and min(second, third) > 1:
        return Layout(shape, second, third, first, True)
    if third in _MODES and min(first, second) > 1:
        return Layout(shape, first, second, third, False)
    return None


def _may_be_features(layout: Layout) -> bool:
    """Whether the shape could as well be rows of features, or a few channels of a signal."""
    if len(layout.shape) == 2:
        return layout.height != layout.width
    return len(layout.shape) == 3 and min(layout.height, layout.width) <= max(_MODES)


def _white(path: Path, image: "Image", values: Array) -> int:
    """The value of white in a gray image of more than 8 bits. A TIFF of floats or of signed integers does not say."""
    if image.format != "TIFF" and image.mode != "F":
        return 65535
    if image.mode.startswith("I;16"):
        return int(2 ** np.max(image.getexif().get(_BITS_PER_SAMPLE, 16)) - 1)
    is_whole = (values == np.round(values)).all()
    for white in (255, 65535) if image.mode == "I" else (1, 255):
        if values.min() >= 0 and values.max() <= white and (is_whole or white == 1):
            return white
    raise Error(
        f"{path} has values from {values.min():g} to {values.max():g}, so it is not known which is white: "
        "scale them as the model expects, and give a .npy file"
    )


def _stretched(image: "Image", layout: Layout) -> Array:
    from PIL.Image import Resampling

    resized = image.resize((layout.width, layout.height), Resampling.BILINEAR)
    return np.asarray(resized).reshape(layout.height, layout.width, -1)


def _deep_pixels(path: Path, image: "Image", layout: Layout, notes: list[str]) -> Array:
    """Pillow's own conversions would clip these to 8 bits."""
    from PIL.Image import fromarray

    values = np.asarray(image)
    white = _white(path, image, values)
    notes.append(f"with {white} as white")
    gray = _stretched(fromarray((values / white * 255).astype(np.float32)), layout)
    colour = np.repeat(gray, min(layout.channels, 3), axis=2)
    return np.dstack([colour, np.full_like(gray, 255)]) if layout.channels == 4 else colour


def _opaque(image: "Image", notes: list[str]) -> "Image":
    """An RGBA image on white, or on black if nothing would show on white."""
    from PIL.Image import alpha_composite, new

    if np.asarray(image.getchannel("A")).min() == 255:
        return image
    is_blank = np.asarray(alpha_composite(new("RGBA", image.size, "white"), image)).min() == 255
    background = "black" if is_blank and image.getbbox() else "white"
    notes.append(f"on {background}")
    return alpha_composite(new("RGBA", image.size, background), image)


def _pixels(path: Path, image: "Image", layout: Layout, notes: list[str]) -> Array:
    """From 0 to 255, with the channels last. What had to be chosen is added to `notes`."""
    if getattr(image, "n_frames", 1) > 1:
        notes.append("of the first frame")
    if image.mode.startswith(("I", "F")):
        return _deep_pixels(path, image, layout, notes)
    image = image.convert("RGBA")
    if layout.channels != 4:
        image = _opaque(image, notes).convert(_MODES[layout.channels])
    return _stretched(image, layout)


def read_image(path: Path, declared: Operand, mean: Sequence[float], std: Sequence[float]) -> Array:
    """Stretched to the input's size. Floats are (pixel / 255 - mean) / std, and uint8 takes the pixels as they are."""
    from PIL import Image, ImageOps

    misfit = f"{path} is an image, but the input is {declared_text(declared)}: give a .npy file"
    is_usable = isinstance(declared, Tensor) and (kind(declared.dtype) == "floating" or declared.dtype == np.uint8)
    if not is_usable or not (layout := _layout(declared)):
        raise Error(misfit)
    if not {len(mean), len(std)} <= {1, layout.channels} or not all(std):
        counts = f"one number or one for each of {layout.channels} channels"
        raise Error(f"--mean and --std each take {counts}, and std is not 0")
    notes = [f"{_MODES[layout.channels]} pixels"]
    try:
        image = Image.open(io.BytesIO(contents(path)))
        ImageOps.exif_transpose(image, in_place=True)
        if _may_be_features(layout) and image.size != (layout.width, layout.height):
            raise Error(f"{misfit}, or an image of exactly {layout.width} x {layout.height}")
        pixels = _pixels(path, image, layout, notes)
    except (Image.DecompressionBombError, EOFError, OSError, SyntaxError, TypeError, ValueError):
        raise Error(f"{path} is not a whole image file") from None
    notes.append(f"stretched to {layout.width} x {layout.height}")
    if declared.dtype == np.uint8:
        notes.append("as they are")
        pixels = np.rint(pixels).astype(np.uint8)
    else:
        notes.append(f"as (pixel / 255 - {list(mean)}) / {list(std)}")
        pixels = ((pixels / 255 - mean) / std).astype(declared.dtype)
    print(printable(f"{path}: {', '.join(notes)}"), file=sys.stderr)
    return (pixels.transpose(2, 0, 1) if layout.channels_first else pixels).reshape(layout.shape)
