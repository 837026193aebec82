"""Put a quantize and a dequantize after each chosen tensor, as the stock quantizers do."""

from dataclasses import replace

import numpy as np

from ..compiler.quantize.conversions import DEQUANTIZERS, INT8, PER_CHANNEL, QUANTIZERS
from ..dtypes import CODES
from ..ir.graph import Call, Method, Node, Operand, Tensor, Value, map_node, map_operand, tensors_in, writes
from ..ir.quantization import Quantization
from ..ir.rewriter import new_call, new_constant, with_arguments
from .placement import LAYERS
from .recurrent import integer_arguments
from .scheme import Scheme
from .weights import StoredWeights


def with_conversions(scheme: Scheme) -> Method:
    """The new method shares its tensors with the old one. It needs a plan."""
    method, choice = scheme.method, scheme.choice
    rounded: dict[Value, Tensor] = {}
    nodes: list[Node] = []
    changes: dict[Node, dict[str, Operand]] = {}
    floats = {*tensors_in(method.inputs), *(value for call in choice.floats for value in writes(call))}

    def latest(value: Value) -> Operand:
        return rounded.get(value, value)

    def unrounded(value: Value) -> Operand:
        """A call that is kept float has no use for the rounding of what is there as a float anyway."""
        return value if value in floats else latest(value)

    def round_off(tensors: list[Tensor]) -> None:
        for real in filter(choice.points.__contains__, tensors):
            rounded[real] = Tensor(real.dtype, real.shape, real.order, real.dynamic)
            nodes.extend(_round_trip(real, scheme.type_of(real), rounded[real]))

    round_off(tensors_in(method.inputs))
    for node in method.nodes:
        if isinstance(node, Call) and node in choice.weights:
            name, stored = LAYERS[node.op].weight, scheme.weights_of(node)
            nodes.append(weights := _dequantized_weights(node[name], stored))
            changes[node] = {name: weights["out"]}
            for (owner, argument), bias in stored.biases.items():
                changes.setdefault(owner, {})[argument] = new_constant(bias)
        elif isinstance(node, Call) and node in choice.recurrent:
            given, hidden = scheme.points_read(node), scheme.type_of(node["out"])
            if scheme.wide.isdisjoint([*given, node["out"]]):  # there is no kernel for int16
                source = min(map(scheme.type_of, given), key=lambda each: each.scale, default=hidden)
                dequantizers, changes[node] = integer_arguments(scheme.graph, node, source, hidden, scheme.seen)
                nodes += dequantizers
        changed = map_node(node, unrounded if node in choice.floats else latest)
        nodes.append(with_arguments(changed, **changes.get(node, {})) if isinstance(changed, Call) else changed)
        round_off(tensors_in(writes(node)))
    return replace(method, nodes=nodes, outputs=map_operand(method.outputs, latest))


def _round_trip(real: Tensor, chosen: Quantization, out: Tensor) -> list[Call]:
    dtype = INT8 if chosen.bits <= 8 else np.dtype(np.int16)
    stored = Tensor(dtype, real.shape, real.order, real.dynamic)
    mapping = chosen.scale, chosen.zero_point, chosen.low, chosen.high, CODES[dtype]
    return [new_call(QUANTIZERS[0], real, *mapping, out=stored), new_call(DEQUANTIZERS[0], stored, *mapping, out=out)]


def _dequantized_weights(weight: Tensor, stored: StoredWeights) -> Call:
    levels, scales = new_constant(stored.levels, weight.order), new_constant(stored.scales)
    real = Tensor(weight.dtype, weight.shape, weight.order)
    return new_call(PER_CHANNEL, levels, scales, None, stored.axis, -127, 127, CODES[INT8], out=real)
