"""A small model with random shapes and options for each operator of TensorFlow Lite Micro, in each dtype that it takes.

A case gets a writer and a dtype, and gives the outputs. Integers must be TensorFlow Lite Micro's, but for `steps`.
"""

import math
import zlib
from functools import partial
from typing import NamedTuple

import numpy as np

from .tflite import Writer

FLOAT, INT8, ALL = ("float32",), ("float32", "int8"), ("float32", "int8", "int16")
SAME, VALID = 0, 1


class Case(NamedTuple):
    write: object
    dtype: str
    steps: int


CASES = {}


def case(dtypes, *names, steps=None):
    """With `names`, there is a case for each of those operators, and the function takes the name first."""

    def register(write):
        for name in names or [None]:
            for dtype in dtypes:
                label = f"{(name or write.__name__).lower()}-{dtype}"
                CASES[label] = Case(partial(write, name) if name else write, dtype, (steps or {}).get(dtype, 0))
        return write

    return register


def model(label, seed):
    """The file, and the inputs of two calls."""
    w = Writer(zlib.crc32(label.encode()) // 2 + seed)
    outputs = CASES[label].write(w, CASES[label].dtype)
    return w.file(*outputs if isinstance(outputs, list) else [outputs]), [w.samples(), w.samples()]


def assert_matches(label, found, expected):
    assert (found.dtype, found.shape) == (expected.dtype, expected.shape)
    if found.dtype.kind == "f":
        np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-4)
    else:
        np.testing.assert_allclose(found.astype(np.int64), expected, rtol=0, atol=CASES[label].steps)


def _source(w, dtype, shape=None, **given):
    """An input. If it is an image, it may have gone through a pooling, so that the importer holds it as NCHW."""
    x = w.input(w.sizes(w.pick(1, 2, 3, 4, 4)) if shape is None else shape, dtype, **given)
    if len(x.shape) != 4 or dtype not in ALL or w.pick(False, True):
        return x
    return w.op("MAX_POOL_2D", [x], x.like(), stride_x=1, stride_y=1, width=1, height=1)


def _partner(w, x, **given):
    """An input or a constant that broadcasts to `x`."""
    shape = [w.pick(size, size, 1) for size in x.shape[w.pick(0, 0, 1, len(x.shape) - 1) :]]
    return w.pick(w.input, w.constant)(shape, x.dtype, **given)


def _axis(w, rank):
    return w.random.randint(-rank, rank)


def _weight(w, dtype, shape, axis, per_channel=True):
    if dtype == "float32":
        return w.constant(shape)
    scales = np.float32(w.random.uniform(0.002, 0.01, shape[axis] if per_channel and w.pick(True, False) else 1))
    return w.constant(shape, "int8", scale=scales, axis=axis)


def _bias(w, x, weight, count):
    if x.dtype == "float32":
        return w.constant([count])
    return w.constant([count], "int32" if x.dtype == "int8" else "int64", scale=weight.scale * np.float32(x.scale))


