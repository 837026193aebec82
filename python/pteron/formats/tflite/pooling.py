"""Average, maximum and L2 pooling. Padding counts for nothing in any.

SAME may pad an axis by one pixel more at its end, and ATen pads both ends alike. With a stride, `ceil_mode` makes up
for that. With none, the pooling pads both ends by the larger amount, and its first output is dropped.
"""

from collections.abc import Callable
from functools import partial

from ...ir.graph import Operand, Tensor
from ..frames import NHWC, Held, image
from ..tables import check
from .emitter import INT8, Emitter, Operation, Rule, output_levels, type_of
from .rounding import multiplier_of
from .windows import windows_for

# Of the image, its kernel size, stride and padding, and `ceil_mode`.
Pool = Callable[[Emitter, Operation, Tensor, list[Operand], bool], Tensor]


def _pooled(on_floats: Pool, on_levels: Pool | None, emit: Emitter, op: Operation) -> Held:
    check(len(op[0].axes) == 4, "its input must have 4 dimensions")
    windows = windows_for(op.options, op[0].shape[1:3], (op.options.height, op.options.width))
    padding = [window.after if window.stride == 1 else window.before for window in windows]
    rounds_up = any(window.after > side for window, side in zip(windows, padding, strict=True))
    geometry = [[window.kernel for window in windows], [window.stride for window in windows], padding]
    pool = on_levels if on_levels and op.is_integer(0) else on_floats
    y = pool(emit, op, (emit.floats if pool is on_floats else emit.stored)(op[0], NHWC), geometry, rounds_up)
    for dim, (window, side) in enumerate(zip(windows, padding, strict=True), 2):
        if side > window.before:
            y = emit.apply("slice_copy.Tensor_out", y, dim, 1)
    return emit.clamped(image(y), *op.bounds) if pool is on_floats else image(y)


def _average(emit: Emitter, op: Operation, x: Tensor, geometry: list[Operand], rounds_up: bool) -> Tensor:
    return emit.apply("avg_pool2d.out", x, *geometry, rounds_up, False)


def _root_mean_square(emit: Emitter, op: Operation, x: Tensor, geometry: list[Operand], rounds_up: bool) -> Tensor:
    return emit.apply("sqrt.out", _average(emit, op, emit.apply("mul.out", x, x), geometry, rounds_up))


def _maximum(emit: Emitter, op: Operation, x: Tensor, geometry: list[Operand], rounds_up: bool) -> Tensor:
    y: Tensor = emit.call("aten::max_pool2d_with_indices.out", x, *geometry, [1, 1], rounds_up, order=NHWC)[0]
    return y


def _average_level(emit: Emitter, op: Operation, x: Tensor, geometry: list[Operand], rounds_up: bool) -> Tensor:
    _, low, high = output_levels(type_of(op.result), op.bounds)
    if x.dtype == INT8:
        scratch = emit.constant([], "uint8")
        y = emit.apply("cortex_m::quantized_avg_pool2d.out", x, *geometry, rounds_up, 0, *multiplier_of(1), scratch)
        return emit.held_within(y, low, high)
    scaling = 0, *multiplier_of(1), [0, low, high]
    return emit.apply("pteron::int16_avg_pool2d.out", x, *geometry, rounds_up, False, None, *scaling)


def _highest_level(emit: Emitter, op: Operation, x: Tensor, geometry: list[Operand], rounds_up: bool) -> Tensor:
    return max_pooled(emit, x, geometry, rounds_up, output_levels(type_of(op.result), op.bounds))


def max_pooled(emit: Emitter, x: Tensor, geometry: list[Operand], rounds_up: bool, output: list[int]) -> Tensor:
    """Of int8 or int16."""
    zero_point, low, high = output
    arguments = x, *geometry, [1, 1], rounds_up
    if x.dtype == INT8:
        return emit.apply("cortex_m::quantized_max_pool2d.out", *arguments, zero_point, zero_point, low, high)
    return emit.apply("pteron::int16_max_pool2d.out", *arguments, low, high)


RULES: dict[str, Rule] = {
    "AVERAGE_POOL_2D": partial(_pooled, _average, _average_level),
    "L2_POOL_2D": partial(_pooled, _root_mean_square, None),
    "MAX_POOL_2D": partial(_pooled, _maximum, _highest_level),
}
