"""The shapes that a method's tensors will have at run time, so that passes can compare dynamic ones."""

import contextlib
import math

from ...errors import ArgumentError
from ...manifest import OPERATORS
from ..flow import Flow
from ..graph import Call, Operand, Symbol, Tensor, Value, is_opaque, values_in
from ..sizes import Size, as_size, bound, equal_unknowns, substituted, unknown
from .arguments import Dims, Known, Scalar, Type
from .rules import infer

Shape = tuple[Size, ...]


class Shapes:
    """What is known when it is made. A dynamic tensor that a pass adds later equals nothing, not even itself."""

    def __init__(self, flow: Flow) -> None:
        self.known = Known()
        if flow.has_loops:  # one value would stand for many
            return
        if not any(isinstance(value, Tensor) and value.dynamic for value in (*flow.inputs, *flow.writers)):
            return
        for value in flow.inputs:
            if isinstance(value, Tensor) and value.dynamic and not flow.writers[value]:
                # The exporter makes no dimension dynamic whose bound is 1.
                self.known.shapes[value] = tuple(1 if most == 1 else unknown(most) for most in value.shape)
        for call in flow.method.nodes:
            if isinstance(call, Call) and not is_opaque(call):
                self._learn_outputs(flow, call)
                if call.has("reshape") and flow.block(flow.end) == 0:
                    self._learn_from_reshape(call)

    def __call__(self, tensor: Tensor) -> Shape:
        return tuple(map(as_size, self.known.shape(tensor)))

    def _learn_outputs(self, flow: Flow, call: Call) -> None:
        outputs = call.args[len(OPERATORS[call.op].inputs) :]
        learnable = [value for value in values_in(outputs) if _is_learnable(flow, value)]
        results = self._results(call, outputs) if learnable else {}
        for value in learnable:
            result = results.get(value)
            if isinstance(value, Tensor):
                self.known.shapes[value] = _declared(value, result)
            elif isinstance(result, Scalar) and result.size is not None:
                self.known.sizes[value] = result.size

    def _learn_from_reshape(self, call: Call) -> None:
        """A reshape keeps the number of elements, which can show that two sizes are one.

        That is how two inputs are found to have equally many tokens. Only an empty tensor could hide a difference.
        """
        source, result = call.args[0], call.result
        if not (isinstance(source, Tensor) and source in self.known.shapes and result in self.known.shapes):
            return
        shapes, sizes = self.known.shapes, self.known.sizes
        if same := equal_unknowns(math.prod(self(source)), math.prod(self(result))):
            shapes |= {x: tuple(substituted(size, same) for size in shape) for x, shape in shapes.items()}
            sizes |= {symbol: substituted(size, same) for symbol, size in sizes.items()}

    def _results(self, call: Call, outputs: list[Operand]) -> dict[Value, Type | Scalar]:
        """The type of each output, as far as the rule can tell."""
        results: dict[Value, Type | Scalar] = {}
        with contextlib.suppress(ArgumentError):
            for output, result in zip(outputs, infer(call, self.known), strict=True):
                if not isinstance(result, list):
                    results[output] = result
                elif output and len(output) == len(result):
                    results.update(zip(output, result, strict=True))
        return results


def _is_learnable(flow: Flow, value: Value) -> bool:
    """Whether it varies between runs, and one call alone sets it."""
    if isinstance(value, Symbol):
        return flow.is_temporary(value)
    return value.dynamic and not value.state and value not in flow.inputs and len(flow.writers[value]) == 1


def _declared(tensor: Tensor, result: Type | Scalar | None) -> Dims:
    """The inferred shape, with the tensor's own bounds where the rule has none."""
    if not isinstance(result, Type) or result.rank != len(tensor.shape):
        return tuple(map(unknown, tensor.shape))
    pairs = zip(result.shape, tensor.shape, strict=True)
    return tuple(size if bound(size) < 2**31 else unknown(most) for size, most in pairs)
