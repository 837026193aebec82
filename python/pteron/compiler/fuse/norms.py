"""Normalize each row in one call that keeps no statistics.

s = add(x, residual)
y, mean, rstd = native_layer_norm(s, ...)       ->      y = layer_norm(x, residual, ...)

r = rsqrt(add(mean(pow(x, 2), [-1]), eps))
y = mul(weight, mul(x, r))                      ->      y = rms_norm(x, weight, eps)

d = sub(x, mean(x, [-1]))
y = add(mul(weight, d / sqrt(mean(d * d) + eps)), bias)     ->      y = layer_norm(x, None, weight, bias, eps)
"""

from functools import partial

from ...ir.builder import Builder
from ...ir.graph import Operand, tensors_in, writes
from ...ir.inference import Size
from ...ir.matcher import Match, Name, Number, Only, Op, rewrite
from ...ir.operands import is_float32, is_last_dim
from ...ir.rewriter import Rewriter
from ..options import Options

_X = Name("x")
_LAYER_NORM = Op("native_layer_norm", _X, ...)
_OF_SUM = Op("pteron::layer_norm", Name("sum", Only(_X + Name("residual"))), None, ...)
_VARIANCE = Name("mean", Op("mean", Op("pow", _X, 2) | _X * _X, Name("dims"), True)) + Number("eps")
_RMS_NORM = _X * Name("scale", Op("rsqrt", _VARIANCE)) | _X / Name("scale", Op("sqrt", _VARIANCE))
_CENTERED = _X - Name("center", Op("mean", _X, Name("center dims"), True))
_SQUARES = Op("mean", Op("pow", _CENTERED, 2) | _CENTERED * _CENTERED, Name("dims"), True)
_SPREAD = Name("mean", _SQUARES | Op("var", _X, Name("dims"), ...)) + Number("eps")
_BY_HAND = _CENTERED * Name("scale", Op("rsqrt", _SPREAD)) | _CENTERED / Name("scale", Op("sqrt", _SPREAD))
_BARE = Op("pteron::rms_norm", _X, None, ...) | Op("pteron::layer_norm", _X, None, None, None, ...)
_WEIGHTED = Only(Name("norm", _BARE)) * Name("row")
_BIASED = Only(Name("norm", Op("pteron::layer_norm", _X, None, Name("weight"), None, ...))) + Name("row")


def run(graph: Rewriter, options: Options) -> None:
    rewrite(
        graph,
        (_LAYER_NORM, _layer_norm),
        (_BY_HAND, _layer_norm_by_hand),
        (_RMS_NORM, _rms_norm),
        (_WEIGHTED, partial(_with_row, name="weight")),
        (_BIASED, partial(_with_row, name="bias")),
    )


def sums(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_OF_SUM, _with_residual))


def _are_rows(*operands: Operand) -> bool:
    return is_float32(*operands) and all(tensor.is_row_major for tensor in operands)


def _layer_norm(match: Match, b: Builder) -> None:
    norm, graph = match.root, match.graph
    if not _are_rows(*tensors_in(norm.inputs), match.result):
        return
    statistics = writes(norm)[1:]
    if graph.is_used(statistics) or not all(map(graph.is_temporary, statistics)):
        return
    if norm.is_fixed and tuple(map(Size, norm["normalized_shape"])) == match.shape(match["x"])[-1:]:
        arguments = match["x"], None, norm["weight"], norm["bias"], norm["eps"]
        b.call("pteron::layer_norm.out", *arguments, out=match.result)


def _with_residual(match: Match, b: Builder) -> None:
    terms = match["x"], match["residual"]
    if _are_rows(*terms) and all(match.shape(x) == match.shape(match["sum"]) for x in terms):
        b.call_like(match.root, input=match["x"], residual=match["residual"], out=match.result)


def _scales_rows(match: Match) -> bool:
    """Whether "scale" has a number for each row of "x", from its "mean"."""
    x, dims = match["x"], match["dims"] or []
    if not (len(dims) == 1 and is_last_dim(dims[0], x) and _are_rows(x, match.result, match["mean"], match["scale"])):
        return False
    return match.shape(match["scale"]) == match.shape(match["mean"]) and match.is_private()


def _rms_norm(match: Match, b: Builder) -> None:
    if _scales_rows(match):
        b.call("pteron::rms_norm.out", match["x"], None, float(match["eps"]), out=match.result)


def _layer_norm_by_hand(match: Match, b: Builder) -> None:
    x, spread, dims = match["x"], match.call("mean"), match["center dims"] or []
    is_biased = spread.named.get("correction", 0) == 0 and not spread.named.get("unbiased") and spread["keepdim"]
    if is_biased and len(dims) == 1 and is_last_dim(dims[0], x) and _are_rows(match["center"]) and _scales_rows(match):
        b.call("pteron::layer_norm.out", x, None, None, None, float(match["eps"]), out=match.result)


def _with_row(match: Match, b: Builder, name: str) -> None:
    row = match["row"]
    if _are_rows(row, match.result) and row is not match["norm"] and match.shape(row) == match.shape(match["x"])[-1:]:
        b.call_like(match.call("norm"), **{name: row}, out=match.result)
