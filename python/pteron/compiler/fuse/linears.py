"""Restore `linear` from the two forms that it is exported in, so that what follows it can join its epilogue.

rows = view of x, as [16, 32]
sums = addmm(bias, rows, weight)        ->      y = linear(x, transposed weight, bias)
y = view of sums, as [2, 8, 64]

w = expand_copy(weight, [2, 32, 64])
y = bmm(x, w)                           ->      y = linear(x, transposed weight)
"""

from ...dtypes import HALVES
from ...ir.builder import Builder
from ...ir.graph import Call, Node, Tensor, View, writes
from ...ir.matcher import Match, Name, Op, Reshaped, matches_at, reshapes, rewrite
from ...ir.operands import is_float32
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant
from ..layers import PRODUCT
from ..options import Options

_LINEAR = "aten::linear.out"
_MATRIX = Name("matrix")
_SHARED = Op("bmm", Name("x"), Name("stack", Reshaped(Name("origin", Op("expand_copy", _MATRIX, ...) | _MATRIX))))


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls("aten::addmm.out", "aten::mm.out"):
        match, reshape = next(matches_at(graph, call, PRODUCT), None), following_reshape(graph, call)
        if match and reshape and (is_float32(call.result) or can_widen(call.result, options)):
            _absorb_reshapes(match, reshape)
    rewrite(graph, (_SHARED, _share_matrix))


def can_widen(tensor: Tensor, options: Options) -> bool:
    """A microcontroller has no tiles for 16-bit weights, so it keeps ATen's operators."""
    return tensor.dtype in HALVES and options.processor.has_caches


def following_reshape(graph: Rewriter, call: Call) -> Node | None:
    """The view that alone uses the call's result, if the call could write the view's result instead."""
    source = call.result
    node = graph.sole_user(source) if graph.is_temporary(source) else None
    if isinstance(node, View):
        result, fits = node.result, not source.dynamic and not node.result.dynamic
    elif isinstance(node, Call) and node.has("view"):
        result, fits = node.result, graph.position[node] == graph.position[call] + 1
    else:
        return None
    is_local = len(graph.writers[result]) == 1 and result not in graph.inputs and not result.supplied
    is_alike = (result.dtype, result.nbytes) == (source.dtype, source.nbytes)
    return node if fits and is_local and is_alike and source.is_row_major and result.is_row_major else None


def _absorb_reshapes(match: Match, reshape: Node) -> None:
    rows, matrix, bias, (y,) = match["input"], match["weight"], match["bias"], writes(reshape)
    data, shape = constant_data(matrix), match.shape
    if data is None or (bias and (bias.dynamic or bias.shape != data.shape[1:])):
        return
    if not isinstance(y, Tensor) or (shape(rows)[1], *shape(y)[-1:]) != shape(matrix):
        return
    wanted = (*shape(y)[:-1], shape(matrix)[0])
    x = next((each for _, each in reshapes(match, rows) if shape(each) == wanted), None)
    before = []
    if x is None:
        size = reshape["size"][:-1] if isinstance(reshape, Call) else list(y.shape[:-1])
        x = Tensor(rows.dtype, (*y.shape[:-1], len(data)), dynamic=y.dynamic)
        before = [new_call("aten::view_copy.out", rows, [*size, len(data)], out=x)]
    match.graph.replace(reshape)
    match.replace(*before, new_call(_LINEAR, x, new_constant(data.T, (1, 0)), bias, out=y))


def _share_matrix(match: Match, b: Builder) -> None:
    x, stack, matrix, shape = match["x"], match["stack"], match["matrix"], match.shape
    is_one = not matrix.dynamic and set(matrix.shape[:-2]) <= {1} and len(matrix.shape) >= 2
    if not is_one or shape(x)[0] != shape(stack)[0]:
        return
    if not shape(matrix)[-2:] == shape(match["origin"])[-2:] == shape(stack)[-2:]:
        return
    if (data := constant_data(matrix)) is not None:
        b.call(_LINEAR, x, b.constant(data.reshape(matrix.shape[-2:]).T, order=(1, 0)), out=match.result)
    elif len(matrix.shape) == 2:
        b.call(_LINEAR, x, b.call("aten::permute_copy.out", matrix, [1, 0]), out=match.result)
