"""The fused transposed convolution, whose weights are packed for one phase of the stride after another."""

from collections.abc import Sequence
from itertools import product
from math import prod

import numpy as np

from ...dtypes import Array
from ...formats.panels import SLACK
from ..checks import require_shape
from ..promotion import widen
from ..registry import reference, require
from .layer_parts import SIZE_LIMIT, Windows, epilogue, group_sizes, require_alike, tap_matrices


@reference("pteron::transposed_convolution.out")
def transposed_convolution(
    input: Array,
    weight: Array,
    bias: Array | None,
    residual: Array | None,
    features: int,
    layout: int,
    panel: int,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    output_padding: Sequence[int],
    groups: int,
    min: float | None,
    max: float | None,
    activation: int,
) -> Array:
    """Each input adds its kernel to a canvas, from which the padding is then cut."""
    require(0 <= features < SIZE_LIMIT, "features", "must lie in [0, 2^31)")
    require_alike(input, weight=weight, bias=bias, residual=residual)
    canvas = _canvas(Windows(input, kernel_size, stride, padding, [1] * (input.ndim - 2)), output_padding)
    depth, channels = group_sizes(input, features, groups)
    require_shape(weight, "weight", [prod(kernel_size) * depth * features + SLACK])
    require(len(input) * features * prod(canvas) < SIZE_LIMIT, "out", "would have too many elements")
    sums, start = np.zeros((len(input), features, *canvas)), 0
    pixels = widen(input).reshape(len(input), groups, depth, prod(input.shape[2:]))
    for phase in np.ndindex(*stride):
        taps = list(product(*(range(at, k, s)[::-1] for at, k, s in zip(phase, kernel_size, stride, strict=True))))
        size = len(taps) * depth * features
        matrices = tap_matrices(weight[start : start + size + SLACK], layout, panel, groups, len(taps), depth, channels)
        start += size
        for number, tap in enumerate(taps):
            reached = (
                slice(at, at + (n - 1) * s + 1, s) for at, n, s in zip(tap, input.shape[2:], stride, strict=True)
            )
            term = matrices[:, number].swapaxes(1, 2) @ pixels
            sums[(slice(None), slice(None), *reached)] += term.reshape(len(input), features, *input.shape[2:])
    kept = (
        slice(before, size - after) for before, after, size in zip(padding[::2], padding[1::2], canvas, strict=True)
    )
    sums = sums[(slice(None), slice(None), *kept)]
    return epilogue(sums, 1, bias, residual, min, max, activation).astype(input.dtype)


def _canvas(windows: Windows, output_padding: Sequence[int]) -> list[int]:
    """Check the arguments of a transposed convolution, and give the sizes of its result with the padding."""
    windows.check()
    axes = len(windows.kernel)
    require(len(output_padding) == axes, "output_padding", f"has {len(output_padding)} items, but must have {axes}")
    require(
        all(0 <= item < SIZE_LIMIT for item in output_padding), "output_padding", "must be at least 0, and below 2^31"
    )
    sizes = []
    for axis, size in enumerate(windows.input.shape[2:]):
        require(windows.stride[axis] <= windows.kernel[axis], "stride", "must be at most the kernel size")
        sizes.append((size - 1) * windows.stride[axis] + windows.kernel[axis] + output_padding[axis])
        require(sizes[-1] > sum(windows.padding[2 * axis : 2 * axis + 2]), "input", "is too small to give any output")
        require(sizes[-1] < SIZE_LIMIT // 2, "input", "is too large once padded")
    return sizes
