"""Each type of XNNPACK node, against its formula in NumPy."""

import math

import numpy as np
import pytest

from pteron.generated.wire import UNIONS
from pteron.ir.graph import Tensor
from support.blobs import FLOAT16, FLOAT32, NO_VALUE, BlobWriter, check_engines, patches, windows

COVERED = set()


def covers(*kinds):
    COVERED.update(kinds)
    return pytest.mark.parametrize("kind", kinds)


def sample(*shape):
    return np.random.default_rng(shape).standard_normal(shape).astype(np.float32)


def softmax(x):
    return np.exp(x) / np.exp(x).sum(-1, keepdims=True)


def check_node(kind, x, expected, **fields):
    b = BlobWriter()
    b.check(b.node(kind, expected.shape, input=b.input(x), **fields), expected)


UNARY = {
    "Abs": np.abs,
    "Ceiling": np.ceil,
    "Copy": np.copy,
    "Cos": np.cos,
    "Exp": np.exp,
    "Floor": np.floor,
    "Gelu": lambda x: x * (1 + np.vectorize(math.erf)(x / math.sqrt(2))) / 2,
    "Hardswish": lambda x: x * np.clip(x + 3, 0, 6) / 6,
    "Negate": np.negative,
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Sin": np.sin,
    "Softmax": softmax,
    "Square": np.square,
    "Tanh": np.tanh,
}
POSITIVE = {"Log": np.log, "ReciprocalSquareRoot": lambda x: x**-0.5, "SquareRoot": np.sqrt}
BINARY = {
    "Add": np.add,
    "Div": np.divide,
    "Maximum": np.maximum,
    "Minimum": np.minimum,
    "Multiply": np.multiply,
    "PReLU": lambda x, slopes: np.where(x > 0, x, x * slopes),
    "Subtract": np.subtract,
}


@covers(*UNARY, *POSITIVE)
def test_unary(kind):
    x = 3 * sample(3, 7) if kind in UNARY else np.abs(sample(3, 7))
    check_node(kind, x, (UNARY | POSITIVE)[kind](x))


@covers("ELU", "LeakyReLU")
def test_rectifier(kind):
    x = sample(3, 7)
    check_node(kind, x, np.where(x > 0, x, 0.25 * (np.expm1(x) if kind == "ELU" else x)), slope=0.25)


@covers("Clamp")
@pytest.mark.parametrize("bounds", [(0, math.inf), (-0.5, 0.25), (-math.inf, 0), (0, 0), (-math.inf, math.inf)])
def test_clamp(kind, bounds):
    check_node(kind, sample(3, 7), np.clip(sample(3, 7), *bounds), bounds=bounds)


@covers("Convert")
def test_convert(kind):
    b, x = BlobWriter(), sample(3, 7)
    half = b.node(kind, x.shape, FLOAT16, input=b.input(x))
    b.check(b.node(kind, x.shape, FLOAT32, input=half), x.astype(np.float16), tolerance=0)


@covers(*BINARY)
def test_binary_nodes_broadcast_and_clamp(kind):
    b, x, y = BlobWriter(), sample(2, 1, 5), sample(3, 5)
    result = b.node(kind, (2, 3, 5), left=b.input(x), right=b.constant(y), bounds=(-1, 1.5))
    b.check(result, np.clip(BINARY[kind](x, y), -1, 1.5))


@covers("StaticTranspose")
def test_transpose(kind):
    check_node(kind, sample(2, 3, 4), sample(2, 3, 4).transpose(1, 2, 0), rank=3, dims=[1, 2, 0])


@covers("StaticReshape")
def test_reshape(kind):
    check_node(kind, sample(2, 3, 4), sample(2, 3, 4).reshape(4, 6), rank=2, sizes=[4, 0])


@covers("StaticSlice")
def test_slice(kind):
    check_node(kind, sample(2, 3, 4), sample(2, 3, 4)[:, 1:, 1:3], rank=3, starts=[0, 1, 1], sizes=[2, 2, 2])


