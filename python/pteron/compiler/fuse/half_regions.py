"""Keep float32 from one 16-bit layer to the next, so that all that lies between is fused and run as in float32.

    a = ir::linear(x, w1)
    b = gelu(_to_copy(a, float16))              ->      a = ir::linear(x, w1)
    y = ir::linear(_to_copy(b, float32), w2)            y = ir::linear(gelu(a), w2)

A region starts at a layer or an embedding. Each call that joins it gets a float32 twin of its result, and the 16-bit
result is rounded from that twin if anything still needs it. So results are rounded less often than in PyTorch. These
keep their 16 bits:

- Whatever does not depend on a layer or an embedding, such as positions and masks.
- The operands of a call that jumps with its input, such as a comparison or a `floor`.
- State, and the method's outputs.
- A rounding that the model asks for and undoes at once, as in `x.half().float()`.
"""

from dataclasses import replace

from ...dtypes import HALVES
from ...ir.builder import Builder
from ...ir.flow import is_pure
from ...ir.graph import Call, Node, Operand, Tensor, Value, View, map_operand, reads, tensors_in, writes
from ...ir.operands import is_float32, is_widening
from ...ir.rewriter import Rewriter, new_call, with_arguments
from ..layers import CONVOLUTION, LINEAR, PLAIN_CONVOLUTION, has_half_weight
from ..options import Options
from .half_layers import float32_like, widened

_SOURCES = (LINEAR, CONVOLUTION, *PLAIN_CONVOLUTION.ops)
_EMBEDDING, _CAST = "aten::embedding.out", "aten::_to_copy.out"

# fmt: off
_SMOOTH_FAMILIES = {"activation", "arithmetic", "convolution", "matmul", "normalization", "padding", "pooling",
                    "rearrange", "reduction", "resampling", "softmax", "unary", "view"}
_JUMPING = {"ceil", "floor", "floor_divide", "fmod", "frac", "frexp", "nan_to_num", "nextafter", "remainder", "round",
            "sign", "threshold", "trunc"}
# fmt: on
_SELECTING = ("aten::where", "aten::masked_fill", "aten::index", "aten::index_select", "aten::gather", "aten::clamp")


def run(graph: Rewriter, options: Options) -> None:
    if any(map(has_half_weight, graph.calls(LINEAR, CONVOLUTION))):
        region = _Region(graph)
        for node in graph.walk():
            region.visit(node)


class _Region:
    def __init__(self, graph: Rewriter) -> None:
        self._graph = graph
        self._members: set[Value] = set()  # what depends on a layer or an embedding
        self._twins: dict[Tensor, Tensor] = {}  # for 16-bit tensors that never change

    def visit(self, node: Node) -> None:
        if not isinstance(node, Call | View):
            return
        is_member = not self._members.isdisjoint(reads(node))
        if is_member or (isinstance(node, Call) and node.op in (*_SOURCES, _EMBEDDING)):
            self._members.update(writes(node))
        if not is_member:
            return
        if isinstance(node, View) or node.has("view"):
            self._view_twin(node)
        elif node.has("copy") and node.args[0].dtype != node.result.dtype:
            self._pass_cast(node)
        elif _can_join(self._graph, node) and not self._only_moves_halves(node):
            self._widen_call(node)

    def _only_moves_halves(self, call: Call) -> bool:
        """As from a cache, which attention can then still read where it lies."""
        return call.has("moves") and self._twins.keys().isdisjoint(reads(call))

    def _view_twin(self, view: Call | View) -> None:
        source, (result,) = reads(view)[0], tensors_in(writes(view))
        if source not in self._twins or result.dtype != source.dtype or len(self._graph.writers[result]) > 1:
            return
        twin = self._twins[result] = float32_like(result)
        if isinstance(view, View):
            self._graph.replace(view, replace(view), View(self._twins[source], twin, 2 * view.offset))
        else:
            self._graph.replace(view, replace(view), with_arguments(view, self=self._twins[source], out=twin))

    def _pass_cast(self, cast: Call) -> None:
        graph, source, result = self._graph, cast.args[0], cast.result
        if is_widening(cast) and source in self._twins:
            twin = self._twins[source]
            if twin.layout == result.layout and graph.can_substitute(result, twin):
                graph.replace(cast)
                graph.substitute(result, twin)
                self._members.add(twin)
            else:
                graph.replace(cast, new_call("aten::clone.out", twin, out=result))
        elif is_float32(source) and result.dtype in HALVES and self._is_incidental(cast):
            self._twins[result] = source

    def _is_incidental(self, narrowing: Call) -> bool:
        """Whether its source can stand for its result."""
        graph, source, result = self._graph, narrowing.args[0], narrowing.result
        is_undone = all(_is_models_widening(graph, user) for user in graph.users[result])
        is_meant = is_undone and not graph.producer(source, *_SOURCES)
        is_viewable = source.dynamic or graph.has_fixed_address(source)
        is_steady = len(graph.storage(source).writes) == 1 and not graph.storage(source).has_state
        is_alike = source.layout == float32_like(result).layout
        return is_alike and is_viewable and is_steady and graph.is_temporary(result) and not is_meant

    def _widen_call(self, call: Call) -> None:
        graph, b = self._graph, Builder()
        twins = {x: float32_like(x) for x in tensors_in(writes(call)) if x.dtype in HALVES}
        steady = {x: twin for x, twin in twins.items() if graph.is_temporary(x)}

        def wide(value: Value) -> Operand:
            if not isinstance(value, Tensor) or value.dtype not in HALVES:
                return value
            if value not in twins:
                twins[value] = self._twins.get(value) or widened(b, value)
            return twins[value]

        results = list(twins)
        wide_call = Call(call.op, map_operand(call.args, wide))
        graph.replace(call, *b.nodes, wide_call, *(new_call(_CAST, twins[x], out=x) for x in results))
        self._twins |= steady


def _is_models_widening(graph: Rewriter, node: Node) -> bool:
    """One before a layer is most likely that of `half_layers`."""
    if not (isinstance(node, Call) and is_widening(node)):
        return False
    user = graph.sole_user(node.result)
    return not (isinstance(user, Call) and user.op in _SOURCES)


def _can_join(graph: Rewriter, call: Call) -> bool:
    """Whether it has 16-bit results, and would give the same in float32 but for their rounding."""
    operator, results = call.operator, tensors_in(writes(call))
    is_smooth = operator.family in _SMOOTH_FAMILIES and operator.stem.partition("::")[2] not in _JUMPING
    if not (is_smooth or operator.stem in _SELECTING or call.has("copy")) or not is_pure(call):
        return False
    if call.named.get("rounding_mode") or call.named.get("dtype") is not None or call.named.get("half_to_float"):
        return False
    floats = [x for x in results if x.dtype in HALVES or (is_float32(x) and call.has("elementwise"))]
    has_halves = any(x.dtype in HALVES for x in tensors_in(call.args))
    return has_halves and bool(floats) and not graph.is_used([x for x in results if x not in floats])
