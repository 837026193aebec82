"""Average int8 images.

y = quantize(mean(dequantize(x), [2, 3]))       ->      y = squeeze(int8_avg_pool2d(x, the whole image))
"""

import math

from ...ir.graph import Call, Operand, Tensor
from ...ir.inference import Shapes
from ...ir.rewriter import Rewriter, new_call
from ..options import Options
from .affine import INT8, dequantized, quantized_results

AVG_POOL = "pteron::int8_avg_pool2d.out"

_MEAN, _ADAPTIVE = "aten::mean.out", "aten::_adaptive_avg_pool2d.out"


def run(graph: Rewriter, options: Options) -> None:
    found = quantized_results(graph, "aten::avg_pool2d.out", _ADAPTIVE, _MEAN)
    shapes = Shapes(graph) if found else None
    for call, last, result in found:
        source, out = dequantized(graph, call["self"], last), last["out"]
        if not (source and shapes) or len(source.tensor.shape) not in (3, 4):
            continue
        image = source.tensor
        windows = _windows(call, [size.number for size in shapes(image)[-2:]])
        if not windows or math.prod(image.shape[-2:]) >= 2**23:
            continue
        after = []
        if call.op == _MEAN and not call["keepdim"]:
            dims = [dim % len(image.shape) for dim in call["dim"]]
            pooled = Tensor(INT8, tuple(1 if dim in dims else n for dim, n in enumerate(image.shape)), (), out.dynamic)
            after, out = [new_call("aten::squeeze_copy.dims_out", pooled, dims, out=out)], pooled
        scaling = source.affine.zero_point, source.affine.scale / result.scale, result.range
        graph.replace([call, last], new_call(AVG_POOL, image, *windows, *scaling, out=out), *after)


def _windows(call: Call, sizes: list[int | None]) -> list[Operand]:
    """The arguments of `avg_pool2d` that follow its input, if it can do the call's work."""
    if call.op == _MEAN:
        rank = len(call["self"].shape)
        dims = [dim - rank if isinstance(dim, int) and dim >= 0 else dim for dim in call["dim"] or [0]]
        is_valid = set(dims) <= {-2, -1} and len(set(dims)) == len(dims)
        if is_valid and len(dims) == 2:  # the whole image, whose size need not be known
            return [[], [], [0, 0], False, True, None]
        kernel = [size if dim in dims else 1 for dim, size in zip((-2, -1), sizes, strict=True)] if is_valid else []
    elif call.op == _ADAPTIVE:
        pairs = zip(sizes, call["output_size"], strict=False)
        kernel = [size // count for size, count in pairs if size and count in range(1, size + 1) and size % count == 0]
    else:
        return call.args[1:-1]
    return [kernel, kernel, [0, 0], False, True, None] if len(kernel) == 2 and all(kernel) else []
