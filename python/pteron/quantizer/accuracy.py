"""How far each layer of the quantized method is from the float one, and what it runs as."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ..compiler import Options
from ..compiler.pipeline import run_passes
from ..compiler.quantize.conversions import DEQUANTIZERS, QUANTIZERS
from ..compiler.quantize.moves import MAX_POOL, moved
from ..compiler.stages import QUANTIZE
from ..dtypes import Array
from ..ir.graph import Call, Method, Tensor, tensors_in, writes
from ..ir.rewriter import Rewriter
from .placement import Choice
from .watcher import Watcher


class LayerError(NamedTuple):
    """The errors are those of the layer's output, so they include what the layers before it passed on."""

    operator: str  # with the bias and the clamps that it takes in
    shape: tuple[int, ...]
    form: str  # "int8", "int8 weights" or "float"
    snr_db: float  # signal to noise ratio; infinite if there is no error
    largest_error: float


def layer_errors(
    original: Method, quantized: Method, choice: Choice, calls: Sequence[Sequence[Any]]
) -> list[LayerError]:
    graph, absorbed = Rewriter(original), {call for chain in choice.ends.values() for call in chain}
    layers = {}
    for call in graph.calls():
        chain = [call, *choice.ends.get(call, ())]
        results = tensors_in(writes(chain[-1]))
        is_layer = call not in absorbed and (call.op == MAX_POOL or not moved(graph, call)[0])
        if is_layer and results and results[0].dtype == np.float32:
            layers[results[0]] = chain
    totals, floats = _compare(original, quantized, set(layers), calls), _float_results(quantized)
    rows = []
    for result, chain in layers.items():
        signal, noise, largest = totals.get(result, (0.0, 0.0, 0.0))
        form = "int8" if result not in floats else "int8 weights" if chain[0] in choice.weights else "float"
        with np.errstate(all="ignore"):
            snr = float(10 * np.log10(np.float64(signal) / noise)) if noise else math.inf
        name = " + ".join(
            call.op.partition("::")[2].partition(".")[0].lstrip("_").removesuffix("_with_indices") for call in chain
        )
        rows.append(LayerError(name, result.shape, form, snr, largest))
    return rows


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
