"""Half precision, and each kind of quantization that an XNNPACK blob can have."""

import numpy as np
import pytest

import pteron
from pteron.dtypes import BFLOAT16
from pteron.ir.graph import Tensor
from support import blobs
from support.blobs import NO_VALUE, BlobWriter, check_engines, patches, per_channel, per_tensor, windows
from support.programs import operators


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def by_token(x, token_rank=1):
    """What is left of each token in 8 bits."""
    dims = tuple(range(-token_rank, 0))
    low, high = np.minimum(x.min(dims, keepdims=True), 0), np.maximum(x.max(dims, keepdims=True), 0)
    scale = (high - low) / 255
    zero = np.rint(-128 - low / scale)
    return (np.clip(np.rint(x / scale + zero), -128, 127) - zero) * scale


def nibbles(levels):
    levels = np.pad(levels, [(0, 0), (0, levels.shape[1] % 2)]) + 8
    return (levels[:, ::2] + 16 * levels[:, 1::2]).astype(np.uint8)


def dynamic(b, x, token_rank=1, **options):
    return b.node(
        "Convert", x.shape, blobs.DYNAMIC, ("XnnPerToken", {"token_rank": token_rank}), input=b.input(x, **options)
    )


@pytest.mark.parametrize("datatype", [blobs.FLOAT16, blobs.BRAIN_FLOAT])
def test_half_precision_takes_float32_weights(rng, datatype):
    b, (x, weight), bias = BlobWriter(), rng.integers(-3, 4, (2, 4, 6)), rng.integers(-3, 4, 4)
    y = b.node(
        "FullyConnected", (4, 4), datatype, input=b.input(x, datatype), weight=b.constant(weight), bias=b.constant(bias)
    )
    b.check(b.node("Add", (4, 4), datatype, left=b.constant([0.5]), right=y), x @ weight.T + bias + 0.5, tolerance=0)


@pytest.mark.parametrize(("datatype", "zero_point"), [(blobs.INT8, -3), (blobs.UINT8, 130)])
def test_a_delegate_takes_and_gives_quantized_tensors(datatype, zero_point):
    b, x = BlobWriter(), np.arange(-12, 12).reshape(4, 6)
    source = b.input(x + zero_point, datatype, per_tensor(0.5, zero_point))
    y = b.node("Clamp", x.shape, datatype, per_tensor(0.25, zero_point + 1), input=source, bounds=(-1, 4))
    b.check(y, np.clip(2 * x, -4, 16) + zero_point + 1)


@pytest.mark.parametrize("kind", ["Conv2d", "DepthwiseConv2d"])
@pytest.mark.parametrize("by_channel", [True, False])
def test_static_int8_becomes_an_integer_kernel(rng, kind, by_channel):
    b, x, is_dense = BlobWriter(), rng.integers(-100, 100, (1, 4, 6, 6)) / 8, kind == "Conv2d"
    levels, offsets = rng.integers(-127, 128, (4, 3, 3, 4 if is_dense else 1)), rng.integers(-999, 999, 4, np.int32)
    scales = rng.uniform(0.001, 0.002, 4) if by_channel else np.full(4, 0.002)
    stored = (levels if is_dense else levels.swapaxes(0, 3)).astype(np.int8)
    if by_channel:
        weight = b.constant(stored, blobs.INT8_CHANNELS, per_channel(scales, 0 if is_dense else 3))
        bias = b.constant(offsets, blobs.INT32_CHANNELS, per_channel(scales / 8))
    else:
        weight = b.constant(stored, blobs.INT8, per_tensor(0.002))
        bias = b.constant(offsets, blobs.INT32, per_tensor(0.002 / 8))
    before, after = (blobs.INT8, per_tensor(1 / 8, 5)), (blobs.INT8, per_tensor(0.1, -128))
    image = b.node("Convert", x.shape, *before, input=b.input(x))
    image = b.node("StaticTranspose", (1, 6, 6, 4), *before, input=image, rank=4, dims=[0, 2, 3, 1])
    sizes = {"groups": 1 if is_dense else 4, "group_inputs": levels.shape[3], "group_outputs": 4 if is_dense else 1}
    operands = {"input": image, "weight": weight, "bias": bias, "bounds": (0, 12)}
    y = b.node(kind, (1, 4, 4, 4), *after, **operands, **sizes, **windows((3, 3)))
    y = b.node("StaticTranspose", (1, 4, 4, 4), *after, input=y, rank=4, dims=[0, 3, 1, 2])
    formula = "nhwiyx,oyxi->nhwo" if is_dense else "nhwoyx,oyxi->nhwo"
    sums = np.einsum(formula, patches(x.transpose(0, 2, 3, 1), (3, 3)), levels) + offsets / 8
    expected = np.clip(sums * scales, 0, 12).transpose(0, 3, 1, 2)
    model = b.check(b.node("Convert", expected.shape, input=y), expected, tolerance=0.1 / expected.max())
    assert [op for op in operators(model) if "convolution" in op or "depthwise" in op or "permute" in op] == [
        "int8_convolution" if is_dense else "int8_depthwise"
    ]


