"""Gradients of the LSTM and the GRU."""

from .....ir.graph import Call, Operand, Tensor
from ....layers import RECURRENT_PRIMALS
from ..backward import Backward
from ..registry import Gradients, gradient


@gradient("pteron::gru")
def _gru(b: Backward, call: Call, g: Tensor) -> Gradients:
    return _recurrent(b, call, "pteron::gru_backward.out", grad_out=g)


@gradient("pteron::lstm", outputs=2)
def _lstm(b: Backward, call: Call, g: Tensor | None, of_cells: Tensor | None) -> Gradients:
    g = g or b.call("aten::full.out", [1, *b.shape(call["hidden"])], 0, dtype=call.result.dtype)
    return _recurrent(b, call, "pteron::lstm_backward.out", grad_out=g, grad_cells=of_cells)


def _recurrent(b: Backward, call: Call, op: str, **incoming: Operand) -> Gradients:
    """It needs the state after each step. A call that keeps only the last one runs again."""
    primals = [name for name in RECURRENT_PRIMALS if name in call.named]
    kept = {name: True for name in call.named if name.startswith("all_")}
    if not all(call[name] for name in kept):
        b.call_like(call, **kept, **{output.name: None for output in call.operator.outputs})
        call = b.nodes[-1]  # type: ignore[assignment]
    saved = {name: call[name] for name in (*primals, "cells", "cell_clip", "reverse") if name in call.named}
    results = b.call(op, **incoming, **saved, outputs=call.result, output_mask=b.mask(call, *primals))
    return dict(zip(primals, results, strict=True))
