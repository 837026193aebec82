"""The passes that make fused float32 layers, and keep images channels-last."""

from random import Random

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.ir.graph import Call
from support.layers import batch_norm, conv, hardswish, linear, number
from support.programs import Builder, assert_same, check_optimized, operators

CHANNELS_LAST = (0, 2, 3, 1)


def calls(model):
    return [node for node in model.methods["forward"].nodes if isinstance(node, Call)]


def pooled(b, x):
    return b.mean(x, list(range(2, len(x.shape))))


@pytest.mark.parametrize("target", ["avx512", "avx2", "scalar"])
def test_a_file_for_one_target_runs_on_every_table(target):
    b = Builder()
    y = linear(b, pooled(b, b.relu(conv(b, b.input((2, 3, 6, 5)), 70, padding=1))), 21)
    model = check_optimized(b, y, target=target, kernels=("reference", "auto", "portable"))
    assert operators(model) == ["fused_convolution", "fused_avg_pool", "fused_linear"]


def test_linear_takes_in_its_reshapes_bias_and_residual():
    b = Builder()
    x = b.input((2, 3, 8))
    y = b.view_copy(b.mm(b.view_copy(x, [6, 8]), b.constant((8, 8))), [2, 3, 8])
    y = b.relu(b.add(x, b.add(y, b.constant((8,)))))
    assert operators(check_optimized(b, y)) == ["fused_linear"]


@pytest.mark.parametrize(
    "activation",
    [
        lambda b, x: b.gelu(x),
        lambda b, x: b.gelu(x, approximate="tanh"),
        lambda b, x: b.mul(x, b.sigmoid(x)),
        lambda b, x: b.tanh(b.relu(x)),
        lambda b, x: b.sigmoid(x),
        lambda b, x: b.hardtanh(b.clamp(x, -3, -2), -1, 1),
        hardswish,
    ],
)
def test_activations_are_fused(activation):
    b = Builder()
    assert operators(check_optimized(b, activation(b, linear(b, b.input((5, 7)), 9)))) == ["fused_linear"]


@pytest.mark.parametrize(
    "follow",
    [
        lambda b, y: [b.add(b.relu(y), b.input((5, 9)))],
        lambda b, y: [b.add(y, b.input((5, 1)))],
        lambda b, y: [b.add(y, b.input((5, 9)), alpha=2)],
        lambda b, y: [b.add(y, y)],
        lambda b, y: [b.mul(b.relu(y), number(b, -2))],
        lambda b, y: [b.div(number(b, 2), b.exp(y))],
        lambda b, y: [b.mul(y, number(b, np.inf))],
        lambda b, y: [b.relu(y), y],
        lambda b, y: [b.mul(y, gate := b.sigmoid(y)), gate],
        lambda b, y: [b.relu(b.gelu(y))],
    ],
)
def test_what_is_no_epilogue_stays(follow):
    b = Builder()
    assert len(operators(check_optimized(b, *follow(b, linear(b, b.input((5, 7)), 9))))) > 1


def test_padding_batch_norm_residual_and_clamp_are_fused():
    b = Builder()
    x = b.relu(conv(b, b.input((1, 3, 9, 9)), 8))
    y = batch_norm(b, conv(b, b.constant_pad_nd(x, [0, 2, 1, 1]), 8, groups=8, bias=False))
    y = b.hardtanh(b.add(b.mul(y, b.constant((8, 1, 1))), x), 0, 6)
    assert operators(check_optimized(b, pooled(b, y))) == ["fused_convolution"] * 2 + ["fused_avg_pool"]


@pytest.mark.parametrize(("pad", "value"), [([1, 1, 1, 1], 2.0), ([-1, 1], 0), ([0, 0, 0, 0, 1, 0], 0)])
def test_other_padding_stays(pad, value):
    b = Builder()
    y = conv(b, b.constant_pad_nd(b.input((1, 3, 6, 6)), pad, value), 4)
    assert "constant_pad_nd" in operators(check_optimized(b, y))


