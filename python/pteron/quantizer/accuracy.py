"""How far each layer of the quantized method is from the float one, and what it runs as."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..compiler import Options
from ..compiler.pipeline import run_passes
from ..compiler.quantize.conversions import DEQUANTIZERS, QUANTIZERS
from ..compiler.stages import QUANTIZE
from ..dtypes import Array
from ..ir.graph import Call, Method, Tensor, tensors_in, writes
from ..ir.work import multiply_accumulates
from .calibration import Calls
from .names import operator_name
from .outputs import decibels
from .scheme import Scheme
from .watcher import Watcher
from .work import affordable_calls

_WORK_OF_COMPARING = 1e10
_MOST_COMPARED_CALLS = 32


class _LayerFields(NamedTuple):
    operator: str  # with the bias and the clamps that it takes in
    shape: tuple[int, ...]
    form: str  # "int8", "int16", "int8 weights", "int4 weights" or "float"
    snr_db: float  # signal to noise ratio; infinite if there is no error
    largest_error: float


class LayerError(_LayerFields):
    """The errors are those of the layer's output, so they include what the layers before it passed on.

    With no samples, they are those of its weights.
    """

    name = ""  # what patterns match. It is no item of the tuple.


def layer_errors(scheme: Scheme, quantized: Method, names: dict[Call, str], calls: Calls) -> dict[Call, LayerError]:
    ends = scheme.choice.ends
    absorbed = {call for chain in ends.values() for call in chain}
    chains = {call: [call, *ends.get(call, ())] for call in names if call not in absorbed}
    results = {call: tensors_in(writes(chain[-1]))[0] for call, chain in chains.items()}
    compared = affordable_calls(scheme.method, calls, _WORK_OF_COMPARING, _MOST_COMPARED_CALLS)
    totals, floats = _compare(scheme.method, quantized, set(results.values()), compared), _float_results(quantized)
    rows = {}
    for call, result in results.items():
        if result in floats:
            form = "int8 weights" if call in scheme.choice.weights else "float"
        else:
            form = "int16" if scheme.wide & scheme.points_of(call) else "int8"
        signal, noise, largest = totals.get(result, (0.0, 0.0, 0.0))
        operator = " + ".join(map(operator_name, chains[call]))
        rows[call] = LayerError(operator, result.shape, form, decibels(signal, noise), largest)
        rows[call].name = names[call]
    return rows


def int8_share(layers: dict[Call, LayerError], forms: Sequence[str] = ("int8",)) -> float:
    """Of the multiply-accumulates, which are int8 in the layers of these forms."""
    narrow = sum(multiply_accumulates(call) for call, row in layers.items() if row.form in forms)
    return narrow / max(sum(map(multiply_accumulates, layers)), 1)


def _compare(
    original: Method, quantized: Method, wanted: set[Tensor], calls: Sequence[Sequence[Any]]
) -> dict[Tensor, tuple[float, float, float]]:
    """For each tensor, the sums of the squares of its values and of its errors, and its largest error."""
    sources = {
        node["out"]: node["input"]
        for node in quantized.nodes
        if isinstance(node, Call) and node.op in QUANTIZERS + DEQUANTIZERS
    }
    totals: dict[Tensor, tuple[float, float, float]] = {}
    watchers = Watcher(original), Watcher(quantized)

    def values(watcher: Watcher, inputs: Sequence[Any]) -> dict[Tensor, Array]:
        found = {}

        def keep(tensor: Tensor, array: Array) -> None:
            if (real := sources[sources[tensor]] if tensor in sources else tensor) in wanted:
                found[real] = array.astype(np.float64)

        watcher.run(inputs, keep)
        return found

    for inputs in calls:
        exact, rough = (values(watcher, inputs) for watcher in watchers)
        for tensor in exact:
            if tensor in rough and rough[tensor].shape == exact[tensor].shape:
                finite = np.isfinite(exact[tensor]) & np.isfinite(rough[tensor])
                x, (signal, noise, largest) = exact[tensor][finite], totals.get(tensor, (0.0, 0.0, 0.0))
                error = np.abs(rough[tensor][finite] - x)
                totals[tensor] = signal + float(x @ x), noise + float(error @ error), float(error.max(initial=largest))
    return totals


def _float_results(quantized: Method) -> set[Tensor]:
    """The tensors that float kernels still compute after the int8 passes. Those edit nodes, so they get copies."""
    method = quantized.map_values(lambda value: value)
    run_passes(method, QUANTIZE.passes, Options())
    calls = (node for node in method.nodes if isinstance(node, Call))
    floats = (call for call in calls if not call.has("dequantizes") and call.operator.family != "int8_rescaled")
    return {tensor for call in floats for tensor in tensors_in(writes(call))}
