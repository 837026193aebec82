"""Convolution, pooling and resampling: the operators whose input and output are images."""

import math

from ..graph import Call
from ..sizes import Dim, Size, bound, derive, may_equal, unknown
from ..windows import Window, per_axis, windows
from .arguments import Arguments, Dims, Known, Type, UndecidedError, product, require
from .movement import divided
from .products import check_epilogue, check_plain_layer, check_rows, check_widths, int8_channels
from .promotion import FLOAT32, INT8, INT64, UINT8
from .rules import rule


def windows_of(call: Call) -> list[Window]:
    """The window of each axis, for a call of an operator that has the trait `window`.

    `ceil_mode` shows as more padding at the end. Raises ArgumentError if the windows are not valid, or not known.
    """
    return _windows(Arguments(call, Known()))


def _is_nhwc(a: Arguments) -> bool:
    return a.operator.name.endswith("_nhwc.out")


def _kernel(a: Arguments) -> list[int]:
    """The sizes of the window, which a convolution with plain weights takes from those."""
    if "transformed" in a.operands:
        return [3, 3]
    if a.operator.name in ("pteron::int8_avg_pool2d.out", "pteron::int16_avg_pool2d.out") and not a["kernel_size"]:
        name, sizes = "input", a.tensor("input", 3, 4).shape[-2:]
    elif "kernel_size" in a.operands:
        name, sizes = "kernel_size", a["kernel_size"]
    elif a.operator.family == "cortex_m":
        name, sizes = "weight", a.tensor("weight", 4).shape[1:3]
    else:
        name, sizes = "weight", a.tensor("weight", 3, 4, 5).shape[2:]
    if any(isinstance(size, Size) for size in sizes):
        raise UndecidedError(name, "has sizes that are not known until the method runs")
    return list(map(bound, sizes))


def _windows(a: Arguments) -> list[Window]:
    kernel, padding = _kernel(a), a["padding"]
    if a.operator.family == "layer":  # both sides of one axis, then of the next
        axes, before, after = len(kernel), padding[::2], padding[1::2]
        require(len(padding) == 2 * axes > 0, "padding", "must have two items for each axis")
    elif (
        a.operator.family in ("int8_layers", "int16_layers", "cortex_m") and len(padding) == 4
    ):  # the starts, then the ends
        axes, before, after = 2, padding[:2], padding[2:]
    else:
        stated = a.operator.arguments[a.operator.position("padding")].length
        axes, before, after = stated or (len(kernel) if a.operator.family == "convolution" else 2), padding, padding
    unstrided = kernel if "ceil_mode" in a.operands else [1]
    stride = a.get("stride") or unstrided
    found = windows(axes, kernel, stride, a.get("dilation", [1]), before, after)
    return [window.rounded_up() for window in found] if a.get("ceil_mode") else found


def _counts(axes: list[Window], sizes: Dims, argument: str) -> Dims:
    counts = tuple(window.outputs(size) for window, size in zip(axes, sizes, strict=True))
    require(min(map(bound, counts)) > 0, argument, f"has the sizes {list(sizes)}, which are too small for the window")
    return counts


def _spread(a: Arguments, axes: list[Window], sizes: Dims) -> Dims:
    """The sizes that a transposed convolution gives."""
    extras = per_axis(a["output_padding"], len(axes), "output_padding", 0)
    spread = tuple(window.inputs(size) + extra for window, size, extra in zip(axes, sizes, extras, strict=True))
    require(min(map(bound, spread)) > 0, "input", "is too small to give any output")
    return spread


def _image(a: Arguments, name: str, axes: int) -> Type:
    """With or without a batch, and with its channels before its axes."""
    if not _is_nhwc(a):
        return a.tensor(name, axes + 1, axes + 2)
    x = a.tensor(name, 4)
    return Type(x.dtype, (x.shape[0], x.shape[3], *x.shape[1:3]))


def _as_given(a: Arguments, y: Type) -> Type:
    return Type(y.dtype, (y.shape[0], *y.shape[2:], y.shape[1])) if _is_nhwc(a) else y


def _pooled(a: Arguments, name: str) -> Type:
    axes = _windows(a)
    x = _image(a, name, len(axes))
    return _as_given(a, Type(x.dtype, (*x.shape[: -len(axes)], *_counts(axes, x.shape[-len(axes) :], name))))