def test_trainable_and_infinite_weights_are_not_packed():
    b = Builder()
    x, weight = b.input((1, 2, 4, 4)), b.array((4, 2, 3, 3))
    weight[0, 0, 0, 0] = np.inf
    weights = b.state((4, 2, 3, 3)), b.constant(weight)
    outputs = [b.convolution(x, each, None, [1], [1], [1], False, [0], 1) for each in weights]
    assert not any("fused" in name for name in operators(check_optimized(b, *outputs)))


def test_a_layer_is_not_moved_past_a_write_to_its_input():
    b = Builder()
    state = b.state((2, 4))
    y = linear(b, state, 4)
    b.copy_inplace(state, b.input((2, 4)))
    check_optimized(b, b.relu(y))


def test_flatten_permutes_the_weights_and_copies_nothing():
    b = Builder()
    x = b.max_pool2d_with_indices(b.leaky_relu(conv(b, b.input((2, 1, 8, 8)), 6)), [2], [2], [0], [1])[0]
    model = check_optimized(b, linear(b, b.view(x, (2, 54)), 5))
    assert operators(model) == ["fused_convolution", "leaky_relu", "fused_max_pool", "fused_linear"]
    assert [call["out"].order for call in calls(model)[:3]] == [CHANNELS_LAST] * 3


def test_a_transposed_image_is_a_view():
    b = Builder()
    tokens = b.permute_copy(b.view(conv(b, b.input((1, 3, 8, 8)), 6, 4, stride=4), (1, 6, 4)), [0, 2, 1])
    assert operators(check_optimized(b, b.sin(tokens))) == ["fused_convolution", "sin"]


def test_inputs_and_outputs_keep_their_order():
    b = Builder()
    method = check_optimized(b, conv(b, b.input((1, 8, 5, 5)), 8, groups=8)).methods["forward"]
    assert method.inputs[0].order == method.outputs[0].order == (0, 1, 2, 3)


def test_dynamic_images():
    b = Builder()
    x = b.input((2, 3, 12, 12), dynamic=True)
    y = b.avg_pool2d(conv(b, b.relu(conv(b, x, 8, padding=1)), 8, groups=8, stride=2), [2], [2], [0])
    sizes = (2, 3, 12, 12), (1, 3, 5, 9), (2, 3, 7, 5)
    assert "fused_avg_pool" in operators(check_optimized(b, y, calls=[[b.array(size)] for size in sizes]))


def test_control_flow_and_state():
    b = Builder()
    state = b.state((1, 6, 4, 4))
    x = b.loop(3, b.add(state, b.input((1, 6, 4, 4))), lambda x: b.tanh(b.add(conv(b, x, 6, padding=1), x)))
    y = b.cond(b.input(np.array(True)), lambda: conv(b, x, 6, 1), lambda: b.relu(conv(b, x, 6, 1, groups=6)))
    b.copy_inplace(state, y)
    sample = b.sample_inputs()[0]
    check_optimized(b, y, calls=[[sample, np.array(choice)] for choice in (True, False, True)])


def _pool(b, x, random):
    window, ceil_mode = [random.choice((2, 3))], random.random() < 0.5
    stride, padding = [random.choice((1, 2))], [random.choice((0, 1))]
    if random.random() < 0.5:
        return b.max_pool2d_with_indices(x, window, stride, padding, [1], ceil_mode)[0]
    return b.avg_pool2d(x, window, stride, padding, ceil_mode, random.random() < 0.5, random.choice((None, None, 3)))


def _grow(b, images, random):
    x = images[-1]
    channels, is_roomy = x.shape[1], min(x.shape[2:]) >= 5
    alike = [other for other in images if other.shape == x.shape]
    steps = [
        lambda: conv(b, x, random.choice((4, 8, 18, 36)), 1),
        lambda: conv(b, x, channels, padding=1, groups=random.choice((1, channels))),
        lambda: conv(b, x, 8, random.choice((2, 3)), random.choice((1, 2)), 2, random.choice((1, 2)), 2 - channels % 2),
        lambda: batch_norm(b, x),
        lambda: b.add(x, random.choice(alike)),
        lambda: b.cat([x, random.choice(alike)], 1),
        lambda: random.choice((b.relu, b.leaky_relu, b.tanh, lambda x: hardswish(b, x)))(x),
        lambda: b.constant_pad_nd(x, [random.randrange(3), random.randrange(3)]),
        lambda: b.mul(x, b.sigmoid(b.mean(x, list(range(2, len(x.shape))), True))),
        lambda: b.view(
            b.neg(b.view(x, (x.shape[0], *random.choice([(channels, -1), (-1,), (-1, channels)])))), x.shape
        ),
        lambda: _pool(b, x, random) if is_roomy and len(x.shape) == 4 else x,
    ]
    images.append(random.choice(steps[:3] + steps)())


