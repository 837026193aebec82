"""Write the calls that stand for a blob's nodes, as the exporter would have written them with no delegate.

XNNPACK has no dim orders: a blob transposes each image to NHWC and back. Here a transpose only changes how a value
is held, so those pairs cancel and images stay NCHW. A quantized value is dequantized for each node that reads it.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ...dtypes import CODES, DType, kind
from ...errors import UnsupportedError
from ...ir.graph import Call, Operand, Symbol, Tensor, tensors_in
from ...ir.rewriter import new_call, new_constant
from ..tables import Table, check
from .blob import FLOAT32, Scaling, Value

Axes = tuple[int, ...]

NHWC = (0, 2, 3, 1)
NO_VALUE = 2**32 - 1
QUANTIZED = "quantized_decomposed::"


class Held(NamedTuple):
    """A value of the blob. Its dimension i is dimension `axes[i]` of the tensor."""

    tensor: Tensor
    axes: Axes
    scaling: Scaling | None = None  # whose axis is the tensor's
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


class Emitter:
    def __init__(self, values: dict[int, Value]) -> None:
        self.values = values
        self.calls: list[Call] = []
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
            self.held[id_] = plain(new_constant(value.data))._replace(scaling=value.scaling)
        check(id_ in self.held, f"value {id_} is read before it is set")
        return self.held[id_]

    def new(self, shape: Sequence[int], dtype: DType, dynamic: bool) -> Tensor:
        is_sound = min(shape, default=0) >= 0 and math.prod(size or 1 for size in shape) < 2**31
        check(is_sound, f"its result would have the shape {list(shape)}")
        return Tensor(dtype, tuple(shape), dynamic=dynamic)

    def call(
        self, op: str, x: Operand, *args: Operand, shape: Sequence[int] | None = None, dtype: DType | None = None
    ) -> Tensor:
        """The result of an operator, which is like its first tensor unless told."""
        sources = tensors_in([x, *args])
        shape = sources[0].shape if shape is None else shape
        out = self.new(shape, dtype or sources[0].dtype, any(source.dynamic for source in sources))
        self.calls.append(new_call(op if "::" in op else f"aten::{op}", x, *args, out=out))
        return out

    def size(self, x: Tensor, dim: int) -> int | Symbol:
        if not x.dynamic:
            return x.shape[dim]
        self.calls.append(Call("aten::sym_size.int", [x, dim % len(x.shape), symbol := Symbol()]))
        return symbol

    def reshape(self, x: Tensor, sizes: Sequence[int | Symbol], shape: Sequence[int] | None = None) -> Tensor:
        """`sizes` may have a -1. If it has symbols, `shape` has the bounds."""
        if shape is None:
            shape = [size for size in sizes if isinstance(size, int)]
            count, rest = math.prod(x.shape), abs(math.prod(shape))
            shape = [count // max(rest, 1) if size == -1 else size for size in shape]
            fits = math.prod(shape) <= count if x.dynamic else math.prod(shape) == count
            check(fits, f"{list(x.shape)} cannot be reshaped to {list(sizes)}")
        if x.data is not None and x.constant:
            return new_constant(x.data.reshape(shape))
        if not x.dynamic and x.shape == tuple(shape):
            return x
        out = self.call("view_copy.out", x, list(sizes if x.dynamic else shape), shape=shape)
        out.dynamic &= any(size == -1 or isinstance(size, Symbol) for size in sizes)
        return out

    def cast(self, x: Tensor, dtype: DType) -> Tensor:
        if x.dtype == dtype:
            return x
        if x.data is not None and x.constant:
            with np.errstate(all="ignore"):
                return new_constant(x.data.astype(dtype))
        return self.call("_to_copy.out", x, dtype=dtype)

    def arranged(self, x: Held, axes: Axes) -> Held:
        """The same value, in a tensor that holds it with these axes."""
        check(len(x.axes) == len(axes), f"an operand has {len(x.axes)} dimensions, but must have {len(axes)}")
        source, dims = x.tensor, tuple(x.axes[dim] for dim in inverse(axes))
        if x.axes == axes:
            return x
        if source.data is not None and source.constant:
            tensor = new_constant(source.data.transpose(dims))
        elif (tensor := self._permuted.get((source, dims), source)) is source:
            tensor = self.call("permute_copy.out", source, dims, shape=[source.shape[dim] for dim in dims])
            self._permuted[source, dims] = tensor
        scaling = x.scaling
        if scaling and scaling.axis is not None:
            scaling = scaling._replace(axis=dims.index(scaling.axis))
        return Held(tensor, axes, scaling)

    def real(self, x: Held, axes: Axes | None = None) -> Tensor:
        """The numbers that a value stands for, with these axes, or else as the blob has them."""
        stored, _, scaling, _ = self.arranged(x, tuple(range(len(x.axes))) if axes is None else axes)
        if scaling is None:
            return stored
        mapping: list[Operand]
        if scaling.axis is None:
            op, mapping = "dequantize_per_tensor.out", [float(scaling.scales), scaling.zero_point]
        else:
            op, mapping = "dequantize_per_channel.out", [new_constant(scaling.scales), None, scaling.axis]
        return self.call(QUANTIZED + op, stored, *mapping, *_levels(stored.dtype), dtype=FLOAT32)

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
            return frame._replace(tensor=self.call("relu.out", tensor))
        bounds = [None if math.isinf(bound) and bound * sign > 0 else bound for bound, sign in ((low, -1), (high, 1))]
        return frame._replace(tensor=self.call("clamp.out" if None in bounds else "hardtanh.out", tensor, *bounds))

    def store(self, id_: int, x: Held) -> None:
        """Set a value, converted to its datatype."""
        value = self.declared(id_)
        check(id_ not in self.held and value.data is None, f"value {id_} is set twice")
        fits = x.tensor.dynamic or math.prod(x.shape) == math.prod(value.shape)
        check(fits, f"value {id_} is declared as {list(value.shape)}, but comes out as {list(x.shape)}")
        if value.token_rank:
            x = self._quantized_at_run_time(x, value.token_rank)
        elif x.tensor.dtype != value.dtype or not _is_same(x.scaling, value.scaling):
            tensor = self.real(x, x.axes)
            if scaling := value.scaling:
                mapping = float(scaling.scales), scaling.zero_point, *_levels(value.dtype)
                tensor = self.call(QUANTIZED + "quantize_per_tensor.out", tensor, *mapping, dtype=value.dtype)
            x = x._replace(tensor=self.cast(tensor, value.dtype), scaling=scaling)
        self.held[id_] = x

    def _quantized_at_run_time(self, x: Held, token_rank: int) -> Held:
        """Quantized and dequantized again. The order of a token's own dimensions does not matter."""
        leading = max(len(x.axes) - token_rank, 0)
        frame = x if x.axes[:leading] == tuple(range(leading)) else plain(x.tensor)
        tokens = whole = self.floats(x, frame.axes)
        check(whole.shape, "a number cannot be quantized by token")
        if token_rank > 1:
            sizes = [self.size(whole, dim) for dim in range(len(whole.shape))]
            bounds = (*whole.shape[:leading], math.prod(whole.shape[leading:]))
            tokens = self.reshape(whole, [*sizes[:leading], -1], bounds)
        int8 = np.dtype(np.int8)
        scales, zeros = (self.new((*tokens.shape[:-1], 1), np.dtype(each), tokens.dynamic) for each in ("f8", "i8"))
        self.calls.append(
            Call(QUANTIZED + "choose_qparams_per_token_asymmetric.out", [tokens, CODES[int8], scales, zeros])
        )
        mapping = scales, zeros, *_levels(int8)
        levels = self.call(QUANTIZED + "quantize_per_token.out", tokens, *mapping, dtype=int8)
        result = self.call(QUANTIZED + "dequantize_per_token.out", levels, *mapping, CODES[FLOAT32], dtype=FLOAT32)
        return Held(self.reshape(result, sizes, whole.shape) if token_rank > 1 else result, frame.axes)


def _levels(dtype: DType) -> tuple[int, int, int]:
    limits = np.iinfo(dtype)
    return int(limits.min), int(limits.max), CODES[dtype]


def _is_same(one: Scaling | None, other: Scaling | None) -> bool:
    if one is None or other is None:
        return one is other
    return one[1:] == other[1:] and np.array_equal(one.scales, other.scales)