@covers("StaticConstantPad")
def test_pad(kind):
    expected = np.pad(sample(2, 3, 4), [(0, 0), (1, 0), (2, 3)], constant_values=0.5)
    check_node(kind, sample(2, 3, 4), expected, before=[0, 1, 2], after=[0, 0, 3], value=0.5)


@covers("Concatenate2", "Concatenate3", "Concatenate4", "Concatenate5")
def test_concatenate(kind):
    b, parts = BlobWriter(), [sample(2, size + 1, 3) for size in range(int(kind[-1]))]
    expected = np.concatenate(parts, 1)
    inputs = {f"input{number}": b.input(part) for number, part in enumerate(parts, 1)}
    b.check(b.node(kind, expected.shape, axis=1, **inputs), expected)


@covers("FullyConnected")
@pytest.mark.parametrize("is_constant", [True, False])
@pytest.mark.parametrize("is_transposed", [False, True])
def test_linear(kind, is_transposed, is_constant):
    b, x, weight, bias = BlobWriter(), sample(2, 3, 5), sample(4, 5), sample(4)
    operands = {"input": b.input(x), "bias": b.constant(bias), "flags": int(is_transposed)}
    operands["weight"] = (b.constant if is_constant else b.input)(weight.T if is_transposed else weight)
    b.check(b.node(kind, (2, 3, 4), **operands), x @ weight.T + bias)


@covers("BatchMatrixMultiply")
@pytest.mark.parametrize(("left", "right", "flags"), [((2,), (2,), 0), ((2,), (1,), 1), ((2, 1), (3,), 0), ((), (), 1)])
def test_batch_product(kind, left, right, flags):
    b, x, y = BlobWriter(), sample(*left, 3, 5), sample(*right, 5, 4)
    operands = {"left": b.input(x), "right": b.input(y.swapaxes(-1, -2) if flags else y)}
    b.check(b.node(kind, (x @ y).shape, **operands, flags=flags), x @ y)


@covers("ScaledDotProductAttention")
@pytest.mark.parametrize("heads", [(3,), ()])
def test_attention(kind, heads):
    b, query, key, value = BlobWriter(), sample(2, 3, 4, 6), sample(2, *heads, 5, 6), sample(2, *heads, 5, 7)
    scale, mask = sample(6), sample(4, 5)
    operands = {"query": b.input(query), "key": b.input(key), "value": b.input(value), "mask": b.input(mask)}
    scores = (query * scale) @ key.reshape(2, -1, 5, 6).swapaxes(2, 3) + mask
    result = b.node(kind, (2, 3, 4, 7), scale=b.constant(scale), **operands)
    b.check(result, softmax(scores) @ value.reshape(2, -1, 5, 7))


GEOMETRIES = [
    {"kernel": (3, 2), "stride": (2, 1), "padding": (1, 1, 1, 1)},
    {"kernel": (3, 3), "stride": (2, 2), "padding": (0, 1, 1, 0)},
    {"kernel": (2, 3), "dilation": (2, 1), "padding": (1, 0, 0, 2)},
]


@covers("Conv2d", "DepthwiseConv2d")
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_convolution(kind, geometry):
    groups, inputs, outputs = (2, 2, 3) if kind == "Conv2d" else (4, 1, 2)
    b, x, weight = BlobWriter(), sample(2, 8, 6, 4), sample(groups, outputs, *geometry["kernel"], inputs)
    taps, bias = patches(x, **geometry), sample(groups * outputs)
    taps = taps.reshape(*taps.shape[:3], groups, inputs, *geometry["kernel"])
    expected = np.einsum("nhwgiyx,goyxi->nhwgo", taps, weight).reshape(*taps.shape[:3], -1) + bias
    stored = weight.reshape(-1, *weight.shape[2:])
    operands = {"weight": b.constant(stored if kind == "Conv2d" else stored.swapaxes(0, 3)), "bias": b.constant(bias)}
    sizes = {"groups": groups, "group_inputs": inputs, "group_outputs": outputs}
    b.check(b.node(kind, expected.shape, input=b.input(x), **operands, **sizes, **windows(**geometry)), expected)


