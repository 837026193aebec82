"""Compute in float32, whatever floats the model came in. Small updates would be lost in 16 bits.

    y: float16 = linear(x, w)       ->      wide = linear(to_float32(x), w as float32)
                                            y: float16 = to_float16(wide)

Its inputs and outputs keep their dtypes.
"""

from collections.abc import Collection
from dataclasses import replace

from ....dtypes import CODES, DType
from ....ir.graph import Call, Method, Node, Operand, Tensor, Value, View, map_operand, tensors_in
from ....ir.rewriter import new_call

_CAST = "aten::_to_copy.out"


def convert_floats(method: Method, old: Collection[DType], new: DType) -> None:
    """Give every tensor of the old dtypes the new one."""
    outside = {x: Tensor(x.dtype, x.shape, x.order, x.dynamic) for x in tensors_in(method.inputs) if x.dtype in old}
    results = {x: Tensor(x.dtype, x.shape, x.order, x.dynamic) for x in tensors_in(method.outputs) if x.dtype in old}
    method.nodes = [_converted(node, old, new) for node in method.nodes]
    for tensor in method.tensors():
        if tensor.dtype in old:
            tensor.dtype, tensor.data = new, None if tensor.data is None else tensor.data.astype(new)
    casts_in = [new_call(_CAST, given, out=inner) for inner, given in outside.items()]
    casts_out = [new_call(_CAST, inner, out=given) for inner, given in results.items()]
    method.nodes = [*casts_in, *method.nodes, *casts_out]
    method.inputs, method.outputs = _renamed(method.inputs, outside), _renamed(method.outputs, results)


def _renamed(operands: list[Operand], names: dict[Tensor, Tensor]) -> list[Operand]:
    def change(value: Value) -> Value:
        return names.get(value, value) if isinstance(value, Tensor) else value

    return list(map_operand(operands, change))


def _converted(node: Node, old: Collection[DType], new: DType) -> Node:
    """Only its numbers change here: an offset in bytes, or the code of a dtype."""
    if isinstance(node, View) and node.source.dtype in old:
        return replace(node, offset=node.offset // node.source.dtype.itemsize * new.itemsize)
    if isinstance(node, Call):
        for argument in node.operator.inputs:
            if argument.type.startswith("ScalarType") and node[argument.name] in map(CODES.get, old):
                node[argument.name] = CODES[new]
            elif argument.name == "half_to_float":
                node[argument.name] = False
    return node
