"""Write the calls that stand for a blob's nodes, as the exporter would have written them with no delegate.

XNNPACK has no dim orders: a blob transposes each image to NHWC and back. Here a transpose only changes how a value
is held, so those pairs cancel and images stay NCHW. A quantized value is dequantized for each node that reads it.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from ...dtypes import DType, kind
from ...errors import UnsupportedError
from ...ir.builder import Builder
from ...ir.graph import Operand, Symbol, Tensor
from ...ir.quantization import Quantization
from ..tables import Table, check
from .blob import FLOAT32, Value

Axes = tuple[int, ...]

NHWC = (0, 2, 3, 1)
NO_VALUE = 2**32 - 1
QUANTIZED = "quantized_decomposed::"


class Held(NamedTuple):
    """A value of the blob. Its dimension i is dimension `axes[i]` of the tensor."""

    tensor: Tensor
    axes: Axes
    quantization: Quantization | None = None  # whose axis is the tensor's
    is_image: bool = False  # the tensor is NCHW in the model

    @property
    def shape(self) -> tuple[int, ...]:
        return tuple(self.tensor.shape[axis] for axis in self.axes)


class Rule(NamedTuple):
    """How one type of node is imported."""

    result: Callable[["Emitter", Table], Held]
    flags: int = 0  # those that it heeds, or that change nothing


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


class Emitter(Builder):
    def __init__(self, values: dict[int, Value]) -> None:
        super().__init__()
        self.values = values
        self.held: dict[int, Held] = {}
        self._permuted: dict[tuple[Tensor, Axes], Tensor] = {}

    def declared(self, id_: int) -> Value:
        check(id_ in self.values, f"value {id_} is not declared")
        return self.values[id_]

    def __getitem__(self, id_: int) -> Held:
        value = self.declared(id_)
        if value.is_packed:
            raise UnsupportedError(f"value {id_} has 4 bits, which only the weight of a FullyConnected may have")
        if id_ not in self.held and value.data is not None:
            self.held[id_] = plain(self.constant(value.data))._replace(quantization=value.quantization)
        check(id_ in self.held, f"value {id_} is read before it is set")
        return self.held[id_]

    def apply(self, op: str, *args: Operand, **named: Operand) -> Tensor:
        """The one result of an operator, which is ATen's if it has no namespace."""
        result: Tensor = self.call(op if "::" in op else f"aten::{op}", *args, **named)
        return result

    def reshape(self, x: Tensor, sizes: Sequence[int | Symbol]) -> Tensor:
        """`sizes` may have a -1."""
        y = self.apply("view_copy.out", x, sizes)
        if x.dynamic or y.dynamic:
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
            tensor = self.apply("permute_copy.out", source, dims)
            self._permuted[source, dims] = tensor
        quantization = x.quantization
        if quantization and quantization.axis is not None:
            quantization = replace(quantization, axis=dims.index(quantization.axis))
        return Held(tensor, axes, quantization)

    def real(self, x: Held, axes: Axes | None = None) -> Tensor:
        """The numbers that a value stands for, with these axes, or else as the blob has them."""
        stored, _, quantization, _ = self.arranged(x, tuple(range(len(x.axes))) if axes is None else axes)
        if quantization is None:
            return stored
        if quantization.axis is None:
            return self.apply(QUANTIZED + "dequantize_per_tensor.out", stored, *_mapping(quantization), stored.dtype)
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

    def store(self, id_: int, x: Held) -> None:
        """Set a value, converted to its datatype."""
        value = self.declared(id_)
        check(id_ not in self.held and value.data is None, f"value {id_} is set twice")
        fits = x.tensor.dynamic or math.prod(x.shape) == math.prod(value.shape)
        check(fits, f"value {id_} is declared as {list(value.shape)}, but comes out as {list(x.shape)}")
        if value.token_rank:
            x = self._quantized_at_run_time(x, value.token_rank)
        elif x.tensor.dtype != value.dtype or x.quantization != value.quantization:
            tensor = self.real(x, x.axes)
            if quantization := value.quantization:
                tensor = self.apply(QUANTIZED + "quantize_per_tensor.out", tensor, *_mapping(quantization), value.dtype)
            x = x._replace(tensor=self.cast(tensor, value.dtype), quantization=quantization)
        self.held[id_] = x

    def _quantized_at_run_time(self, x: Held, token_rank: int) -> Held:
        """Quantized and dequantized again. The order of a token's own dimensions does not matter."""
        leading = max(len(x.axes) - token_rank, 0)
        frame = x if x.axes[:leading] == tuple(range(leading)) else plain(x.tensor)
        tokens = whole = self.floats(x, frame.axes)
        check(whole.shape, "a number cannot be quantized by token")
        if token_rank > 1:
            sizes = [self.size(whole, dim) for dim in range(len(whole.shape))]
            tokens = self.reshape(whole, [*sizes[:leading], -1])
        scales, zero_points = self.call(QUANTIZED + "choose_qparams_per_token_asymmetric.out", tokens, np.int8)
        mapping = scales, zero_points, -128, 127, np.int8
        levels = self.apply(QUANTIZED + "quantize_per_token.out", tokens, *mapping)
        result = self.apply(QUANTIZED + "dequantize_per_token.out", levels, *mapping, FLOAT32)
        return Held(self.reshape(result, sizes) if token_rank > 1 else result, frame.axes)


def _mapping(quantization: Quantization) -> tuple[float, int, int, int]:
    return quantization.scale, quantization.zero_point, quantization.low, quantization.high
