"""What the importers share: a builder for formats whose images are NHWC, where ATen's are NCHW.

A value is *held* in a tensor whose dimensions may come in another order, its frame. So a transpose only changes how a
value is held, and a run of operators on images has none between them.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..dtypes import DType, kind
from ..ir.builder import Builder
from ..ir.graph import Operand, Symbol, Tensor
from ..ir.quantization import Quantization
from .tables import check

Axes = tuple[int, ...]

NHWC = (0, 2, 3, 1)
QUANTIZED = "quantized_decomposed::"


class Held(NamedTuple):
    """A value of the file. Its dimension i is dimension `axes[i]` of the tensor."""

    tensor: Tensor
    axes: Axes
    quantization: Quantization | None = None  # whose axis is the tensor's
    is_image: bool = False  # the tensor is NCHW in the model

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.tensor.shape[axis] for axis in self.axes)


def plain(tensor: Tensor) -> Held:
    return Held(tensor, tuple(range(len(tensor.shape))))


def image(tensor: Tensor) -> Held:
    return Held(tensor, NHWC, is_image=True)


def inverse(axes: Sequence[int]) -> Axes:
    return tuple(sorted(range(len(axes)), key=axes.__getitem__))


def frame_of(*operands: Held) -> Held:
    """The operand whose axes the others should take, for a node that works alike in any."""
    if all(len(x.axes) == 4 or x.tensor.constant or math.prod(x.shape) == 1 for x in operands):
        for x in operands:
            if x.is_image and x.axes == NHWC and max(len(other.axes) for other in operands) == 4:
                return image(x.tensor)
    return plain(max(operands, key=lambda x: len(x.axes)).tensor)


def mapping_of(quantization: Quantization) -> tuple[float, int, int, int]:
    return quantization.scale, quantization.zero_point, quantization.low, quantization.high


class FrameBuilder(Builder):
    def __init__(self) -> None:
        super().__init__()
        self._permuted: dict[tuple[Tensor, Axes], Tensor] = {}

    def apply(self, op: str, *args: Operand, **named: Operand) -> Tensor:
        """The one result of an operator, which is ATen's if it has no namespace."""
        result: Tensor = self.call(op if "::" in op else f"aten::{op}", *args, **named)
        return result

    def reshape(self, x: Tensor, sizes: Sequence[int | Symbol]) -> Tensor:
        """`sizes` may have a -1."""
        y = self.apply("view_copy.out", x, sizes)
        if x.dynamic or y.dynamic or y.constant:
            return y
        self.nodes.pop()
        if x.data is not None and x.constant:
            return self.constant(x.data.reshape(y.shape))
        return x if x.shape == y.shape else self.apply("view_copy.out", x, y.shape)

    def cast(self, x: Tensor, dtype: DType) -> Tensor:
        if x.dtype == dtype:
            return x
        if x.data is not None and x.constant:
            with np.errstate(all="ignore"):
                return self.constant(x.data.astype(dtype))
        return self.apply("_to_copy.out", x, dtype=dtype)

    def arranged(self, x: Held, axes: Axes) -> Held:
        """The same value, in a tensor that holds it with these axes."""
        check(len(x.axes) == len(axes), f"an operand has {len(x.axes)} dimensions, but must have {len(axes)}")
        source, dims = x.tensor, tuple(x.axes[dim] for dim in inverse(axes))
        if x.axes == axes:
            return x
        if source.data is not None and source.constant:
            tensor = self.constant(source.data.transpose(dims))
        elif (tensor := self._permuted.get((source, dims), source)) is source:
            tensor = self.permute(x, dims, axes)
            self._permuted[source, dims] = tensor
        quantization = x.quantization
        if quantization and quantization.axis is not None:
            quantization = replace(quantization, axis=dims.index(quantization.axis))
        return Held(tensor, axes, quantization)

    def permute(self, x: Held, dims: Axes, axes: Axes) -> Tensor:
        """A new tensor that holds the value with these axes."""
        return self.apply("permute_copy.out", x.tensor, dims)

    def real(self, x: Held, axes: Axes | None = None) -> Tensor:
        """The numbers that a value stands for, with these axes, or else as the file has them."""
        stored, _, quantization, _ = self.arranged(x, tuple(range(len(x.axes))) if axes is None else axes)
        if quantization is None:
            return stored
        if quantization.axis is None:
            return self.apply(QUANTIZED + "dequantize_per_tensor.out", stored, *mapping_of(quantization), stored.dtype)
        mapping = self.constant(quantization.scale), None, quantization.axis, quantization.low, quantization.high
        return self.apply(QUANTIZED + "dequantize_per_channel.out", stored, *mapping, stored.dtype)

    def floats(self, x: Held, axes: Axes | None = None) -> Tensor:
        tensor = self.real(x, axes)
        check(kind(tensor.dtype) == "floating", f"an operand is {tensor.dtype}, but must be floating or quantized")
        return tensor

    def clamped(self, x: Held, low: float, high: float) -> Held:
        check(low <= high, f"its output is clamped from {low} to {high}")
        if (low, high) == (-math.inf, math.inf):
            return x
        frame = frame_of(x)
        tensor = self.floats(x, frame.axes)
        if (low, high) == (0, math.inf):
            return frame._replace(tensor=self.apply("relu.out", tensor))
        bounds = [None if math.isinf(bound) and bound * sign > 0 else bound for bound, sign in ((low, -1), (high, 1))]
        return frame._replace(tensor=self.apply("clamp.out" if None in bounds else "hardtanh.out", tensor, *bounds))


def padded(emit: FrameBuilder, x: Tensor, sides: list[tuple[int, int]], value: float = 0.0) -> Tensor:
    """`sides` has the amounts before and after each of the last dimensions. A negative one cuts."""
    while sides and not any(sides[0]):
        sides = sides[1:]
    if not sides:
        return x
    return emit.apply("constant_pad_nd.out", x, [amount for pair in sides[::-1] for amount in pair], value)


def swapped(x: Held) -> Held:
    return x._replace(axes=(*x.axes[:-2], *x.axes[:-3:-1]))


def matmul(
    emit: FrameBuilder, x: Tensor, y: Tensor, multiply: Callable[[Tensor, Tensor], Tensor] | None = None
) -> Tensor:
    """With the dimensions before the last two broadcast. `multiply` takes the place of `bmm`."""
    multiply = multiply or partial(emit.apply, "bmm.out")
    check(min(len(x.shape), len(y.shape)) >= 2, "its operands must be matrices")
    y = emit.cast(y, x.dtype)
    if len(x.shape) == len(y.shape) == 3 and (x.shape[0] == 1) == (y.shape[0] == 1):
        return multiply(x, y)
    batch = [emit.size(_longer(x, y, dim), dim) for dim in range(-max(len(x.shape), len(y.shape)), -2)]
    stacked = multiply(_stack(emit, x, batch), _stack(emit, y, batch))
    return emit.reshape(stacked, [*batch, emit.size(x, -2), emit.size(y, -1)])


def _longer(x: Tensor, y: Tensor, dim: int) -> Tensor:
    """The operand whose size the other is stretched to, in a dimension that counts from the end."""
    having = [each for each in (x, y) if -dim <= len(each.shape)]
    return max(having, key=lambda each: (each.shape[dim] != 1, each.shape[dim]))


def _stack(emit: FrameBuilder, x: Tensor, batch: list[int | Symbol]) -> Tensor:
    whole = emit.apply("expand_copy.out", x, [*batch, -1, -1])
    return emit.reshape(whole, [-1, emit.size(x, -2), emit.size(x, -1)])
