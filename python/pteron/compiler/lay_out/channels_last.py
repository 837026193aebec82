"""Keep images channels-last between the operators that are fastest that way. Only dim orders change, never shapes.

    a = fused_convolution(x)                    a = fused_convolution(x)            channels-last
    b = leaky_relu(a)                   ->      b = leaky_relu(a)                   channels-last
    y = fused_linear(view of b, w)              y = fused_linear(view of b, w with its rows permuted)

A tensor whose order cannot change (an input, an output, state, a dynamic view) gets a copy in the other order.
"""

import math

from ...formats.int8_layouts import LAYOUTS
from ...formats.panels import unpack
from ...ir.graph import Call, Tensor, View, reads, tensors_in, writes
from ...ir.rewriter import Rewriter, constant_data, new_call, new_constant, with_arguments
from ...manifest import OPERATORS
from ..layers import AVG_POOL, CONVOLUTION, LINEAR, MAX_POOL, packed_arguments
from ..options import Options
from ..patterns import is_row_major

INT8_LINEAR = "pteron::int8_linear.out"

# The arguments that each operator wants channels-last.
WANTED: dict[str, tuple[str, ...]] = {
    CONVOLUTION: ("input", "residual", "out"),
    AVG_POOL: ("input", "out"),
    MAX_POOL: ("input", "out"),
    "cortex_m::quantized_avg_pool2d.out": ("input", "out"),
    "cortex_m::quantized_max_pool2d.out": ("input", "out"),
    "cortex_m::quantized_transpose_conv2d.out": ("input", "out"),
    "pteron::int8_convolution.out": ("input", "residual", "out"),
    "pteron::int8_depthwise.out": ("input", "out"),
    INT8_LINEAR: ("input", "residual", "out"),  # if it is a pointwise convolution
}

# Beside the elementwise operators, these are fastest when the output lies as the input does.
_CARRYING_FAMILIES = ("padding", "pooling", "resampling")
_CARRYING = (
    "aten::cat.out",
    "aten::pixel_shuffle.out",
    "cortex_m::dequantize_per_tensor.out",
    "cortex_m::quantize_per_tensor.out",
    "pteron::int8_avg_pool2d.out",
    "aten::slice_copy.Tensor_out",
    "aten::split_with_sizes_copy.out",
)
_ROW_FAMILIES = ("int8_rescaled", "layer", "normalization", "softmax")  # may work in place, but are not elementwise
_COMPUTING_FAMILIES = ("activation", "arithmetic", "convolution", "normalization", "resampling", "unary")
_PLANAR = "aten::convolution.out"  # it is slow on channels-last images
_FEW_CHANNELS = 4  # a dense convolution reads so many planes as fast as they lie


def run(graph: Rewriter, options: Options) -> None:
    for call in list(graph.calls()):
        if call.op == INT8_LINEAR and call["dim"] != 1:
            continue
        if call.op in WANTED:
            _serve(graph, call, options)
        elif call.op == _PLANAR and options.hosted:
            _restore_planes(graph, call)
        elif _carries(call):
            images = [x for x in tensors_in(reads(call)) if x.order == _order(x) and not _is_either_order(x)]
            for result in tensors_in(writes(call)):
                if any(len(x.shape) == len(result.shape) for x in images):
                    _reorder(graph, result)


def _carries(call: Call) -> bool:
    operator = OPERATORS[call.op]
    is_elementwise = "overlay" in operator.flags and operator.family not in _ROW_FAMILIES
    return is_elementwise or operator.family in _CARRYING_FAMILIES or call.op in _CARRYING or "batch_norm" in call.op


def _order(image: Tensor, channels: int = 1) -> tuple[int, ...]:
    return (*(dim for dim in range(len(image.shape)) if dim != channels), channels)


def _is_either_order(image: Tensor) -> bool:
    return len(image.shape) < 3 or image.shape[1] == 1 or math.prod(image.shape[2:]) == 1


def _lies_channels_last(image: Tensor) -> bool:
    if len(image.shape) < 3:
        return True
    found, wanted = ([dim for dim in order if image.shape[dim] > 1] for order in (image.order, _order(image)))
    return found == wanted


def _reads_any_order(call: Call, options: Options) -> bool:
    is_dense = call.op == CONVOLUTION and call["groups"] == 1
    return is_dense and (call["input"].shape[1] <= _FEW_CHANNELS or not options.hosted)


