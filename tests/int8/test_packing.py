"""Packed calls against the formula of a layer: every target's packing gives the same bytes on every table."""

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.compiler import Options
from pteron.compiler.pack.quantized_weights import packed_call
from pteron.compiler.plan import plan
from pteron.compiler.targets import TARGETS
from pteron.formats.int8_layouts import LAYOUTS, pack_depthwise
from pteron.ir.builder import Builder
from pteron.ir.fixed_point import scaling_rows
from pteron.ir.graph import Method, Model, Tensor
from pteron.native.library import micro_tables
from pteron.reference.families.int8_layers import rescale

CHANNELS_LAST = (0, 2, 3, 1)
PADDED = {"padding": [1, 1, 1, 1]}

# The first four are large enough for threads, and for many tiles and bands.
LAYERS = {
    "3x3": ((1, 16, 33, 31), (70, 16, 3, 3), PADDED),
    "pointwise in place": ((1, 144, 13, 11), (144, 144, 1, 1), {}),
    "depthwise in place": ((1, 72, 31, 33), (72, 1, 3, 3), {**PADDED, "groups": 72}),
    "one long row": ((1, 2048, 1, 1), (1100, 2048, 1, 1), {}),
    "three channels": ((2, 3, 12, 13), (9, 3, 3, 3), {"stride": (2, 2), "padding": (0, 1, 0, 1)}),
    "dilated groups": ((1, 6, 9, 9), (4, 3, 2, 3), {"dilation": (2, 3), "groups": 2}),
    "depth multiplier": ((1, 3, 6, 6), (6, 1, 3, 3), {**PADDED, "groups": 3}),
}


def formula(layer, x):
    (top, bottom, left, right), stride, dilation = layer["padding"], layer["stride"], layer["dilation"]
    weight, (bias, multipliers, shifts) = layer["weight"].data.astype(np.int64), layer["scaling"].data
    image = np.pad(x.astype(np.int64) - layer["zero_point"], ((0, 0), (0, 0), (top, bottom), (left, right)))
    spans = [(size - 1) * step + 1 for size, step in zip(weight.shape[2:], dilation, strict=True)]
    windows = np.lib.stride_tricks.sliding_window_view(image, spans, (2, 3))
    windows = windows[:, :, :: stride[0], :: stride[1], :: dilation[0], :: dilation[1]]
    groups = zip(np.split(windows, layer["groups"], 1), np.split(weight, layer["groups"]), strict=True)
    sums = np.concatenate([np.einsum("nihwyx,oiyx->nhwo", *group) for group in groups], -1)
    zero_point, low, high = layer["output"]
    scaled = rescale(sums + bias, multipliers.astype(np.int64), shifts.astype(np.int64)) + zero_point
    return np.moveaxis(scaled.clip(low, high), -1, 1)


@pytest.mark.parametrize("name", LAYERS)
def test_every_packing_gives_the_formula_on_every_table(name):
    shape, weight, geometry = LAYERS[name]
    rng, channels = np.random.default_rng(0), weight[0]
    scales = rng.integers(1 << 30, 1 << 31, channels), -7 - int(np.prod(weight[1:])).bit_length() // 2
    scaling = scaling_rows(channels, rng.integers(-9000, 9000, channels, np.int32), *scales)
    weights = rng.integers(-128, 128, weight, np.int8)
    x = rng.integers(-128, 128, shape, np.int8)
    geometry = {"stride": [1, 1], "padding": [0] * 4, "dilation": [1, 1], "groups": 1} | geometry
    for isa in TARGETS:
        b, input = Builder(), Tensor(x.dtype, shape, CHANNELS_LAST)
        arguments = input, b.constant(weights), b.constant(scaling), -21, [4, -100, 120], weight[2:]
        out = b.call("ir::quantized_convolution.out", *arguments, **geometry, order=CHANNELS_LAST)
        expected = formula(b.nodes[0], x)
        method = Method("forward", [input], [out], [packed_call(b.nodes[0], Options(isa))])
        program = formats.write(plan(Model({"forward": method}), in_place=True))
        assert (input.place == out.place) == name.endswith("in place")
        for table, threads in [*((table, 1) for table in micro_tables()), ("auto", 2)]:
            loaded = pteron.load(program, optimize=False, kernels=table, threads=threads)
            np.testing.assert_array_equal(loaded.run(x)[0], expected, f"{isa} on {table}")


def test_rounding_is_cmsis_nns():
    """A half goes up in the product, and away from zero in the shift. 5/4 rounds twice, and so to 2."""
    assert rescale(np.array([1, -1, 3, -3]), 1 << 30, 0).tolist() == [1, 0, 2, -1]
    assert rescale(np.array([2, -2, 5, -5, -6]), 1 << 30, -1).tolist() == [1, -1, 2, -1, -2]
    assert rescale(np.array([3, -3]), 1 << 30, 2).tolist() == [6, -6]


def test_stored_layouts_keep_their_meaning():
    matrix = np.arange(1, 11, dtype=np.int8).reshape(2, 5)
    places = {number: np.flatnonzero(layout.pack(matrix[None])).tolist() for number, layout in LAYOUTS.items()}
    assert places == {1: [*range(8), 16, 20], 2: [*range(5), *range(16, 21)], 3: [*range(8), 64, 68]}
    assert pack_depthwise(matrix).reshape(6, 16)[:, :2].T.tolist() == [[1, 2, 3, 4, 5, 0], [6, 7, 8, 9, 10, 0]]
