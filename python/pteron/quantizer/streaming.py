"""Store state as integers, if its elements are only moved about, and are rounded before anything computes with them.

    window = dequantize(quantize(cat([history, x])))            stored = cat([history, quantize(x)])
    y = convolution(window)                             ->      y = convolution(dequantize(stored))
    copy_(history, window[:, :, 1:])                            copy_(history, stored[:, :, 1:])

Each element is then rounded once, when it comes in. State that methods share stays float.
"""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from ..compiler import Options
from ..compiler.canonicalize import dead_code
from ..compiler.elements import carried
from ..compiler.pipeline import run_passes
from ..compiler.quantize.conversions import DEQUANTIZERS, QUANTIZERS
from ..compiler.quantize.moves import on_levels
from ..ir.graph import Call, Method, Node, Tensor, map_node, tensors_in, writes
from ..ir.quantization import Quantization
from ..ir.rewriter import Rewriter, new_call

_MAPPING = slice(1, 6)  # the arguments of a conversion that say how it rounds


def with_stored_state(method: Method) -> Method:
    """The new method needs a plan."""
    method = method.map_values(lambda value: value)
    graph = Rewriter(method)
    for copy in list(graph.calls("aten::copy_")):
        if rounding := _rounding_of(graph, copy):
            graph.reorder(_Loop(graph, copy, rounding).stored_nodes())
    run_passes(method, [dead_code.run], Options())
    return method


def _is_conversion(node: Node) -> bool:
    return isinstance(node, Call) and node.op in QUANTIZERS + DEQUANTIZERS


def _sources(node: Node) -> list[Tensor]:
    """The tensors whose elements it passes on, rounded or not."""
    return [node["input"]] if isinstance(node, Call) and _is_conversion(node) else carried(node)


def _reached(start: Tensor, further: Callable[[Tensor], Iterable[Tensor]]) -> dict[Tensor, None]:
    found, pending = {start: None}, [start]
    while pending:
        new = [tensor for tensor in further(pending.pop()) if tensor not in found]
        found |= dict.fromkeys(new)
        pending += new
    return found


def _downstream(graph: Rewriter, state: Tensor, sources: Callable[[Node], list[Tensor]]) -> dict[Tensor, None]:
    def further(tensor: Tensor) -> list[Tensor]:
        return tensors_in([writes(user) for user in graph.users[tensor] if tensor in sources(user)])

    return _reached(state, further)


def _rounding_of(graph: Rewriter, copy: Call) -> Call | None:
    """The call that quantizes the whole state, if nothing reads its elements unrounded."""
    state, storage = copy["self"], graph.storage(copy["self"])
    if not state.state or state.shared or state.dtype != np.float32 or state.layout[:2] != copy["src"].layout[:2]:
        return None
    if graph.block(graph.end) or storage.writes != [graph.position[copy]] or storage.last != graph.position[copy]:
        return None
    if not all(len(graph.storage(x).writes) == 1 for x in _downstream(graph, state, _sources)):
        return None
    unrounded = _downstream(graph, state, carried)
    readers = [user for x in unrounded for user in graph.users[x] if user is not copy and x not in carried(user)]
    roundings = [user for user in readers if isinstance(user, Call) and user.op in QUANTIZERS]
    if len(roundings) < len(readers) or not graph.outputs.isdisjoint(unrounded):
        return None
    return next((call for call in roundings if call["input"].nbytes >= state.nbytes), None)


class _Loop:
    """The tensors that the state's elements pass through on their way back into it."""

    def __init__(self, graph: Rewriter, copy: Call, rounding: Call) -> None:
        self._graph, self._copy = graph, copy
        self._mapping, self._dtype = rounding.args[_MAPPING], rounding.result.dtype
        self._type = Quantization(*self._mapping[:4])
        upstream = _reached(copy["src"], lambda x: [y for node in graph.writers[x] for y in _sources(node)])
        self._tensors = upstream.keys() & _downstream(graph, copy["self"], _sources).keys()
        self._twins: dict[Tensor, Tensor] = {}
        self._nodes: list[Node] = []

    def stored_nodes(self) -> list[Node]:
        """The method's nodes, with the loop in integers. Each float of it is still there, for any other reader."""
        state = self._copy["self"]
        first = self._type.levels(np.zeros(state.shape) if state.data is None else state.data).astype(self._dtype)
        self._twins[state] = replace(state, dtype=self._dtype, data=first if first.any() else None, place=None)
        real = Tensor(state.dtype, state.shape, state.order)
        self._nodes.append(new_call(DEQUANTIZERS[0], self._twins[state], *self._mapping, out=real))
        for node in self._graph.nodes():
            if node is self._copy:
                stored = self._stored(self._copy["src"])
                self._nodes.append(new_call("aten::copy_", self._twins[state], stored))
            elif not self._tensors.isdisjoint(writes(node)):
                self._move(node)
            elif node in self._graph.users[state]:
                self._nodes.append(map_node(node, lambda value: real if value is state else value))
            else:
                self._nodes.append(node)
        return self._nodes

    def _move(self, node: Node) -> None:
        sources, results = list(map(self._stored, _sources(node))), tensors_in(writes(node))
        self._twins |= {result: self._twin_of(result) for result in results}
        if isinstance(node, Call) and (_is_conversion(node) or node.has("copy")):
            self._nodes.append(new_call("aten::clone.out", sources[0], out=self._twins[node.result]))
        else:
            self._nodes.append(on_levels(node, self._twins, self._type))
        for result in (result for result in results if result.dtype == np.float32):
            self._nodes.append(new_call(DEQUANTIZERS[0], self._twins[result], *self._mapping, out=result))

    def _twin_of(self, tensor: Tensor) -> Tensor:
        return Tensor(self._dtype, tensor.shape, tensor.order, tensor.dynamic)

    def _stored(self, real: Tensor) -> Tensor:
        if real not in self._twins:
            self._round_alike(real)
            self._twins[real] = self._twin_of(real)
            self._nodes.append(new_call(QUANTIZERS[0], real, *self._mapping, out=self._twins[real]))
        return self._twins[real]

    def _round_alike(self, real: Tensor) -> None:
        """Have the layer that computes the new elements give them the state's type, if nothing else reads them."""
        graph = self._graph
        while graph.sole_user(real) and len(graph.writers[real]) == 1:
            (node,) = graph.writers[real]
            if isinstance(node, Call) and node.op in DEQUANTIZERS:
                first = graph.feeder(node, node["input"], *QUANTIZERS)
                if first and first.result.dtype == self._dtype and first["input"] not in self._tensors:
                    first.args[_MAPPING] = node.args[_MAPPING] = self._mapping
                return
            if len(carried(node)) != 1 or len(writes(node)) != 1:
                return
            (real,) = carried(node)
