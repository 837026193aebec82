"""Restore `linear` from the two forms that it is exported in, so that what follows it can join its epilogue.

rows = view of x, as [16, 32]
sums = addmm(bias, rows, weight)        ->      y = linear(x, transposed weight, bias)
y = view of sums, as [2, 8, 64]

w = expand_copy(weight, [2, 32, 64])
y = bmm(x, w)                           ->      y = linear(x, transposed weight)
"""

from ...ir.graph import Call, Node, Tensor, writes
from ...ir.inference import Shapes
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant
from ..layers import is_float32
from ..options import Options
from ..patterns import PERMUTE, RESHAPE, Pattern, number

_LINEAR = "aten::linear.out"


def run(graph: Rewriter, options: Options) -> None:
    shapes = Shapes(graph)
    for call in graph.calls("aten::addmm.out", "aten::mm.out"):
        _absorb_reshapes(graph, shapes, call)
    for call in graph.calls("aten::bmm.out"):
        _share_matrix(graph, shapes, call)


def _absorb_reshapes(graph: Rewriter, shapes: Shapes, call: Call) -> None:
    bias = call["self"] if call.op == "aten::addmm.out" else None
    rows, matrix = call.args[1:3] if bias else call.args[:2]
    if bias and not (number(call["alpha"]) == number(call["beta"]) == 1 and shapes(bias) == shapes(matrix)[1:]):
        return
    data, pattern = constant_data(matrix), Pattern(graph, call)
    if data is None or not is_float32(matrix) or not len(rows.shape) == data.ndim == 2:
        return
    reshape = pattern.following_reshape()
    if reshape is None or not isinstance(y := writes(reshape)[0], Tensor) or shapes(y)[-1:] != shapes(matrix)[1:]:
        return
    if shapes(rows)[1] != shapes(matrix)[0]:
        return
    wanted = (*shapes(y)[:-1], shapes(matrix)[0])
    x = next((each for each in pattern.reshapes(rows) if shapes(each) == wanted), None)
    before = []
    if x is None:
        size = reshape["size"][:-1] if isinstance(reshape, Call) else list(y.shape[:-1])
        x = Tensor(rows.dtype, (*y.shape[:-1], len(data)), dynamic=y.dynamic)
        before = [new_call(RESHAPE, rows, [*size, len(data)], out=x)]
    graph.replace(reshape)
    graph.replace(call, *before, new_call(_LINEAR, x, new_constant(data.T, (1, 0)), bias, out=y))


def _share_matrix(graph: Rewriter, shapes: Shapes, bmm: Call) -> None:
    x, stack, pattern = bmm["self"], bmm["mat2"], Pattern(graph, bmm)
    origin = pattern.reshapes(stack)[-1]
    expand = pattern.call(origin, "aten::expand_copy.out")
    matrix = expand["self"] if expand else origin
    is_one = not matrix.dynamic and set(matrix.shape[:-2]) <= {1} and len(matrix.shape) >= 2
    if not (is_one and len(x.shape) == len(stack.shape) == 3 and shapes(x)[0] == shapes(stack)[0]):
        return
    if not shapes(matrix)[-2:] == shapes(origin)[-2:] == shapes(stack)[-2:]:
        return
    before: list[Node] = []
    if (data := constant_data(matrix)) is not None:
        weight = new_constant(data.reshape(matrix.shape[-2:]).T, (1, 0))
    elif len(matrix.shape) == 2:
        weight = Tensor(matrix.dtype, matrix.shape[::-1])
        before = [new_call(PERMUTE, matrix, [1, 0], out=weight)]
    else:
        return
    graph.replace(bmm, *before, new_call(_LINEAR, x, weight, out=bmm["out"]))
