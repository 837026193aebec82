"""Normalize each row in one call that keeps no statistics.

s = add(x, residual)
y, mean, rstd = native_layer_norm(s, ...)       ->      y = layer_norm(x, residual, ...)

r = rsqrt(add(mean(pow(x, 2), [-1]), eps))
y = mul(weight, mul(x, r))                      ->      y = rms_norm(x, weight, eps)
"""

from ...ir.builder import Builder
from ...ir.graph import Operand, tensors_in, writes
from ...ir.inference import Size
from ...ir.matcher import Match, Name, Number, Only, Op, rewrite
from ...ir.operands import is_float32, is_last_dim
from ...ir.rewriter import Rewriter
from ..options import Options

_X, _WEIGHT = Name("x"), Name("weight")
_LAYER_NORM = Op("native_layer_norm", _X, ...)
_OF_SUM = Op("pteron::layer_norm", Name("sum", Only(_X + Name("residual"))), None, ...)
_VARIANCE = Name("mean", Op("mean", Op("pow", _X, 2) | _X * _X, Name("dims"), True)) + Number("eps")
_RMS_NORM = _X * Name("scale", Op("rsqrt", _VARIANCE)) | _X / Name("scale", Op("sqrt", _VARIANCE))
_WEIGHTED = Only(Op("pteron::rms_norm", _X, None, Name("eps"))) * _WEIGHT


def run(graph: Rewriter, options: Options) -> None:
    rewrite(graph, (_LAYER_NORM, _layer_norm), (_RMS_NORM, _rms_norm), (_WEIGHTED, _weighted))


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


def _rms_norm(match: Match, b: Builder) -> None:
    x, dims = match["x"], match["dims"] or []
    if not (len(dims) == 1 and is_last_dim(dims[0], x) and _are_rows(x, match.result, match["mean"], match["scale"])):
        return
    if match.shape(match["scale"]) == match.shape(match["mean"]) and match.is_private():
        b.call("pteron::rms_norm.out", x, None, float(match["eps"]), out=match.result)


def _weighted(match: Match, b: Builder) -> None:
    x, weight = match["x"], match["weight"]
    is_square = match.root.args[0] is match.root.args[1]
    if _are_rows(weight, match.result) and not is_square and match.shape(weight) == match.shape(x)[-1:]:
        b.call("pteron::rms_norm.out", x, weight, match["eps"], out=match.result)
