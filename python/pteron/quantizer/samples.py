"""Refuse samples that cannot tell the range of what is to be quantized."""

import warnings
from collections.abc import Callable, Collection

import numpy as np

from ..compiler.quantize.moves import moved
from ..dtypes import Array, kind
from ..errors import Error
from ..ir.graph import Call, Method, Tensor
from ..ir.rewriter import Rewriter
from .calibration import Calls, Statistics, calibrate
from .placement import choose
from .recurrent import cover_first_states


def trusted_statistics(method: Method, calls: Calls, floats: Collection[Call]) -> Statistics:
    if place := _first_with(np.isnan, calls):
        raise Error(f"{place} holds a NaN, so it cannot calibrate")
    any_range = {x: (0.0, 1.0) for x in method.tensors() if x.dtype == np.float32 and not x.constant}
    hoped = choose(method, any_range, floats)
    seen = calibrate(method, calls, hoped)
    cover_first_states(method, seen)
    choice = choose(method, seen.ranges, floats)
    # An infinity is fine where it costs no layer its range, as in an attention mask.
    if (place := _first_with(np.isinf, calls)) and choice.weights != hoped.weights:
        raise Error(f"{place} holds an infinity, so it cannot calibrate")
    constant = _constant_inputs(method, calls)
    if not constant or not choice.points:
        return seen
    if len(constant) == sum(isinstance(each, Tensor) for each in method.inputs):
        raise Error("the samples are constant, so they cannot calibrate: give inputs that are typical of real use")
    for index in constant:
        if unknown := choice.points & _copies(method, method.inputs[index]):
            message = f"input {index} is constant in the samples, so the layers that read it stay float"
            warnings.warn(message, stacklevel=4)
            seen.ranges = {tensor: each for tensor, each in seen.ranges.items() if tensor not in unknown}
    return seen


def _first_with(test: Callable[[Array], Array], calls: Calls) -> str | None:
    for number, inputs in enumerate(calls):
        for index, given in enumerate(inputs):
            if isinstance(given, np.ndarray) and kind(given.dtype) == "floating" and test(given).any():
                return f"input {index} of sample {number}" if len(inputs) > 1 else f"sample {number}"
    return None


def _constant_inputs(method: Method, calls: Calls) -> list[int]:
    """The tensor inputs that have one value in every element of every sample."""
    found = []
    for index, declared in enumerate(method.inputs):
        if isinstance(declared, Tensor):
            arrays = [inputs[index] for inputs in calls if inputs[index].size]
            if all((array == arrays[0].flat[0]).all() for array in arrays):
                found.append(index)
    return found


def _copies(method: Method, origin: Tensor) -> set[Tensor]:
    """The tensor, and those that have only its elements."""
    graph, found = Rewriter(method), {origin}
    for node in method.nodes:
        sources, results = moved(graph, node)
        if found.issuperset(sources):
            found.update(results)
    return found
