"""Convolutional networks on a host: each layer gets a fast kernel, and hardly an image is copied between them."""

import numpy as np
import pytest

import pteron
from support.layers import batch_norm, conv, linear
from support.programs import Builder, check_optimized, operators


def compiled(b, *outputs):
    return operators(check_optimized(b, *outputs, target="avx512"))


def stem(b, shape=(1, 3, 6, 5), features=16):
    return conv(b, b.input(shape), features, padding=1)


def pooled(b, x):
    return b.mean(x, list(range(2, len(x.shape))))


def transposed(b, x, features, kernel, stride, padding=0, extra=0, groups=1, dilation=1):
    weight = b.constant((x.shape[1], features // groups, *[kernel] * (len(x.shape) - 2)))
    return b.convolution(x, weight, b.constant((features,)), [stride], [padding], [dilation], True, [extra], groups)


@pytest.mark.parametrize("shape", [(2, 3, 4, 3), (1, 3, 7)])
@pytest.mark.parametrize(
    "settings", [(4, 2, 1), (3, 2, 1, 1), (2, 2), (3, 1, 1), (5, 3, 4, 2, 2), (4, 2, 1, 0, 16)], ids=str
)
def test_a_transposed_convolution_is_a_layer(shape, settings):
    b = Builder()
    y = b.tanh(batch_norm(b, transposed(b, stem(b, shape), 16, *settings)))
    assert compiled(b, pooled(b, y))[:2] == ["fused_convolution", "transposed_convolution"]


@pytest.mark.parametrize("settings", [{"kernel": 1, "stride": 2}, {"kernel": 3, "stride": 2, "dilation": 2}])
def test_a_transposed_convolution_with_gaps_stays(settings):
    b = Builder()
    assert "convolution" in compiled(b, transposed(b, stem(b), 8, **settings))


@pytest.mark.parametrize("shape", [(2, 3, 6, 5), (1, 3, 9)])
@pytest.mark.parametrize("multiplier", [2, 3, 4])
def test_a_depth_multiplier_gives_depthwise_layers(shape, multiplier):
    b = Builder()
    x = stem(b, shape, features=20)
    y = b.relu(conv(b, x, 20 * multiplier, stride=2, padding=1, groups=20, bias=multiplier > 2))
    names = compiled(b, pooled(b, conv(b, y, 8, 1)))
    assert names.count("fused_convolution") == 2 + multiplier
    assert not {"clone", "convolution"} & set(names)


def test_a_depth_multiplier_follows_a_dynamic_size():
    b = Builder()
    y = conv(b, conv(b, b.input((3, 3, 8, 7), dynamic=True), 16), 32, padding=1, groups=16)
    program = b.pte(y)
    fast, plain = pteron.load(program), pteron.load(program, optimize=False)
    for shape in (3, 3, 8, 7), (1, 3, 4, 6):
        x = b.array(shape)
        np.testing.assert_allclose(fast.run(x)[0], plain.run(x)[0], atol=1e-5)


@pytest.mark.parametrize("mean", [0, 30])
def test_group_norm_stays_channels_last(mean):
    b = Builder()
    x = b.add(b.relu(stem(b, (2, 3, 13, 12))), b.constant(np.array(mean, np.float32)))
    y = b.native_group_norm(x, b.constant((16,)), b.constant((16,)), 2, 16, 13 * 12, 4, 1e-5)[0]
    assert "clone" not in compiled(b, pooled(b, conv(b, y, 8)))


@pytest.mark.parametrize(("sizes", "copies"), [([16, 16], 0), ([24, 8], 2)])
def test_split_channels_stay_channels_last(sizes, copies):
    b = Builder()
    left, right = b.split_with_sizes_copy(b.relu(stem(b, features=32)), sizes, 1)
    y = b.cat([left, b.add(right, b.sigmoid(conv(b, right, sizes[1], padding=1)))], 1)
    names = compiled(b, pooled(b, conv(b, y, 8)))
    assert "clone" not in names and names.count("slice_copy_tensor") == copies


@pytest.mark.parametrize("images", [2, 7])
def test_small_images_are_computed_together(images):
    b = Builder()
    x = stem(b, (images, 3, 4, 5))
    y = b.tanh(b.add(conv(b, x, 16, kernel=5, padding=2), x))
    assert compiled(b, conv(b, y, 70, stride=2, padding=1)).count("fused_convolution") == 3


def test_shuffled_channels_stay_channels_last():
    b = Builder()
    y = b.view_copy(b.permute_copy(b.view_copy(stem(b), [1, 2, 8, 6, 5]), [0, 2, 1, 3, 4]), [1, 16, 6, 5])
    assert "clone" not in compiled(b, pooled(b, conv(b, y, 8)))


def test_tokens_become_an_image_with_no_copy():
    b = Builder()
    tokens = b.view_copy(linear(b, b.input((30, 7)), 16), [1, 30, 16])
    image = b.view_copy(b.permute_copy(tokens, [0, 2, 1]), [1, 16, 6, 5])
    y = b.mul(b.exp(b.tanh(image)), stem(b))
    assert not {"clone", "permute_copy"} & set(compiled(b, pooled(b, conv(b, y, 8))))


def test_no_arithmetic_crosses_two_orders():
    b = Builder()
    x = b.input((1, 8, 6, 5))
    y = b.mul(b.maximum(conv(b, x, 8, padding=1), b.constant((1, 8, 6, 5))), x)
    for node in check_optimized(b, y, target="avx512").methods["forward"].nodes:
        if node.has("elementwise") and not node.has("copy"):
            assert len({each.order for each in node.args if len(getattr(each, "shape", ())) == 4}) == 1


def test_winograd_takes_an_activation():
    b = Builder()
    y = conv(b, stem(b, (1, 3, 22, 25), 32), 32, padding=1)
    assert "winograd_activated" in compiled(b, b.mul(y, b.sigmoid(y)))


@pytest.mark.parametrize("has_fine_part", [False, True])
def test_a_pointwise_convolution_runs_before_the_enlarging(has_fine_part):
    b = Builder()
    coarse = stem(b, (2, 3, 3, 2), 40)
    parts = [
        b.upsample_bilinear2d_vec(coarse, [6, 4], False, None),
        *([b.upsample_bilinear2d_vec(stem(b, (2, 3, 6, 4)), [6, 4], True, None)] if has_fine_part else []),
        b.upsample_nearest2d_vec(b.sigmoid(coarse), None, [2.0, 2.0]),
    ]
    model = check_optimized(b, b.relu(conv(b, b.cat(parts, 1), 9, kernel=1)), target="avx512")
    resized = [node.result.shape[1] for node in model.methods["forward"].nodes if node.has("enlarges")]
    assert resized == [9, 9] and "cat" not in operators(model)


@pytest.mark.parametrize("images", [1, 3])
def test_no_result_depends_on_the_threads(images):
    b = Builder()
    x = conv(b, b.relu(stem(b, (images, 3, 93, 64), 48)), 48, groups=48, stride=2, padding=1)
    x = b.native_group_norm(conv(b, x, 48, groups=6, padding=1), None, None, images, 48, 47 * 32, 3, 1e-5)[0]
    x = b.tanh(conv(b, b.upsample_bilinear2d_vec(x, [50, 40], False, None), 32, padding=1))
    program = b.pte(conv(b, transposed(b, x, 16, 4, 2, 1), 3))
    alone, together = (pteron.load(program, threads=count) for count in (1, 3))
    np.testing.assert_array_equal(alone.run(*b.sample_inputs())[0], together.run(*b.sample_inputs())[0])


def test_a_decoder_of_dynamic_size_keeps_its_kernels():
    b = Builder()
    x = conv(b, b.constant_pad_nd(b.input((3, 3, 6, 7), dynamic=True), [0, 1, 0, 1]), 40)
    coarse = b.upsample_nearest2d_vec(x, None, [2.0, 2.0])
    y = conv(b, b.cat([coarse, b.relu(transposed(b, x, 16, 4, 2, 1))], 1), 4, kernel=1)
    sizes = (3, 3, 6, 7), (1, 3, 2, 5), (2, 3, 4, 2)
    names = operators(check_optimized(b, y, calls=[[b.array(size)] for size in sizes], target="avx512"))
    assert "transposed_convolution" in names and not {"convolution", "cat"} & set(names)