def test_dynamic_int8_has_a_scale_for_each_token_of_any_number(rng):
    b, levels, scales = BlobWriter(), rng.integers(-127, 128, (5, 8), np.int8), rng.uniform(0.5, 1, 5)
    inputs = [rng.standard_normal((2, length, 8)).astype(np.float32) for length in (3, 6, 1)]
    weight = b.constant(levels, blobs.INT8_CHANNELS, per_channel(scales))
    y = b.node("FullyConnected", (2, 3, 5), input=dynamic(b, inputs[0], bounds=(2, 6, 8)), weight=weight, bias=NO_VALUE)
    pte = b.pte(y, results=[Tensor(np.dtype(np.float32), (2, 6, 5), dynamic=True)])
    model = check_engines(pte, [([x], [(by_token(x) @ levels.T * scales).astype(np.float32)]) for x in inputs])
    assert operators(model) == ["dynamic_linear"]


def test_dynamic_int8_has_a_scale_for_each_image(rng):
    b, x, levels = BlobWriter(), rng.standard_normal((2, 3, 4, 5)), rng.integers(-127, 128, (4, 1, 1, 5), np.int8)
    operands = {"input": dynamic(b, x, 3), "weight": b.constant(levels, blobs.INT8_CHANNELS, per_channel([0.5] * 4))}
    y = b.node(
        "Conv2d", (2, 3, 4, 4), **operands, bias=NO_VALUE, groups=1, group_inputs=5, group_outputs=4, **windows((1, 1))
    )
    b.check(y, by_token(x, 3) @ levels[:, 0, 0].T / 2)


def test_the_first_version_marks_an_input_for_dynamic_int8(rng):
    b, x, levels = BlobWriter("inline"), rng.standard_normal((3, 8)), rng.integers(-127, 128, (5, 8), np.int8)
    source, weight = b.input(x, dynamic_datatype=blobs.DYNAMIC), b.constant(levels, blobs.INT8, per_tensor(0.5))
    b.check(b.node("FullyConnected", (3, 5), input=source, weight=weight, bias=NO_VALUE), by_token(x) @ levels.T / 2)


@pytest.mark.parametrize("depth", [8, 7])
def test_four_bits_with_a_scale_for_each_channel(rng, depth):
    b, x, levels = BlobWriter(), rng.standard_normal((3, depth)), rng.integers(-8, 8, (5, depth))
    scales, bias = rng.uniform(0.5, 1, 5).astype(np.float32), rng.standard_normal(5)
    quantization = "XnnPerChannel", {"constant": b.stored(scales), "count": 5}
    weight = b.constant(nibbles(levels), blobs.INT4_CHANNELS, quantization, levels.shape)
    y = b.node("FullyConnected", (3, 5), input=dynamic(b, x), weight=weight, bias=b.constant(bias))
    b.check(y, by_token(x) @ levels.T * scales + bias)


@pytest.mark.parametrize("place", ["constant", "scales", "bfloat16_scales"])
def test_four_bits_in_blocks_stay_packed(rng, place):
    b, x, levels = BlobWriter(), rng.standard_normal((2, 3, 256)), rng.integers(-8, 8, (256, 256))
    scales = rng.uniform(0.5, 1, 256 * 8).astype(BFLOAT16)
    stored = {"scales": scales.astype(np.float32), "bfloat16_scales": scales.view(np.uint16)}
    fields = {place: b.stored(scales) if place == "constant" else stored[place], "count": scales.size, "block": 32}
    weight = b.constant(nibbles(levels), blobs.INT4_BLOCKS, ("XnnPerBlock", fields), levels.shape)
    y = b.node("FullyConnected", (2, 3, 256), input=dynamic(b, x), weight=weight, bias=NO_VALUE)
    b.check(y, by_token(x) @ (levels * stored["scales"].repeat(32).reshape(256, 256)).T, tolerance=1e-3)
    assert len(pteron.optimize(b.pte(y))) < 0.7 * levels.size
