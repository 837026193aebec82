"""Run a method on typical inputs, to learn what each tensor holds."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..dtypes import Array
from ..errors import Error
from ..ir.graph import Call, Method, Operand, Tensor, tensors_in
from ..runner.inputs import as_array, checked, declared_text
from .moments import Moments, moments_for
from .placement import LAYERS, Choice
from .ranges import Histogram, Ranges
from .watcher import Watcher
from .weights import weight_rows

Calls = Sequence[Sequence[Any]]  # the inputs of each

_WIDEST_RANGE = 1e30
_ROWS_OF_MOMENTS = 4096
_KEPT_OUTPUT_BYTES = 2**25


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


@dataclass
class Statistics:
    """What the tensors held on the samples. One that was never computed, or not always finite, has no range."""

    ranges: Ranges = field(default_factory=dict)
    histograms: dict[Tensor, Histogram] = field(default_factory=dict)
    moments: dict[Call, Moments] = field(default_factory=dict)  # of each layer's input
    outputs: list[list[Any]] = field(default_factory=list)  # of the first calls


def calibrate(method: Method, calls: Calls, hoped: Choice) -> Statistics:
    """Every float32 tensor gets a range. Histograms and moments are only for what is hoped to be quantized."""
    layers = [x for x in method.nodes if isinstance(x, Call) and x in hoped.weights and LAYERS[x.op].input]
    found = Statistics(histograms={point: Histogram() for point in hoped.points})
    found.moments = moments_for((layer, weight_rows(layer)) for layer in layers)
    readers: dict[Tensor, list[Call]] = defaultdict(list)
    for layer in layers:
        readers[layer[LAYERS[layer.op].input]].append(layer)

    def see(tensor: Tensor, values: Array) -> None:
        low, high = found.ranges.get(tensor, (0.0, 0.0))
        found.ranges[tensor] = float(values.min(initial=low)), float(values.max(initial=high))
        if tensor in found.histograms:
            found.histograms[tensor].add(values)
        for layer in readers.get(tensor, ()):
            found.moments[layer].add(layer, values, math.ceil(_ROWS_OF_MOMENTS / len(calls)))

    watcher = Watcher(method)
    most_outputs = _KEPT_OUTPUT_BYTES / max(sum(output.nbytes for output in tensors_in(method.outputs)), 1)
    with np.errstate(all="ignore"):
        for inputs in calls:
            outputs = watcher.run(inputs, see)
            if len(found.outputs) < most_outputs:
                found.outputs.append(outputs)
    found.ranges = {tensor: (low, high) for tensor, (low, high) in found.ranges.items() if high - low < _WIDEST_RANGE}
    return found
