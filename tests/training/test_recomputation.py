"""`--ram` on a training method."""

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.compiler.memory import ram_bytes
from pteron.compiler.tile.budget import RamError
from support.backward import Network, random_network
from support.programs import operators


def ram_of(program):
    model = formats.read(program)
    return ram_bytes(model, model.methods["forward"])


def least_of(program, **options):
    with pytest.raises(RamError, match="the least that fits is") as caught:
        pteron.optimize(program, ram=1, **options)
    return caught.value.least


def assert_same_steps(one, other, inputs):
    """Their checkpoints serve each other too."""
    trainers = [pteron.Trainer(pteron.load(each, optimize=False), pteron.Adam(0.01)) for each in (one, other)]
    for _ in range(3):
        np.testing.assert_equal(*(trainer.step(*inputs) for trainer in trainers))
    np.testing.assert_equal(*(trainer.parameters() for trainer in trainers))
    other_checkpoint = trainers[1]._checkpoint()
    trainers[0].load_checkpoint(other_checkpoint)
    np.testing.assert_equal(*(trainer.step(*inputs) for trainer in trainers))


def chain(depth, *layers):
    net = Network()
    x = net.input((128, 16))
    for _ in range(depth):
        x = net.linear(x, 16)
        for layer in layers:
            x = getattr(net, layer)(x)
    return net.finish(net.squared_error(x)), net.b.sample_inputs()


@pytest.mark.parametrize(
    ("layers", "early_updates"),
    [(("tanh",), True), (("batch_norm", "relu"), False), (("layer_norm", "gelu", "dropout"), True)],
)
def test_the_least_fits_and_changes_no_bit(layers, early_updates):
    program, inputs = chain(5, *layers)
    options = {"early_updates": early_updates, "target": "dsp"}
    whole, least = pteron.optimize(program, **options), least_of(program, **options)
    small = pteron.optimize(program, ram=least, **options)
    assert ram_of(small) == least < 0.9 * ram_of(whole)
    assert_same_steps(whole, small, inputs)
    for once in "native_dropout", "native_batch_norm_legit", "apply_gradient_inplace":
        assert operators(formats.read(small)).count(once) == operators(formats.read(whole)).count(once)


@pytest.mark.parametrize("seed", range(4))
def test_random_networks_keep_their_bits_and_nothing_fits_below_the_least(seed):
    net, loss = random_network(seed)
    program, options = net.finish(loss), {"early_updates": seed % 2 == 1}
    least = least_of(program, **options)
    small = pteron.optimize(program, ram=least, **options)
    assert_same_steps(pteron.optimize(program, **options), small, net.b.sample_inputs())
    with pytest.raises(RamError, match=f"is {least:,}"):
        pteron.optimize(program, ram=least - 1, **options)


def test_each_activation_that_must_go_costs_one_layer():
    program, activation = chain(12, "tanh")[0], 128 * 16 * 4
    whole = pteron.optimize(program, target="dsp", early_updates=True)
    for dropped in 0, 1, 5:
        ram = ram_of(whole) - dropped * activation
        small = pteron.optimize(program, target="dsp", early_updates=True, ram=ram)
        assert ram_of(small) <= ram
        assert operators(formats.read(small)).count("tanh") == 12 + dropped
