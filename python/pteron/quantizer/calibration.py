"""Run a method on typical inputs, to learn the range of each tensor."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..dtypes import Array
from ..errors import Error
from ..ir.graph import Call, Method, Model, Operand, Tensor, View
from ..manifest import OPERATORS
from ..reference.interpreter import Interpreter
from ..runner.inputs import as_array, checked, declared_text

Ranges = dict[Tensor, tuple[float, float]]  # they hold zero


def calls_from(method: Method, samples: Sequence[Any]) -> list[list[Any]]:
    """The inputs of each call."""
    if not samples or len(samples) != len(method.inputs):
        wanted = ", ".join(map(declared_text, method.inputs)) or "none"
        raise Error(f"{method.name}: got samples of {len(samples)} inputs, but takes {len(method.inputs)}: {wanted}")
    columns = [_items(declared, given) for declared, given in zip(method.inputs, samples, strict=True)]
    counts = [len(column) for column in columns]
    if not min(counts) or len(set(counts)) > 1:
        raise Error(f"each input needs the same number of samples, and at least one, but they have {counts}")
    return [checked(method.name, method.inputs, inputs) for inputs in zip(*columns, strict=True)]


def _items(declared: Operand, given: Any) -> list[Any]:
    if isinstance(given, list | tuple):
        return list(given)
    array = as_array(given)
    if not isinstance(declared, Tensor) or array.ndim != len(declared.shape) or not array.ndim:
        is_stacked = array.ndim == (len(declared.shape) if isinstance(declared, Tensor) else 0) + 1
        return list(array) if is_stacked else [array]
    batch = max(declared.shape[0], 1)
    end = len(array) if declared.dynamic else max(len(array) - batch + 1, 1)  # a last part of a batch is left out
    return [array[start : start + batch] for start in range(0, end, batch)]


def _viewed(view: View, source: Array) -> Array:
    """The elements that the view has, given those of its source. It may be only a part of them."""
    memory = np.ascontiguousarray(source.transpose(view.source.order)).reshape(-1).view(np.uint8)
    return view.result.over(memory[view.offset :])


class Watcher:
    """Runs a method, and shows each float32 tensor that it is given or computes."""

    def __init__(self, method: Method) -> None:
        self.method, self.interpreter = method, Interpreter(Model({method.name: method}))
        self.views: dict[Tensor, list[View]] = defaultdict(list)
        for node in method.nodes:
            if isinstance(node, View):
                self.views[node.source].append(node)

    def run(self, inputs: Sequence[Any], see: Callable[[Tensor, Array], None]) -> None:
        def show(tensor: Operand, value: Any) -> None:
            if isinstance(tensor, Tensor) and tensor.dtype == np.float32 and value is not None:
                see(tensor, value)
                for view in self.views[tensor] if np.shape(value) == tensor.shape else ():
                    show(view.result, _viewed(view, np.asarray(value)))

        def observe(index: int, call: Call, results: list[Any]) -> None:
            targets = [
                x for argument, x in zip(OPERATORS[call.op].arguments, call.args, strict=True) if argument.written
            ]
            for target, result in zip(targets, results, strict=True):
                for pair in zip(target, result, strict=True) if isinstance(target, list) else [(target, result)]:
                    show(*pair)

        for pair in zip(self.method.inputs, inputs, strict=True):
            show(*pair)
        self.interpreter.run(self.method.name, inputs, observe)


def ranges(method: Method, calls: Sequence[Sequence[Any]]) -> Ranges:
    """A tensor that was never computed, or held a NaN or an infinity, has none."""
    found: Ranges = {}

    def widen(tensor: Tensor, values: Array) -> None:
        low, high = found.get(tensor, (0.0, 0.0))
        found[tensor] = float(values.min(initial=low)), float(values.max(initial=high))

    watcher = Watcher(method)
    for inputs in calls:
        watcher.run(inputs, widen)
    return {
        tensor: (low, high) for tensor, (low, high) in found.items() if math.isfinite(high - low) and high - low < 1e30
    }
