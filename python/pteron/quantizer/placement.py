"""Choose which tensors and weights to quantize.

Convolutions and linear layers become integer unless they are kept float. A light operator does if its operands are
integer for free.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..compiler.quantize.hoist import CLAMP
from ..compiler.quantize.moves import moved
from ..compiler.quantize.tables import is_elementwise
from ..ir.graph import Call, Method, Node, Tensor, Value, reads, tensors_in, writes
from ..ir.matcher import matches_at
from ..ir.operands import number_of
from ..ir.rewriter import Rewriter, constant_data
from .ranges import Ranges


class Layer(NamedTuple):
    """The names of a layer's arguments, and the dimension of its weight that has a scale for each index."""

    input: str
    weight: str
    bias: str
    axis: int


LAYERS = {
    "aten::addmm.out": Layer("mat1", "mat2", "self", 1),
    "aten::convolution.out": Layer("input", "weight", "bias", 0),
    "aten::embedding.out": Layer("", "weight", "", 0),
    "aten::linear.out": Layer("input", "weight", "bias", 0),
    "aten::mm.out": Layer("self", "mat2", "", 1),
}
_LIGHT = (
    "aten::_adaptive_avg_pool2d.out",
    "aten::add.out",
    "aten::avg_pool2d.out",
    "aten::bmm.out",
    "aten::mean.out",
    "aten::mul.out",
    "aten::sub.out",
    "aten::upsample_bilinear2d.vec_out",
)
# These light operators need only so many of their first arguments to be integer. The others are parameters or a mask.
_PARTLY_INTEGER = {"pteron::attention.out": 3, "pteron::layer_norm.out": 1, "pteron::rms_norm.out": 1}
_UNLIKE_RANGES = 4  # a part of an output may lose two bits to the other parts


@dataclass
class Choice:
    points: set[Tensor] = field(default_factory=set)  # the activations to quantize
    weights: set[Call] = field(default_factory=set)  # the layers whose weights are
    recurrent: set[Call] = field(default_factory=set)  # and the LSTMs and GRUs
    ends: dict[Call, list[Call]] = field(default_factory=dict)  # the bias and clamps that a call takes in
    floats: set[Call] = field(default_factory=set)  # the calls that are kept float


