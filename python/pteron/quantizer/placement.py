"""Choose what to quantize, and put a quantize and a dequantize after each such tensor, as the stock quantizers do.

Convolutions and linear layers always become int8. A light operator does if its operands are int8 for free.
"""

from dataclasses import dataclass, field, replace

import numpy as np

from ..compiler.quantize.conversions import DEQUANTIZERS, INT8, PER_CHANNEL, QUANTIZERS
from ..compiler.quantize.hoist import CLAMP
from ..compiler.quantize.moves import moved
from ..compiler.quantize.tables import is_elementwise
from ..dtypes import CODES
from ..ir.graph import Call, Method, Node, Operand, Tensor, Value, map_node, map_operand, reads, tensors_in, writes
from ..ir.matcher import matches_at
from ..ir.operands import number_of
from ..ir.quantization import Quantization
from ..ir.rewriter import Rewriter, constant_data, new_call, new_constant, with_arguments
from .calibration import Ranges

# The names of each layer's input, weight and bias, and the dimension of the weight that has a scale for each index.
_LAYERS = {
    "aten::addmm.out": ("mat1", "mat2", "self", 1),
    "aten::convolution.out": ("input", "weight", "bias", 0),
    "aten::embedding.out": ("", "weight", "", 0),
    "aten::linear.out": ("input", "weight", "bias", 0),
    "aten::mm.out": ("self", "mat2", "", 1),
}
_LIGHT = (
    "aten::_adaptive_avg_pool2d.out",
    "aten::add.out",
    "aten::avg_pool2d.out",
    "aten::bmm.out",
    "aten::mean.out",
    "aten::mul.out",
    "aten::sub.out",
)
_SMALLEST_SCALE = 1e-25


@dataclass
class Choice:
    points: set[Tensor] = field(default_factory=set)  # the activations to quantize
    weights: set[Call] = field(default_factory=set)  # the layers whose weights are
    ends: dict[Call, list[Call]] = field(default_factory=dict)  # the bias and clamps that a call takes in


class _Chooser:
    def __init__(self, method: Method, seen: Ranges) -> None:
        self.graph, self.seen, self.choice = Rewriter(method), seen, Choice()
        self.exact: set[Tensor] = set()  # their elements are dequantized ones
        self.origins: dict[Tensor, Tensor] = {}  # for those and for any function of one: the tensor behind it

    def run(self) -> Choice:
        absorbed: set[Node] = set()
        for node in self.graph.walk():
            sources, results = moved(self.graph, node)
            if sources:
                self._move(sources, results)
            elif isinstance(node, Call) and node not in absorbed:
                self._call(node)
                absorbed.update(self.choice.ends.get(node, ()))
        for output in tensors_in(self.graph.method.outputs):
            is_softmax = self.graph.producer(output, "aten::_softmax.out")  # which gives floats at no cost
            if output in self.origins and self._can_hold(output) and not is_softmax:
                self._quantize(output)
        return self.choice

    def _can_hold(self, tensor: Tensor) -> bool:
        storage = self.graph.storage(tensor)
        is_set_once = len(storage.writes) == len(self.graph.writers[tensor]) == 1 and tensor not in self.graph.inputs
        return (
            tensor in self.seen
            and not storage.has_state
            and tensor.nbytes > 0
            and (is_set_once or len(storage.writes) <= 1)
        )

    def _quantize(self, tensor: Tensor) -> None:
        if tensor not in self.exact:
            self.choice.points.add(tensor)
            self.exact.add(tensor)
            self.origins[tensor] = tensor

    def _move(self, sources: list[Tensor], results: list[Tensor]) -> None:
        if all(source in self.origins for source in sources):
            self.origins |= {result: result for result in results}
            if len(sources) == 1 and sources[0] in self.exact:
                self.exact.update(results)

    def _call(self, call: Call) -> None:
        operands = [x for x in tensors_in(reads(call)) if not (x.constant and number_of(self.graph, x) is not None)]
        origins = {self.origins.get(x) for x in operands}
        if _has_weights(call):
            if not _LAYERS[call.op][0] or self._surround(call, [call[_LAYERS[call.op][0]]]):
                self.choice.weights.add(call)
        elif None in origins or not origins:
            return
        elif len(origins) == 1 and is_elementwise(call):
            self.origins[call.args[-1]] = self.origins[operands[0]]
        elif call.op in _LIGHT:
            self._surround(call, operands)
        elif call.op == "aten::_softmax.out" and self._can_hold(call["self"]):
            self._quantize(call["self"])
            self.origins[call["out"]] = call["out"]

    def _surround(self, call: Call, operands: list[Tensor]) -> bool:
        """Quantize the operands, and the result after any bias and clamps."""
        chain = [call]
        while isinstance(user := self.graph.sole_user(chain[-1]["out"]), Call) and _continues(self.graph, chain, user):
            chain.append(user)
        tensors = [*operands, chain[-1]["out"]]
        if not all(map(self._can_hold, tensors)):
            return False
        for tensor in tensors:
            self._quantize(tensor)
        self.choice.ends[call] = chain[1:]
        return True


