"""Resizing images, and sampling them on a grid.

Which pixels an output reads is part of the meaning, so coordinates are rounded as PyTorch rounds them:
in float32, unless the image is float64. The pixels are then combined in float64.
"""

import math
from collections.abc import Sequence
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from ...dtypes import Array
from ..checks import require_dtype, require_kind
from ..promotion import cast, widen
from ..registry import reference, require

Real = type[np.floating[Any]]
Scales = Sequence[float | None]
Taps = list[tuple[Array, Array, Array]]  # for each tap and output: a position, a weight, and whether it counts

BILINEAR, NEAREST, BICUBIC = range(3)
ZEROS, BORDER, REFLECTION = range(3)


def _require_image(x: Array, argument: str) -> None:
    if x.dtype != np.uint8:
        require_kind(x, argument, "floating")
    require(x.ndim == 4, argument, "must have 4 dimensions")
    require(all(x.shape[1:]), argument, "has an empty dimension")


def _require_sizes(sizes: Sequence[float], argument: str) -> None:
    require(len(sizes) == 2, argument, "must have 2 items")
    require(all(1 <= size < 2**31 for size in sizes), argument, "must give sizes from 1 to 2^31 - 1")
    require(math.prod(map(int, sizes)) < 2**31, argument, "is too large")


def _target(x: Array, sizes: Sequence[int] | None, factors: Sequence[float] | None) -> tuple[Sequence[int], Scales]:
    _require_image(x, "input")
    require((sizes is None) != (factors is None), "output_size", "or scale_factors must be given, and not both")
    if factors is None:
        _require_sizes(sizes or [], "output_size")
        return sizes or [], (None, None)
    require(len(factors) == 2, "scale_factors", "must have 2 items")
    scaled = [size * factor for size, factor in zip(x.shape[2:], factors, strict=True)]
    _require_sizes(scaled, "scale_factors")
    return [int(size) for size in scaled], factors


def _ratio(real: Real, size: int, outputs: int, scale: float | None, align_corners: bool = False) -> Any:
    """Input pixels for each output pixel."""
    if align_corners:
        return real(size - 1) / real(outputs - 1) if outputs > 1 else real(0)
    return real(min(1 / scale, 2**31)) if scale is not None and scale > 0 else real(size) / real(outputs)


@reference("aten::upsample_nearest2d.vec_out")
def upsample_nearest2d(x: Array, output_size: Sequence[int] | None, factors: Sequence[float] | None) -> Array:
    sizes, scales = _target(x.astype(np.uint8) if x.dtype in (np.int8, np.int16) else x, output_size, factors)
    small = sum(sizes) <= 128  # PyTorch has a kernel of its own for these, which picks other pixels
    real = np.float64 if x.dtype == np.float64 and not small else np.float32
    for dim, outputs, scale in zip((2, 3), sizes, scales, strict=True):
        size = x.shape[dim]
        ratio = _ratio(real, size, outputs, None if small and outputs in (size, 2 * size) else scale)
        source = (np.arange(outputs).astype(real) * ratio).astype(np.float32)
        x = x.take(np.minimum(source.astype(np.int64), size - 1), dim)
    return x


def _linear_taps(size: int, outputs: int, ratio: Any, align_corners: bool) -> Taps:
    at = np.arange(outputs).astype(ratio.dtype)
    centered = (np.float64(ratio) * (at + 0.5).astype(np.float64) - 0.5).astype(ratio.dtype)  # rounded once
    source = at if size == outputs else ratio * at if align_corners else np.maximum(centered, 0)
    low = np.minimum(source.astype(np.int64), size - 1)
    high = low if size == outputs else np.minimum(low + 1, size - 1)
    share, always = np.minimum(source - low, 1), np.ones(outputs, bool)
    return [(low, 1 - share, always), (high, share, always)]


def _triangle_taps(size: int, outputs: int, ratio: Any) -> Taps:
    support = max(ratio, ratio.dtype.type(1))
    center = ratio * (np.arange(outputs).astype(ratio.dtype) + 0.5)
    first, end = (np.clip(edge + 0.5, 0, size).astype(np.int64) for edge in (center - support, center + support))
    positions = first + np.arange((end - first).max())[:, None]
    weights = np.maximum(1 - abs((positions - center + 0.5) * (1 / float(support))), 0) * (positions < end)
    total = sum(weights, np.zeros(outputs))
    return list(zip(np.minimum(positions, size - 1), weights / np.where(total, total, 1), positions < end, strict=True))


def _blend(lines: Array, taps: Taps) -> Array:
    terms = (np.where(counts, lines[..., at] * weight, 0) for at, weight, counts in taps)
    return sum(terms, np.zeros(1, lines.dtype))


def _blend_bytes(lines: Array, taps: Taps) -> Array:
    """uint8 images use 16-bit fixed-point weights, and are rounded after each axis."""
    peak = max(np.sum([weight * (at == place) for at, weight, _ in taps], 0).max() for place, _, _ in taps)
    bits = next((bits for bits in range(22) if int(0.5 + peak * 2 ** (bits + 1)) >= 2**15), 22)
    sums = _blend(lines, [(at, (weight * 2**bits + 0.5).astype(np.int64), counts) for at, weight, counts in taps])
    return np.asarray(np.minimum((sums + 2 ** (bits - 1)) >> bits, 255))


