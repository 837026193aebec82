"""What the passes that make and extend fused float32 layers share."""

import math
from typing import Any

import numpy as np

from ..dtypes import Array
from ..formats.panels import LAYOUT, SLACK, pack
from ..ir.graph import Call, Node, Operand, Tensor, tensors_in, values_in
from ..ir.rewriter import constant_data, new_constant
from ..manifest import OPERATORS
from .options import Options

LINEAR, CONVOLUTION = "pteron::fused_linear.out", "pteron::fused_convolution.out"
CHAINED = "pteron::chained_convolution.out"
BANDED, WINOGRAD = "pteron::banded_convolution.out", "pteron::winograd_convolution.out"
MAX_POOL, AVG_POOL = "pteron::fused_max_pool.out", "pteron::fused_avg_pool.out"

_TILE_WIDTHS = {"avx512": 64, "avx2": 16, "neon": 16}
_LANES = {"avx512": 16, "avx2": 8, "neon": 4}
_NARROW_TILE, _ONE_ROW_TILE = 8, 64


def is_float32(*operands: Operand) -> bool:
    return all(isinstance(operand, Tensor) and operand.dtype == np.float32 for operand in operands)


def lanes(options: Options) -> int:
    """The floats in a vector of a host. It is 0 for a microcontroller, where a short vector loses little."""
    return _LANES.get(options.isa, 1) if options.hosted else 0


def panel_width(options: Options, rows: int) -> int:
    """The width of the target's tiles, for a layer with so many rows or pixels."""
    return _ONE_ROW_TILE if options.hosted and rows == 1 else _TILE_WIDTHS.get(options.isa, _NARROW_TILE)


def packed_arguments(matrices: Array, panel: int) -> dict[str, Any]:
    """The arguments that give a layer the weights [group, term, output channel]."""
    features = matrices.shape[0] * matrices.shape[2]
    return {"weight": new_constant(pack(matrices, panel)), "features": features, "layout": LAYOUT, "panel": panel}


def weight_groups(layer: Call) -> int:
    """The groups of a layer's packed weights. A depthwise layer has one."""
    is_grouped = layer.op != LINEAR and not layer["groups"] == layer["features"] == layer["input"].shape[1]
    return int(layer["groups"]) if is_grouped else 1


def per_axis(items: list[Operand], axes: int) -> list[int]:
    """A list of one number, or of one for each axis, with one for each. Any other gives an empty list."""
    is_valid = len(items) in (1, axes) and all(isinstance(item, int) and 0 <= item < 2**31 for item in items)
    return list(items) * (axes // len(items)) if is_valid else []


def output_sizes(
    image: Tensor, kernel: list[int], stride: list[int], padding: list[int], dilation: list[int]
) -> list[int]:
    """How many windows fit along each axis, or an empty list if the arguments are not valid."""
    if not padding or not all(items and min(items) > 0 for items in (kernel, stride, dilation)):
        return []
    padded = [size + sum(padding[2 * axis : 2 * axis + 2]) for axis, size in enumerate(image.shape[2:])]
    return [(size - (k - 1) * d - 1) // s + 1 for size, k, s, d in zip(padded, kernel, stride, dilation, strict=True)]


def per_channel(operand: Operand, like: Tensor, dim: int) -> Array | None:
    """A number or a constant that broadcasts to `like` and varies only along `dim`, as a value for each channel."""
    data = np.asarray(operand) if isinstance(operand, int | float) else constant_data(operand)
    if data is None or data.ndim > len(like.shape) or data.dtype.kind not in "fiu":
        return None
    shape = (1,) * (len(like.shape) - data.ndim) + data.shape
    if shape[dim] != data.size or data.size not in (1, like.shape[dim]):
        return None
    return np.broadcast_to(data.reshape(-1), like.shape[dim]).astype(np.float32)


def is_malformed(node: Node) -> bool:
    """Whether it is a fused layer from a file, with arguments that do not fit together. Passes assume that they do."""
    if not isinstance(node, Call) or node.op not in (LINEAR, CONVOLUTION, MAX_POOL, AVG_POOL):
        return False
    given = dict(zip((argument.name for argument in OPERATORS[node.op].arguments), node.args, strict=True))
    x, y = given["input"], given["out"]
    if len(list(values_in(node.args))) != len(tensors_in(node.args)) or not is_float32(*tensors_in(node.args)):
        return True
    features, groups = given.get("features", y.shape[1] if len(y.shape) > 1 else 0), given.get("groups", 1)
    if node.op == LINEAR:
        shape, terms = (*x.shape[:-1], features), x.shape[-1] if x.shape else 0
    else:
        axes, kernel = len(x.shape) - 2, given["kernel_size"]
        windows = kernel, given["stride"], given["padding"], given.get("dilation", [1] * axes)
        if axes not in (1, 2) or list(map(len, windows)) != [axes, axes, 2 * axes, axes] or min(given["padding"]) < 0:
            return True
        if groups < 1 or x.shape[1] % groups or features % groups:
            return True
        shape, terms = (x.shape[0], features, *output_sizes(x, *windows)), x.shape[1] // groups * math.prod(kernel)
    if y.shape != shape or terms * features < 1:
        return True
    if "weight" not in given:
        return False
    shapes = {"weight": (terms * features + SLACK,), "bias": (features,), "residual": shape}
    fits = all(given[name] is None or given[name].shape == wanted for name, wanted in shapes.items())
    return not (fits and given["layout"] == LAYOUT and 0 < given["panel"] < 2**31)
