"""Put a blob's calls where its delegate call was, joined to that call's arguments."""

import math
from dataclasses import replace

from ...errors import UnsupportedError
from ...ir.graph import Call, DelegateCall, Method, Node, Operand, Tensor, Value, map_operand, writes
from .. import XNNPACK, instructions
from ..frames import NHWC, Axes, Held
from ..reader import NamedData
from ..tables import check, pick, within
from . import blob, elementwise, images, moves, products
from .blob import INPUT, OUTPUT, Blob, node_kind
from .emitter import Emitter

_RULES = elementwise.RULES | images.RULES | moves.RULES | products.RULES


def expand_delegates(method: Method, named: NamedData) -> bool:
    """Put ordinary operators where the method calls XNNPACK, and say whether it did. It then needs a new plan."""
    nodes: list[Node] = []
    numbers = {node: number for number, node in enumerate(instructions(method))}
    for node in method.nodes:
        if isinstance(node, DelegateCall) and node.backend == XNNPACK:
            with within(f"{method.name}: instruction {numbers[node]}, an XNNPACK delegate"):
                nodes += _calls(node, Blob(node.blob, named))
        else:
            nodes.append(node)
    is_changed = nodes != method.nodes
    method.nodes = nodes
    return is_changed


def _calls(call: DelegateCall, source: Blob) -> list[Call]:
    emit = Emitter(source.values)
    outputs = {value.argument: id_ for id_, value in source.values.items() if value.role == OUTPUT}
    check(outputs and max(outputs) < len(call.args), f"it writes arguments {sorted(outputs)} of {len(call.args)}")
    inputs = call.args[: min(outputs)]
    for position in range(len(inputs), len(call.args)):
        check(position in outputs, f"it never writes argument {position}: export it again with no partitioner")
    for id_, value in source.values.items():
        if value.role == INPUT:
            emit.store(id_, _input(pick(inputs, value.argument, "input"), value))
    for number, node in enumerate(source.nodes):
        with within(f"node {number}"):
            kind = node_kind(node)
        with within(f"node {number} ({kind})"):
            rule, content, bounds = _RULES[kind], node.content, node.bounds
            if unknown := content.flags & ~rule.flags:
                raise UnsupportedError(f"it has the flags {unknown:#x}, which are not supported")
            result = rule.result(emit, content)
            emit.store(content.output, emit.clamped(result, bounds.low, bounds.high) if bounds else result)

    renamed: dict[Value, Operand] = {}
    for position, id_ in outputs.items():
        with within(f"argument {position}"):
            _write_output(emit, id_, call.args[position], renamed)
    calls = [node for node in emit.nodes if isinstance(node, Call)]
    return [replace(x, args=map_operand(x.args, lambda v: renamed.get(v, v)), trace=call.trace) for x in calls]


def _axes(tensor: Tensor, value: blob.Value) -> Axes:
    """XNNPACK sees a tensor in memory order. Dimensions of size 1 leave a choice, which the declared sizes settle."""

    def lies(axes: Axes) -> list[int]:
        return [dim for dim in axes if tensor.shape[dim] != 1]

    choices = [tuple(range(len(tensor.shape))), tensor.order, *[NHWC] * (len(tensor.shape) == 4)]
    alike = [axes for axes in choices if lies(axes) == lies(tensor.order)]
    return max(
        alike,
        key=lambda axes: sum(
            (tensor.shape[dim] == 1) == (size == 1) for dim, size in zip(axes, value.shape, strict=False)
        ),
    )


def _input(tensor: Operand, value: blob.Value) -> Held:
    check(isinstance(tensor, Tensor), f"argument {value.argument} is no tensor")
    check(tensor.dtype == value.dtype, f"argument {value.argument} is {tensor.dtype}, but must be {value.dtype}")
    return Held(tensor, axes := _axes(tensor, value), value.quantization, axes == NHWC)


def _write_output(emit: Emitter, id_: int, target: Operand, renamed: dict[Value, Operand]) -> None:
    """The call that makes the value writes the target itself, if it can."""
    check(isinstance(target, Tensor) and not target.constant, "it is no tensor that can be written")
    x, value = emit[id_], emit.declared(id_)
    is_index = x.tensor.dtype != value.dtype
    check(target.dtype == x.tensor.dtype or is_index, f"it is {target.dtype}, but comes out as {x.tensor.dtype}")
    has_rank = len(x.axes) == len(target.shape)
    result = emit.arranged(x, _axes(target, value) if has_rank else tuple(range(len(x.axes)))).tensor
    is_static = not (result.dynamic or target.dynamic)
    fits = (has_rank and not is_static) or math.prod(result.shape) == math.prod(target.shape)
    check(fits, f"it is {list(target.shape)}, but comes out as {list(result.shape)}")
    result = emit.cast(result, target.dtype)
    is_new = result not in renamed and any(result in writes(each) for each in reversed(emit.nodes))
    if is_new and result.shape == target.shape and not (target.state or (target.dynamic and not result.dynamic)):
        renamed[result] = target
    elif has_rank and not is_static:
        emit.apply("clone.out", result, out=target)
    else:
        emit.apply("view_copy.out", result, target.shape, out=target)