def _serve(graph: Rewriter, call: Call, options: Options) -> None:
    before, after, copies = [], [], {}
    for name in WANTED[call.op]:
        image = call[name]
        if image is None or (name == "input" and _reads_any_order(call, options)):
            continue
        if (image in writes(call) or not _is_slow_to_reorder(graph, image, options)) and _reorder(graph, image):
            continue
        copies[name] = copy = Tensor(image.dtype, image.shape, _order(image), image.dynamic)
        if image in writes(call):
            after.append(new_call("aten::clone.out", copy, out=image))
        else:
            before.append(new_call("aten::clone.out", image, out=copy))
    if copies:
        graph.replace(call, *before, with_arguments(call, **copies), *after)


def _is_slow_to_reorder(graph: Rewriter, image: Tensor, options: Options) -> bool:
    """Whether a host would rather copy the image than have its producer write across the planes that it reads."""
    producer = graph.producer(image)
    computes = producer is not None and OPERATORS[producer.op].family in _COMPUTING_FAMILIES
    return options.hosted and computes and not _lies_channels_last(image)


def _restore_planes(graph: Rewriter, call: Call) -> None:
    image = call["input"]
    if graph.producer(image) and image.order == _order(image) and not _is_either_order(image):
        planes = Tensor(image.dtype, image.shape, dynamic=image.dynamic)
        graph.replace(call, new_call("aten::clone.out", image, out=planes), with_arguments(call, input=planes))


def _reorder(graph: Rewriter, image: Tensor) -> bool:
    """Make the image channels-last, with every view of its memory, if that can be done."""
    if _lies_channels_last(image):
        return True
    aliases = [x for x in tensors_in(graph.storage(image).members) if graph.writers[x] or graph.is_used(x)]
    if not graph.is_temporary(graph.root(image)[0]) or not all(_is_private(graph, x, image) for x in aliases):
        return False
    dims = {alias: _channels_of(alias, image) for alias in aliases}
    if len(aliases) > 1 and not all(map(is_row_major, aliases)):
        return False
    flattened = [alias for alias, dim in dims.items() if dim is None]
    if not all(_feeds_only_linears(graph, alias, image) for alias in flattened):
        return False
    for alias, dim in dims.items():
        if dim is not None:
            alias.order = _order(alias, dim)
    for user in [user for alias in flattened for user in graph.users[alias] if isinstance(user, Call)]:
        _permute_rows(graph, user, image.shape[1])
    return True


def _is_private(graph: Rewriter, alias: Tensor, image: Tensor) -> bool:
    """Whether it covers the image, and nothing depends on its order."""
    sees_memory = any(isinstance(user, Call) and "as_strided" in user.op for user in graph.users[alias])
    is_whole = alias.dtype == image.dtype and alias.nbytes == image.nbytes
    return is_whole and not (sees_memory or alias in graph.outputs or graph.is_rebound(alias))


def _channels_of(alias: Tensor, image: Tensor) -> int | None:
    """The dimension of a row-major view that holds just the image's channels."""
    found = (dim for dim, size in enumerate(alias.shape) if (math.prod(alias.shape[:dim]), size) == image.shape[:2])
    return next(found, None)


def _feeds_only_linears(graph: Rewriter, rows: Tensor, image: Tensor) -> bool:
    def is_linear(user: object) -> bool:
        if not isinstance(user, Call) or not (user.op == LINEAR or (user.op == INT8_LINEAR and user["dim"] == -1)):
            return False
        return reads(user).count(rows) == 1 and user["input"] is rows and constant_data(user["weight"]) is not None

    is_flattened = rows.shape[-1] == math.prod(image.shape[1:]) and graph.root(rows)[0] is not rows
    return is_flattened and all(isinstance(user, View) or is_linear(user) for user in graph.users[rows])


def _permute_rows(graph: Rewriter, linear: Call, channels: int) -> None:
    if linear.op == INT8_LINEAR:
        layout, shape = LAYOUTS[linear["layout"]], (1, linear["out"].shape[-1], linear["input"].shape[-1])
        rows = layout.unpack(linear["weight"].data, *shape)[..., : shape[2]].reshape(shape[1], channels, -1)
        graph.replace(
            linear, with_arguments(linear, weight=new_constant(layout.pack(rows.swapaxes(1, 2).reshape(shape))))
        )
        return
    terms, features, panel = linear["input"].shape[-1], linear["features"], linear["panel"]
    matrix = unpack(linear["weight"].data, 1, terms, features, panel).reshape(channels, -1, features)
    weights = packed_arguments(matrix.swapaxes(0, 1).reshape(1, terms, features), panel)
    graph.replace(linear, with_arguments(linear, **weights))
