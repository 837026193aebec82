"""The operators that the optimizer puts in training programs."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from ...dtypes import BFLOAT16, Array
from ..checks import require_dtype, require_shape
from ..promotion import cast, widen
from ..registry import reference, require
from .pooling import Axis, Ints, fixed_windows, pooled_shape, window_taps
from .unary import erfc

NO_WINNER = 255


def _floats(array: Array, argument: str) -> Array:
    """Float64 passes too, since tolerances are measured in it."""
    require(array.dtype in (np.float32, np.float64), argument, f"is {array.dtype}, but must be float32")
    return widen(array)


def _require_typed(array: Array, argument: str, dtype: type, shape: Ints) -> None:
    require(array.dtype == dtype, argument, f"is {array.dtype}, but must be {np.dtype(dtype)}")
    require_shape(array, argument, shape)


def _saved(grad_output: Array, saved: Array, argument: str) -> tuple[Array, Array]:
    grad = _floats(grad_output, "grad_output")
    require_dtype(saved, argument, grad_output)
    require_shape(saved, argument, grad.shape)
    return grad, widen(saved)


def _gated_slope(u: Array, stretch: Array) -> Array:
    """Of x * sigmoid(u), where `stretch` is x * du/dx."""
    return np.asarray((1 + stretch / (1 + np.exp(u))) / (1 + np.exp(-u)))


@reference("pteron::sigmoid_backward.out")
def sigmoid_backward(grad_output: Array, output: Array) -> Array:
    grad, y = _saved(grad_output, output, "output")
    return cast(grad * (y * (1 - y)), output.dtype)


@reference("pteron::tanh_backward.out")
def tanh_backward(grad_output: Array, output: Array) -> Array:
    grad, y = _saved(grad_output, output, "output")
    return cast(grad * (1 - y * y), output.dtype)


@reference("pteron::silu_backward.out")
def silu_backward(grad_output: Array, self: Array) -> Array:
    grad, x = _saved(grad_output, self, "self")
    return cast(grad * _gated_slope(x, x), self.dtype)


@reference("pteron::gelu_backward.out")
def gelu_backward(grad_output: Array, self: Array) -> Array:
    grad, x = _saved(grad_output, self, "self")
    return cast(grad * (erfc(-x / math.sqrt(2)) / 2 + x * np.exp(-x * x / 2) / math.sqrt(2 * math.pi)), self.dtype)


@reference("pteron::gelu_tanh_backward.out")
def gelu_tanh_backward(grad_output: Array, self: Array) -> Array:
    grad, x = _saved(grad_output, self, "self")
    scale, cube = math.sqrt(8 / math.pi), 0.044715 * x**3
    return cast(grad * _gated_slope(scale * (x + cube), scale * (x + 3 * cube)), self.dtype)


@reference("pteron::saturation_mask.out")
def saturation_mask(self: Array, low: float, high: float) -> Array:
    """Element i is bit i // n of byte i % n, in a mask of n bytes."""
    x = _floats(self, "self").reshape(-1)
    flags = np.pad((x <= np.float32(low)) | (x >= np.float32(high)), (0, -x.size % 8))
    return np.packbits(flags.reshape(8, flags.size // 8), axis=0, bitorder="little").reshape(-1)


@reference("pteron::masked_gradient.out")
def masked_gradient(grad_output: Array, mask: Array) -> Array:
    grad = widen(grad_output) if grad_output.dtype == BFLOAT16 else _floats(grad_output, "grad_output")
    _require_typed(mask, "mask", np.uint8, [-(-grad.size // 8)])
    flags = np.unpackbits(mask[None], axis=0, bitorder="little").reshape(-1)[: grad.size]
    return cast(np.where(flags.reshape(grad.shape), 0, grad), grad_output.dtype)


def _numbered_taps(axes: list[Axis], kernel: Ints) -> Iterator[tuple[int, Any, Any]]:
    require(kernel[0] * kernel[-1] <= NO_WINNER, "kernel_size", "has more taps than a byte can number")
    places = np.ndindex(*(axis.count.max(initial=0) for axis in axes))
    return ((y * kernel[-1] + x, *where) for (y, x), where in zip(places, window_taps(axes), strict=True))


@reference("pteron::max_pool_winners.out")
def max_pool_winners(
    self: Array, kernel: Ints, stride: Ints, padding: Ints, dilation: Ints, ceil: bool, relu: bool
) -> tuple[Array, Array]:
    x = _floats(self, "self")
    axes = fixed_windows(x, 2, kernel, stride, padding, dilation, ceil)
    taps, shape = _numbered_taps(axes, kernel), pooled_shape(x, axes)
    best, winners = np.full(shape, 0.0 if relu else -np.inf), np.full(shape, NO_WINNER if relu else 0, np.uint8)
    for number, outputs, inputs in taps:
        wins = (x[inputs] > best[outputs]) | np.isnan(x[inputs])
        best[outputs] = np.where(wins, x[inputs], best[outputs])
        winners[outputs] = np.where(wins, number, winners[outputs])
    return cast(best, self.dtype), winners


@reference("pteron::max_pool_winners_backward.out")
def max_pool_winners_backward(
    grad_output: Array, winners: Array, size: Ints, kernel: Ints, stride: Ints, pad: Ints, dilation: Ints, ceil: bool
) -> Array:
    grad = _floats(grad_output, "grad_output")
    is_shape = len(size) in (3, 4) and size[0] >= 0 and min(size[-3:]) > 0
    require(is_shape and math.prod(max(each, 1) for each in size) < 2**31, "input_size", "is not that of an image")
    image = np.broadcast_to(0.0, size)
    axes = fixed_windows(image, 2, kernel, stride, pad, dilation, ceil)
    taps = _numbered_taps(axes, kernel)
    require_shape(grad, "grad_output", pooled_shape(image, axes))
    _require_typed(winners, "winners", np.uint8, grad.shape)
    sums = image.copy()
    for number, outputs, inputs in taps:
        np.add.at(sums, inputs, np.where(winners[outputs] == number, grad[outputs], 0))
    return cast(sums, grad_output.dtype)


def _counted_rows(scores: Array, argument: str, target: Array, ignore_index: int) -> Array:
    require(scores.ndim == 2 and scores.shape[1] > 0, argument, "must have rows, and a class")
    _require_typed(target, "target", np.int64, scores.shape[:1])
    rows = np.flatnonzero(target != ignore_index)
    require(((target[rows] >= 0) & (target[rows] < scores.shape[1])).all(), "target", "holds no class")
    return rows


@reference("pteron::nll_loss.out")
def nll_loss(self: Array, target: Array, ignore_index: int, mean: bool) -> Array:
    scores = _floats(self, "self")
    rows = _counted_rows(scores, "self", target, ignore_index)
    return cast(np.sum(-scores[rows, target[rows]]) / np.float64(rows.size if mean else 1), self.dtype)


@reference("pteron::cross_entropy_backward.out")
def cross_entropy_backward(
    grad_output: Array, probabilities: Array, target: Array, ignore_index: int, mean: bool
) -> Array:
    grad = _floats(grad_output, "grad_output")
    require_shape(grad, "grad_output", ())
    require_dtype(probabilities, "probabilities", grad_output)
    rows = _counted_rows(probabilities, "probabilities", target, ignore_index)
    shares = np.zeros((len(target), 1))
    shares[rows] = grad / (rows.size if mean else 1)
    result = widen(probabilities) * shares
    result[rows, target[rows]] -= shares[rows, 0]
    return cast(result, probabilities.dtype)


@reference("pteron::apply_gradient_")
def apply_gradient(weight: Array, gradient: Array, index: int, offset: int) -> Array:
    """The update is the trainer's. Run with none, the weight stays as it is."""
    _floats(weight, "weight")
    require_dtype(gradient, "gradient", weight)
    require_shape(gradient, "gradient", weight.shape)
    for argument, number in ("index", index), ("offset", offset):
        require(0 <= number < 2**31, argument, "must be from 0 to 2^31 - 1")
    return weight
