"""What the references of the fused layers share: packed weights, windows and the epilogue."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from math import prod
from typing import Any

import numpy as np

from ...dtypes import Array
from ...formats.panels import LAYOUT, SLACK, Activation, unpack
from ..checks import require_dtype, require_shape
from ..promotion import widen
from ..registry import require
from .activation import gelu

SIZE_LIMIT = 2**31

_ACTIVATIONS: dict[int, Callable[[Array], Array]] = {
    Activation.NONE: lambda x: x,
    Activation.GELU: lambda x: gelu(x, "none"),
    Activation.GELU_TANH: lambda x: gelu(x, "tanh"),
    Activation.SILU: lambda x: x / (1 + np.exp(-x)),
    Activation.HARDSWISH: lambda x: x * np.clip(x + 3, 0, 6) / 6,
    Activation.SIGMOID: lambda x: 1 / (1 + np.exp(-x)),
    Activation.TANH: np.tanh,
}


def _require_float32(input: Array) -> None:
    """Float64 passes too, since tolerances are measured in it."""
    require(input.dtype in (np.float32, np.float64), "input", f"is {input.dtype}, but must be float32")


def require_alike(input: Array, **others: Array | None) -> None:
    _require_float32(input)
    for name, other in others.items():
        if other is not None:
            require_dtype(other, name, input)


def unpacked_matrices(
    weight: Array, layout: int, panel: int, groups: int, terms: int, channels: int, argument: str = "weight"
) -> Array:
    require(layout == LAYOUT, "layout", f"is {layout}, but this version reads only {LAYOUT}")
    require(0 < panel < SIZE_LIMIT, "panel", "must be positive, and below 2^31")
    require_shape(weight, argument, [groups * terms * channels + SLACK])
    return widen(unpack(weight, groups, terms, channels, panel))


def group_sizes(input: Array, features: int, groups: int) -> tuple[int, int]:
    """The input and output channels of a group."""
    divides = 0 < groups < SIZE_LIMIT and input.shape[1] % groups == features % groups == 0
    require(divides, "groups", "must divide the channels of the input and of the output")
    return input.shape[1] // groups, features // groups


def tap_matrices(weight: Array, layout: int, panel: int, groups: int, taps: int, depth: int, channels: int) -> Array:
    """A convolution's weights as [group, tap, input channel, output channel]."""
    if depth == channels == 1:
        matrices = unpacked_matrices(weight, layout, panel, 1, taps, groups).T
    else:
        matrices = unpacked_matrices(weight, layout, panel, groups, taps * depth, channels)
    return matrices.reshape(groups, taps, depth, channels)


def epilogue(
    sums: Array, dim: int, bias: Array | None, residual: Array | None, low: float | None, high: float | None, kind: int
) -> Array:
    if bias is not None:
        require_shape(bias, "bias", [sums.shape[dim]])
        sums = sums + bias.reshape(-1, *[1] * (sums.ndim - 1 - dim))
    if residual is not None:
        require_shape(residual, "residual", sums.shape)
        sums = sums + residual
    require(kind in _ACTIVATIONS, "activation", "is not a known one")
    for name, bound, limit in (("min", low, np.maximum), ("max", high, np.minimum)):
        if bound is not None:
            require(not np.isnan(bound), name, "must not be NaN")
            sums = limit(sums, np.float32(bound))
    return _ACTIVATIONS[kind](sums)


@dataclass(frozen=True)
class Windows:
    input: Array
    kernel: Sequence[int]
    stride: Sequence[int]
    padding: Sequence[int]
    dilation: Sequence[int]

    def check(self) -> None:
        _require_float32(self.input)
        require(self.input.ndim in (3, 4), "input", "must have 3 or 4 dimensions")
        require(all(self.input.shape[1:]), "input", "may be empty only in its batch")
        axes = self.input.ndim - 2
        lists = {"kernel_size": self.kernel, "stride": self.stride, "dilation": self.dilation, "padding": self.padding}
        for name, items in lists.items():
            count, least = (2 * axes, 0) if name == "padding" else (axes, 1)
            require(len(items) == count, name, f"has {len(items)} items, but must have {count}")
            require(
                all(least <= item < SIZE_LIMIT for item in items), name, f"must be at least {least}, and below 2^31"
            )

    def outputs(self) -> list[int]:
        """Check the arguments, and give the size of each axis of the result."""
        self.check()
        sizes = []
        for axis, size in enumerate(self.input.shape[2:]):
            padded = size + sum(self.padding[2 * axis : 2 * axis + 2])
            require(padded < SIZE_LIMIT, "input", "is too large once padded")
            sizes.append((padded - (self.kernel[axis] - 1) * self.dilation[axis] - 1) // self.stride[axis] + 1)
            require(sizes[-1] > 0, "input", "is too small to give any output")
        return sizes

    def start(self, channels: int, value: float) -> Array:
        shape = (len(self.input), channels, *self.outputs())
        require(prod(shape) < SIZE_LIMIT, "out", "would have too many elements")
        return np.full(shape, value)

    def taps(self) -> Iterator[tuple[int, tuple[Any, ...], Array]]:
        """For each tap: its number, the outputs whose window has it inside the image, and what they see."""
        outputs, image = self.outputs(), widen(self.input)
        for number, tap in enumerate(np.ndindex(*self.kernel)):
            inside, where = [], []
            for axis, at in enumerate(tap):
                stride, start = self.stride[axis], at * self.dilation[axis] - self.padding[2 * axis]
                first = max(0, -(start // stride))
                count = max(0, min(outputs[axis], -((start - image.shape[axis + 2]) // stride)) - first)
                inside.append(slice(first, first + count))
                where.append(slice(start + first * stride, start + (first + count) * stride, stride))
            seen: tuple[Any, ...] = (..., *where)
            yield number, (..., *inside), image[seen]