def choose(method: Method, seen: Ranges) -> Choice:
    return _Chooser(method, seen).run()


def _has_weights(call: Call) -> bool:
    if call.op not in _LAYERS:
        return False
    _, weight, bias, _ = _LAYERS[call.op]
    data, offsets = constant_data(call[weight]), call[bias] if bias else None
    if data is None or data.dtype != np.float32 or not data.size or not np.isfinite(data).all():
        return False
    if offsets and constant_data(offsets) is None:
        return False
    if call.op == "aten::convolution.out":
        return data.ndim in (3, 4) and not (call["transposed"] and call["groups"] != 1)
    return data.ndim == 2


def _continues(graph: Rewriter, chain: list[Call], user: Call) -> bool:
    first = chain[0]
    lacks_bias = first.op == "aten::mm.out" or (first.op == "aten::linear.out" and first["bias"] is None)
    if user.op == "aten::add.out" and lacks_bias and len(chain) == 1:
        is_row = user["other"].shape == first["out"].shape[-1:]
        return is_row and user["self"] is first["out"] and constant_data(user["other"]) is not None
    return any(matches_at(graph, user, CLAMP))


def _covering(low: float, high: float) -> Quantization:
    scale = float(np.float32(max((high - low) / 255, _SMALLEST_SCALE) if high > low else 1))
    return Quantization(scale, min(round(-128 - low / scale), 127))


def _stored_weights(call: Call, ends: list[Call], seen: Ranges) -> Call:
    """The call that dequantizes the layer's weights. A scale is large enough for the bias to fit in an int32."""
    source, name, bias, axis = _LAYERS[call.op]
    weight, axis = call[name], 1 if call.op == "aten::convolution.out" and call["transposed"] else axis
    rows = np.moveaxis(weight.data, axis, -1)
    scales = np.abs(rows).reshape(-1, rows.shape[-1]).max(axis=0) / 127
    for offsets in [call[bias] if bias else None, *(add["other"] for add in ends if add.op == "aten::add.out")]:
        if offsets and offsets.data.size == scales.size:
            scales = np.fmax(scales, np.abs(offsets.data.ravel()) / (_covering(*seen[call[source]]).scale * 2**29))
    scales = np.maximum(scales, _SMALLEST_SCALE).astype(np.float32)
    levels = new_constant(np.moveaxis(np.rint(rows / scales), -1, axis).astype(np.int8), weight.order)
    real = Tensor(weight.dtype, weight.shape, weight.order)
    return new_call(PER_CHANNEL, levels, new_constant(scales), None, axis, -127, 127, CODES[INT8], out=real)


def with_conversions(method: Method, choice: Choice, seen: Ranges) -> Method:
    """The new method shares its tensors with the old one. It needs a plan."""
    rounded: dict[Value, Tensor] = {}
    nodes: list[Node] = []

    def latest(value: Value) -> Operand:
        return rounded.get(value, value)

    def round_off(tensors: list[Tensor]) -> None:
        for real in filter(choice.points.__contains__, tensors):
            stored, chosen = Tensor(INT8, real.shape, real.order, real.dynamic), _covering(*seen[real])
            mapping = chosen.scale, chosen.zero_point, chosen.low, chosen.high, CODES[INT8]
            rounded[real] = Tensor(real.dtype, real.shape, real.order, real.dynamic)
            nodes.append(new_call(QUANTIZERS[0], real, *mapping, out=stored))
            nodes.append(new_call(DEQUANTIZERS[0], stored, *mapping, out=rounded[real]))

    round_off(tensors_in(method.inputs))
    for node in method.nodes:
        changed = map_node(node, latest)
        if isinstance(node, Call) and isinstance(changed, Call) and node in choice.weights:
            nodes.append(weights := _stored_weights(node, choice.ends.get(node, []), seen))
            changed = with_arguments(changed, **{_LAYERS[node.op][1]: weights["out"]})
        nodes.append(changed)
        round_off(tensors_in(writes(node)))
    return replace(method, nodes=nodes, outputs=map_operand(method.outputs, latest))
