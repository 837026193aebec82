"""Image files, and arrays of 8-bit pixels, as a program's input."""

import io
import math
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ...dtypes import Array, kind
from ...errors import Error
from ...files import contents
from ...ir.graph import Operand, Tensor
from ...runner.inputs import declared_text
from .reading import Reading

if TYPE_CHECKING:
    from PIL.Image import Image

SUFFIXES = (".bmp", ".gif", ".jpeg", ".jpg", ".pgm", ".png", ".ppm", ".tif", ".tiff", ".webp")
_MODES = {1: "L", 3: "RGB", 4: "RGBA"}
_BITS_PER_SAMPLE = 258  # the TIFF tag

Convert = Callable[[Array], Array]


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


def _takes_pixels(declared: Operand) -> bool:
    return isinstance(declared, Tensor) and (kind(declared.dtype) == "floating" or declared.dtype == np.uint8)


def is_image(declared: Tensor) -> bool:
    """Whether the shape is surely that of one image."""
    layout = _layout(declared)
    return layout is not None and not _may_be_features(layout)


def _layout_for(declared: Tensor, height: int, width: int) -> Layout | None:
    """One row of features takes a gray image that has as many pixels, row by row."""
    if max(declared.shape, default=0) == math.prod(declared.shape) == height * width and not declared.dynamic:
        return Layout(declared.shape, height, width, 1, True)
    return _layout(declared)


def read_pixels(path: Path, declared: Operand, notes: list[str]) -> tuple[Array, Layout]:
    """Upright and stretched to the input's size, from 0 to 255, with the channels last."""
    from PIL import Image, ImageOps

    misfit = f"{path} is an image, but the input is {declared_text(declared)}: give a .npy file"
    try:
        image = Image.open(io.BytesIO(contents(path)))
        ImageOps.exif_transpose(image, in_place=True)
        if not _takes_pixels(declared) or not (layout := _layout_for(declared, image.height, image.width)):
            raise Error(misfit)
        if _may_be_features(layout) and image.size != (layout.width, layout.height):
            raise Error(f"{misfit}, or an image of exactly {layout.width} x {layout.height}")
        return _pixels(path, image, layout, notes), layout
    except (Image.DecompressionBombError, EOFError, OSError, SyntaxError, TypeError, ValueError):
        raise Error(f"{path} is not a whole image file") from None


def scaler(what: str, layout: Layout, declared: Tensor, reading: Reading, notes: list[str]) -> Convert:
    """From images as `read_pixels` gives them, one after the other, to as many inputs. It notes what it does."""
    is_float = declared.dtype != np.uint8
    if is_float:
        reading.check_scaling(layout.channels, "channels")
    size = f"stretched to {layout.width} x {layout.height}" if layout.height > 1 else "in one row"
    steps = [f"{_MODES[layout.channels]} pixels", *notes, size]
    steps.append(reading.scaling_text("pixel / 255") if is_float else "as they are")
    reading.notes.append(f"{what}: {', '.join(steps)}")

    def convert(pixels: Array) -> Array:
        values = (reading.scaled(pixels / 255) if is_float else np.rint(pixels)).astype(declared.dtype)
        return (values.transpose(0, 3, 1, 2) if layout.channels_first else values).reshape(-1, *layout.shape)

    return convert


def read_image(path: Path, declared: Operand, reading: Reading) -> Array:
    """Floats are (pixel / 255 - mean) / std, and uint8 takes the pixels as they are."""
    notes: list[str] = []
    pixels, layout = read_pixels(path, declared, notes)
    return np.asarray(scaler(str(path), layout, declared, reading, notes)(pixels[None])[0])


def array_scaler(what: str, array: Array, declared: Tensor, reading: Reading) -> Convert | None:
    """From rows of an array of uint8 to as many float inputs. None if they are not images that the input can take."""
    from PIL.Image import fromarray

    if array.dtype != np.uint8 or not array.ndim or kind(declared.dtype) != "floating":
        return None
    size = math.prod(declared.shape)
    target = _layout(declared) or Layout(declared.shape, 1, size, 1, True)
    source = _array_layout(array.shape[1:], target)
    if source is None:
        return None
    is_alike = (source.height, source.width, source.channels) == (target.height, target.width, target.channels)
    if not is_alike and not is_image(declared):
        return None
    scale = scaler(what, target, declared, reading, [])

    def convert(rows: Array) -> Array:
        if source.channels_first:
            rows = rows.reshape(-1, source.channels, source.height, source.width).transpose(0, 2, 3, 1)
        pixels = rows.reshape(-1, source.height, source.width, source.channels)
        if not is_alike:
            pictures = map(fromarray, pixels[..., 0] if source.channels == 1 else pixels)
            pixels = np.stack([_pixels(Path(what), picture, target, []) for picture in pictures])
        return scale(pixels)

    return convert


def _array_layout(shape: tuple[int, ...], target: Layout) -> Layout | None:
    """Rows of the input's own shape are taken to lie as it does, and so are flat ones and those for a flat input."""
    given, wanted = ([size for size in each if size != 1] for each in (shape, target.shape))
    if given == wanted or (1 in (len(given), len(wanted)) and math.prod(given) == math.prod(wanted)):
        return target
    return _layout(Tensor(np.dtype(np.uint8), shape))