class _Chooser:
    def __init__(self, method: Method, seen: Ranges, floats: Collection[Call]) -> None:
        self.graph, self.seen, self.choice = Rewriter(method), seen, Choice(floats=set(floats))
        self.exact: set[Tensor] = set()  # their elements are dequantized ones
        self.origins: dict[Tensor, Tensor] = {}  # for those and for any function of one: the tensor behind it
        self.before_layers = before_layers(method)

    def run(self) -> Choice:
        absorbed: set[Node] = set()
        for node in self.graph.walk():
            sources, results = moved(self.graph, node)
            if node in self.choice.floats:
                continue
            if sources:
                self._move(sources, results)
            elif isinstance(node, Call) and node not in absorbed:
                self._call(node)
                absorbed.update(self.choice.ends.get(node, ()))
        for output in tensors_in(self.graph.method.outputs):
            self._output(output)
        return self.choice

    def _output(self, tensor: Tensor) -> None:
        """Parts of unlike ranges, such as boxes and scores, each keep a scale of their own and are joined as floats."""
        parts = self._parts(tensor)
        spans = [high - low for low, high in (self.seen[part] for part in parts if part in self.seen) if high > low]
        if spans and max(spans) > _UNLIKE_RANGES * min(spans):
            for part in parts:
                self._output(part)
            return
        is_softmax = self.graph.producer(tensor, "aten::_softmax.out")  # which gives floats at no cost
        if tensor in self.origins and self._can_hold(tensor) and not is_softmax:
            self._quantize(tensor)

    def _parts(self, tensor: Tensor) -> list[Tensor]:
        """The tensors whose elements were moved into this one."""
        parts, pending, visited = [], [tensor], {tensor}
        while pending:
            part = pending.pop()
            writers = list(self.graph.writers[part])
            sources = moved(self.graph, writers[0])[0] if len(writers) == 1 and part not in self.exact else []
            if not sources:
                parts.append(part)
            pending += [source for source in sources if source not in visited]
            visited.update(sources)
        return parts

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
        operands = call.args[: _PARTLY_INTEGER[call.op]] if call.op in _PARTLY_INTEGER else operands
        origins = {self.origins.get(x) for x in operands}
        if _has_weights(call):
            if not LAYERS[call.op].input or self._surround(call, [call[LAYERS[call.op].input]]):
                self.choice.weights.add(call)
        elif term := self._beside_addend(call):
            self._surround(call, [term])
        elif is_recurrent(call):
            if self._surround(call, [call["input"]]):
                self.choice.recurrent.add(call)
        elif None in origins or not origins:
            return
        elif len(origins) == 1 and is_elementwise(call):
            self.origins[call.args[-1]] = self.origins[operands[0]]
        elif call.op in _LIGHT or call.op in _PARTLY_INTEGER:
            self._surround(call, operands)
        elif call.op == "aten::_softmax.out" and self._can_hold(call["self"]):
            self._quantize(call["self"])
            self.origins[call["out"]] = call["out"]

    def _beside_addend(self, call: Call) -> Tensor | None:
        """The integer term of a sum with a constant of like range, such as a position embedding, that a layer needs."""
        if call.op != "aten::add.out" or call["alpha"] != 1 or call.result not in self.before_layers:
            return None
        for term, addend in (call.args[:2], call.args[1::-1]):
            data = constant_data(addend)
            if (
                data is not None
                and number_of(self.graph, addend) is None
                and term in self.origins
                and term in self.seen
            ):
                low, high = self.seen[term]
                return term if np.abs(data).max() <= _UNLIKE_RANGES * (high - low) else None
        return None

    def _surround(self, call: Call, operands: list[Tensor]) -> bool:
        """Quantize the operands, and the result after any bias and clamps."""
        chain = [call]
        while isinstance(user := self.graph.sole_user(chain[-1]["out"]), Call) and _continues(self.graph, chain, user):
            if user in self.choice.floats:
                break
            chain.append(user)
        tensors = [*operands, chain[-1]["out"]]
        if not all(map(self._can_hold, tensors)):
            return False
        for tensor in tensors:
            self._quantize(tensor)
        self.choice.ends[call] = chain[1:]
        return True


def choose(method: Method, seen: Ranges, floats: Collection[Call] = ()) -> Choice:
    return _Chooser(method, seen, floats).run()


def before_layers(method: Method) -> set[Value]:
    """The values that some layer's result depends on."""
    needed: set[Value] = set()
    for node in reversed(method.nodes):
        if (isinstance(node, Call) and node.op in LAYERS) or not needed.isdisjoint(writes(node)):
            needed.update(reads(node))
    return needed


def is_recurrent(call: Call) -> bool:
    """Whether it is an LSTM or a GRU, with plain weights that are known and finite."""
    if call.operator.family != "recurrent" or call.named.get("packing", True):
        return False
    parameters = [call[f"{side}_{kind}"] for side in ("input", "hidden") for kind in ("weight", "bias")]
    return all(x is None or (constant_data(x) is not None and np.isfinite(x.data).all()) for x in parameters)


def _has_weights(call: Call) -> bool:
    if call.op not in LAYERS:
        return False
    _, weight, bias, _ = LAYERS[call.op]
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
    if is_recurrent(first):  # its next step reads what it gave before any clamp
        return False
    lacks_bias = first.op == "aten::mm.out" or (first.op == "aten::linear.out" and first["bias"] is None)
    if user.op == "aten::add.out" and lacks_bias and len(chain) == 1:
        is_row = user["other"].shape == first["out"].shape[-1:]
        return is_row and user["self"] is first["out"] and constant_data(user["other"]) is not None
    return any(matches_at(graph, user, CLAMP))
