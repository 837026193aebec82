"""The fused 3 x 3 convolutions that use Winograd's method."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...dtypes import Array
from ...formats.panels import WINOGRAD_LIMIT, WINOGRAD_POINTS, Activation
from ..promotion import widen
from ..registry import reference, require
from .layer import fused_convolution
from .layer_parts import epilogue, require_alike, unpacked_matrices


def _winograd_transforms(tile: int) -> tuple[Array, Array]:
    """The matrices from a line of inputs to the points, and from the points to a line of outputs."""
    points = WINOGRAD_POINTS[tile]
    vanishing = [np.append(np.poly(points[:at] + points[at + 1 :])[::-1], 0) for at in range(len(points))]
    powers = np.vander(points, tile, increasing=True).T
    return np.array([*vanishing, np.poly(points)[::-1]]), np.column_stack([powers, np.eye(tile)[-1]])


@reference("pteron::winograd_convolution.out")
def winograd_convolution(*arguments: Any) -> Array:
    return winograd_activated(*arguments, Activation.NONE)  # type: ignore[call-arg]


@reference("pteron::winograd_activated.out")
def winograd_activated(
    input: Array,
    weight: Array,
    bias: Array | None,
    residual: Array | None,
    features: int,
    layout: int,
    panel: int,
    padding: Sequence[int],
    transformed: Array | None,
    tile: int,
    min: float | None,
    max: float | None,
    activation: int,
) -> Array:
    """The plain convolution, if the weights agree: the last point of the first channel has the last tap's values.

    If they differ, `transformed` counts, except for an input that could overflow in the transforms.
    """
    require(input.ndim == 4, "input", "must have 4 dimensions")
    require(tile in WINOGRAD_POINTS, "tile", "must be 2 or 4")
    windows = [3, 3], [1, 1], padding, [1, 1]
    plain = fused_convolution(input, weight, bias, residual, features, layout, panel, *windows, 1, min, max, activation)
    if transformed is None:
        return plain
    require_alike(input, transformed=transformed)
    span, (height, width) = tile + 2, plain.shape[2:]
    matrices = unpacked_matrices(transformed, layout, panel, 1, span * span * input.shape[1], features, "transformed")
    depth = input.shape[1]
    taps = unpacked_matrices(weight, layout, panel, 1, 9 * depth, features)
    agree = np.array_equal(taps[0, -depth:, :1], matrices[0, -depth:, :1])
    if agree or not (np.abs(input) < WINOGRAD_LIMIT).all() or not plain.size:
        return plain
    sides = (padding[0], padding[1] + -height % tile), (padding[2], padding[3] + -width % tile)
    padded = np.pad(widen(input), ((0, 0), (0, 0), *sides))
    patches = np.lib.stride_tricks.sliding_window_view(padded, (span, span), (2, 3))[:, :, ::tile, ::tile]
    to_points, from_points = _winograd_transforms(tile)
    values = (to_points @ patches @ to_points.T).transpose(5, 4, 0, 2, 3, 1)
    products = values.reshape(span, span, -1, input.shape[1]) @ matrices.reshape(span, span, -1, features)
    tiles = from_points @ products.reshape(*values.shape[:5], features).transpose(2, 5, 3, 4, 1, 0) @ from_points.T
    sums = tiles.swapaxes(3, 4).reshape(len(input), features, tiles.shape[2] * tile, -1)[:, :, :height, :width]
    return epilogue(sums, 1, bias, residual, min, max, activation).astype(input.dtype)
