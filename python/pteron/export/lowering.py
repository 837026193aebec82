"""Turn a traced step into a planned training program."""

import operator
from typing import Any

import numpy as np
import torch

from ..compiler.plan import plan
from ..dtypes import CODES, DType
from ..errors import UnsupportedError
from ..formats.training_layout import Parameter, TrainingLayout
from ..ir.graph import Call, Method, Model, Node, Operand, Tensor
from ..ir.rewriter import new_call, new_constant
from ..manifest import RUNNABLE, Operator
from .tracing import Trace

_RENAMED = {"_native_batch_norm_legit_functional": "_native_batch_norm_legit", "_unsafe_view": "view"}

# An output's own dtype and dim order say what these would.
_IMPLIED = ("device", "dtype", "generator", "layout", "memory_format", "non_blocking", "pin_memory")


def lower(trace: Trace) -> Model:
    nodes: list[Node] = []
    values: dict[Any, Operand] = {}
    graph = trace.graph.graph
    placeholders = graph.find_nodes(op="placeholder")
    named = dict(zip(trace.tensors, placeholders, strict=False))
    for name, node in named.items():
        values[node] = _constant(trace.tensors[name])
        values[node].name, values[node].state = "" if name in trace.unlisted else name, name in trace.trained
    inputs = {node: _like(node.meta["val"]) for node in placeholders[len(named) :]}
    values |= inputs
    for node in graph.nodes:
        if node.op == "get_attr":
            values[node] = _constant(getattr(trace.graph, node.target))
        elif node.target is operator.getitem:
            values[node] = values[node.args[0]][node.args[1]]
        elif node.op == "call_function":
            values[node] = _lower_call(node, values, nodes)
    outputs = [values[node] for node in graph.output_node().args[0]]
    results, gradients = outputs[: -len(trace.trained)], outputs[-len(trace.trained) :]
    weights = [values[named[name]] for name in trace.trained]
    model = Model({"forward": Method("forward", list(inputs.values()), [], nodes)})
    TrainingLayout.store(model, "forward", results, list(map(Parameter, trace.trained, gradients, weights)))
    return plan(model)


def _dtype(dtype: Any) -> DType:
    return np.dtype(str(dtype).removeprefix("torch."))


def _like(sample: Any) -> Operand:
    if isinstance(sample, list | tuple):
        return list(map(_like, sample))
    return None if sample is None else Tensor(_dtype(sample.dtype), tuple(sample.shape))


def _constant(tensor: Any) -> Tensor:
    raw = tensor.detach().clone(memory_format=torch.contiguous_format).reshape(-1).view(torch.uint8).numpy()
    return new_constant(raw.view(_dtype(tensor.dtype)).reshape(tensor.shape))


def _outline(name: str, type_: str) -> tuple[str, bool, bool]:
    """What tells overloads apart, from a type as PyTorch or the manifest spells it."""
    return name, "Tensor" in type_, "List" in type_ or "[]" in type_


def _find(schema: Any) -> Operator:
    """The operator of the manifest with the same arguments. A view is its copy, since no tensor changes in place."""
    base = schema.name.partition("::")[2]
    names = [f"aten::{_RENAMED.get(base, base)}{ending}" for ending in ("", "_copy")]
    wanted = [_outline(x.name, str(x.type)) for x in schema.arguments if x.name not in _IMPLIED]
    for op in RUNNABLE.values():
        taken = [_outline(x.name, x.type) for x in op.inputs if x.name not in _IMPLIED]
        if op.name.partition(".")[0] in names and taken == wanted and not op.is_primitive and base != "as_strided":
            return op
    raise UnsupportedError(f"the training step needs {schema.name}.{schema.overload_name}, which Pteron lacks")


def _arguments(node: Any, op: Operator, values: dict[Any, Operand]) -> dict[str, Operand]:
    schema = node.target._schema
    given = {x.name: x.default_value for x in schema.arguments if x.has_default_value()}
    given |= dict(zip((x.name for x in schema.arguments), node.args, strict=False)) | node.kwargs
    arguments = {}
    for argument in op.inputs:
        value = given.get(argument.name)
        if isinstance(value, torch.dtype):
            value = CODES[_dtype(value)]
        elif argument.name in _IMPLIED:
            continue
        elif "Tensor" in argument.type and isinstance(value, int | float | complex):
            dtype = torch.result_type(node.all_input_nodes[0].meta["val"], value)
            value = _constant(torch.tensor(value, dtype=dtype))
        else:
            value = torch.fx.node.map_arg(value, values.get)
        arguments[argument.name] = value
    return arguments


def _lower_call(node: Any, values: dict[Any, Operand], nodes: list[Node]) -> Operand:
    op = _find(node.target._schema)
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
