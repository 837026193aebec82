"""The gradient through a table is a second table, of its slopes, which reads the same integers."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .....dtypes import Array
from .....ir.graph import Call, Tensor
from ....quantize.conversions import INT8, INT16, limits_of
from ....quantize.tables import TABLE
from ..backward import Backward
from ..registry import Gradients, gradient
from ..terms import Term
from .reals import dequantize
from .scales import scale_of

INT16_TABLE = "pteron::int16_table.out"

_REACH = 3  # the entries of an int8 table are rounded, so a slope is fitted to so many on either side


def _fitted_slopes(entries: Array, reach: int) -> Array:
    """For each entry, by least squares."""
    places = np.arange(-reach, reach + 1)
    extended = np.pad(entries.astype(np.float64), reach, "reflect", reflect_type="odd")
    return np.asarray(sliding_window_view(extended, len(places)) @ places / (places @ places))


@gradient(TABLE, INT16_TABLE)
def _table(b: Backward, call: Call, g: Tensor) -> Gradients:
    x, table, y = call["input"], call.args[1], call.result
    if not table.constant:
        return {}
    if call.op == TABLE:
        slopes, dtype = _fitted_slopes(table.data, _REACH), INT8
    else:
        levels_apart = 256**x.dtype.itemsize / (len(table.data) - 1)
        slopes, dtype = _fitted_slopes(table.data, 1) / levels_apart / (256 if y.dtype == INT8 else 1), INT16
    step = float(np.abs(slopes).max()) / limits_of(dtype)[1] or 1.0
    levels = Tensor(dtype, x.shape, x.order, x.dynamic)
    b.call(call.op, x, b.constant(np.rint(slopes / step), dtype), out=levels)
    return {"input": Term(b, g) * dequantize(b, levels, 0, step * scale_of(y) / scale_of(x))}
