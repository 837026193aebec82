"""Normalize each row in one call that keeps no statistics.

s = add(x, residual)
y, mean, rstd = native_layer_norm(s, ...)       ->      y = layer_norm(x, residual, ...)

r = rsqrt(add(mean(pow(x, 2), [-1]), eps))
y = mul(weight, mul(x, r))                      ->      y = rms_norm(x, weight, eps)
"""

from ...ir.graph import Call, Tensor, reads, tensors_in
from ...ir.inference import Shapes, Size
from ...ir.rewriter import Rewriter, new_call
from ..layers import is_float32
from ..options import Options
from ..patterns import ADD, Pattern, is_last_dim, is_row_major, number

_MUL, _DIV, _RMS_NORM = "aten::mul.out", "aten::div.out", "pteron::rms_norm.out"


def run(graph: Rewriter, options: Options) -> None:
    shapes = Shapes(graph)
    for call in graph.calls("aten::native_layer_norm.out"):
        _fuse_layer_norm(graph, shapes, call)
    for call in graph.calls(_MUL, _DIV):
        if is_float32(*call.args) and all(map(is_row_major, call.args)):
            for x, other in (call.args[:2], call.args[1::-1])[: 1 if call.op == _DIV else 2]:
                if _fuse_rms_norm(graph, call, x, other) or _fuse_weight(graph, shapes, call, x, other):
                    break


def _fuse_layer_norm(graph: Rewriter, shapes: Shapes, norm: Call) -> None:
    x, residual, statistics = norm["input"], None, [norm["out1"], norm["out2"]]
    tensors = tensors_in([reads(norm), norm["out0"]])
    if not is_float32(*tensors) or not all(map(is_row_major, tensors)):
        return
    if graph.is_used(statistics) or not all(map(graph.is_temporary, statistics)):
        return
    if len(norm["normalized_shape"]) != 1 or (Size(norm["normalized_shape"][0]),) != shapes(x)[-1:]:
        return
    add = graph.feeder(norm, x, "aten::add.out")
    if add and number(add["alpha"]) == 1 and is_float32(*(terms := add.args[:2])):
        x, residual = terms if all(is_row_major(each) and shapes(each) == shapes(x) for each in terms) else (x, None)
    fused = new_call("pteron::layer_norm.out", x, residual, norm["weight"], norm["bias"], norm["eps"], out=norm["out0"])
    graph.replace(norm, fused)


def _fuse_rms_norm(graph: Rewriter, last: Call, x: Tensor, scale: Tensor) -> bool:
    pattern = Pattern(graph, last)
    if (
        (root := pattern.call(scale, "aten::sqrt.out" if last.op == _DIV else "aten::rsqrt.out"))
        and (add := pattern.call(root["self"], *ADD))
        and (mean := pattern.call(add["self"], "aten::mean.out"))
        and (square := pattern.call(mean["self"], "aten::pow.Tensor_Scalar_out", _MUL))
        and square.args[:2] == [x, x if square.op == _MUL else 2]
        and len(mean["dim"] or ()) == 1
        and is_last_dim(mean["dim"][0], x)
        and mean["keepdim"] is True
        and number(add["alpha"]) == 1
        and (eps := number(add["other"])) is not None
        and is_float32(square["out"], mean["out"], add["out"])
        and len(last["out"].shape) == len(x.shape)
        and pattern.is_private()
    ):
        graph.replace(last, new_call(_RMS_NORM, x, None, eps, out=last["out"]))
        return True
    return False


def _fuse_weight(graph: Rewriter, shapes: Shapes, last: Call, x: Tensor, weight: Tensor) -> bool:
    norm = graph.feeder(last, x, _RMS_NORM) if last.op == _MUL and weight is not x else None
    if norm is None or norm["weight"] or shapes(weight) != shapes(norm["input"])[-1:]:
        return False
    graph.replace([norm, last], new_call(_RMS_NORM, norm["input"], weight, norm["eps"], out=last["out"]))
    return True
