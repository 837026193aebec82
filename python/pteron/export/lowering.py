"""Turn a trace into a method."""

import operator
from collections.abc import Mapping
from typing import Any

import torch

from ..dtypes import CODES
from ..errors import UnsupportedError
from ..ir.graph import Call, Method, Node, Operand, Tensor
from ..ir.rewriter import new_call, new_constant
from ..manifest import Operator
from .arrays import numpy_dtype, to_array
from .operators import IMPLIED, find
from .tracing import Trace
from .write_backs import keep_old_values

aten = torch.ops.aten


def lower(trace: Trace, name: str, tensors: Mapping[str, Tensor]) -> Method:
    """Its outputs are the results and then the gradients. Those of the module's tensors that it writes become state."""
    nodes: list[Node] = []
    graph = trace.graph.graph
    placeholders = graph.find_nodes(op="placeholder")
    inputs = {node: _like(node.meta["val"]) for node in placeholders[len(tensors) :]}
    values: dict[Any, Operand] = {None: None} | dict(zip(placeholders, tensors.values(), strict=False)) | inputs
    for node in graph.nodes:
        if node.op == "get_attr":
            values[node] = constant(getattr(trace.graph, node.target))
        elif node.target is operator.getitem:
            values[node] = values[node.args[0]][node.args[1]]
        elif node.op == "call_function" and not (node.target is aten.copy_.default and node.args[0] in inputs):
            values[node] = _lower_call(node, values, nodes)
    method = Method(name, list(inputs.values()), [values[node] for node in trace.results + trace.gradients], nodes)
    keep_old_values(method)
    return method


def constant(tensor: Any) -> Tensor:
    return new_constant(to_array(tensor))


def _like(sample: Any) -> Operand:
    if isinstance(sample, list | tuple):
        return list(map(_like, sample))
    return None if sample is None else Tensor(numpy_dtype(sample.dtype), tuple(sample.shape))


def _arguments(node: Any, op: Operator, values: dict[Any, Operand]) -> dict[str, Operand]:
    schema = node.target._schema
    given = {x.name: x.default_value for x in schema.arguments if x.has_default_value()}
    given |= dict(zip((x.name for x in schema.arguments), node.args, strict=False)) | node.kwargs
    arguments = {}
    for argument in op.inputs:
        value = given.get(argument.name)
        if isinstance(value, torch.dtype):
            value = CODES[numpy_dtype(value)]
        elif argument.name in IMPLIED:
            continue
        elif "Tensor" in argument.type and isinstance(value, int | float | complex):
            value = constant(torch.tensor(value, dtype=_number_dtype(node, value)))
        else:
            value = torch.fx.node.map_arg(value, values.get)
        arguments[argument.name] = value
    return arguments


def _number_dtype(node: Any, number: Any) -> Any:
    """For a Python number that stands where a tensor must."""
    return torch.result_type(node.all_input_nodes[0].meta["val"], number) if node.all_input_nodes else None


def _lower_call(node: Any, values: dict[Any, Operand], nodes: list[Node]) -> Operand:
    op = find(node.target)
    if op is None:
        raise UnsupportedError(
            f"the module or its gradient needs {node.target.name()}, which Pteron lacks. Write that part with other "
            "operators, or if it is for a gradient, freeze what comes before it"
        )
    arguments = _arguments(node, op, values)
    updated = [arguments[op.inputs[position].name] for position in op.updated]
    for tensor in updated:
        tensor.state = tensor.data is not None
    if op.name == "aten::copy_" and arguments["self"] is arguments["src"]:  # batch norm has updated it already
        return arguments["self"]
    result = _like(node.meta["val"])
    outputs = [result] if len(op.outputs) == 1 else result
    call: Call = new_call(op.name, **arguments, **{x.name: outputs[at] for at, x in enumerate(op.outputs)})
    nodes.append(call)
    if not updated:
        return result
    return [*outputs[: len(op.outputs)], *updated] if op.outputs else updated[0]