@rule("window")
def _pool(a: Arguments) -> tuple[Type, Type]:
    """The pooled image, and where each maximum was."""
    y = _pooled(a, a.first)
    return y, Type(UINT8 if "relu" in a.operands else INT64, y.shape)


@rule("aten::avg_pool2d_backward", "aten::max_pool2d_with_indices_backward")
def _pool_backward(a: Arguments) -> Type:
    y = _pooled(a, "self")
    a.expect("grad_output", y.dtype, y.shape)
    a.expect("indices", INT64, y.shape)
    return a.tensor("self")


@rule("pteron::max_pool_winners_backward")
def _winners_backward(a: Arguments) -> Type:
    shape = a.shape("input_size")
    require(len(shape) in (3, 4), "input_size", "is not that of an image")
    pooled = (*shape[:-2], *_counts(_windows(a), shape[-2:], "input_size"))
    a.expect("grad_output", shape=pooled)
    a.expect("winners", UINT8, pooled)
    return Type(a["grad_output"].dtype, shape)


def _convolved(a: Arguments, x: Type, features: Dim, is_transposed: bool = False) -> Type:
    axes = _windows(a)
    require(x.rank == len(axes) + 2, "input", f"has {x.rank} dimensions, but must have {len(axes) + 2}")
    sizes = _spread(a, axes, x.shape[2:]) if is_transposed else _counts(axes, x.shape[2:], "input")
    return Type(x.dtype, (x.shape[0], features, *sizes))


def _features(a: Arguments) -> Dim:
    """The channels that ATen's convolution gives."""
    weight = a.tensor("weight", 3, 4, 5)
    return weight.shape[1] * a.positive("groups") if a["transposed"] else weight.shape[0]


@rule("aten::convolution")
def _convolution(a: Arguments) -> Type:
    features, groups = _features(a), a.positive("groups")
    weight = a["weight"]
    x = a.tensor("input", weight.rank, dtype=weight.dtype)
    channels = weight.shape[0] if a["transposed"] else weight.shape[1] * groups
    require(may_equal(x.shape[1], channels), "input", f"has {x.shape[1]} channels, but must have {channels}")
    divided(weight.shape[0], groups, "weight")
    a.expect("bias", x.dtype, [features])
    return _convolved(a, x, 0 if channels == 0 else features, a["transposed"])


@rule("aten::convolution_backward")
def _convolution_backward(a: Arguments) -> tuple[Type, Type, Type]:
    y = _convolution(a)
    a.expect("grad_output", y.dtype, y.shape)
    return a["input"], a["weight"], Type(y.dtype, (_features(a),))


@rule(
    "pteron::fused_convolution",
    "pteron::half_convolution",
    "pteron::banded_convolution",
    "pteron::transposed_convolution",
    "pteron::winograd_activated",
    "pteron::winograd_convolution",
)
def _fused_convolution(a: Arguments) -> Type:
    x, features = a.tensor("input", 3, 4, dtype=FLOAT32), a["features"]
    groups = a.positive("groups") if "groups" in a.operands else 1
    require(features >= 0 and features % groups == 0, "features", "must be a multiple of the groups")
    y = _convolved(a, x, features, "output_padding" in a.operands)
    return check_epilogue(a, y, features, divided(x.shape[1], groups, "input") * math.prod(_kernel(a)))


@rule("ir::convolution", "ir::quantized_convolution")
def _plain_convolution(a: Arguments) -> Type:
    """The weight is [features, channels of a group, *kernel], even if the convolution is transposed."""
    features, depth, *_ = a.tensor("weight", 3, 4).shape
    x, groups = a.tensor("input", 3, 4), a.positive("groups")
    require(may_equal(x.shape[1], depth * groups), "groups", "does not fit the weight")
    divided(features, groups, "weight")
    return check_plain_layer(a, _convolved(a, x, features, a.get("output_padding") is not None), features)


@rule("pteron::chained_convolution")
def _chained_convolution(a: Arguments) -> Type:
    middle, padding = _fused_convolution(a), a["next_padding"]
    require(middle.rank == 4, "input", "must have 4 dimensions")
    axes = windows(2, a["next_kernel_size"], a["next_stride"], [1], padding[::2], padding[1::2])
    return Type(middle.dtype, (*middle.shape[:2], *_counts(axes, middle.shape[2:], "input")))


