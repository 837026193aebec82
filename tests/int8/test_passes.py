"""Dequantize, operator, quantize becomes integer kernels, whose results are within a step of the float ones."""

import numpy as np
import pytest

from support.programs import operators
from support.quantized import QuantizedBuilder


@pytest.mark.parametrize("dtype", [np.int8, np.uint8])
@pytest.mark.parametrize("sizes", [(9, 8), (13,)])
@pytest.mark.parametrize(
    ("options", "kernel"),
    [
        ({"stride": 2, "padding": 1}, "int8_convolution"),
        ({"dilation": 2, "groups": 2, "axis": None, "bias": None}, "int8_convolution"),
        ({"groups": 6, "padding": 2}, "int8_depthwise"),
        ({"kernel": 1}, "int8_linear"),
    ],
)
def test_convolutions(dtype, sizes, options, kernel):
    b = QuantizedBuilder(dtype=dtype)
    y = b.rounded(b.hardtanh(b.conv(b.given((2, 6, *sizes)), 6, **options), -0.5, 1.5))
    assert [name for name in b.check(y)[0] if name != "clone"] == [kernel]


def test_a_transposed_convolution():
    b = QuantizedBuilder()
    x, weight = b.given((1, 4, 5, 3)), b.weights((4, 7, 3, 2), axis=1)
    y = b.rounded(b.convolution(x, weight, b.constant((7,)), [2, 3], [1, 0], [1, 1], True, [1, 0], 1))
    assert b.check(y)[0] == ["cortex_m_quantized_transpose_conv2d"]


def test_an_int32_bias():
    b = QuantizedBuilder()
    bias = b.constant(np.array([900, -4000, 7], np.int32))
    bias = b.quantized_dequantize_per_tensor(bias, 1e-4, 0, -(2**31), 2**31 - 1, 3)
    assert b.check(b.rounded(b.conv(b.given((1, 2, 5, 5)), 3, bias=bias)))[0] == ["int8_convolution"]


def test_a_bias_too_large_for_the_sums_leaves_the_layer_float():
    b = QuantizedBuilder()
    y = b.rounded(b.conv(b.given((1, 2, 5, 5)), 1, bias=b.constant(np.float32([1e7]))))
    assert not any("int8" in name for name in b.check(y)[0])


def test_a_residual_block_is_two_calls_that_need_two_images():
    b = QuantizedBuilder()
    x = b.given((1, 16, 8, 8))
    hidden = b.rounded(b.relu(b.conv(b.rounded(b.constant_pad_nd(x, [0, 2, 1, 1]), like=x), 16)))
    y = b.rounded(b.relu(b.add(x, b.rounded(b.conv(hidden, 16, padding=1)))))
    assert b.check(y, steps=3)[0] == ["int8_convolution"] * 2


def test_padding_with_another_value_stays():
    b = QuantizedBuilder()
    x = b.given((1, 3, 5, 5))
    y = b.rounded(b.conv(b.rounded(b.constant_pad_nd(x, [1, 1], 0.7), like=x), 4))
    assert b.check(y)[0] == ["constant_pad_nd", "int8_convolution"]


def test_flattening_costs_no_copy():
    b = QuantizedBuilder()
    image = b.rounded(b.relu(b.conv(b.given((2, 1, 8, 8)), 5)))
    pooled = b.rounded(b.max_pool2d_with_indices(image, [2, 2], [2, 2], [0, 0], [1, 1])[0], like=image)
    y = b.rounded(b.dense(b.rounded(b.view(pooled, (2, 45)), like=image), 7))
    assert b.check(y, steps=2)[0] == ["int8_convolution", "cortex_m_quantized_max_pool2d", "int8_linear"]


def test_a_linear_layer_exported_as_a_batched_product():
    b = QuantizedBuilder()
    weight = b.view(b.expand_copy(b.permute_copy(b.weights((6, 9)), [1, 0]), [3, 9, 6]), (3, 9, 6))
    y = b.rounded(b.add(b.view(b.bmm(b.given((3, 4, 9)), weight), (3, 4, 6)), b.constant((6,))))
    assert b.check(y)[0] == ["int8_linear"]


