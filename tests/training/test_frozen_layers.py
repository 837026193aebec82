"""Frozen layers keep no activation, and their weights are stored once."""

import numpy as np
import pytest

import pteron
from pteron import formats
from support.backward import Network
from support.programs import assert_same, operators

WIDTH = 48


def frozen_norm(net, x):
    """In evaluation mode, with the gradient that `pteron.export` gives it."""
    b, channels = net.b, x.shape[1]
    weight, bias = net.parameters((channels,), (channels,))
    statistics = b.constant((channels,)), b.constant(b.rng.uniform(0.5, 2, channels).astype(np.float32))

    def step(grad):
        results = b.native_batch_norm_backward(grad, x, weight, *statistics, None, None, False, 1e-5, [True] * 3)
        grad_x, net.gradients[weight], net.gradients[bias] = results
        return grad_x

    net.steps.append(step)
    return b.call("aten::_native_batch_norm_legit_no_training.out", x, weight, bias, *statistics, 0.1, 1e-5)[0]


@pytest.fixture(scope="module")
def network():
    net = Network()
    x = net.input((1, 3, 6, 5))
    for size in 3, 1, 3, 1:
        x = net.relu6(frozen_norm(net, net.convolution(x, WIDTH, size)))
    x = net.relu(frozen_norm(net, net.linear(net.flatten(net.avg_pool(x)), 70)))
    return net.finish(net.cross_entropy(net.linear(x, 3))), net.b.sample_inputs()


@pytest.mark.parametrize(
    ("train", "target"), [("*.bias", "dsp"), ("*.bias", "host"), ("[13579].bias", "helium"), ("0.*", "dsp")]
)
def test_the_gradients_stay_and_the_file_has_each_weight_once(network, train, target):
    program, inputs = network
    optimized = pteron.optimize(program, train=train, target=target, predict=True)
    whole = pteron.Trainer(pteron.load(program, optimize=False), pteron.SGD(1.0))
    part = pteron.Trainer(pteron.load(optimized, optimize=False), pteron.SGD(1.0))
    weight_bytes = sum(each.nbytes for each in whole.parameters().values())
    assert_same(part.predict(inputs[0]), pteron.Trainer(pteron.load(program), pteron.SGD()).predict(inputs[0]), 1e-4)
    assert_same(part.step(*inputs), whole.step(*inputs), 1e-4)
    assert_same(part.parameters().values(), map(whole.parameters().get, part.parameters()), 1e-4)
    assert len(optimized) < 1.2 * weight_bytes
    assert len(pteron.optimize(optimized, target=target)) < 1.2 * weight_bytes


def test_training_the_biases_keeps_only_masks(network):
    model = formats.read(pteron.optimize(network[0], train="*.bias", target="dsp"))
    assert not [name for name in operators(model) if "norm" in name or name == "hardtanh"]
    activation, biases = WIDTH * 6 * 5 * 4, (8 * WIDTH + 2 * 70 + 3) * 4
    assert model.methods["forward"].memory[1] < 2.25 * activation + 2 * biases
