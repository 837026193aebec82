"""Multiply two int8 activations.

y = quantize(bmm(dequantize(a), dequantize(b)))     ->      y = int8_matmul(a, permute(b))

The second operand is transposed, so that each sum runs along two rows.
"""

from ...ir.graph import Call, Tensor
from ...ir.rewriter import Rewriter, new_call
from ..options import Options
from ..patterns import PERMUTE
from .affine import INT8, dequantized, fixed_point, quantized_results


def run(graph: Rewriter, options: Options) -> None:
    for call, last, result in quantized_results(graph, "aten::bmm.out", "aten::mm.out"):
        x, y = (dequantized(graph, operand, last) for operand in call.args[:2])
        rank = 3 if call.op == "aten::bmm.out" else 2
        if not (x and y) or any(len(each.shape) != rank for each in (x.tensor, y.tensor, last["out"])):
            continue
        multiplier, shift = fixed_point(x.affine.scale * y.affine.scale / result.scale)
        if 255**2 * x.tensor.shape[-1] << max(shift, 0) >= 2**31:
            continue
        before: list[Call] = []
        after: list[Call] = []
        left, right, out = tensors = x.tensor, y.tensor, last["out"]
        if rank == 2:
            left, right, out = (Tensor(INT8, (1, *each.shape), (), each.dynamic) for each in tensors)
            before = [
                new_call("aten::unsqueeze_copy.out", a, 0, out=b) for a, b in ((x.tensor, left), (y.tensor, right))
            ]
            after = [new_call("aten::squeeze_copy.dims_out", out, [0], out=last["out"])]
        rows = Tensor(INT8, tuple(right.shape[dim] for dim in (0, 2, 1)), (), right.dynamic)
        scaling = x.affine.zero_point, y.affine.zero_point, multiplier, shift, result.range
        product = new_call("pteron::int8_matmul.out", left, rows, True, *scaling, out=out)
        graph.replace([call, last], *before, new_call(PERMUTE, right, [0, 2, 1], out=rows), product, *after)
