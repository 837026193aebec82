"""The two ways to run a method: in C, and in NumPy."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, Protocol

import numpy as np

from .. import native
from ..dtypes import BY_CODE
from ..ir.flow import casts_complex_to_real
from ..ir.graph import Call, Operand, Symbol, Tensor, reads, values_in
from ..native import lib, values
from .inputs import checked

if TYPE_CHECKING:
    from ..reference.interpreter import Interpreter

_ARRAY = np.ndarray


class Engine(Protocol):
    declared: list[Operand]  # the inputs
    returned: list[Operand]  # the outputs

    def run(self, inputs: Sequence[Any]) -> tuple[list[Any], int]:
        """The outputs, and the first instruction that cast complex to real or else -1."""

    def reset(self) -> None: ...


def _operand(value: Any) -> Operand:
    if value.kind == lib.PT_TENSOR:
        tensor = value.tensor
        shape = tuple(tensor.sizes[0 : tensor.rank])
        return Tensor(BY_CODE[tensor.dtype], shape, dynamic=bool(tensor.flags & lib.PT_RESIZABLE))
    plain = values.get_value(value)
    return Symbol(plain) if isinstance(plain, int | float) else plain


def _fixed_view(value: Any, unless: int) -> Any:
    """A lasting view of a tensor whose shape and memory never change, else None."""
    fixed = value.kind == lib.PT_TENSOR and value.tensor.data and not value.tensor.flags & (lib.PT_RESIZABLE | unless)
    return values.view(value.tensor) if fixed else None


class NativeEngine:
    def __init__(self, method: native.Method) -> None:
        self.method = method
        self.declared = [_operand(value) for value in method.declared_inputs]
        self.returned = [_operand(value) for value in method.declared_outputs]
        inputs = [_fixed_view(value, lib.PT_READ_ONLY) for value in method.declared_inputs]
        self._inputs = [(view, getattr(view, "shape", None), getattr(view, "dtype", None)) for view in inputs]
        self._outputs = [_fixed_view(value, 0) for value in method.declared_outputs]
        self._all_fixed = all(view is not None for view in self._outputs)

    def set_inputs(self, inputs: Sequence[Any]) -> None:
        if len(inputs) == len(self._inputs):
            for (view, shape, dtype), given in zip(self._inputs, inputs):  # noqa: B905  (`strict` is slow)
                if type(given) is not _ARRAY or given.shape != shape or given.dtype is not dtype:
                    break
                view[...] = given
            else:
                return
        for index, given in enumerate(checked(self.method.name, self.declared, inputs)):
            self.method.set_input(index, given)

    def output(self, index: int) -> Any:
        """One output, as the caller's own."""
        view = self._outputs[index]
        if view is None and not isinstance(view := self.method.output(index), np.ndarray):
            return view
        return view.copy()

    def run(self, inputs: Sequence[Any]) -> tuple[list[Any], int]:
        self.set_inputs(inputs)
        self.method.run()
        outputs = map(_ARRAY.copy, self._outputs) if self._all_fixed else map(self.output, range(len(self._outputs)))
        return [*outputs], self.method.handle.complex_cast

    def reset(self) -> None:
        self.method.reset()


class ReferenceEngine:
    def __init__(self, interpreter: "Interpreter", name: str) -> None:
        self.interpreter, self.name = interpreter, name
        method = interpreter.model.methods[name]
        used = {*values_in(method.outputs), *(value for node in method.nodes for value in reads(node))}
        # A number that nothing reads was folded into the program at export.
        self.declared = [x.initial if isinstance(x, Symbol) and x not in used else x for x in method.inputs]
        self.returned = method.outputs

    def run(self, inputs: Sequence[Any]) -> tuple[list[Any], int]:
        casts = []

        def observe(index: int, call: Call, _: list[Any]) -> None:
            if casts_complex_to_real(call):
                casts.append(index)

        outputs = self.interpreter.run(self.name, checked(self.name, self.declared, inputs), observe)
        return outputs, casts[0] if casts else -1

    def reset(self) -> None:
        self.interpreter.reset()
