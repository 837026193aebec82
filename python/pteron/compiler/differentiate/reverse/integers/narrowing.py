"""Keep the gradients between integer layers in bfloat16, which halves the largest tensors of the backward pass.

    a = expand_copy(g)                              a: bfloat16 = expand_copy(to_bfloat16(g))
    b = masked_gradient(a, mask)            ->      b: bfloat16 = masked_gradient(a, mask)
    of_bias = int8_bias_backward(b)                 of_bias: float32 = int8_bias_backward(b)
    c = int8_linear_backward(b, w)                  c: bfloat16 = int8_linear_backward(b, w)

The kernels still sum in float32. Each rounding changes an element by at most one part in 256, as int8 itself does.
"""

from .....dtypes import BFLOAT16
from .....ir.graph import Call, Method, Node, Tensor
from .....ir.rewriter import new_call, with_arguments
from ....canonicalize import dead_code
from ....options import Options
from ....pipeline import run_passes
from ..backward import FLOAT32

_LAYERS = "pteron::int8_linear_backward.out", "pteron::int8_depthwise_backward.out"
_MASKED, _SLICE, _EXPAND = "pteron::masked_gradient.out", "aten::slice_copy.Tensor_out", "aten::expand_copy.out"
_ADD, _SUM, _CAST = "aten::add.out", "pteron::int8_bias_backward.out", "aten::_to_copy.out"

# The calls that can take and give bfloat16, with the arguments that then are.
_GRADIENTS = {
    **dict.fromkeys((*_LAYERS, _MASKED), ("grad_output",)),
    _ADD: ("self", "other"),
    **dict.fromkeys((_SLICE, _EXPAND), ("self",)),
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
        if isinstance(node, Call) and node.op == _SUM and node["grad_output"] in narrow:
            nodes.append(with_arguments(node, grad_output=narrow[node["grad_output"]]))
        elif isinstance(node, Call) and _can_narrow(node) and _should_narrow(node, wanted, narrow):
            changes = {name: narrowed(node[name]) for name in _GRADIENTS[node.op]}
            result = narrow[node.result] = _twin(node.result)
            nodes.append(with_arguments(node, **changes, out=result))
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
    return call.result in wanted or (call.op in (_MASKED, _SLICE) and call.args[0] in narrow)


def _wanted(method: Method) -> set[Tensor]:
    """The results of the layers, and the gradients that reach them through calls that can narrow."""
    wanted: set[Tensor] = set()
    for node in reversed(method.nodes):
        if isinstance(node, Call) and _can_narrow(node) and (node.op in _LAYERS or node.result in wanted):
            wanted.add(node.result)
            if node.op in (*_LAYERS, _MASKED, _ADD):
                wanted.update(node[name] for name in _GRADIENTS[node.op])
    return wanted
