"""Let a quantized layer add a residual to its result. The bytes are those of the two calls.

a = ir::quantized_convolution(x, w)
y = quantized_add(a, skip)              ->      y = ir::quantized_convolution(x, w, residual=skip)
"""

from ...ir.builder import Builder
from ...ir.matcher import Match, Name, Only, Op, Pattern, rewrite
from ...ir.rewriter import Rewriter
from ..layers import is_depthwise
from ..options import Options
from ..quantize.conversions import INT8, INT16

_PACKED = Op("pteron::int8_convolution", ...) | Op("pteron::int8_linear", ...)  # as in a program that was trained
_LAYER = Only(Name("y", Op("ir::quantized_convolution", ...) | Op("ir::quantized_linear", ...) | _PACKED))
_TERM = _LAYER, Name("y zero point"), Name("y multiplier"), Name("y shift")
_OTHER = Name("residual"), Name("residual zero point"), Name("residual multiplier"), Name("residual shift")


def _sum_by(name: str) -> Pattern:
    return Op(name, *_TERM, *_OTHER, ...) | Op(name, *_OTHER, *_TERM, ...)


_SUM = _sum_by("cortex_m::quantized_add") | _sum_by("pteron::int16_add")

_OUTPUT = ("output_multiplier", "output_shift", "output_zero_point", "activation_min", "activation_max")


def run(graph: Rewriter, options: Options) -> None:
    """A sum of two layers goes to the later one, which then needs no delay."""
    rewrite(graph, (_SUM, _absorb_in_later))
    rewrite(graph, (_SUM, _absorb))


def _absorb_in_later(match: Match, b: Builder) -> None:
    position, other = match.graph.position, match.graph.producer(match["residual"])
    if other is None or position[other] < position[match.call("y")]:
        _absorb(match, b)


def _absorb(match: Match, b: Builder) -> None:
    """A depthwise layer takes none, since it would then no longer work in place."""
    add, layer, y, residual = match.root, match.call("y"), match["y"], match["residual"]
    if layer["residual"] or layer.named.get("output_padding"):
        return
    if layer.has("window") and layer.has("internal") and is_depthwise(layer) and y.shape[1] > 1:
        return
    is_int8 = add.operator.family == "cortex_m"
    if {y.dtype, residual.dtype, add.result.dtype} != {INT8 if is_int8 else INT16} or (
        is_int8 and layer["input"].dtype != INT8
    ):
        return
    if not add.is_fixed or residual is y or residual.dynamic or y.dynamic:
        return
    if match["y zero point"] != layer["output"][0] or min(add["self_multiplier"], add["other_multiplier"]) < 0:
        return
    names = "residual zero point", "y multiplier", "y shift", "residual multiplier", "residual shift"
    addition = [*(match[name] for name in names), *(add[name] for name in _OUTPUT)]
    b.call_like(layer, residual=residual, addition=addition, out=match.result)
