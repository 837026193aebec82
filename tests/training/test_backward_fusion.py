"""The passes for training programs keep every gradient, and drop what they say they drop."""

import numpy as np
import pytest

from support.backward import Network, digit_network, random_network
from support.programs import check_optimized, operators


def optimized(net, loss, **options):
    net.finish(loss)
    return check_optimized(net.b, loss, gradients=net.gradients, **options)


def planned(model):
    return sum(model.methods["forward"].memory.values())


@pytest.mark.parametrize("seed", range(24))
def test_random_networks_keep_their_gradients(seed):
    net, loss = random_network(seed)
    net.finish(loss)
    # A bias before a norm has the gradient zero, so all that could be compared there is rounding.
    shifts = {node.args[0] for node in net.b.nodes if "_norm" in getattr(node, "op", "") and "layer" not in node.op}
    idle = {
        node["bias"]
        for node in net.b.nodes
        if getattr(node, "op", "") == "aten::convolution.out" and node["out"] in shifts
    }
    gradients = {weight: gradient for weight, gradient in net.gradients.items() if weight not in idle}
    check_optimized(net.b, loss, gradients=gradients, tolerance=1e-4, target=("host", "dsp")[seed % 2])


@pytest.mark.parametrize(
    ("layer", "fused"),
    [
        *((name, f"{name}_backward") for name in ("sigmoid", "tanh", "silu", "gelu", "gelu_tanh")),
        *((name, "masked_gradient") for name in ("relu", "relu6")),
        *((name, f"native_{name}_backward") for name in ("layer_norm", "batch_norm", "group_norm")),
        ("max_pool", "max_pool_winners_backward"),
    ],
)
def test_each_gradient_becomes_one_call(layer, fused):
    net = Network()
    x = getattr(net, layer)(net.tanh(net.convolution(net.input((3, 2, 6, 6)), 4)))
    found = operators(optimized(net, net.cross_entropy(net.linear(net.flatten(x), 5))))
    assert {fused, "nll_loss", "cross_entropy_backward"} <= set(found)
    assert not {"sub", "permute_copy", "mul_backward"} & set(found)


@pytest.mark.parametrize("windows", [(2, 2), (3, 2, 1, True), (2, 1)])
@pytest.mark.parametrize("activation", ["relu", "relu6", None])
def test_ties_zeros_and_nans_route_the_gradient_as_exported(activation, windows):
    net = Network()
    x = net.input((2, 3, 9, 18))
    y = net.max_pool(getattr(net, activation)(x) if activation else x, *windows)
    grad = net.input(y.shape)
    for step in reversed(net.steps):
        grad = step(grad)
    weight = net.b.state(x.shape, name="weight")
    values = np.float32([np.nan, np.inf, -np.inf, -0.0, 0.0, 0.0, -1, -1, -1, 1, 1, 6, 6, 7])
    calls = [[net.b.rng.choice(values, each.shape) for each in net.b.inputs] for _ in range(3)]
    model = check_optimized(net.b, y, gradients={weight: grad}, calls=calls, tolerance=0)
    assert "max_pool_winners" in operators(model)
    assert "relu" not in operators(model)


@pytest.mark.parametrize("mean", [True, False])
def test_ignored_labels_do_not_count(mean):
    net = Network()
    loss = net.cross_entropy(net.linear(net.input((4, 6)), 3), mean, ignored=1)
    x = net.b.sample_inputs()[0]
    calls = [[x, np.array(labels)] for labels in ([0, 1, 2, 1], [1, 1, 1, 1])]
    assert "cross_entropy_backward" in operators(optimized(net, loss, calls=calls))


def test_a_formula_with_another_number_is_left_alone():
    net = Network()
    y = net.b.tanh(net.linear(net.input((4, 6)), 3))
    net.steps.append(lambda grad: net.b.mul(grad, net.b.sub(net.number(1.001), net.b.mul(y, y))))
    assert "tanh_backward" not in operators(optimized(net, net.squared_error(y)))


def test_a_division_that_rounds_is_no_mean():
    net = Network()
    total = net.cross_entropy(net.linear(net.input((4, 6)), 3), mean=False)
    optimized(net, net.b.call("aten::div.out_mode", total, net.b.nodes[-1].args[-1], rounding_mode="floor"))


def test_a_relu_before_an_average_keeps_only_its_mask():
    net = Network()
    x = net.input((1, 8, 32, 32))
    for _ in range(4):
        x = net.avg_pool(net.relu(net.convolution(x, 8, size=1)))
    found = operators(optimized(net, net.squared_error(x)))
    backward = found.index("avg_pool2d_backward")
    assert found[:backward].count("saturation_mask") == 4


@pytest.mark.parametrize("batch", [7, 8])
def test_the_digit_network_needs_a_quarter_of_its_plan(batch):
    net, scores = digit_network(batch)
    model = optimized(net, net.cross_entropy(scores), kernels=["auto"], target="dsp")
    assert planned(model) <= 1_121_520 / 4
