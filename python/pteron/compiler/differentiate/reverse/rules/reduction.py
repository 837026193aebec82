"""Gradients of reductions, scans and sorting."""

from .....ir.graph import Call, Tensor
from ..backward import Backward
from ..registry import Gradients, gradient
from ..terms import Term


def _dims(call: Call) -> list[int]:
    """Those that the call reduces, counted from 0."""
    rank, given = len(call["self"].shape), call.named.get("dim")
    dims = [given] if isinstance(given, int) else given or range(rank)
    return sorted(dim % rank for dim in dims) if rank else []


def _kept(b: Backward, call: Call, reduced: Tensor) -> Term:
    """A result or its gradient, with a 1 for each reduced dimension."""
    if not call.named.get("keepdim"):
        for dim in _dims(call):
            reduced = b.call("aten::unsqueeze_copy.out", reduced, dim)
    return Term(b, reduced)


def _spread(b: Backward, call: Call, kept: Term) -> Tensor:
    x = call["self"]
    spread: Tensor = b.call("aten::expand_copy.out", kept.tensor, b.shape(x), order=x.order)
    return spread


@gradient("aten::sum")
def _sum(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": _spread(b, call, _kept(b, call, g))}


@gradient("aten::mean")
def _mean(b: Backward, call: Call, g: Tensor) -> Gradients:
    return {"self": _spread(b, call, _kept(b, call, g) / b.count(call["self"], _dims(call)))}


@gradient("aten::amax", "aten::amin", "aten::max.unary_out", "aten::min.unary_out")
def _extreme(b: Backward, call: Call, g: Tensor) -> Gradients:
    """Equal elements share it."""
    is_extreme = _kept(b, call, call.result).compare("eq", call["self"])
    count = b.sum(b.cast(is_extreme.tensor, g.dtype), _dims(call), keepdim=True)
    return {"self": is_extreme.where(_kept(b, call, g) / count, 0)}


@gradient("aten::max.dim_max", "aten::min.dim_min", "aten::kthvalue", "aten::median", "aten::nanmedian.dim_values")
def _picked(b: Backward, call: Call, g: Tensor) -> Gradients:
    return _to_indices(b, call, _kept(b, call, call.args[-1]).tensor, _kept(b, call, g).tensor)


@gradient("aten::sort", "aten::topk", "aten::cummax", "aten::cummin")
def _rearranged(b: Backward, call: Call, g: Tensor) -> Gradients:
    return _to_indices(b, call, call["indices"], g)


def _to_indices(b: Backward, call: Call, indices: Tensor, g: Tensor) -> Gradients:
    return {"self": b.call("aten::scatter_add.out", b.zeros_like(call["self"]), call["dim"], indices, g)}


@gradient("aten::var", "aten::var_mean", outputs=2)
def _variance(b: Backward, call: Call, g: Tensor | None, of_mean: Tensor | None = None) -> Gradients:
    x, dims = Term(b, call["self"]), _dims(call)
    correction = call.named.get("correction", call.named.get("unbiased"))
    freedom = b.plus(b.count(x.tensor, dims), -1 if correction is None else -correction)
    centered = x - x.call("aten::mean.out", dims, True)
    total = centered * (_kept(b, call, g or b.zeros_like(call.result)) * 2 / freedom)
    return {"self": total + _mean(b, call, of_mean)["self"] if of_mean else total}


@gradient("aten::prod")
def _product(b: Backward, call: Call, g: Tensor) -> Gradients:
    """Each element gets the product of the others, which is no quotient where it is zero itself."""
    x, dims = Term(b, call["self"]), _dims(call)
    is_zero = x.compare("eq", 0)
    zeros = b.cast(is_zero.tensor, g.dtype)
    has_other_zeros = (Term(b, b.sum(zeros, dims, keepdim=True)) - zeros).compare("gt", 0)
    product = nonzero = is_zero.where(1, x)
    for dim in dims:
        product = product.call("aten::prod.int_out", dim, True)
    return {"self": has_other_zeros.where(0, _kept(b, call, g) * product / nonzero)}


@gradient("aten::cumsum")
def _cumsum(b: Backward, call: Call, g: Tensor) -> Gradients:
    dim = call["dim"]
    return {"self": Term(b, g).call("aten::flip.out", [dim]).call(call.op, dim).call("aten::flip.out", [dim])}
