"""`--early-updates`."""

import numpy as np
import pytest

import pteron
from pteron import formats
from support.backward import Network, random_network

OPTIMIZERS = [pteron.SGD(0.01), pteron.SGD(0.01, momentum=0.9, dampening=0.1), pteron.AdamW(0.01)]


def deep_network():
    net = Network()
    x = net.input((1, 64))
    for _ in range(6):
        x = net.tanh(net.linear(x, 64))
    return net.finish(net.squared_error(x)), net.b.sample_inputs()


def trainer_of(program, optimizer=OPTIMIZERS[0], **settings):
    return pteron.Trainer(pteron.load(program, optimize=False), optimizer, **settings)


@pytest.mark.parametrize("seed", range(9))
def test_the_weights_are_those_of_ordinary_steps_bit_for_bit(seed):
    net, loss = random_network(seed)
    program, optimizer = net.finish(loss), OPTIMIZERS[seed % 3]
    late, early = (trainer_of(pteron.optimize(program, early_updates=each), optimizer) for each in (False, True))
    for _ in range(3):
        np.testing.assert_equal(early.step(*net.b.sample_inputs()), late.step(*net.b.sample_inputs()))
    np.testing.assert_equal(early.parameters(), late.parameters())


def test_the_gradients_share_one_buffer():
    program, layer = deep_network()[0], 64 * 64 * 4
    late, early = (formats.summary(pteron.optimize(program, early_updates=each))["forward"] for each in (False, True))
    assert late.memory[1] > 12 * layer
    assert early.memory[1] < 7.5 * layer


def test_it_survives_loading_and_freezing():
    program, inputs = deep_network()
    early = pteron.optimize(program, early_updates=True)
    trainers = [pteron.Trainer(pteron.load(each, train="[24].*"), pteron.Adam()) for each in (program, early)]
    for trainer in trainers:
        trainer.step(*inputs)
    np.testing.assert_allclose(*(trainer.predict(inputs[0]) for trainer in trainers), atol=1e-5)


def test_a_run_with_no_trainer_changes_no_weight():
    program, inputs = deep_network()
    loaded = pteron.load(pteron.optimize(program, early_updates=True))
    np.testing.assert_equal(loaded.run(*inputs), loaded.run(*inputs))


def test_a_nan_in_the_loss_stops_the_step_before_any_update():
    program, (x, target) = deep_network()
    trainer, twin = (trainer_of(pteron.optimize(program, early_updates=True), pteron.Adam()) for _ in range(2))
    with pytest.raises(pteron.Error, match=r"not finite, for .?5\."):
        trainer.step(x, target * np.nan)
    for each in trainer, twin:
        each.step(x, target)
    np.testing.assert_equal(trainer.parameters(), twin.parameters())


@pytest.mark.parametrize("settings", [{"max_norm": 1.0}, {"accumulate": 2}])
def test_what_needs_all_gradients_at_once_is_refused(settings):
    with pytest.raises(pteron.Error, match="neither clip nor accumulate"):
        trainer_of(pteron.optimize(deep_network()[0], early_updates=True), **settings)