@pytest.mark.parametrize("seed", range(40))
def test_generated_networks(seed):
    random, b = Random(seed), Builder(seed)
    space = [random.randint(5, 11) for _ in range(random.choice((1, 2, 2)))]
    images = [b.input((random.choice((1, 2)), random.choice((1, 3, 6)), *space))]
    for _ in range(10):
        _grow(b, images, random)
    ordinary = b.sample_inputs()[0]
    special = ordinary.copy()
    special.flat[random.randrange(special.size)] = np.nan
    outputs = linear(b, b.view(images[-1], (images[-1].shape[0], -1)), 3), random.choice(images)
    target = random.choice(("host", "avx2", "scalar"))
    check_optimized(b, *outputs, calls=[[ordinary], [special]], target=target, tolerance=2e-5)


def _residual_block(b, size):
    x = conv(b, b.input((1, 3, size, size + 1)), 32, 1)
    return b.relu(b.add(conv(b, x, 32, padding=1), x))


@pytest.mark.parametrize(("size", "tile"), [(16, 4), (6, 2)])
def test_winograd_is_exact_enough_and_keeps_infinities_in_their_windows(size, tile):
    b = Builder()
    x = conv(b, b.input((1, 3, size, size + 1)), 96, 1)
    y = b.hardtanh(b.add(conv(b, x, 96, padding=1), x), -2, np.inf)
    inputs = [b.sample_inputs()[0].copy() for _ in range(4)]
    for image, value in zip(inputs[1:], (np.nan, np.inf, 1e36), strict=True):
        image[0, 0, 3, 3] = value
    model = check_optimized(b, y, calls=[[image] for image in inputs], tolerance=5e-6)
    assert [call["tile"] for call in calls(model) if "winograd" in call.op] == [tile]


def test_a_microcontroller_gets_no_larger_weights():
    b = Builder()
    assert "winograd_convolution" not in operators(check_optimized(b, _residual_block(b, 16), target="dsp"))


def test_a_microcontroller_convolves_in_place():
    b = Builder()
    x = b.relu(conv(b, b.input((1, 1, 25, 5)), 16, padding=1))
    y = pooled(b, conv(b, b.relu(conv(b, x, 16, padding=1, groups=16)), 16, 1))
    model = check_optimized(b, y, target="scalar")
    assert operators(model).count("banded_convolution") == 2
    assert model.methods["forward"].memory[1] < 1.1 * x.nbytes


@pytest.mark.parametrize("threads", [2, 3])
def test_results_do_not_depend_on_the_threads(threads):
    b = Builder()
    x = conv(b, conv(b, conv(b, _residual_block(b, 30), 300, 1), 300, groups=300, stride=2), 150)
    program = b.pte(linear(b, b.view(conv(b, x, 70, padding=1), (70, -1)), 200))
    alone, together = (pteron.load(program, threads=count).run(*b.sample_inputs())[0] for count in (1, threads))
    np.testing.assert_array_equal(alone, together)


@pytest.mark.parametrize("target", ["host", "scalar"])
def test_a_wide_image_between_two_layers_is_not_kept(target):
    b = Builder()
    wide = b.relu(conv(b, b.input((1, 3, 30, 9)), 24, padding=1))
    x = conv(b, b.max_pool2d_with_indices(wide, [3], [2], [1], [1])[0], 8, 1)
    y = pooled(b, b.relu(conv(b, b.relu(conv(b, x, 96, 1)), 96, stride=2, padding=1, groups=96)))
    model = check_optimized(b, y, target=target)
    assert operators(model).count("chained_convolution") == 2
    assert model.methods["forward"].memory[1] < wide.nbytes / 2