@rule("pteron::int8_convolution", "pteron::int8_depthwise", "pteron::int16_convolution", "pteron::int16_depthwise")
def _int8_convolution(a: Arguments) -> Type:
    return check_widths(a, _convolved(a, a.tensor("input"), int8_channels(a)))


@rule(
    *(
        f"cortex_m::quantized_{kind}conv2d{layout}"
        for kind in ("", "depthwise_", "transpose_")
        for layout in ("", "_nhwc")
    )
)
def _cortex_m_convolution(a: Arguments) -> Type:
    """The weight is [features, height, width, channels of a group], or if depthwise, [1, height, width, features]."""
    a.tensor("input", 4, dtype=INT8)
    x, weight = _image(a, "input", 2), a.tensor("weight", 4, dtype=INT8)
    features = weight.shape[3 if "depth_multiplier" in a.operands else 0]
    check_rows(a, features, "bias", "requantize_multipliers", "requantize_shifts")
    return _as_given(a, _convolved(a, x, features, "output_padding" in a.operands))


@rule("aten::col2im")
def _fold(a: Arguments) -> Type:
    x, sizes, axes = a.tensor("self", 2, 3), a.shape("output_size"), _windows(a)
    require(len(sizes) == 2, "output_size", "must have 2 items")
    require(may_equal(x.shape[-1], product(_counts(axes, sizes, "output_size"))), "self", "must have a column a block")
    return Type(x.dtype, (*x.shape[:-2], divided(x.shape[-2], axes[0].kernel * axes[1].kernel, "self"), *sizes))


@rule("pooling", "aten::_upsample_bilinear2d_aa")
def _resize(a: Arguments) -> tuple[Type, Type]:
    """An adaptive pooling states the sizes of its result."""
    axes, sizes = a.operator.inputs[1].length, a.shape("output_size")
    require(len(sizes) == axes, "output_size", f"must have {axes} items")
    x = _image(a, "self", axes)
    shape = (*x.shape[:-axes], *sizes)
    return Type(x.dtype, shape), Type(INT64, shape)


@rule("aten::_adaptive_avg_pool2d_backward")
def _adaptive_pool_backward(a: Arguments) -> Type:
    x = _image(a, "self", 2)
    a.expect("grad_output", x.dtype, (*x.shape[:-2], unknown(), unknown()))
    return x


def _scaled(size: int, factor: float) -> int:
    return int(size * factor)


@rule("aten::upsample_nearest2d", "aten::upsample_bilinear2d")
def _upsample(a: Arguments) -> Type:
    x, factors = a.tensor("input", 4), a["scale_factors"]
    is_sized = a.operands["output_size"] is not None
    require(is_sized == (factors is None), "output_size", "or scale_factors must be given, and not both")
    if is_sized:
        sizes = a.shape("output_size")
    else:
        require(len(factors) == 2 and all(0 < each < 2**31 for each in factors), "scale_factors", "must be 2 factors")
        sizes = tuple(derive(_scaled, size, factor) for size, factor in zip(x.shape[2:], factors, strict=True))
    require(len(sizes) == 2, "output_size", "must have 2 items")
    return Type(x.dtype, (*x.shape[:2], *sizes))


@rule("aten::grid_sampler_2d", "aten::grid_sampler_3d")
def _sample(a: Arguments) -> Type:
    x = a.tensor("input", 4 if a.operator.name == "aten::grid_sampler_2d.out" else 5)
    sizes = a.tensor("grid", x.rank, dtype=x.dtype).shape[1:-1]
    a.expect("grid", shape=(x.shape[0], *sizes, len(sizes)))
    return Type(x.dtype, (*x.shape[:2], *sizes))


@rule("pteron::int8_resize_bilinear")
def _int8_resize(a: Arguments) -> Type:
    x, sizes = a.tensor("input", 4, dtype=INT8), a.shape("output_size")
    require(len(sizes) == 2, "output_size", "must have 2 items")
    require(len(a["band"]) in (0, 4), "band", "must have 4 items or none")
    return Type(INT8, (*x.shape[:2], *sizes))
