"""Run a method in C an instruction at a time, to see or change what each one computes."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from typing import Any

import numpy as np

from .. import formats, native
from ..compiler.pipeline import private_copy
from ..compiler.plan import plan
from ..dtypes import Array
from ..ir.graph import Call, Method, Model, Node, Operand, Tensor, View, writes
from ..native.library import SPARE_SCRATCH, micro_table
from ..runner.engines import NativeEngine

See = Callable[[Tensor, Array], None]


class Watcher:
    """It runs the method as it stands, with no optimizer. The constants in `changeable` may be overwritten."""

    def __init__(self, method: Method, changeable: Collection[Tensor] = ()) -> None:
        self._method = method
        copy = private_copy(method)
        for tensor, twin in zip(method.tensors(), copy.tensors(), strict=True):
            twin.state |= tensor in changeable
        program = formats.write(plan(Model({method.name: copy})))
        self._native = native.Method(program, method.name, micro=micro_table("auto"), keep_arguments=True)
        self._native.load(spare=SPARE_SCRATCH)
        self._engine = NativeEngine(self._native)
        self._instructions = formats.instructions(method)
        self._results = list(map(_float_results, self._instructions))
        self._views: dict[Tensor, list[View]] = defaultdict(list)
        for node in method.nodes:
            if isinstance(node, View):
                self._views[node.source].append(node)

    def reset(self) -> None:
        """Put state and overwritten constants back."""
        self._native.reset()

    def overwrite(self, call: Call, argument: str, data: Array) -> None:
        self._native.argument(self._instructions.index(call), call.operator.position(argument))[...] = data

    def run(self, inputs: Sequence[Any], see: See) -> list[Any]:
        """Show each float32 tensor that is given or computed. What `see` writes to it, the later calls read."""
        inputs = [x.copy() if isinstance(x, np.ndarray) else x for x in inputs]
        for declared, given in zip(self._method.inputs, inputs, strict=True):
            if _is_float(declared):
                self._show(declared, given, see)
        self._engine.set_inputs(inputs)
        has_more = bool(self._instructions)
        while has_more:
            index = self._native.handle.next
            has_more = self._native.step()
            for tensor, position, item in self._results[index]:
                self._show(tensor, self._native.argument(index, position, item), see)
        return [self._engine.output(index) for index in range(len(self._method.outputs))]

    def _show(self, tensor: Tensor, values: Array, see: See) -> None:
        see(tensor, values)
        for view in self._views.get(tensor, ()):
            if values.shape == tensor.shape and _is_float(view.result):
                self._show(view.result, _viewed(view, values), see)


def _is_float(operand: Operand) -> bool:
    return isinstance(operand, Tensor) and operand.dtype == np.float32


def _float_results(node: Node) -> list[tuple[Tensor, int, int]]:
    """Each float32 tensor that a call writes, with its position among the arguments, and in a list there."""
    if not isinstance(node, Call):
        return []
    written = set(writes(node))
    return [
        (tensor, position, item)
        for position, (argument, operand) in enumerate(zip(node.operator.arguments, node.args, strict=True))
        for item, tensor in enumerate(operand if isinstance(operand, list) else [operand])
        if argument.written and _is_float(tensor) and tensor in written
    ]


def _viewed(view: View, source: Array) -> Array:
    """The elements that the view has, given those of its source. It may be only a part of them."""
    memory = np.ascontiguousarray(source.transpose(view.source.order)).reshape(-1).view(np.uint8)
    return view.result.over(memory[view.offset :])
