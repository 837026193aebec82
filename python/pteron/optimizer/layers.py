"""What the passes that make and extend fused float32 layers share."""

from typing import Any

import numpy as np

from ..dtypes import Array
from ..graph import Operand, Tensor
from ..panels import LAYOUT, pack
from .options import Options
from .rewriter import constant_data, new_constant

LINEAR, CONVOLUTION = "pteron::fused_linear.out", "pteron::fused_convolution.out"
MAX_POOL, AVG_POOL = "pteron::fused_max_pool.out", "pteron::fused_avg_pool.out"

_TILE_WIDTHS = {"avx512": 64, "avx2": 16, "neon": 16}
_NARROW_TILE, _ONE_ROW_TILE = 8, 64


def is_float32(*operands: Operand) -> bool:
    return all(isinstance(operand, Tensor) and operand.dtype == np.float32 for operand in operands)


def panel_width(options: Options, rows: int) -> int:
    """The width of the target's tiles, for a layer with so many rows or pixels."""
    return _ONE_ROW_TILE if options.hosted and rows == 1 else _TILE_WIDTHS.get(options.isa, _NARROW_TILE)


def packed_arguments(matrices: Array, panel: int) -> dict[str, Any]:
    """The arguments that give a layer the weights [group, term, output channel]."""
    features = matrices.shape[0] * matrices.shape[2]
    return {"weight": new_constant(pack(matrices, panel)), "features": features, "layout": LAYOUT, "panel": panel}


def per_channel(operand: Operand, like: Tensor, dim: int) -> Array | None:
    """A number or a constant that broadcasts to `like` and varies only along `dim`, as a value for each channel."""
    data = np.asarray(operand) if isinstance(operand, int | float) else constant_data(operand)
    if data is None or data.ndim > len(like.shape) or data.dtype.kind not in "fiu":
        return None
    shape = (1,) * (len(like.shape) - data.ndim) + data.shape
    if shape[dim] != data.size or data.size not in (1, like.shape[dim]):
        return None
    return np.broadcast_to(data.reshape(-1), like.shape[dim]).astype(np.float32)
