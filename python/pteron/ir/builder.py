"""Write calls, and have the types of their results inferred.

b = Builder()
y = b.call("aten::relu.out", b.call("aten::add.out", x, b.constant(bias), alpha=2))
b.call("aten::mul.out", y, y, out=result)
graph.replace(old, *b.nodes)
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from ..dtypes import CODES
from ..errors import ArgumentError
from ..manifest import OPERATORS, Argument
from .graph import Call, Node, Operand, Symbol, Tensor, View, tensors_in
from .inference import Known, Scalar, Size, Type, check_call, infer
from .sizes import bound

MAX_RANK = 16

Order = tuple[int, ...]


class Builder:
    """It appends to `nodes`. It follows dynamic sizes from call to call, so each value must be set once."""

    def __init__(self, nodes: list[Node] | None = None) -> None:
        self.nodes = [] if nodes is None else nodes
        self.known = Known()

    def call(self, op: str, /, *args: Operand, order: Order = (), **named: Operand) -> Any:
        """Append a call as Python would write it, with the manifest's defaults. Gives its output, or a list of them.

        - An output that is given by name, such as `out=y`, is written. The others are new, or None if masked off.
        - `order` is the dim order of the new outputs that have so many dimensions.
        - `dtype` is that of the output, where the operator leaves it to the caller.
        - An operator that has no output gives the argument that it updates.

        Raises ArgumentError if the arguments do not fit, or if nothing bounds the size of a new output.
        """
        operator = OPERATORS[op]
        dtype = named.pop("dtype", None) if operator.has("out_dtype") else None
        given = [named.pop(argument.name, None) for argument in operator.outputs]
        inputs = list(map(_operand, operator.inputs, operator.bind(args, named)))
        call, wanted = Call(op, [*inputs, *given]), operator.wanted(inputs)
        missing = [at for at, output in enumerate(given) if output is None and wanted[at]]
        if missing:
            self.known.shapes |= {x: self.known.shape(x) for x in tensors_in(inputs) if x.dynamic}
            results = infer(call, self.known, None if dtype is None else np.dtype(dtype))
            for at in missing:
                call.args[len(inputs) + at] = self._new(results[at], order)
        if len(missing) < sum(wanted) or not missing:
            check_call(call)
        self.nodes.append(call)
        written = call.args[len(inputs) :] or [inputs[position] for position in operator.updated]
        return written[0] if len(written) == 1 else written

    def call_like(self, call: Call, /, **changes: Operand) -> Any:
        """Append a call of the same operator, with these arguments changed. An output of None is new."""
        return self.call(call.op, **call.named | changes)

    def constant(self, data: ArrayLike, dtype: DTypeLike | None = None, order: Order = ()) -> Tensor:
        array = np.asarray(data, dtype)
        return Tensor(array.dtype, array.shape, order, data=array)

    def size(self, x: Tensor, dim: int) -> int | Symbol:
        """The size of a dimension, for use as an argument."""
        size = self.known.shape(x)[dim]
        result: int | Symbol = size if isinstance(size, int) else self.call("aten::sym_size.int", x, dim % len(x.shape))
        return result

    def view(self, source: Tensor, shape: Sequence[int], order: Order = (), offset: int = 0) -> Tensor:
        """The memory of a static tensor, from the byte `offset` on, under another shape. It costs no instruction."""
        result = Tensor(source.dtype, tuple(shape), order)
        if source.dynamic or min(shape, default=0) < 0 or not 0 <= offset <= source.nbytes - result.nbytes:
            raise ArgumentError("shape", f"is {list(shape)}, which is no static view of {list(source.shape)}")
        self.nodes.append(View(source, result, offset))
        return result

    def _new(self, result: Type | Scalar | list[Type], order: Order) -> Operand:
        if isinstance(result, list):
            return [self._new(each, order) for each in result]
        if isinstance(result, Scalar):
            symbol = Symbol(result.kind())
            if result.size is not None:
                self.known.sizes[symbol] = result.size
            return symbol
        is_dynamic = any(isinstance(size, Size) for size in result.shape)
        tensor = Tensor(result.dtype, self.bounds(result), order if len(order) == result.rank else (), is_dynamic)
        if is_dynamic:
            self.known.shapes[tensor] = result.shape
        return tensor

    def bounds(self, result: Type) -> tuple[int, ...]:
        """The shape that a new tensor is given room for."""
        shape = tuple(map(bound, result.shape))
        if len(shape) > MAX_RANK or math.prod(size or 1 for size in shape) >= 2**31:
            raise ArgumentError("out", f"would have the shape {list(result.shape)}, which is too large")
        return shape


def _operand(argument: Argument, given: Operand) -> Operand:
    """A tuple stands for a list, one number for each item of an `int[N]`, and a dtype for its code."""
    if isinstance(given, list | tuple):
        return list(given)
    if argument.length and isinstance(given, int | Symbol):
        return [given] * argument.length
    if argument.type.startswith("ScalarType") and isinstance(given, np.dtype | type):
        return CODES[np.dtype(given)]
    return given
