"""Give the images of one call the same dim order, since a transposing copy is much faster than arithmetic across two.

    a = ir::convolution(x)      channels-last               a = ir::convolution(x)      channels-last
    y = add(a, x)               x and y are planar  ->      b = clone(a)                planar
                                                            y = add(b, x)

The order that more of the call's bytes have wins. This is for hosts, which have the memory for the copies.
"""

from ...ir.graph import Call, Tensor, reads, tensors_in
from ...ir.operands import is_float32
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant
from ..options import Options
from .channels_last import follows_its_inputs, is_either_order, lies_channels_last, order_of


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls() if options.processor.has_caches else ():
        only_copies = call.has("copy") or (call.has("moves") and not call.has("enlarges"))
        if follows_its_inputs(call) and not only_copies and isinstance(call.result, Tensor):
            _align(graph, call, call.result)


def _align(graph: Rewriter, call: Call, result: Tensor) -> None:
    if is_either_order(result) or result in reads(call):
        return
    sources = [x for x in dict.fromkeys(tensors_in(reads(call))) if len(x.shape) == len(result.shape)]
    sources = [x for x in sources if not is_either_order(x)]
    images = [*sources, result]
    last = [x for x in images if lies_channels_last(x)]
    planar = [x for x in images if x.lies_row_major]
    if not (last and planar and is_float32(*images)) or len(last) + len(planar) < len(images):
        return
    goes_last = _bytes_to_copy(last) > _bytes_to_copy(planar)
    order, others = (order_of(result), planar) if goes_last else ((), last)
    copies, before, after = {}, [], []
    for x in others:
        if (data := constant_data(x)) is not None:
            copies[x] = new_constant(data, order)
            continue
        copies[x] = Tensor(x.dtype, x.shape, order, x.dynamic)
        if x is result:
            after.append(new_call("aten::clone.out", copies[x], out=x))
        else:
            before.append(new_call("aten::clone.out", x, out=copies[x]))
    arguments = [copies.get(each, each) if isinstance(each, Tensor) else each for each in call.args]
    graph.replace(call, *before, Call(call.op, arguments), *after)


def _bytes_to_copy(images: list[Tensor]) -> int:
    return sum(x.nbytes for x in images if not x.constant)