def test_the_mean_of_an_image_of_any_size():
    b = QuantizedBuilder()
    y = b.rounded(b.mean(b.given((3, 4, 6, 5), dynamic=True), [2, 3]))
    (image,) = b.sample_inputs()
    assert b.check(y, calls=[[image], [image[:2, :, :5]]])[0][0] == "int8_avg_pool2d"


def test_a_dynamic_batch():
    b = QuantizedBuilder()
    image = b.rounded(b.conv(b.given((4, 3, 6, 6), dynamic=True), 5))
    y = b.rounded(b.dense(b.rounded(b.view(image, (-1, 80)), like=image), 7))
    names, _ = b.check(y, steps=2, calls=[[b.sample_inputs()[0][:count]] for count in (4, 3)])
    assert [name for name in names if "int8" in name] == ["int8_convolution", "int8_linear"]
    assert not {"convolution", "fused_convolution", "packed_linear"} & set(names)


@pytest.mark.parametrize(
    ("function", "kernels"),
    [
        (lambda b, x, y: b.add(x, y, alpha=2), ["cortex_m_quantized_add"]),
        (lambda b, x, y: b.relu(b.sub(x, y)), ["cortex_m_quantized_add"]),
        (lambda b, x, y: b.mul(x, y), ["cortex_m_quantized_mul"]),
        (
            lambda b, x, y: b.hardtanh(b.mul(x, y), 0.1, 0.9),
            ["cortex_m_quantized_mul", "cortex_m_quantized_activation"],
        ),
    ],
)
@pytest.mark.parametrize("shape", [(2, 3, 4, 5), (3, 1, 1)])
def test_arithmetic(function, kernels, shape):
    b = QuantizedBuilder()
    assert b.check(b.rounded(function(b, b.given((2, 3, 4, 5)), b.given(shape))))[0] == kernels


@pytest.mark.parametrize(
    "function",
    [
        lambda b, x: b.gelu(x),
        lambda b, x: b.mul(x, b.sigmoid(x)),
        lambda b, x: b.div_scalar(b.mul(x, b.clamp(b.add(x, b.constant(np.float32(3))), 0, 6)), 6),
        lambda b, x: b.where_self(b.gt_scalar(x, 0.5), x, b.neg(x)),
    ],
)
def test_a_function_of_one_tensor_is_an_exact_table(function):
    b = QuantizedBuilder()
    assert b.check(b.rounded(function(b, b.given((7, 40)))), steps=0)[0] == ["cortex_m_quantized_activation"]


@pytest.mark.parametrize(
    "function",
    [
        lambda b, x: b.avg_pool2d(x, [3, 3], [2, 2], [1, 1]),
        lambda b, x: b.avg_pool2d(x, [3, 2], [2, 2], [1, 0], True, False),
        lambda b, x: b.adaptive_avg_pool2d(x, [3, 2]),
        lambda b, x: b.mean(x, [-1, -2], True),
        lambda b, x: b.mean(x, [2]),
    ],
)
def test_averages(function):
    b = QuantizedBuilder()
    assert b.check(b.rounded(function(b, b.given((2, 5, 6, 8)))))[0] == ["int8_avg_pool2d"]


@pytest.mark.parametrize("is_rounded", [True, False])
def test_softmax(is_rounded):
    b = QuantizedBuilder()
    y = b.softmax(b.given((3, 11, 2)), 1, False)
    assert b.check(b.rounded(y) if is_rounded else y)[0] == ["int8_softmax"]


@pytest.mark.parametrize("batch", [(), (3,)])
def test_a_product_of_activations(batch):
    b = QuantizedBuilder()
    y = b.rounded((b.bmm if batch else b.mm)(b.given((*batch, 4, 9)), b.given((*batch, 9, 5))))
    assert b.check(y)[0] == ["permute_copy", "int8_matmul"]


