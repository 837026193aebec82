"""Which calls of a method could be the first to fail, for the sizes or the values of their inputs."""

import itertools
import math
from collections import defaultdict
from collections.abc import Collection, Hashable, Mapping

from ..dtypes import kind
from ..errors import ArgumentError
from .flow import may_fail
from .graph import Call, Operand, Symbol, Tensor, tensors_in, values_in
from .inference import Known, Size, Type, infer
from .operands import number_of
from .rewriter import Rewriter, constant_data
from .sizes import Dim, Unknown, as_size

_UNRELATED = (1009, 1013, 1019, 1021)  # sizes that are equal, or divide each other, only where they must

_Limits = list[tuple[Tensor, range]]  # each index of a call, and the values that it may hold


def uncertain_positions(graph: Rewriter, nonzero: Collection[Unknown] = ()) -> list[int]:
    """In order, for runs in which these sizes are not 0. What an earlier call of its block accepted, a call accepts."""
    seen: set[Hashable] = set()
    passed: dict[Hashable, list[tuple[int, range]]] = defaultdict(list)
    positions = []
    for call in filter(may_fail, graph.calls()):
        at, limits = graph.position[call], _index_limits(call)
        signature = graph.block(at), call.op, _signature(graph, call.args)
        fits = signature in seen or _takes_any_sizes(call, graph.shapes.known, nonzero)
        in_range = limits and all(_holds(graph, passed[_key(graph, x)], x, allowed, at) for x, allowed in limits)
        takes_any_values = not (call.has("may_fail") or call.has("data_dependent")) or _is_safe_division(graph, call)
        if not (fits and (takes_any_values or in_range)):
            positions.append(at)
        seen.add(signature)
        for index, allowed in limits:
            passed[_key(graph, index)].append((at, allowed))
    return positions


def _signature(graph: Rewriter, operand: Operand) -> Hashable:
    """All that a call's checks of sizes depend on."""
    if isinstance(operand, list):
        return tuple(_signature(graph, item) for item in operand)
    if isinstance(operand, Tensor):
        return operand.layout, graph.shapes(operand)
    if isinstance(operand, Symbol):
        return graph.shapes.known.sizes.get(operand, operand if graph.is_temporary(operand) else object())
    return repr(operand)


def _takes_any_sizes(call: Call, known: Known, nonzero: Collection[Unknown]) -> bool:
    """Try the rule with each unknown size at both its limits, and with sizes that have nothing in common."""
    if call.operator.is_primitive and not call.has("view") and not call.operator.updated:
        return call.is_fixed or not tensors_in(call.inputs)
    symbols = [value for value in values_in(call.inputs) if isinstance(value, Symbol)]
    if not all(symbol in known.sizes for symbol in symbols):
        return False
    used = Known({x: known.shape(x) for x in tensors_in(call.inputs)}, {each: known.sizes[each] for each in symbols})
    sizes = [*itertools.chain(*used.shapes.values()), *used.sizes.values()]
    unknowns = list(dict.fromkeys(each for size in sizes for each in as_size(size).unknowns))
    if len(unknowns) > len(_UNRELATED):
        return False
    corners = itertools.product(*((int(each in nonzero), each.bound) for each in unknowns))
    has_room = all(_fits(call, used, dict(zip(unknowns, corner, strict=True)), True) for corner in corners)
    return has_room and _fits(call, used, dict(zip(unknowns, _UNRELATED, strict=False)), False)


def _fits(call: Call, used: Known, values: Mapping[Unknown, int], needs_room: bool) -> bool:
    def number(size: Dim) -> int:
        return size.factor * math.prod(values[each] for each in size.unknowns) if isinstance(size, Size) else size

    shapes = {tensor: tuple(map(number, shape)) for tensor, shape in used.shapes.items()}
    try:
        results = infer(call, Known(dict(shapes), {symbol: number(size) for symbol, size in used.sizes.items()}))
    except ArgumentError:
        return False
    types = [each for result in results for each in (result if isinstance(result, list) else [result])]
    outputs = [x for out in call.args[len(call.inputs) :] for x in (out if isinstance(out, list) else [out])]
    return len(types) == len(outputs) and all(
        _holds_result(out, result, needs_room) for out, result in zip(outputs, types, strict=True) if out
    )


def _holds_result(out: Tensor, result: object, needs_room: bool) -> bool:
    if not isinstance(result, Type) or not out.dynamic:
        return isinstance(result, Type) and result.shape == out.shape
    return not needs_room or as_size(result.count).bound <= math.prod(out.shape)


def _key(graph: Rewriter, index: Tensor) -> Hashable:
    """The same for all static views of the same numbers."""
    return index if index.dynamic else (graph.root(index), index.dtype, index.nbytes)


def _holds(graph: Rewriter, passed: list[tuple[int, range]], index: Tensor, allowed: range, at: int) -> bool:
    if (data := constant_data(index)) is not None:
        return bool(((allowed.start <= data) & (data < allowed.stop)).all())
    return any(
        allowed.start <= known.start
        and known.stop <= allowed.stop
        and graph.block(earlier) == graph.block(at)
        and not graph.changes(index, earlier - 1, at)
        for earlier, known in passed
    )


def _index_limits(call: Call) -> _Limits:
    """There are none for a call that may fail for its values in some other way."""
    if call.op == "pteron::cached_attention.out" and call["positions"]:
        length = call["key_cache"].shape[call["dims"][3]]
        return [(call["positions"], range(-length, length))]
    table, indices = call.args[0], call.named.get("indices")
    if not isinstance(table, Tensor) or table.dynamic or not table.shape or not call.is_fixed:
        return []
    if call.op == "aten::embedding.out":
        return [(call["indices"], range(table.shape[0]))]
    if call.op == "aten::index_select.out":
        return [(call["index"], range(table.shape[call["dim"]]))]
    if not isinstance(indices, list) or any(mask.dtype.itemsize == 1 for mask in tensors_in(indices)):
        return []
    return [(index, range(-size, size)) for index, size in zip(indices, table.shape, strict=False) if index]


def _is_safe_division(graph: Rewriter, call: Call) -> bool:
    if call.operator.family != "arithmetic":
        return False
    return kind(call.result.dtype) == "floating" or abs(number_of(graph, call["other"]) or 0) >= 1
