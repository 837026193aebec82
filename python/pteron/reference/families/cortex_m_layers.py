"""The convolutions and matrix products of ExecuTorch's Cortex-M back end. An offset is a negated zero point."""

from collections.abc import Sequence

import numpy as np

from ...dtypes import Array
from ..registry import evaluate, reference, require
from .cortex_m import clamped, int8, register_both_layouts, require_int8
from .int8_layers import rescale

Ints = Sequence[int]


def _offset(x: Array, argument: str, offset: int, offset_argument: str) -> Array:
    """In float64, which holds the sums exactly."""
    require(-127 <= offset <= 128, offset_argument, "must be a negated int8")
    return int8(x, argument).astype(np.float64) + offset


def _row(row: Array | None, argument: str, channels: int) -> Array:
    row = np.zeros(channels, np.int32) if row is None else row
    is_valid = row.dtype == np.int32 and row.size == channels and row.shape[-1:] == (channels,)
    require(is_valid, argument, f"must be a row of {channels} int32s")
    return row.reshape(-1).astype(np.int64)


def _require_pairs(largest: int, **lists: Ints) -> None:
    for argument, numbers in lists.items():
        least = 0 if "padding" in argument else 1
        require(len(numbers) == 2 and all(least <= n <= largest for n in numbers), argument, "is out of range")


def _operands(x: Array, weight: Array, offset: int) -> tuple[Array, Array]:
    require(x.ndim == 4 and all(x.shape[1:]), "input", "must have 4 dimensions, and images that are not empty")
    require(weight.ndim == 4 and weight.size, "weight", "must have 4 dimensions, and not be empty")
    return _offset(x, "input", offset, "input_offset"), int8(weight, "weight").astype(np.float64)


def _requantize(
    sums: Array, bias: Array | None, zero: int, multipliers: Array, shifts: Array, low: int, high: int
) -> Array:
    require_int8(output_offset=zero)
    rows = {"bias": bias, "requantize_multipliers": multipliers, "requantize_shifts": shifts}
    bias, multipliers, shifts = (_row(row, name, sums.shape[1])[:, None, None] for name, row in rows.items())
    return clamped(rescale(np.rint(sums).astype(np.int64) + bias, multipliers, shifts) + zero, low, high)


def _convolve(
    x: Array, weight: Array, bias: Array | None, stride: Ints, padding: Ints, dilation: Ints, offset: int, zero: int,
    multipliers: Array, shifts: Array, low: int, high: int, scratch: Array,
) -> Array:  # fmt: skip
    x, weight = _operands(x, weight, offset)
    groups, rest = divmod(x.shape[1], weight.shape[3])
    require(not rest and len(weight) % groups == 0, "weight", "does not fit the input's channels")
    require(len(padding) in (2, 4), "padding", "must have 2 or 4 items")
    _require_pairs(2**15, stride=stride, dilation=dilation, padding=padding[:2])
    _require_pairs(2**15, padding=padding[-2:])
    x = np.pad(x, ((0, 0), (0, 0), *zip(padding[:2], padding[-2:], strict=True)))
    arguments = [x, weight.transpose(0, 3, 1, 2), None, stride, [0, 0], dilation, False, [0, 0], groups]
    return _requantize(evaluate("aten::convolution.out", arguments)[0], bias, zero, multipliers, shifts, low, high)


def _depthwise(
    x: Array, weight: Array, bias: Array | None, stride: Ints, padding: Ints, dilation: Ints, multiplier: int,
    offset: int, zero: int, multipliers: Array, shifts: Array, low: int, high: int, scratch: Array,
) -> Array:  # fmt: skip
    require(weight.ndim == 4 and len(weight) == 1, "weight", "must be [1, height, width, channels]")
    weight = weight.swapaxes(0, 3)
    result = _convolve(
        x, weight, bias, stride, padding, dilation, offset, zero, multipliers, shifts, low, high, scratch
    )
    require(multiplier * x.shape[1] == len(weight), "depth_multiplier", "does not fit the channels")
    return result


def _transposed(
    x: Array, weight: Array, bias: Array | None, stride: Ints, padding: Ints, output_padding: Ints, dilation: Ints,
    offset: int, zero: int, multipliers: Array, shifts: Array, low: int, high: int, *scratch: Array,
) -> Array:  # fmt: skip
    x, weight = _operands(x, weight, offset)
    require(x.shape[1] == weight.shape[3], "input", "does not fit the weight's channels")
    _require_pairs(2**14, stride=stride, dilation=dilation, padding=padding, output_padding=output_padding)
    spread = np.subtract(x.shape[2:], 1) * stride + 1
    full = spread + np.subtract(weight.shape[1:3], 1) * dilation + output_padding
    require((full > np.multiply(padding, 2)).all(), "input", "gives an empty image")
    sums = np.zeros((len(x), len(weight), *full))
    for i, j in np.ndindex(weight.shape[1:3]):
        reached = sums[:, :, i * dilation[0] :, j * dilation[1] :][
            :, :, : spread[0] : stride[0], : spread[1] : stride[1]
        ]
        reached += np.einsum("nchw,oc->nohw", x, weight[:, i, j])
    kept = sums[:, :, padding[0] : full[0] - padding[0], padding[1] : full[1] - padding[1]]
    return _requantize(kept, bias, zero, multipliers, shifts, low, high)


register_both_layouts("quantized_conv2d", _convolve)
register_both_layouts("quantized_depthwise_conv2d", _depthwise)
register_both_layouts("quantized_transpose_conv2d", _transposed)


@reference("cortex_m::quantized_linear.out")
def linear(
    x: Array, weight: Array, bias: Array | None, kernel_sum: Array | None, offset: int, weight_offset: int, zero: int,
    multipliers: Ints, shifts: Ints, high: int, low: int,
) -> Array:  # fmt: skip
    """A `kernel_sum` has the bias and the input's offset in it. Only the first multiplier and shift count."""
    require(weight.ndim == 2 and weight.size, "weights", "must be a matrix that is not empty")
    require(x.shape[-1:] == weight.shape[1:], "input", "does not fit the weights")
    require(multipliers, "requantize_multipliers", "is empty")
    require(shifts, "requantize_shifts", "is empty")
    require_int8(output_offset=zero)
    start = _row(bias, "bias", len(weight)) if kernel_sum is None else _row(kernel_sum, "kernel_sum", len(weight))
    x = _offset(x, "input", offset if kernel_sum is None else 0, "input_offset")
    sums = (x @ _offset(weight, "weights", weight_offset, "filter_offset").T).astype(np.int64)
    return clamped(rescale(sums + start, multipliers[0], shifts[0]) + zero, low, high)


@reference("cortex_m::quantized_batch_matmul.out")
def batch_matmul(
    x: Array, x_offset: int, y: Array, y_offset: int, zero: int, multiplier: int, shift: int, scratch: Array
) -> Array:
    require(x.ndim == 3 and x.shape[2], "lhs", "must be a batch of matrices whose rows are not empty")
    require(y.ndim == 3 and y.shape[::2] == x.shape[::2], "rhs_transposed", "does not fit lhs")
    require_int8(output_zero_point=zero)
    x, y = _offset(x, "lhs", x_offset, "lhs_zero_point"), _offset(y, "rhs_transposed", y_offset, "rhs_zero_point")
    return clamped(rescale((x @ y.swapaxes(1, 2)).astype(np.int64), multiplier, shift) + zero)
