"""Recurrent layers, and windows over a stream."""

import numpy as np

from .arguments import Arguments, Type
from .promotion import FLOAT32, INT8
from .rules import rule


@rule("recurrent")
def _recurrent(a: Arguments) -> tuple[Type, Type]:
    is_integer, has_cell = "scaling" in a.operands, "cell" in a.operands
    x = a.tensor("input", 3, dtype=INT8 if is_integer else FLOAT32)
    steps, batch, inputs = x.shape
    units = a.tensor("hidden", 2, dtype=x.dtype).shape[1]
    channels = units * (4 if has_cell else 3)
    cell_dtype = np.dtype(np.int16) if is_integer else FLOAT32
    a.expect("hidden", shape=(batch, units))
    a.expect("cell", cell_dtype, (batch, units))
    is_packed = a.get("packing") or "layout" in a.operands
    for side, terms in ("input", inputs), ("hidden", units):
        a.expect(f"{side}_weight", x.dtype, None if is_packed else (channels, terms))
        a.expect(f"{side}_bias", x.dtype, (channels,))
    out = Type(x.dtype, (steps if a["all_outputs"] else 1, batch, units))
    return out, Type(cell_dtype, (steps if a.get("all_cells") else 1, batch, units))


@rule("pteron::shift_in_")
def _shift_in(a: Arguments) -> Type:
    window = a.tensor("self", least=1)
    dim = a.dim(window.rank)
    a.expect("src", window.dtype, window.resized(dim, a.tensor("src", window.rank).shape[dim]).shape)
    return window
