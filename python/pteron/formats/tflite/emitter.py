"""Write the calls that stand for a model's operators.

An image is held as NCHW with its channels last. So it has the file's bytes, and the optimizer turns the permutations
at the ends of a network into views. What depends only on constants, such as a shape, is computed at once.
"""

import contextlib
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...dtypes import Array, DType
from ...errors import FormatError, UnsupportedError
from ...ir.builder import Order
from ...ir.flow import is_pure
from ...ir.graph import Call, Operand, Tensor, map_operand, tensors_in
from ...ir.quantization import Quantization
from ..frames import NHWC, QUANTIZED, Axes, FrameBuilder, Held, frame_of, mapping_of, plain
from ..tables import check, pick
from .model import Declared

Evaluate = Callable[[Call, list[Any]], list[Any]]  # the results of a call, from the values of its inputs

FLOAT32: DType = np.dtype(np.float32)
INT8: DType = np.dtype(np.int8)
INT16: DType = np.dtype(np.int16)

_BOUNDS = {0: (-math.inf, math.inf), 1: (0.0, math.inf), 2: (-1.0, 1.0), 3: (0.0, 6.0)}  # by fused activation
_FOLDED_BYTES = 4096  # that a result may have beyond its inputs
_LARGEST_BYTES = 2**31


@dataclass
class Operation:
    """One operator of a subgraph, with the values of its inputs. Those that it leaves out are None."""

    name: str
    options: Any
    inputs: list[Held | None]
    outputs: list[Declared]

    def __getitem__(self, position: int) -> Held:
        if (x := self.optional(position)) is None:
            raise FormatError(f"it lacks input {position}")
        return x

    def optional(self, position: int) -> Held | None:
        return self.inputs[position] if position < len(self.inputs) else None

    @property
    def operands(self) -> list[Held]:
        check(self.inputs, "it has no inputs")
        return [self[position] for position in range(len(self.inputs))]

    @property
    def result(self) -> Declared:
        return pick(self.outputs, 0, "output")

    def data(self, position: int) -> Array:
        """The value of an input that must be known before the model runs."""
        if (data := data_of(self[position])) is None:
            raise UnsupportedError(f"its input {position} is computed while the model runs, but must be a constant")
        return data

    def integers(self, position: int, count: int | None = None) -> list[int]:
        data = self.data(position)
        check(data.dtype.kind == "i", f"its input {position} is {data.dtype}, but must be integers")
        check(count in (None, data.size), f"its input {position} has {data.size} items, but must have {count}")
        check(data.size <= 2**16, f"its input {position} is too long for a list of sizes")
        return list(data.ravel().tolist())

    def axis(self, position: int, rank: int) -> int:
        return wrapped(self.integers(position, 1)[0], rank)

    @property
    def bounds(self) -> tuple[float, float]:
        """Of its fused activation."""
        if self.options.activation not in _BOUNDS:
            raise UnsupportedError(f"it has the fused activation {self.options.activation}, which is not supported")
        return _BOUNDS[self.options.activation]

    def is_integer(self, *positions: int) -> bool:
        """Whether these inputs and the result are all int8 or all int16, with one scale each."""
        operands = [self[position] for position in positions]
        dtypes = {self.result.dtype, *(x.tensor.dtype for x in operands)}
        types = [self.result.quantization, *(x.quantization for x in operands)]
        return dtypes in ({INT8}, {INT16}) and all(each and each.axis is None for each in types)


# A rule gives the result, or a list of them. Floats are quantized if the file says so.
Rule = Callable[["Emitter", Operation], Held | list[Held]]

# It gives None, and writes nothing, if TensorFlow Lite Micro has no such integer kernel. The other rule then applies.
IntegerRule = Callable[["Emitter", Operation], Held | None]


def wrapped(axis: int, rank: int) -> int:
    check(-rank <= axis < rank, f"it has the axis {axis}, but the rank {rank}")
    return axis % rank


def data_of(x: Held) -> Array | None:
    return x.tensor.data.transpose(x.axes) if x.tensor.constant and x.tensor.data is not None else None


def type_of(x: Held | Declared) -> Quantization:
    if x.quantization is None:
        raise FormatError("one of its tensors has no scale")
    return x.quantization


def rounded(values: Any) -> Array:
    """With ties away from zero, as C's `round` has them."""
    wide = np.asarray(values, np.float64)
    return np.asarray(np.trunc(wide + np.copysign(0.5, wide)))


def output_levels(result: Quantization, bounds: tuple[float, float] = _BOUNDS[0]) -> list[int]:
    """The zero point and the clamp, as kernels take them."""
    ends = rounded(np.array(bounds, np.float32) / np.float32(result.scale)) + result.zero_point
    return [result.zero_point, *np.clip(ends, result.low, result.high).astype(int).tolist()]


