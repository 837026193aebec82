"""An expression of elementwise steps, each of which means what its ATen operator does."""

from collections.abc import Sequence

import numpy as np

from ...dtypes import BFLOAT16, Array, DType
from ...ir.expressions import STORED_DTYPES, Step, decode
from ...manifest import OPERATORS
from ..checks import broadcast_shape
from ..promotion import FLOAT32, cast
from ..registry import evaluate, reference, require

_CASTS = {"to_float": FLOAT32, "to_float16": np.dtype(np.float16), "to_bfloat16": BFLOAT16}
_OVERLOADS = {
    **{name: f"aten::{name}.Tensor_out" for name in ("eq", "ne", "lt", "le")},
    "pow": "aten::pow.Tensor_Tensor_out",
    "where": "aten::where.self_out",
}


@reference("pteron::fused_elementwise.out")
def fused_elementwise(
    inputs: list[Array], steps: Sequence[int], numbers: Sequence[float] | None, *, dtype: DType | None
) -> Array:
    decoded = decode([x.dtype for x in inputs], steps, numbers)
    shape: tuple[int, ...] = ()
    for x in inputs:
        shape = broadcast_shape(so_far=np.broadcast_to(False, shape), inputs=x)
    dtype = dtype or FLOAT32
    require(dtype in STORED_DTYPES, "out", "must be bool, float16, bfloat16 or float32")
    values = [x if x.dtype == bool else cast(x, FLOAT32) for x in inputs]
    for step in decoded:
        values.append(_apply(step, [values[operand] for operand in step.operands]))
    return cast(np.broadcast_to(values[-1], shape), dtype).copy()


def _apply(step: Step, operands: list[Array]) -> Array:
    numbers = [float(np.float32(number)) for number in step.numbers]
    if step.function == "number":
        return np.asarray(numbers[0], FLOAT32)
    if step.function in _CASTS:
        return cast(cast(operands[0], _CASTS[step.function]), FLOAT32)
    name, arguments = ("gelu", ["tanh"]) if step.function == "gelu_tanh" else (step.function, numbers)
    operator = OPERATORS[_OVERLOADS.get(name, f"aten::{name}.out")]
    result: Array = evaluate(operator.name, operator.bind([*operands, *arguments], {}))[0]
    return result