@covers("ConvTranspose2d")
@pytest.mark.parametrize("groups", [1, 2])
@pytest.mark.parametrize("padding", [(1, 0, 1, 0), (0, 1, 2, 0)])
def test_transposed_convolution(kind, groups, padding):
    b, x, weight = BlobWriter(), sample(1, 4, 5, 4), sample(groups, 3, 3, 2, 4 // groups)
    whole = np.zeros((1, 10, 10, groups * 3))
    for row, column in np.ndindex(3, 2):
        part = np.einsum("nhwgi,goi->nhwgo", x.reshape(1, 4, 5, groups, -1), weight[:, :, row, column])
        whole[:, row : row + 7 : 2, column : column + 9 : 2] += part.reshape(1, 4, 5, -1)
    expected = whole[:, padding[0] : 10 - padding[2], padding[3] : 10 - padding[1]]
    operands = {"input": b.input(x), "weight": b.constant(weight.reshape(groups * 3, 3, 2, -1)), "bias": NO_VALUE}
    sizes = {"groups": groups, "group_inputs": 4 // groups, "group_outputs": 3, "extra_y": 1}
    b.check(b.node(kind, expected.shape, **operands, **sizes, **windows((3, 2), (2, 2), padding=padding)), expected)


@covers("MaxPooling2d")
@pytest.mark.parametrize("geometry", GEOMETRIES)
def test_max_pool(kind, geometry):
    x = sample(2, 8, 6, 3) - 3
    check_node(kind, x, patches(x, **geometry, fill=-np.inf).max((4, 5)), **windows(**geometry))


@covers("AvgPooling2d")
@pytest.mark.parametrize("geometry", GEOMETRIES[:2])
def test_padding_does_not_count_in_a_mean(kind, geometry):
    x = sample(2, 8, 6, 3)
    check_node(kind, x, np.nanmean(patches(x, **geometry, fill=np.nan), (4, 5)), **windows(**geometry, dilation=(0, 0)))


@covers("GlobalAvgPooling2d")
@pytest.mark.parametrize("keeps", [True, False])
def test_global_mean(kind, keeps):
    check_node(kind, sample(2, 4, 5, 3), sample(2, 4, 5, 3).mean((1, 2), keepdims=keeps), flags=64 * keeps)


@covers("ArgMaxPooling2d")
@pytest.mark.parametrize("kernel", [(4, 1), (1, 6), (2, 3)])
def test_arg_max_pool(kind, kernel):
    b, x = BlobWriter(), sample(2, 4, 6, 3)
    taps = patches(x, kernel, kernel).swapaxes(4, 5)
    taps = taps.reshape(*taps.shape[:4], -1)
    indices = b.value(taps.shape[:4])
    maxima = b.node(kind, taps.shape[:4], input=b.input(x), indices=indices, height=kernel[0], width=kernel[1])
    expected = [taps.max(-1), taps.argmax(-1)]
    check_engines(b.pte(maxima, indices, results=[Tensor(y.dtype, y.shape) for y in expected]), [([x], expected)])


@covers("StaticResizeBilinear2D")
@pytest.mark.parametrize("aligns", [False, True])
def test_resize(kind, aligns):
    def blend(old, new):
        places = np.linspace(0, old - 1, new) if aligns else (np.arange(new) + 0.5) * old / new - 0.5
        return np.array([np.interp(places, np.arange(old), row) for row in np.eye(old)])

    x = sample(2, 4, 6, 3)
    expected = np.einsum("nhwc,hy,wx->nyxc", x, blend(4, 7), blend(6, 5))
    check_node(kind, x, expected, height=7, width=5, flags=8 * aligns)


def test_every_type_of_node_has_a_test():
    assert UNIONS["XnnNodeKind"].keys() == COVERED
