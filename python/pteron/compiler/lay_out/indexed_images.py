"""On a host, let a call that indexes an image write in that image's dim order, and transpose the result on its own.

    a = ir::convolution(x)          channels-last           b = index_select(a, 2, rows)        channels-last
    y = index_select(a, 2, rows)    planar          ->      y = clone(b)                        planar

Indexing across two orders moves one element at a time, each to another cache line.
"""

from ...ir.graph import Tensor
from ...ir.rewriter import Rewriter, new_call, with_arguments
from ..options import Options

_LEAST_BYTES = 1 << 15  # a smaller result stays in the nearest cache


def run(graph: Rewriter, options: Options) -> None:
    calls = graph.calls("aten::index_select.out", "aten::index.Tensor_out") if options.processor.has_caches else ()
    for call in calls:
        image, result = call["self"], call.result
        is_across = len(image.shape) == len(result.shape) and image.lies_row_major != result.lies_row_major
        if is_across and result.nbytes >= _LEAST_BYTES:
            alike = Tensor(result.dtype, result.shape, image.order, result.dynamic, quantization=result.quantization)
            graph.replace(call, with_arguments(call, out=alike), new_call("aten::clone.out", alike, out=result))
