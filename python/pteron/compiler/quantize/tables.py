"""Replace any elementwise function of one quantized tensor by a table.

a = dequantize(x)
b = mul(a, sigmoid(a))      ->      y = quantized_activation(x, table)
y = quantize(b)

For an int8 input the table has all 256 values. For int16 it is interpolated, if that comes close to the function.
"""

from typing import Any

import numpy as np

from ...dtypes import Array
from ...errors import Error
from ...ir.flow import is_pure
from ...ir.graph import Call, Operand, Tensor, Value, map_operand
from ...ir.quantization import Quantization
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant
from ...reference.interpreter import results_of
from ..options import Options
from .conversions import (
    DEQUANTIZE,
    DIVIDING_QUANTIZER,
    INT8,
    INT16,
    QUANTIZE,
    limits_of,
    output_levels,
    stock_call,
    type_of,
)
from .interpolation import fitted, smallest_table

TABLE = "cortex_m::quantized_activation.out"
LEVELS = np.arange(-128, 128).astype(np.int8)

_ON_INT8 = (TABLE, *(f"cortex_m::{name}.out" for name in ("minimum", "maximum", "quantized_add", "quantized_mul")))
_MOST_CALLS = 32
_INT8_SLACK = 16  # an int8 result may have so many times the error of an int16 one, in 256ths of its steps


class _NotATable(Exception):
    pass


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(QUANTIZE, DIVIDING_QUANTIZER, *_ON_INT8):
        function = _Function(graph, call)
        try:
            table = function.result_of(call)
        except (_NotATable, Error):
            continue
        x, y = function.source, call["out"]
        if x is None or x.shape != y.shape:
            continue
        if x.dtype == y.dtype == INT8:
            graph.replace(call, new_call(TABLE, x, new_constant(table), out=y))
        elif call.op == QUANTIZE and (entries := _int16_table(x, function.values(call["input"], call), y)) is not None:
            graph.replace(call, new_call("pteron::int16_table.out", x, new_constant(entries), out=y))


def _int16_table(x: Tensor, reals: Array, y: Tensor) -> Array | None:
    """For an int8 result, the entries are in 256ths of its levels."""
    result = type_of(y)
    if y.dtype == INT8:
        result = Quantization(result.scale / 256, *(256 * level for level in output_levels(y)))
    exact = result.levels(reals)
    if x.dtype == INT8:
        return fitted(exact, 256, result)
    is_possible = (type_of(x).low <= _all_levels(x)) & (_all_levels(x) <= type_of(x).high)
    return smallest_table(exact, is_possible, result, _INT8_SLACK if y.dtype == INT8 else 1)


def _all_levels(x: Tensor) -> Array:
    low, high = limits_of(x.dtype)
    return np.arange(low, high + 1).astype(x.dtype)


class _Function:
    """Evaluates calls on every level of the one quantized tensor that they depend on."""

    def __init__(self, graph: Rewriter, last: Call) -> None:
        self.graph, self.last = graph, last
        self.source: Tensor | None = None
        self._results: dict[Call, Any] = {}

    def result_of(self, call: Call) -> Any:
        if call not in self._results:
            if len(self._results) > _MOST_CALLS or not self.graph.can_delay(call, self.last):
                raise _NotATable
            self._results[call] = None
            runnable = stock_call(call) if call.op in (QUANTIZE, DEQUANTIZE) else call
            inputs = [self.values(operand, call) for operand in runnable.inputs]
            self._results[call] = results_of(runnable, inputs)[0]
        if self._results[call] is None or self._results[call].dtype != call.args[-1].dtype:
            raise _NotATable
        return self._results[call]

    def values(self, operand: Operand, user: Call) -> Any:
        if not isinstance(operand, Value):
            return map_operand(operand, self._refuse)
        if not isinstance(operand, Tensor):
            raise _NotATable
        if (data := constant_data(operand)) is not None:
            if user.op == TABLE and operand is user["lut"]:
                return data
            if data.size == 0 or (data != data.flat[0]).any() or (data.size > 1 and user.args[-1].dynamic):
                raise _NotATable
            if any(a not in (1, b) for a, b in zip(data.shape[::-1], user.args[-1].shape[::-1], strict=False)):
                raise _NotATable
            return np.full((1,) * min(data.ndim, 1), data.flat[0])
        if operand.dtype == INT8 or (operand.dtype == INT16 and user.op == DEQUANTIZE):
            earlier = self.graph.feeder(user, operand, TABLE)
            return self.result_of(earlier) if earlier else self._levels(operand)
        call = self.graph.producer(operand)
        if call is None or not is_elementwise(call):
            raise _NotATable
        return self.result_of(call)

    def _levels(self, tensor: Tensor) -> Any:
        if self.source not in (None, tensor):
            raise _NotATable
        self.source = tensor
        return _all_levels(tensor)

    def _refuse(self, value: Value) -> Operand:
        raise _NotATable


def is_elementwise(call: Call) -> bool:
    """Whether its one result is a function of each element alone."""
    is_conversion = call.op == DEQUANTIZE and call["input"].quantization.axis is None
    return is_conversion or (call.has("elementwise") and is_pure(call) and len(call.operator.outputs) == 1)
