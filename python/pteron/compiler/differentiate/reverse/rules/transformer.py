"""Gradients of attention and norms as one call each. These keep only their inputs, and compute the rest again."""

from .....ir.graph import Call, Tensor
from ..backward import Backward, Extent
from ..registry import Gradients, gradient
from ..terms import Term


@gradient("pteron::attention")
def _attention(b: Backward, call: Call, g: Tensor) -> Gradients:
    """The heads of the query that share a key are taken as one long head."""
    query, key, value, mask = call.inputs[:4]
    batch = b.count(key, range(len(key.shape) - 2))

    def matrices(x: Tensor) -> Tensor:
        return b.reshape(x, [batch, -1, b.size(x, -1)])

    def product(left: Tensor, right: Tensor, shape: list[Extent]) -> Term:
        return Term(b, b.reshape(b.call("aten::bmm.out", left, right), shape))

    all_scores = [*b.shape(query)[:-1], b.size(key, -2)]
    scores = product(matrices(query), b.transposed(matrices(key)), all_scores) * call["scale"]
    hides = mask and mask.dtype == bool
    if mask:
        scores = Term(b, mask).where(call["fill"], scores) if hides else scores + mask
    weights = scores.call("aten::_softmax.out", -1, False)
    if call["safe"]:
        weights = weights.apply("isnan").where(0, weights)

    weighted = product(matrices(g), b.transposed(matrices(value)), all_scores) * weights
    of_scores = weighted - weights * b.sum(weighted.tensor, [-1], keepdim=True)
    of_products = matrices(((Term(b, mask).where(0, of_scores) if hides else of_scores) * call["scale"]).tensor)
    return {
        "query": product(of_products, matrices(key), b.shape(query)),
        "key": product(b.transposed(of_products), matrices(query), b.shape(key)),
        "value": product(b.transposed(matrices(weights.tensor)), matrices(g), b.shape(value)),
        "mask": of_scores,
    }


@gradient("pteron::layer_norm")
def _layer_norm(b: Backward, call: Call, g: Tensor) -> Gradients:
    x = b.call("aten::add.out", call["input"], call["residual"]) if call["residual"] else call["input"]
    row, affine = [b.size(x, -1)], (call["weight"], call["bias"])
    _, mean, rstd = b.call("aten::native_layer_norm.out", x, row, None, None, call["eps"])
    mask = [True, *b.mask(call, "weight", "bias")]
    of_x, of_weight, of_bias = b.call("aten::native_layer_norm_backward.out", g, x, row, mean, rstd, *affine, mask)
    return {"input": of_x, "residual": of_x, "weight": of_weight, "bias": of_bias}


@gradient("pteron::rms_norm")
def _rms_norm(b: Backward, call: Call, g: Tensor) -> Gradients:
    def row_mean(terms: Term) -> Term:
        return terms.call("aten::mean.out", [-1], True)

    x = Term(b, call["input"])
    scale = (row_mean(x * x) + call["eps"]).apply("rsqrt")
    normal, of_normal = x * scale, Term(b, g) * (call["weight"] or 1)
    return {"input": (of_normal - normal * row_mean(of_normal * normal)) * scale, "weight": normal * g}
