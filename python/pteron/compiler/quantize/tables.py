"""Replace any elementwise function of one int8 tensor by a table of its 256 values.

a = dequantize(x)
b = mul(a, sigmoid(a))      ->      y = quantized_activation(x, table)
y = quantize(b)
"""

from typing import Any

import numpy as np

from ...errors import Error
from ...ir.flow import is_pure
from ...ir.graph import Call, Operand, Tensor, Value, map_operand
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant
from ...reference.interpreter import results_of
from ..options import Options
from .conversions import DEQUANTIZE, INT8, QUANTIZE, stock_call

TABLE = "cortex_m::quantized_activation.out"
LEVELS = np.arange(-128, 128).astype(np.int8)

_ON_INT8 = (TABLE, *(f"cortex_m::{name}.out" for name in ("minimum", "maximum", "quantized_add", "quantized_mul")))
_MOST_CALLS = 32


class _NotATable(Exception):
    pass


def run(graph: Rewriter, options: Options) -> None:
    for call in graph.calls(QUANTIZE, *_ON_INT8):
        function = _Function(graph, call)
        try:
            table = function.result_of(call)
        except (_NotATable, Error):
            continue
        if function.source is not None and function.source.shape == call["out"].shape:
            graph.replace(call, new_call(TABLE, function.source, new_constant(table), out=call["out"]))


class _Function:
    """Evaluates calls on every level of the one int8 tensor that they depend on."""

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
            inputs = [self._values(operand, call) for operand in runnable.inputs]
            self._results[call] = results_of(runnable, inputs)[0]
        if self._results[call] is None or self._results[call].dtype != call.args[-1].dtype:
            raise _NotATable
        return self._results[call]

    def _values(self, operand: Operand, user: Call) -> Any:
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
        if operand.dtype == INT8:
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
        return LEVELS

    def _refuse(self, value: Value) -> Operand:
        raise _NotATable


def is_elementwise(call: Call) -> bool:
    """Whether its one result is a function of each element alone."""
    is_conversion = call.op == DEQUANTIZE and call["input"].quantization.axis is None
    return is_conversion or (call.has("elementwise") and is_pure(call) and len(call.operator.outputs) == 1)
