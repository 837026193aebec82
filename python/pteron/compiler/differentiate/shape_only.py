"""Do not keep an activation for a call that needs only its shape.

    dx = avg_pool2d_backward(dy, x)     ->      dx = avg_pool2d_backward(dy, empty(x.shape))
    ones = full_like(x, 1)              ->      ones = full(x.shape, 1)

The planner puts `dx` over the empty tensor, which so costs nothing.
"""

from ...ir.graph import Tensor
from ...ir.rewriter import Rewriter, new_call, with_arguments
from ..options import Options

_CONVOLUTION = "aten::convolution_backward.out"
_POOLS = (
    "aten::_adaptive_avg_pool2d_backward.out",
    "aten::avg_pool2d_backward.grad_input",
    "aten::max_pool2d_with_indices_backward.grad_input",
)


def fills(graph: Rewriter, options: Options) -> None:
    for call in graph.calls("aten::full_like.out"):
        out = call["out"]
        if not (call["self"].dynamic or out.dynamic) and call["self"].shape == out.shape:
            graph.replace(call, new_call("aten::full.out", out.shape, call["fill_value"], out=out))


def gradients(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(_CONVOLUTION, *_POOLS):
        name = "input" if call.op == _CONVOLUTION else "self"
        saved = call[name]
        if saved.dynamic or not saved.nbytes or graph.producer(saved, "aten::empty.out"):
            continue
        if call.op != _CONVOLUTION or call["output_mask"][:2] == [True, False]:
            empty = new_call("aten::empty.out", saved.shape, out=Tensor(saved.dtype, saved.shape, saved.order))
            graph.replace(call, empty, with_arguments(call, **{name: empty.result}))
        elif call["output_mask"] == [False, False, True]:
            dims = [0, *range(2, len(saved.shape))]
            graph.replace(call, new_call("aten::sum.IntList_out", call["grad_output"], dims, out=call["out2"]))
