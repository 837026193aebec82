"""Compute now what does not depend on the inputs.

    t = permute_copy(weight, [1, 0])
    y = addmm(bias, x, t)               ->      y = addmm(bias, x, transposed_weight)

Dequantization stays, and so does any call whose result is much larger than its inputs: both would trade
a little time for a lot of flash. A host has memory to spare, so there `tables` folds such calls too, within a
budget: masks, position tables and the like. NumPy rounds otherwise than the kernels, so `exact` folds no float
arithmetic.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from ...dtypes import kind
from ...errors import Error
from ...ir.flow import casts_complex_to_real, is_pure
from ...ir.graph import Call, Operand, Tensor, Value, View, map_operand, reads, tensors_in, values_in, writes
from ...ir.operands import permutation
from ...ir.rewriter import Rewriter, constant_data, new_constant
from ...ir.verifier import verify_nodes
from ...reference.interpreter import check_result, results_of
from ..options import Options
from .pieces import is_worth_pieces, results_in_pieces

_SHAPE_QUERIES = ("aten::sym_size.int", "aten::sym_numel")
_GROWTH, _FREE_BYTES = 1.5, 1024
_TABLE_BYTES = 16 << 20  # for all the tables of a method. One may take half.


def run(graph: Rewriter, options: Options) -> None:
    _fold_all(graph, options, 0)


def tables(graph: Rewriter, options: Options) -> None:
    if options.processor.has_caches and options.ram is None:
        _fold_all(graph, options, _TABLE_BYTES)


def _fold_all(graph: Rewriter, options: Options, budget: int) -> None:
    """A call whose result is much larger than its inputs is folded only until the constants have grown by `budget`."""
    growth = 0
    for node in graph.walk():
        if isinstance(node, View) and constant_data(node.source) is not None:
            if graph.storage(node.source).writes:
                continue
            graph.replace(node)
            data = node.result.over(node.source.to_bytes()[node.offset :])
            graph.substitute(node.result, _as_constant(node.result, data))
        elif isinstance(node, Call) and fold(graph, node, options, min(budget - growth, budget // 2)):
            growth += sum(x.nbytes for x in tensors_in(writes(node)))
            growth -= sum(x.nbytes for x in set(tensors_in(reads(node))) if not graph.is_used(x))


def fold(graph: Rewriter, call: Call, options: Options, spare_bytes: int = 0) -> bool:
    """One call, if it can be."""
    results = _evaluate(call) if _is_foldable(graph, call, options, spare_bytes) else []
    if results:
        graph.replace(call)
    for value, result in results:
        _substitute(graph, value, result)
    return bool(results)


def _substitute(graph: Rewriter, value: Value, constant: Operand) -> None:
    """A symbol or a dynamic size may have hidden from the verifier that its users are not valid."""
    users = list(graph.users[value])
    graph.substitute(value, constant)
    if not isinstance(value, Tensor) or value.dynamic:
        verify_nodes(graph.method.name, users)


def _is_foldable(graph: Rewriter, call: Call, options: Options, spare_bytes: int) -> bool:
    sources, results = reads(call), writes(call)
    if call.op in _SHAPE_QUERIES:
        is_known = sources == [call["self"]] and not call["self"].dynamic and not graph.is_rebound(call["self"])
    else:
        is_known = all(constant_data(value) is not None for value in sources)
    if not is_known or not is_pure(call) or call.has("dequantizes") or casts_complex_to_real(call):
        return False
    has_floats = any(kind(x.dtype) in ("floating", "complex") for x in tensors_in(call.args))
    if options.exact and has_floats and not call.has("moves") and call.op not in _SHAPE_QUERIES:
        return False
    source_bytes, result_bytes = (sum(x.nbytes for x in tensors_in(each)) for each in (sources, results))
    is_small = result_bytes <= max(_GROWTH * source_bytes + _FREE_BYTES, spare_bytes)
    return is_small and all(map(graph.is_temporary, results))


def _evaluate(call: Call) -> list[tuple[Value, Operand]]:
    """Each result with its constant. There are none if the reference refuses: the error is then raised at run time."""
    outputs = call.operator.outputs
    count = len(call.args) - len(outputs)
    pairs: list[tuple[Value, Operand]] = []
    try:
        if call.op == "aten::permute_copy.out" and (dims := permutation(call)):
            results = [call["self"].data.transpose(dims)]  # no copy: most weights are packed from here
        elif is_worth_pieces(call):
            results = results_in_pieces(call)
        else:
            results = results_of(call, map_operand(call.args[:count], _known))
        for argument, target, result in zip(outputs, call.args[count:], results, strict=True):
            items = [] if target is None else result if isinstance(target, list) else [result]
            for value, item in zip(values_in(target), items, strict=True):
                if isinstance(value, Tensor):
                    check_result(value, item, argument.name)
                pairs.append((value, _as_constant(value, item) if isinstance(value, Tensor) else item))
    except (Error, ValueError, OverflowError, MemoryError):
        return []
    return pairs


def _as_constant(tensor: Tensor, data: Any) -> Tensor:
    return replace(new_constant(data, tensor.order), quantization=tensor.quantization)


def _known(value: Value) -> Any:
    """A constant's data, or for a question about a shape, any array of that shape."""
    assert isinstance(value, Tensor)
    data = constant_data(value)
    return np.broadcast_to(np.zeros((), value.dtype), value.shape) if data is None else data