def test_a_pointwise_convolution_stays_planar_on_a_host_if_it_is_alone():
    b = Builder()
    y = conv(b, b.input((1, 16, 8, 8)), 16, kernel=1)
    assert operators(check_optimized(b, y)) == ["convolution"]
    assert "convolution" not in operators(check_optimized(b, y, target="dsp"))
    assert "convolution" not in operators(check_optimized(b, conv(b, y, 16, kernel=1)))


def test_narrow_groups_stay_planar_on_a_host():
    b = Builder()
    y = pooled(b, conv(b, b.relu(conv(b, conv(b, b.input((1, 3, 9, 9)), 16), 16, groups=8)), 16))
    (grouped,) = (call for call in calls(check_optimized(b, y, target="avx2")) if call.op == "aten::convolution.out")
    assert grouped["input"].order == grouped["out"].order == (0, 1, 2, 3)


def test_a_dynamic_residual_is_fused_only_if_it_cannot_broadcast():
    b = Builder()
    x = b.relu(conv(b, b.input((2, 3, 9, 9), dynamic=True), 16))
    x = b.add(conv(b, x, 16, stride=2, padding=1), conv(b, b.add(conv(b, x, 16, padding=1), x), 16, 1, stride=2))
    y = b.add(conv(b, x, 16, 1), b.input(x.shape, dynamic=True))
    small = [b.array((1, 3, 8, 5)), b.array((1, 16, 1, 2))]
    assert operators(check_optimized(b, y, calls=[b.sample_inputs(), small])).count("add") == 1


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("panel", 0),
        ("layout", 2),
        ("groups", 0),
        ("features", 16),
        ("stride", [1]),
        ("padding", []),
        ("kernel_size", [3, 5]),
    ],
)
def test_a_damaged_layer_is_left_for_its_kernel_to_refuse(name, value):
    b = Builder()
    model = check_optimized(b, _residual_block(b, 16), target="scalar", kernels=())
    next(call for call in calls(model) if "convolution" in call.op and call["kernel_size"] == [3, 3])[name] = value
    with pytest.raises(pteron.Error, match="fused_convolution"):
        pteron.load(formats.write(model)).run(*b.sample_inputs())


def test_a_saved_file_keeps_its_packing_for_another_target():
    b = Builder()
    y = linear(b, pooled(b, b.max_pool2d_with_indices(_residual_block(b, 16), [2], [2], [0], [1])[0]), 5)
    saved = formats.write(check_optimized(b, y, target="scalar", kernels=()))
    again = pteron.optimize(saved, target="avx2")
    panels = [[call.named.get("panel") for call in calls(formats.read(each))] for each in (saved, again)]
    assert panels[0] == panels[1]
    assert_same(pteron.load(again).run(*b.sample_inputs()), [b.samples[y]])


@pytest.mark.parametrize(
    ("target", "share", "expected"),
    [("dsp", 0.03, "sparse_linear"), ("dsp", 0.5, "fused_linear"), ("host", 0.03, "fused_linear")],
)
def test_a_microcontroller_stores_only_the_few_weights_that_are_not_zero(target, share, expected):
    b = Builder()
    weight = b.array((100, 20)) * (b.rng.random((100, 20)) < share)
    y = b.addmm(b.constant((20,)), b.input((3, 100)), b.constant(weight))
    with_infinity = b.array((3, 100))
    with_infinity[1, weight.any(axis=1).argmax()] = np.inf
    model = check_optimized(b, y, calls=[b.sample_inputs(), [with_infinity]], target=target)
    assert operators(model) == [expected]


def test_a_mean_of_everything_is_no_pooling():
    b = Builder()
    y = b.call("aten::mean.dtype_out", conv(b, b.input((1, 3, 6, 6)), 16), dtype=np.float32)
    assert operators(check_optimized(b, y)) == ["fused_convolution", "mean_dtype"]