def test_moves_are_exact_and_see_no_floats():
    b = QuantizedBuilder()
    x, other = b.given((2, 6, 4)), b.given((4, 2, 3))
    left, right = b.split_with_sizes_copy(b.permute_copy(x, [2, 0, 1]), [2, 4], 2)
    joined = b.rounded(b.cat([right, other, b.flip(left, [0])], 2), like=x)
    _, model = b.check(b.rounded(b.relu(b.view(joined, (8, 9))), like=x), steps=0)
    method = model.methods["forward"]
    assert {x for x in method.tensors() if x.dtype == np.float32} == {*method.inputs, *method.outputs}


@pytest.mark.parametrize(
    "move",
    [
        lambda b, x: b.upsample_nearest2d_vec(x, None, [2.0, 1.5]),
        lambda b, x: b.pixel_shuffle(x, 2),
        lambda b, x: b.reflection_pad2d(x, [1, 0, 2, 1]),
        lambda b, x: b.replication_pad2d(x, [1, 0, 2, 1]),
        lambda b, x: b.index_select(x, 1, b.constant(np.array([3, 0]))),
    ],
)
def test_a_moved_image_stays_int8(move):
    b = QuantizedBuilder()
    x = b.given((1, 4, 3, 4))
    _, model = b.check(b.rounded(move(b, x), like=x), steps=0)
    method = model.methods["forward"]
    assert {x for x in method.tensors() if x.dtype == np.float32} == {*method.inputs, *method.outputs}


def test_a_result_that_is_also_wanted_as_floats_is_not_rounded():
    b = QuantizedBuilder()
    sums = b.dense(b.given((2, 9)), 5)
    names, _ = b.check(b.add(sums, b.rounded(sums)))
    assert "packed_linear" in names


@pytest.mark.parametrize(("largest", "bits"), [(127, 8), (7, 4)])
def test_the_weights_of_float_layers_stay_packed(largest, bits):
    b = QuantizedBuilder()
    table = b.weights((50, 64), largest=largest)
    grouped = b.view(b.weights((24 * 2, 32), largest=largest), (24, 64))
    rows = b.embedding(table, b.input(np.array([3, 49, 0])))
    names, model = b.check(b.mm(rows, b.permute_copy(grouped, [1, 0])))
    assert names == [f"quantized_embedding_{'byte' if bits == 8 else '4bit'}", "packed_linear"]
    assert sum(x.nbytes for x in model.methods["forward"].tensors() if x.constant) == 74 * 64 * bits // 8 + 98 * 4


@pytest.mark.parametrize("seed", range(25))
def test_random_graphs(seed):
    b = QuantizedBuilder(seed)
    images = [b.given((1, 4, 6, 6), order=(0, 2, 3, 1) if seed % 3 == 0 else ())]
    steps = [
        lambda x, y: b.conv(x, 4, padding=1, groups=int(b.rng.choice([1, 2, 4]))),
        lambda x, y: b.add(b.rounded(b.conv(x, 4, kernel=1)), y),
        lambda x, y: b.relu(b.sub(x, y, alpha=0.5)),
        lambda x, y: b.maximum(x, y),
        lambda x, y: b.tanh(x),
        lambda x, y: b.permute_copy(x, [0, 1, 3, 2]),
        lambda x, y: b.slice_copy_tensor(b.cat([x, y], 1), 1, 1, 5),
        lambda x, y: b.max_pool2d_with_indices(x, [3, 3], [1, 1], [1, 1], [1, 1])[0],
        lambda x, y: b.view(b.dense(b.view(b.clone(x), (24, 6)), 6), x.shape),
    ]
    for _ in range(5):
        x, y = images[-1], images[b.rng.integers(len(images))]
        images.append(b.rounded(steps[b.rng.integers(len(steps))](x, y), like=x if b.rng.random() < 0.3 else None))
    _, model = b.check(images[-1], steps=4, target=["scalar", "helium", "avx2"][seed % 3])
    assert not [name for name in operators(model) if name.startswith(("fused", "packed")) or name in ("add", "tanh")]