class Emitter(FrameBuilder):
    def __init__(self, evaluate: Evaluate) -> None:
        super().__init__()
        self._evaluate = evaluate
        self.folds_all = False  # even what grows, as the first values of variables need

    def apply(self, op: str, *args: Operand, **named: Operand) -> Tensor:
        """A result is an image with its channels last if an operand is one, unless `order` says otherwise."""
        is_image = any(x.order == NHWC for x in tensors_in(list(args))) and "view_copy" not in op
        result = super().apply(op, *args, **{"order": NHWC if is_image else (), **named})
        check(result.nbytes < _LARGEST_BYTES, f"its result would have the shape {list(result.shape)}")
        call = self.nodes[-1]
        if not isinstance(call, Call) or "out" in named or not self._is_foldable(call):
            return result
        self.nodes.pop()
        values = map_operand(call.inputs, lambda x: x.data if isinstance(x, Tensor) else x)
        return self.constant(self._evaluate(call, values)[0])

    def _is_foldable(self, call: Call) -> bool:
        sources = tensors_in(call.inputs)
        if not all(x.constant for x in sources) or not is_pure(call) or call.has("internal"):
            return False
        grows = call.has("dequantizes") or call.result.nbytes > sum(x.nbytes for x in sources) + _FOLDED_BYTES
        return self.folds_all or not grows

    def permute(self, x: Held, dims: Axes, axes: Axes) -> Tensor:
        tensor = self.apply("permute_copy.out", x.tensor, dims, order=axes if axes == NHWC else ())
        tensor.quantization = x.tensor.quantization
        return tensor

    @contextlib.contextmanager
    def block(self) -> Iterator[None]:
        """For calls that may not run, or run again. What follows them must not use their tensors."""
        known = dict(self._permuted)
        yield
        self._permuted = known

    def copy(self, x: Tensor, order: Order = ()) -> Tensor:
        """A tensor of its own, even of a constant."""
        return self.apply("clone.out", x, out=Tensor(x.dtype, x.shape, order))

    def stored(self, x: Held, axes: Axes | None = None) -> Tensor:
        """The elements as they are, with these axes, or else as the file has them."""
        return self.arranged(x, tuple(range(len(x.axes))) if axes is None else axes).tensor

    def framed(self, *operands: Held) -> tuple[Held, list[Held]]:
        """The frame for an elementwise operator, and its operands in it."""
        frame = frame_of(*operands)
        rank = len(frame.axes)

        def aligned(x: Held) -> Held:
            if len(x.axes) < rank and not frame.is_image:
                return self.arranged(x, tuple(range(len(x.axes))))
            return self.arranged(self.reshaped(x, (1,) * (rank - len(x.axes)) + x.shape), frame.axes)

        return frame, list(map(aligned, operands))

    def reshaped(self, x: Held, shape: Sequence[int]) -> Held:
        if x.shape == tuple(shape):
            return x
        if x.quantization and x.quantization.axis is not None:
            return plain(self.reshape(self.numbers(x), shape))
        tensor = self.reshape(self.stored(x), shape)
        tensor.quantization = x.tensor.quantization
        return plain(tensor)._replace(quantization=x.quantization)

    def numbers(self, x: Held, axes: Axes | None = None) -> Tensor:
        """Like `floats`, but a quantized constant becomes a float32 one."""
        folded, self.folds_all = self.folds_all, True
        tensor = self.cast(self.floats(x, axes), FLOAT32)
        self.folds_all = folded
        return tensor

    def quantize(self, x: Tensor, result: Quantization, dtype: DType) -> Tensor:
        check(result.axis is None, "its result has a scale for each channel")
        if dtype in (INT8, INT16):
            return self.apply("pteron::quantize_by_division.out", x, result.scale, result.zero_point, dtype=dtype)
        return self.apply(QUANTIZED + "quantize_per_tensor.out", x, *mapping_of(result), dtype)

    def looked_up(self, x: Tensor, levels: Any) -> Tensor:
        """A function of an int8 tensor, by its value at each level. That may lie outside the int8s."""
        table = np.clip(levels, -128, 127).astype(np.int8)
        if np.array_equal(table, np.arange(-128, 128)):
            return x
        return self.apply("cortex_m::quantized_activation.out", x, self.constant(table))

    def held_within(self, x: Tensor, low: int, high: int) -> Tensor:
        """An int8 tensor, clamped."""
        return self.looked_up(x, np.clip(np.arange(-128, 128), low, high))

    def take(self, x: Tensor, dim: int, indices: Array) -> Tensor:
        if np.array_equal(indices, np.arange(x.shape[dim])):
            return x
        return self.apply("index_select.out", x, dim, self.constant(indices, np.int32))