def _window(w, kernel, dilation=(1, 1)):
    """The sizes of an image, those of its result, and the options."""
    padding, strides = w.pick(SAME, VALID), w.sizes(2, 1, 3)
    spans = [(size - 1) * step + 1 for size, step in zip(kernel, dilation, strict=True)]
    sizes = [w.random.randint(1, 7) + (span - 1) * padding for span in spans]
    counts = [-((size - (span - 1) * padding) // -step) for size, span, step in zip(sizes, spans, strides, strict=True)]
    return (
        sizes,
        counts,
        {"padding": padding, "stride_y": strides[0], "stride_x": strides[1], "activation": w.pick(0, 1, 2, 3)},
    )


@case(ALL, "CONV_2D", "DEPTHWISE_CONV_2D")
def convolution(name, w, dtype):
    kernel, dilation, (batch, groups, depth, features) = w.sizes(2, 1, 4), w.sizes(2, 1, 2), w.sizes(4, 1, 3)
    sizes, counts, options = _window(w, kernel, dilation)
    if name == "CONV_2D":
        groups = groups if dtype != "int16" else 1
        weight = _weight(w, dtype, [groups * features, *kernel, depth], 0)
    else:
        depth, options["multiplier"] = 1, features
        weight = _weight(w, dtype, [1, *kernel, groups * features], 3)
    x = _source(w, dtype, [batch, *sizes, groups * depth])
    y = w.tensor([batch, *counts, groups * features], dtype, 6)
    bias = _bias(w, x, weight, groups * features)
    return w.op(name, [x, weight, bias], y, dilation_y=dilation[0], dilation_x=dilation[1], **options)


@case(ALL)
def transpose_conv(w, dtype):
    kernel, (batch, depth, features) = w.sizes(2, 1, 4), w.sizes(3, 1, 3)
    sizes, counts, options = _window(w, kernel)
    x, weight = _source(w, dtype, [batch, *counts, depth]), _weight(w, dtype, [features, *kernel, depth], 0)
    y = w.tensor([batch, *sizes, features], dtype, 6)
    bias = [_bias(w, x, weight, features)] * (dtype == "int16" or w.pick(0, 1))
    return w.op("TRANSPOSE_CONV", [w.known(y.shape), weight, x, *bias], y, **options)


@case(ALL)
def fully_connected(w, dtype):
    x, features, keeps_dims = _source(w, dtype), w.random.randint(1, 9), w.pick(False, True)
    depth = x.shape[-1] if keeps_dims else math.prod(x.shape[w.random.randint(len(x.shape)) :])
    weight = _weight(w, dtype, [features, depth], 0)
    if dtype == "int8" and len(weight.scale) == 1:
        weight = w.pick(weight, weight, None) or w.input(weight.shape, "int8", scale=weight.scale)
    y = w.tensor([*x.shape[:-1], features] if keeps_dims else [math.prod(x.shape) // depth, features], dtype, 6)
    bias = w.pick(None, _bias(w, x, weight, features))
    return w.op("FULLY_CONNECTED", [x, weight, bias], y, keeps_dims=keeps_dims, activation=w.pick(0, 1, 2, 3))


@case(ALL)
def batch_matmul(w, dtype):
    batch, (rows, terms, columns), flags = w.sizes(w.pick(0, 1, 2), 1, 3), w.sizes(3), w.sizes(2, 0, 1)
    x = w.input([*batch, *[rows, terms][:: 1 - 2 * flags[0]]], dtype)
    others = [w.pick(size, 1) for size in batch[w.pick(0, 1) :]]
    y = w.pick(w.input, w.constant)(
        [*others, *[terms, columns][:: 1 - 2 * flags[1]]], dtype, zero_point=w.pick(0, 3 * (dtype == "int8"))
    )
    result = w.tensor([*batch, rows, columns], dtype, 12)
    return w.op("BATCH_MATMUL", [x, y], result, transposes_left=flags[0], transposes_right=flags[1])


@case(ALL, "AVERAGE_POOL_2D", "MAX_POOL_2D")
@case(FLOAT, "L2_POOL_2D")
def pooling(name, w, dtype):
    kernel, (batch, channels) = w.sizes(2, 1, 4), w.sizes(2, 1, 3)
    sizes, counts, options = _window(w, kernel)
    x = w.input([batch, *sizes, channels], dtype)
    return w.op(name, [x], x.like([batch, *counts, channels]), height=kernel[0], width=kernel[1], **options)


@case(INT8, "RESIZE_BILINEAR", steps={"int8": 1})
@case(ALL, "RESIZE_NEAREST_NEIGHBOR")
def resize(name, w, dtype):
    x, (aligns_corners, has_half_pixels) = _source(w, dtype, w.sizes(4, 1, 4)), w.pick((0, 0), (0, 1), (1, 0))
    sizes = w.pick(w.sizes(2, 1, 9), [2 * x.shape[1], 3 * x.shape[2]])
    y = x.like([x.shape[0], *sizes, x.shape[3]])
    return w.op(name, [x, w.known(sizes)], y, aligns_corners=aligns_corners, has_half_pixels=has_half_pixels)


@case((*ALL, "int32"), "ADD", "SUB", "MUL")
def arithmetic(name, w, dtype):
    x = _source(w, dtype)
    operands = [x, _partner(w, x)][:: w.pick(1, -1)]
    activation = 0 if (name, dtype) == ("ADD", "int32") else w.pick(0, 1, 2, 3)  # which the peer would ignore
    return w.op(name, operands, w.tensor(x.shape, dtype, 5), activation=activation)


@case((*INT8, "int32"), "DIV", steps={"int8": 1})
@case(FLOAT, "FLOOR_DIV", "FLOOR_MOD")
def division(name, w, dtype):
    x = _source(w, dtype)
    divisors = w.random.choice([-9, -2, 3, 5], x.shape[-1:])  # the peer's shift overflows for a tiny int8 quotient
    y = w.known(divisors, dtype, scale=0.03125 if dtype == "int8" else None)
    return w.op(name, [x, y], w.tensor(x.shape, dtype, 9))


@case(ALL, "MAXIMUM", "MINIMUM")
def extreme(name, w, dtype):
    x = _source(w, dtype)
    return w.op(name, [x, _partner(w, x, scale=x.scale, zero_point=x.zero_point)], x.like())


@case((*ALL, "int32"))
def squared_difference(w, dtype):
    x = _source(w, dtype)
    return w.op("SQUARED_DIFFERENCE", [x, _partner(w, x)], w.tensor(x.shape, dtype, 20))


@case(INT8)
def add_n(w, dtype):
    x = _source(w, dtype, zero_point=0)  # the peer takes it off once too often
    return w.op("ADD_N", [x, *(w.take(x.like()) for _ in range(w.pick(1, 2, 4)))], w.tensor(x.shape, dtype, 8))


@case(ALL)
def prelu(w, dtype):
    x = _source(w, dtype)
    slopes = w.constant(x.shape[-1:], "float32" if dtype == "float32" else "int8", reach=1)
    return w.op("PRELU", [x, slopes], w.tensor(x.shape, dtype))


@case((*INT8, "int32"), "EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL")
def comparison(name, w, dtype):
    x = _source(w, dtype)
    return w.op(name, [x, w.pick(x, None, None) or _partner(w, x)], w.tensor(x.shape, "bool"))


@case(["bool"], "LOGICAL_AND", "LOGICAL_OR", "LOGICAL_NOT")
def logic(name, w, dtype):
    x = _source(w, dtype)
    return w.op(name, [x] if name == "LOGICAL_NOT" else [x, _partner(w, x)], x.like())


@case(ALL)
def select(w, dtype):
    x = _source(w, dtype)
    mask = _partner(w, w.tensor(x.shape, "bool"))
    return w.op("SELECT_V2", [mask, x, _partner(w, x, scale=x.scale, zero_point=x.zero_point)], x.like())


@case(FLOAT, "CEIL", "COS", "EXP", "FLOOR", "NEG", "ROUND", "SIN", "SQUARE")
@case(INT8, "ELU", "HARD_SWISH")
@case(ALL, "ABS", "RELU", "LEAKY_RELU")
def function(name, w, dtype):
    options = {"factor": w.pick(0.1, 0.3, 1.7)} if name == "LEAKY_RELU" else {}
    return w.op(name, [w.input([3, 70], dtype, reach=w.pick(1, 4, 9))], w.tensor([3, 70], dtype, 4), **options)


@case(FLOAT, "LOG", "SQRT")
@case(INT8, "RSQRT")
def positive_function(name, w, dtype):
    x = w.input([3, 70], dtype)
    return w.op(name, [w.op("ABS", [x], w.tensor(x.shape, dtype))], w.tensor(x.shape, dtype, 4))


@case(ALL, "RELU6")
@case(INT8, "ZEROS_LIKE")
def keeping_type(name, w, dtype):
    x = w.input([3, 20], dtype, reach=9, zero_point=0 if name == "ZEROS_LIKE" or dtype == "int16" else -20)
    return w.op(name, [x], x.like())


def _unit(w, shape, dtype, is_signed=False):
    """The type that the converter gives a result from 0 to 1, or from -1 to 1."""
    scale = {"int8": 2.0**-7 if is_signed else 2.0**-8, "int16": 2.0**-15}.get(dtype)
    return w.tensor(shape, dtype, scale=scale, zero_point=-128 if dtype == "int8" and not is_signed else 0)


@case(ALL, "LOGISTIC", "TANH")
def squashing(name, w, dtype):
    scale = {"scale": 2.0 ** w.pick(-12, -11)} if dtype == "int16" and w.pick(True, False) else {}
    x = w.input([3, 70], dtype, reach=w.pick(1, 6, 20), **scale)
    return w.op(name, [x], _unit(w, x.shape, dtype, name == "TANH"))


@case(ALL)
def softmax(w, dtype):
    x = w.input([*w.sizes(w.pick(0, 1, 3)), w.pick(2, 12, 40)], dtype, reach=w.pick(1, 6, 20))
    return w.op("SOFTMAX", [x], _unit(w, x.shape, dtype), factor=w.pick(1.0, 0.4))


@case(["int8"])
def widening_softmax(w, dtype):
    x = w.input([3, w.pick(2, 12, 40)], dtype, reach=w.pick(1, 6, 20))
    return w.op("SOFTMAX", [x], w.tensor(x.shape, "int16", scale=2.0**-16, zero_point=-32768), factor=1.0)


@case(INT8, steps={"int8": 1})
def log_softmax(w, dtype):
    x = _source(w, dtype)
    return w.op("LOG_SOFTMAX", [x], w.tensor(x.shape, dtype, scale=None if x.scale is None else 1 / 16, zero_point=127))


@case(INT8, steps={"int8": 1})
def l2_normalization(w, dtype):
    x = _source(w, dtype)
    return w.op("L2_NORMALIZATION", [x], _unit(w, x.shape, dtype, is_signed=True))


@case((*ALL, "uint8", "int32"))
def quantize(w, dtype):
    """The floats are all ties, if their division is exact."""
    targets = {"float32": ALL[1:], "int8": ("int8", "uint8", "int16", "int32"), "int16": (*ALL[1:], "int32")}
    target = w.pick(*targets.get(dtype, ["int8"]))
    x = w.input([3, 50], dtype, **{"scale": 0.004} if dtype == "int32" else {})
    y = w.tensor(x.shape, target, **{"scale": 0.001} if target == "int32" else {})
    if dtype == "float32":
        x = w.op("SELECT_V2", [w.input([50], "bool"), x, w.known((np.arange(50) - 24.5) * y.scale, dtype)], x.like())
    return w.op("QUANTIZE", [x], y)


@case(("int8", "int16", "uint8"))
def dequantize(w, dtype):
    x = _source(w, dtype)
    return w.op("DEQUANTIZE", [x], w.tensor(x.shape))


@case(("float32", "int8", "int32", "bool"))
def cast(w, dtype):
    x = _source(w, dtype)
    return w.op("CAST", [x], w.tensor(x.shape, w.pick("float32", "int32")))


@case(ALL, "MEAN", "SUM")
@case(INT8, "REDUCE_MAX", "REDUCE_MIN")
@case(["bool"], "REDUCE_ALL")
def reduction(name, w, dtype):
    x, keeps_dims = _source(w, dtype), w.pick(False, True)
    axes = w.pick([_axis(w, len(x.shape)) for _ in range(w.pick(1, 2, 3))], [1, 2] if len(x.shape) == 4 else [0])
    shape = np.zeros(x.shape).sum(tuple({axis % len(x.shape) for axis in axes}), keepdims=keeps_dims).shape
    y = w.tensor(shape, dtype, 12 if name == "SUM" else 2) if name in ("MEAN", "SUM") else x.like(shape)
    return w.op(name, [x, w.known(axes)], y, is_set=keeps_dims)


@case(INT8, "ARG_MAX", "ARG_MIN")
def extreme_index(name, w, dtype):
    x = _source(w, dtype, w.sizes(w.pick(2, 4)))
    axis = _axis(w, len(x.shape))
    return w.op(name, [x, w.known([axis])], w.tensor(np.zeros(x.shape).sum(axis).shape, "int32"), type=2)


@case(INT8, steps={"int8": 1})
def cumsum(w, dtype):
    x = _source(w, dtype, zero_point=0)  # the peer takes it off once too often
    options = {"is_exclusive": w.pick(False, True), "is_reversed": w.pick(False, True)}
    return w.op("CUMSUM", [x, w.known(_axis(w, len(x.shape)))], w.tensor(x.shape, dtype, 9, zero_point=0), **options)


@case(ALL)
def reshapes(w, dtype):
    x = _source(w, dtype)
    axis = _axis(w, len(x.shape) + 1)
    wider = w.op("EXPAND_DIMS", [x, w.known([axis])], x.like(np.expand_dims(np.zeros(x.shape), axis).shape))
    back = w.op("SQUEEZE", [wider], x.like(), sizes=[axis])
    return w.op("RESHAPE", [back, w.known([-1, x.shape[0]])], x.like([math.prod(x.shape[1:]), x.shape[0]]))


@case(ALL)
def transpose(w, dtype):
    x = _source(w, dtype)
    dims = w.random.permutation(len(x.shape))
    return w.op("TRANSPOSE", [x, w.known(dims)], x.like(np.array(x.shape)[dims]))


@case(ALL)
def concatenation(w, dtype):
    x = _source(w, dtype)
    axis, shape = _axis(w, len(x.shape)), list(x.shape)
    shape[axis] = 2
    other = w.pick(w.input, w.constant)(shape, dtype, scale=x.scale, zero_point=x.zero_point)
    shape[axis] = 2 + 2 * x.shape[axis]
    return w.op("CONCATENATION", [x, other, x], x.like(shape), axis=axis)


@case(ALL)
def pack_and_unpack(w, dtype):
    x = _source(w, dtype, w.sizes(w.pick(1, 2, 3)))
    axis, other = _axis(w, len(x.shape) + 1), _axis(w, len(x.shape) + 1)
    shape = np.stack([np.zeros(x.shape)] * 2, axis).shape
    packed = w.op("PACK", [x, w.take(x.like())], x.like(shape), count=2, axis=axis)
    parts = [x.like(np.delete(shape, other)) for _ in range(shape[other])]
    return w.op("UNPACK", [packed], parts, count=len(parts), axis=other)


@case(ALL, "SPLIT", "SPLIT_V")
def split(name, w, dtype):
    x = _source(w, dtype, [2 * size for size in w.sizes(w.pick(1, 2, 4), 1, 2)])
    axis = _axis(w, len(x.shape))
    first = x.shape[axis] // 2 if name == "SPLIT" else 1
    parts = [x.like(part.shape) for part in np.split(np.zeros(x.shape), [first], axis)]
    inputs = [w.known(axis), x] if name == "SPLIT" else [x, w.known([1, -1]), w.known(axis)]
    return w.op(name, inputs, parts, count=2)


@case(ALL, "PAD", "PADV2")
@case(INT8, "MIRROR_PAD")
def pad(name, w, dtype):
    x = _source(w, dtype, w.sizes(w.pick(1, 2, 4), 3, 4))
    sides = np.reshape(w.sizes(2 * len(x.shape), 0, 2), (-1, 2))
    value = [w.constant([1], dtype, scale=x.scale, zero_point=x.zero_point)] * (name == "PADV2")
    options = {"mode": w.pick(0, 1)} if name == "MIRROR_PAD" else {}
    return w.op(name, [x, w.known(sides), *value], x.like(x.shape + sides.sum(1)), **options)


@case(ALL)
def strided_slice(w, dtype):
    x = _source(w, dtype)
    while True:
        masks = {name: w.random.randint(2 ** len(x.shape)) for name in ("begin_mask", "end_mask")}
        masks["shrink_mask"] = w.pick(0, 0, 1 << w.random.randint(len(x.shape))) & ~masks["begin_mask"]
        begins, ends = [_axis(w, size) for size in x.shape], [_axis(w, size + 2) for size in x.shape]
        steps = [1 if masks["shrink_mask"] >> at & 1 else w.pick(1, 1, 2, -1, -2) for at in range(len(x.shape))]
        index = []
        for at, (begin, end, step) in enumerate(zip(begins, ends, steps, strict=True)):
            from_start, to_end, shrinks = (mask >> at & 1 for mask in masks.values())
            index.append(begin if shrinks else slice(None if from_start else begin, None if to_end else end, step))
        if all(shape := np.zeros(x.shape)[tuple(index)].shape):
            return w.op("STRIDED_SLICE", [x, *map(w.known, (begins, ends, steps))], x.like(shape), **masks)


@case(ALL, "SLICE")
def plain_slice(name, w, dtype):
    """The starts may be computed, from an input that is multiplied by zero."""
    x = _source(w, dtype)
    begins = [w.random.randint(size) for size in x.shape]
    counts = [w.random.randint(size - begin) + 1 for size, begin in zip(x.shape, begins, strict=True)]
    if w.pick(False, True):
        sizes = [
            -1 if begin + count == size else count for begin, count, size in zip(begins, counts, x.shape, strict=True)
        ]
        return w.op(name, [x, w.known(begins), w.known(sizes)], x.like(counts))
    return w.op(name, [x, _computed(w, begins), w.known(counts)], x.like(counts))


def _computed(w, integers):
    known = w.known(integers)
    zeros = w.op("MUL", [w.take(known.like()), w.known([0])], known.like())
    return w.op("ADD", [zeros, known], known.like())


@case(ALL)
def dynamic_update_slice(w, dtype):
    x = _source(w, dtype)
    update = w.take(x.like([w.random.randint(size) + 1 for size in x.shape]))
    return w.op("DYNAMIC_UPDATE_SLICE", [x, update, _computed(w, w.sizes(len(x.shape), -1, 4))], x.like())


@case(INT8)
def gather(w, dtype):
    x = _source(w, dtype)
    axis = w.random.randint(len(x.shape))
    batch_dims, chosen = w.random.randint(axis + 1), w.sizes(w.pick(1, 2), 1, 3)
    indices = _computed(w, w.random.randint(x.shape[axis], size=(*x.shape[:batch_dims], *chosen)))
    y = x.like([*x.shape[:axis], *chosen, *x.shape[axis + 1 :]])
    return w.op("GATHER", [x, indices], y, axis=w.pick(axis, axis - len(x.shape)), batch_dims=batch_dims)


@case(INT8)
def gather_nd(w, dtype):
    x, chosen = _source(w, dtype), w.sizes(w.pick(1, 2), 1, 3)
    depth = w.random.randint(len(x.shape)) + 1
    indices = w.pick(w.known, partial(_computed, w))(w.random.randint(x.shape[:depth], size=(*chosen, depth)))
    return w.op("GATHER_ND", [x, indices], x.like([*chosen, *x.shape[depth:]]))


@case(INT8)
def embedding_lookup(w, dtype):
    table = w.constant([7, *w.sizes(w.pick(1, 2))], dtype, zero_point=0)
    y = w.pick(table.like, w.tensor)([4, *table.shape[1:]])
    return w.op("EMBEDDING_LOOKUP", [_computed(w, w.sizes(4, 0, 6)), table], y)


@case(ALL)
def reverse(w, dtype):
    x = _source(w, dtype)
    return w.op("REVERSE_V2", [x, w.known([w.random.randint(len(x.shape))])], x.like())


@case(INT8)
def fill_and_broadcast(w, dtype):
    x, shape = w.input([], dtype), w.sizes(2)
    filled = w.op("FILL", [w.known([shape[0], 1]), x], x.like([shape[0], 1]))
    sizes = w.op("SHAPE", [filled], w.tensor([2], "int32"), type=2)
    both = w.op("BROADCAST_ARGS", [sizes, w.known([2, 1, shape[1]])], w.tensor([3], "int32"))
    return [w.op("BROADCAST_TO", [filled, w.known([2, *shape])], x.like([2, *shape])), both]


@case(INT8, "DEPTH_TO_SPACE", "SPACE_TO_DEPTH")
def blocks(name, w, dtype):
    block, (batch, height, width, channels) = w.pick(2, 3), w.sizes(4, 1, 2)
    shapes = [batch, height, width, channels * block**2], [batch, height * block, width * block, channels]
    x = _source(w, dtype, shapes[name == "SPACE_TO_DEPTH"])
    return w.op(name, [x], x.like(shapes[name == "DEPTH_TO_SPACE"]), count=block)


@case(INT8, "BATCH_TO_SPACE_ND", "SPACE_TO_BATCH_ND")
def batches(name, w, dtype):
    axes, (batch, channels) = w.pick(1, 2), w.sizes(2, 1, 2)
    block, counts, sides = (
        np.array(w.sizes(axes, 1, 3)),
        w.sizes(axes, 3, 4),
        np.reshape(w.sizes(2 * axes, 0, 1), (-1, 2)),
    )
    shapes = [batch * block.prod(), *counts, channels], [batch, *(block * counts - sides.sum(1)), channels]
    x = _source(w, dtype, shapes[name == "SPACE_TO_BATCH_ND"], zero_point=0)  # the peer pads with 0, whatever that is
    return w.op(name, [x, w.known(block), w.known(sides)], x.like(shapes[name == "BATCH_TO_SPACE_ND"]))


@case(ALL)
def svdf(w, dtype):
    """For integers, the dtype is that of the state."""
    (batch, inputs, units, memory, rank), ends = w.sizes(5, 1, 4), "float32" if dtype == "float32" else "int8"
    x, features = w.input([batch, inputs], ends), _weight(w, ends, [units * rank, inputs], 0, per_channel=False)
    state = w.variable([batch, memory * units * rank], dtype, zero_point=0)
    times = w.constant([units * rank, memory], dtype, reach=0.5, zero_point=0)
    bias = w.constant([units]) if ends == "float32" else w.constant([units], "int32", scale=state.scale * times.scale)
    y = w.tensor([batch, units], ends)
    return w.op("SVDF", [x, features, times, bias, state], y, rank=rank, activation=w.pick(0, 1))


@case(ALL)
def lstm(w, dtype):
    (steps, batch, inputs, units), is_time_major = w.sizes(4, 1, 6), w.pick(False, True)
    sizes = [steps, batch] if is_time_major else [batch, steps]
    x, hidden = w.input([*sizes, inputs], dtype), w.variable([batch, units], dtype, reach=1.5)
    weights = [_weight(w, dtype, [units, terms], 0, per_channel=False) for terms in [inputs] * 4 + [units] * 4]
    biases = [_bias(w, x, weight, units) for weight in weights[:4]]
    cell_type = {} if dtype == "float32" else {"dtype": "int16", "scale": 2.0 ** w.pick(-10, -12, -14)}
    operands = [
        x,
        *weights,
        *[None] * 3,
        *biases,
        None,
        None,
        hidden,
        w.variable([batch, units], **cell_type),
        *[None] * 4,
    ]
    options = {"activation": 4, "cell_clip": w.pick(0.0, 0.75), "is_time_major": is_time_major}
    return w.op("UNIDIRECTIONAL_SEQUENCE_LSTM", operands, hidden.like([*sizes, units]), **options)


@case(INT8)
def resource_variable(w, dtype):
    """A window over a stream, which starts with a constant."""
    x, start = w.input([1, 2, 3], dtype), Writer(parent=w)
    first = start.constant([1, 3, 3], dtype, scale=x.scale, zero_point=x.zero_point)
    handles = [each.op("VAR_HANDLE", [], each.tensor([], "resource"), container="", name="past") for each in (start, w)]
    start.op("ASSIGN_VARIABLE", [handles[0], first], [])
    w.op("CALL_ONCE", [], [], subgraph=start.index)
    past = w.op("READ_VARIABLE", [handles[1]], first.like())
    window = w.op("CONCATENATION", [past, x], x.like([1, 5, 3]), axis=1)
    w.op(
        "ASSIGN_VARIABLE",
        [handles[1], w.op("SLICE", [window, w.known([0, 2, 0]), w.known([1, 3, 3])], first.like())],
        [],
    )
    return [window, w.op("MAXIMUM", [past, past], first.like())]


@case(INT8)
def branch(w, dtype):
    x, branches = _source(w, dtype), [Writer(parent=w), Writer(parent=w)]
    y = w.tensor(x.shape, dtype)
    for each, name in zip(branches, ("ADD", "MUL"), strict=True):
        given = each.take(x.like())
        each.outputs = [each.op(name, [given, given], y.like()), given]
    options = {"then_subgraph": branches[0].index, "else_subgraph": branches[1].index}
    return w.op("IF", [w.input([1], "bool"), x], [y, x.like()], **options)


@case(INT8)
def loop(w, dtype):
    """Each round swaps two values, and adds to one a value that never changes."""
    x, test, body = _source(w, dtype), Writer(parent=w), Writer(parent=w)
    values = [w.known([0]), x, w.take(x.like()), w.constant(x.shape, dtype, reach=0.5)]
    count, *_ = (test.take(value.like()) for value in values)
    test.outputs = [test.op("LESS", [count, test.known([w.pick(0, 1, 4)])], test.tensor([1], "bool"))]
    count, one, other, step = (body.take(value.like()) for value in values)
    more = body.op("ADD", [count, body.known([1])], count.like())
    body.outputs = [more, body.op("ADD", [other, step], x.like()), one, step]
    return w.op("WHILE", values, [value.like() for value in values], condition=test.index, body=body.index)[:3]
