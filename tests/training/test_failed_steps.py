"""A step that fails changes nothing. A checkpoint has all that a step could change, so the tests compare those."""

import numpy as np
import pytest

import pteron
from pteron.dtypes import select
from pteron.firmware.library import Library
from pteron.native import Method, ffi, lib
from support.backward import Network
from support.programs import Builder


def classifier():
    """It has running statistics and random state."""
    net = Network()
    hidden = net.dropout(net.batch_norm(net.linear(net.input((4, 6)), 5)))
    return net.finish(net.cross_entropy(net.linear(hidden, 3))), *net.b.sample_inputs()


def echo(dtype=np.float32, first=(0, 0)):
    """Its loss, the next value of its buffer and its gradient are its three inputs."""
    b = Builder()
    weight, buffer = b.state((2,), name="weight"), b.state(np.array(first).astype(dtype), name="average")
    loss, value, gradient = b.input(np.float32(0)), b.input(np.zeros(2, dtype)), b.input((2,))
    b.copy_inplace(buffer, value)
    return b.pte(b.neg(loss), gradients={weight: b.neg(gradient)})


def assert_no_trace(trainer, inputs, message):
    before = trainer._checkpoint()
    with pytest.raises(pteron.Error, match=message):
        trainer.step(*inputs)
    assert trainer._checkpoint() == before


@pytest.mark.parametrize("form", ["as exported", "optimized", "early"])
def test_a_bad_sample_or_label_leaves_no_trace(form):
    program, x, labels = classifier()
    if form != "as exported":
        program = pteron.optimize(program, early_updates=form == "early")
    accumulate = 1 if form == "early" else 2
    trainer = pteron.Trainer(pteron.load(program, optimize=False), pteron.Adam(), accumulate=accumulate)
    for _ in range(3):
        trainer.step(x, labels)
        assert_no_trace(trainer, (np.where(x == x.max(), np.nan, x), labels), "not finite")
        assert_no_trace(trainer, (x * 1e30, labels), "not finite")
        assert_no_trace(trainer, (x, labels + 3), "instruction")


@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_loss_that_is_not_finite_fails_though_the_gradients_are(bad):
    trainer, ones = pteron.Trainer(pteron.load(echo()), pteron.SGD()), np.ones(2, np.float32)
    assert_no_trace(trainer, (np.float32(bad), ones, ones), "loss that is not finite")


@pytest.mark.parametrize("dtype", select("floating,complex"), ids=str)
def test_so_does_a_buffer_but_an_infinity_that_was_there_may_stay(dtype):
    trainer = pteron.Trainer(pteron.load(echo(dtype, (-np.inf, 0))), pteron.SGD())
    loss, gradient = np.float32(1), np.ones(2, np.float32)
    trainer.step(loss, np.array([-np.inf, 60000]).astype(dtype), gradient)
    for bad in [-np.inf, np.inf], [np.nan, 0]:
        assert_no_trace(trainer, (loss, np.array(bad).astype(dtype), gradient), "buffer not finite: average")


@pytest.mark.parametrize("has_room", [True, False])
def test_plain_sgd_in_c_needs_no_memory_and_keeps_its_copy_in_extra_scratch(has_room):
    program, x, labels = classifier()
    method, trainer, size = Method(program), ffi.new("pt_trainer *"), ffi.new("size_t *")
    statistics = 2 * 5 * 4
    method.load(spare=statistics if has_room else statistics - 1)
    sgd = ffi.new("pt_optimizer *", {"learning_rate": 0.1})
    method.check(lib.pt_trainer_measure(method.handle, sgd, size))
    assert size[0] == 0
    method.check(lib.pt_trainer_measure_backup(method.handle, size))
    assert size[0] == statistics
    method.check(lib.pt_trainer_init(trainer, method.handle, sgd, ffi.NULL, 0))
    assert trainer.restores_buffers == has_room
    for sample, status in (x, lib.PT_OK), (x * np.nan, lib.PT_NOT_FINITE), (x, lib.PT_OK):
        method.set_input(0, sample)
        method.set_input(1, labels)
        assert lib.pt_train_step(trainer) == status
    buffer = ffi.new("pt_parameter *")
    assert lib.pt_next_buffer(trainer, ffi.new("size_t *"), buffer)
    assert np.isfinite(ffi.cast("float *", buffer.weight.data)[0]) == has_room


def test_firmware_has_room_for_the_copy():
    program = pteron.optimize(classifier()[0], predict=True)
    assert Library(program).needs["forward"].scratch == Method(program).need.scratch + 2 * 5 * 4
