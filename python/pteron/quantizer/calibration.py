"""Run a method on typical inputs, to learn what each tensor holds."""

from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from ..dtypes import Array
from ..errors import Error
from ..ir.graph import Method, Operand, Tensor
from ..runner.inputs import as_array, checked, declared_text
from .ranges import Histogram
from .watcher import Watcher

Calls = Sequence[Sequence[Any]]  # the inputs of each
Ranges = dict[Tensor, tuple[float, float]]  # they hold zero

_WIDEST_RANGE = 1e30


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
    means: dict[tuple[Tensor, int], Array] = field(default_factory=dict)  # for each index along a dimension


def calibrate(
    method: Method, calls: Calls, counted: Collection[Tensor], averaged: Collection[tuple[Tensor, int]]
) -> Statistics:
    """Every float32 tensor gets a range. Histograms and means are only for those that are named."""
    found = Statistics(histograms={tensor: Histogram() for tensor in counted})
    dims: dict[Tensor, list[int]] = defaultdict(list)
    for tensor, dim in averaged:
        dims[tensor].append(dim)
    counts: Counter[tuple[Tensor, int]] = Counter()

    def see(tensor: Tensor, values: Array) -> None:
        low, high = found.ranges.get(tensor, (0.0, 0.0))
        found.ranges[tensor] = float(values.min(initial=low)), float(values.max(initial=high))
        if tensor in found.histograms:
            found.histograms[tensor].add(values)
        for dim in dims.get(tensor, ()):
            if values.size and values.shape[dim] == tensor.shape[dim]:
                counts[tensor, dim] += 1
                mean = values.mean(axis=tuple(other for other in range(values.ndim) if other != dim))
                before = found.means.get((tensor, dim), 0.0)
                found.means[tensor, dim] = before + (mean - before) / counts[tensor, dim]

    watcher = Watcher(method)
    with np.errstate(all="ignore"):
        for inputs in calls:
            watcher.run(inputs, see)
    found.ranges = {tensor: (low, high) for tensor, (low, high) in found.ranges.items() if high - low < _WIDEST_RANGE}
    return found