def _resize(x: Array, sizes: Sequence[int], scales: Scales, align_corners: bool, antialias: bool) -> Array:
    is_bytes = x.dtype == np.uint8
    real = np.float64 if is_bytes or x.dtype == np.float64 else np.float32
    image = widen(x)
    for dim, outputs, scale in zip((3, 2), sizes[::-1], scales[::-1], strict=True):
        size = x.shape[dim]
        if size == outputs and (antialias or is_bytes):
            continue
        ratio = _ratio(real, size, outputs, scale, align_corners)
        taps = _triangle_taps(size, outputs, ratio) if antialias else _linear_taps(size, outputs, ratio, align_corners)
        taps = taps or [(np.zeros(outputs, np.int64), np.zeros(outputs), np.zeros(outputs, bool))]
        image = (_blend_bytes if is_bytes else _blend)(image.swapaxes(dim, 3), taps).swapaxes(dim, 3)
    return cast(image, x.dtype)


@reference("aten::upsample_bilinear2d.vec_out")
def upsample_bilinear2d(
    x: Array, output_size: Sequence[int] | None, align_corners: bool, factors: Sequence[float] | None
) -> Array:
    return _resize(x, *_target(x, output_size, factors), align_corners, antialias=False)


@reference("aten::_upsample_bilinear2d_aa.out")
def upsample_bilinear2d_aa(
    x: Array, output_size: Sequence[int], align_corners: bool, scale_h: float | None, scale_w: float | None
) -> Array:
    require(x.itemsize != 2, "self", f"is {x.dtype}, which this operator does not take")
    _require_image(x, "self")
    _require_sizes(output_size, "output_size")
    return _resize(x, output_size, (scale_h, scale_w), align_corners, antialias=True)


def _pad(at: Array, size: int, padding: int, align_corners: bool, dims: int) -> Array:
    """Move coordinates into the image. NaN goes to the first pixel in 2-D, and to the last in 3-D."""
    if padding == ZEROS:
        return at
    if padding == REFLECTION:
        low, period = (0, 2 * (size - 1)) if align_corners else (-0.5, 2 * size)
        phase = np.fmod(abs(at - low), period)
        at = np.minimum(phase, period - phase) + low
    return np.where(np.isnan(at), 0 if dims == 2 else size - 1, np.clip(at, 0, size - 1))


def _cubic(distance: Array, near: bool) -> Array:
    """Keys's kernel, factored so that it does not cancel near its roots."""
    return np.asarray(
        (distance - 1) * np.polyval([1.25, -1, -1], distance) if near else 0.75 * (1 - distance) * (2 - distance) ** 2
    )


def _grid_taps(unit: Array, size: int, mode: int, padding: int, align_corners: bool, dims: int) -> Taps:
    pad = partial(_pad, size=size, padding=padding, align_corners=align_corners, dims=dims)
    at = (unit + 1) * ((size - 1) / 2) if align_corners else (unit + 1) * (size / 2) - 0.5
    at = at if mode == BICUBIC else pad(at)
    low = np.floor(at)
    share = widen(at - low)
    if mode == NEAREST:
        taps = [(np.rint(at), np.ones(at.shape))]
    elif mode == BILINEAR:
        taps = [(low, 1 - share), (low + 1, share)]
    else:
        taps = [(pad(low + k), _cubic(abs(share - k), k in (0, 1))) for k in range(-1, 3)]
    return [(place, weight, (place >= 0) & (place < size)) for place, weight in taps]


def grid_sampler(dims: int, x: Array, grid: Array, mode: int, padding: int, align_corners: bool) -> Array:
    require_kind(x, "input", "floating")
    require(x.ndim == dims + 2, "input", f"must have {dims + 2} dimensions")
    require(all(x.shape[2:]), "input", "has an empty dimension")
    require_dtype(grid, "grid", x)
    require(grid.ndim == x.ndim, "grid", f"must have {x.ndim} dimensions")
    require((len(grid), grid.shape[-1]) == (len(x), dims), "grid", f"must have shape [{len(x)}, ..., {dims}]")
    require(0 <= mode <= (BICUBIC if dims == 2 else NEAREST), "interpolation_mode", "is not a known mode")
    require(ZEROS <= padding <= REFLECTION, "padding_mode", "is not a known mode")

    units = np.moveaxis(grid.astype(np.float64 if x.dtype == np.float64 else np.float32), -1, 0)[::-1]
    axes = [_grid_taps(*axis, mode, padding, align_corners, dims) for axis in zip(units, x.shape[2:], strict=True)]
    pixels, batch = np.moveaxis(widen(x), 1, 0), np.arange(len(x)).reshape(-1, *[1] * dims)
    total = np.zeros((x.shape[1], *grid.shape[:-1]))
    for taps in product(*axes):
        places, weights, insides = zip(*taps, strict=True)
        inside, weight = np.all(insides, 0), np.prod(weights, 0)
        where: Any = (slice(None), batch, *np.where(inside, places, 0).astype(np.int64))
        values = pixels[where]
        total += np.where(inside, values * weight, 0 * weight if dims == 2 else 0)  # only 2-D keeps a NaN weight
    return cast(np.moveaxis(total, 0, 1), x.dtype)


for _dims in (2, 3):
    reference(f"aten::grid_sampler_{_dims}d.out")(partial(grid_sampler, _dims))
