"""Keep the gradients between integer layers in bfloat16, which halves the largest tensors of the backward pass.

    a = avg_pool2d_backward(g)                      a: bfloat16 = avg_pool2d_backward(to_bfloat16(g))
    b = masked_gradient(a, mask)            ->      b: bfloat16 = masked_gradient(a, mask)
    of_bias = sum(b)                                of_bias = sum(b, dtype=float32)
    c = int8_linear_backward(b, w)                  c: bfloat16 = int8_linear_backward(b, w)

The kernels still sum in float32. Each rounding changes an element by at most one part in 256, as int8 itself does.
"""

from .....dtypes import BFLOAT16, CODES
from .....ir.graph import Call, Method, Node, Tensor, tensors_in
from .....ir.rewriter import new_call, with_arguments
from ....canonicalize import dead_code
from ....options import Options
from ....pipeline import run_passes
from ..backward import FLOAT32

_LAYERS = "pteron::int8_linear_backward.out", "pteron::int8_depthwise_backward.out"
_POOL, _SUM, _CAST = "aten::avg_pool2d_backward.grad_input", "aten::sum.IntList_out", "aten::_to_copy.out"
_MASKED = "pteron::masked_gradient.out"

# The calls that can take and give bfloat16, with the arguments that then are.
_GRADIENTS = {
    **dict.fromkeys((*_LAYERS, _MASKED, _POOL), ("grad_output",)),
    "aten::add.out": ("self", "other"),
    "aten::expand_copy.out": ("self",),
}


def narrow_gradients(method: Method) -> None:
    """Each float32 tensor is still made, by a cast. That is dropped if no other call reads it."""
    wanted, narrow = _wanted(method), dict[Tensor, Tensor]()
    nodes: list[Node] = []

    def narrowed(x: Tensor) -> Tensor:
        if x in narrow:
            return narrow[x]
        nodes.append(new_call(_CAST, x, out=(twin := _twin(x))))
        return twin

    for node in method.nodes:
        if isinstance(node, Call) and node.op == _SUM and node["self"] in narrow:
            nodes.append(with_arguments(node, self=narrow[node["self"]], dtype=CODES[FLOAT32]))
        elif isinstance(node, Call) and _can_narrow(node) and _should_narrow(node, wanted, narrow):
            changes = {name: narrowed(node[name]) for name in _GRADIENTS[node.op]}
            if node.op == _POOL:  # it needs only the shape of its image
                changes["self"] = _twin(node.result)
                nodes.append(new_call("aten::empty.out", node.result.shape, out=changes["self"]))
            result = narrow[node.result] = _twin(node.result)
            nodes.append(with_arguments(node, **changes, **{node.operator.outputs[0].name: result}))
            nodes.append(new_call(_CAST, result, out=node.result))
        else:
            nodes.append(node)
    method.nodes = nodes
    run_passes(method, [dead_code.run], Options())


def _twin(x: Tensor) -> Tensor:
    return Tensor(BFLOAT16, x.shape, x.order)


def _can_narrow(call: Call) -> bool:
    tensors = [call.result, *(call[name] for name in _GRADIENTS[call.op])] if call.op in _GRADIENTS else []
    return bool(tensors) and all(isinstance(x, Tensor) and x.dtype == FLOAT32 and not x.dynamic for x in tensors)


def _should_narrow(call: Call, wanted: set[Tensor], narrow: dict[Tensor, Tensor]) -> bool:
    return call.result in wanted or (call.op == _MASKED and call["grad_output"] in narrow)


def _wanted(method: Method) -> set[Tensor]:
    """The results of the layers, and the gradients that reach them through calls that can narrow."""
    wanted: set[Tensor] = set()
    for node in reversed(method.nodes):
        if isinstance(node, Call) and _can_narrow(node) and (node.op in _LAYERS or node.result in wanted):
            is_last = node.op in (_POOL, "aten::expand_copy.out")  # what they read is small
            wanted.update([node.result, *([] if is_last else tensors_in([node[x] for x in _GRADIENTS[node.op]]))])
    return wanted
