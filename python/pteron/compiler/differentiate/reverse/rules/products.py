"""Gradients of matrix products."""

from .....ir.graph import Call, Tensor
from ..backward import Backward
from ..registry import Gradients, gradient
from ..terms import Term


def _product(b: Backward, left: Tensor, right: Tensor) -> Tensor:
    result: Tensor = b.call("aten::mm.out" if len(left.shape) == 2 else "aten::bmm.out", left, right)
    return result


def _of_factors(b: Backward, left: Tensor, right: Tensor, g: Tensor) -> tuple[Tensor, Tensor]:
    """The gradient of a transposed weight is made in the weight's own layout, so that both transposes cancel."""
    of_left = _product(b, g, b.transposed(right))
    if b.graph.producer(right, "aten::permute_copy.out", "aten::t_copy.out"):
        return of_left, b.transposed(_product(b, b.transposed(g), left))
    return of_left, _product(b, b.transposed(left), g)


@gradient("aten::mm", "aten::bmm")
def _mm(b: Backward, call: Call, g: Tensor) -> Gradients:
    of_left, of_right = _of_factors(b, call["self"], call["mat2"], g)
    return {"self": of_left, "mat2": of_right}


@gradient("aten::addmm")
def _addmm(b: Backward, call: Call, g: Tensor) -> Gradients:
    of_left, of_right = _of_factors(b, call["mat1"], call["mat2"], (Term(b, g) * call["alpha"]).tensor)
    return {"self": Term(b, g) * call["beta"], "mat1": of_left, "mat2": of_right}


@gradient("aten::addbmm")
def _addbmm(b: Backward, call: Call, g: Tensor) -> Gradients:
    each = (Term(b, g) * call["alpha"]).call("aten::expand_copy.out", [b.size(call["batch1"], 0), *b.shape(g)])
    of_left, of_right = _of_factors(b, call["batch1"], call["batch2"], each.tensor)
    return {"self": Term(b, g) * call["beta"], "batch1": of_left, "batch2": of_right}


@gradient("aten::addmv")
def _addmv(b: Backward, call: Call, g: Tensor) -> Gradients:
    column = (Term(b, g) * call["alpha"]).call("aten::unsqueeze_copy.out", 1)
    return {"self": Term(b, g) * call["beta"], "mat": column * call["vec"], "vec": column * call["mat"]}


@gradient("aten::linear")
def _linear(b: Backward, call: Call, g: Tensor) -> Gradients:
    x, weight = call["input"], call["weight"]
    count = b.count(x, range(len(x.shape) - 1))
    rows, g_rows = b.reshape(x, [count, b.size(x, -1)]), b.reshape(g, [count, b.size(weight, 0)])
    of_input = b.reshape(_product(b, g_rows, weight), b.shape(x))
    return {"input": of_input, "weight": _product(b, b.transposed(g_rows), rows), "bias": g}
