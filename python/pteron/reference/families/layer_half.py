"""The fused layers whose weights are float16 or bfloat16. They compute in float32."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ...dtypes import BFLOAT16, Array
from ...formats.panels import LAYOUT
from ..checks import require_shape
from ..promotion import widen
from ..registry import reference, require
from .layer import fused_convolution, fused_linear
from .layer_parts import SIZE_LIMIT, epilogue, require_alike


def _half_epilogue(sums: Array, dim: int, scale: Array | None, bias: Array | None, *rest: Any) -> Array:
    if scale is not None:
        require_shape(scale, "scale", [sums.shape[dim]])
        sums = sums * scale.reshape(-1, *[1] * (sums.ndim - 1 - dim))
    return epilogue(sums, dim, bias, *rest)


def _half_weight(weight: Array) -> Array:
    require(weight.dtype in (np.float16, BFLOAT16, np.float64), "weight", "must be float16 or bfloat16")
    return widen(weight)


@reference("pteron::half_linear.out")
def half_linear(
    input: Array,
    weight: Array,
    scale: Array | None,
    bias: Array | None,
    residual: Array | None,
    features: int,
    panel: int,
    min: float | None,
    max: float | None,
    activation: int,
) -> Array:
    """`fused_linear` with 16-bit weights, whose sums are multiplied by `scale` before the bias."""
    require_alike(input, scale=scale, bias=bias, residual=residual)
    sums = fused_linear(widen(input), _half_weight(weight), None, None, features, LAYOUT, panel, None, None, 0)
    return _half_epilogue(sums, sums.ndim - 1, scale, bias, residual, min, max, activation).astype(input.dtype)


@reference("pteron::half_convolution.out")
def half_convolution(
    input: Array,
    weight: Array,
    scale: Array | None,
    bias: Array | None,
    residual: Array | None,
    features: int,
    panel: int,
    kernel_size: Sequence[int],
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    groups: int,
    min: float | None,
    max: float | None,
    activation: int,
) -> Array:
    """The same for `fused_convolution`. The weights of a depthwise layer lie a channel at a time."""
    require_alike(input, scale=scale, bias=bias, residual=residual)
    if groups == features and input.shape[1:2] == (groups,) and 0 < panel < SIZE_LIMIT:
        panel = 1
    windows = kernel_size, stride, padding, dilation, groups
    sums = fused_convolution(
        widen(input), _half_weight(weight), None, None, features, LAYOUT, panel, *windows, None, None, 0
    )
    return _half_epilogue(sums, 1, scale, bias, residual, min, max, activation).astype(input.dtype)
