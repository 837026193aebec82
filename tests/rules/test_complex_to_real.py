"""Rule 5: complex to real keeps the real part."""

import warnings

import numpy as np
import pytest
from numpy.exceptions import ComplexWarning

import pteron
from pteron import native
from support.programs import Builder

Z = np.array([1 + 2j, -3 - 4j], np.complex64)
REAL = [1, -3]
ENGINES = [{}, {"optimize": False}, {"optimize": False, "kernels": "reference"}]


def to_real(b, z):
    return b.call("aten::_to_copy.out", z, out_dtype=np.float32)


@pytest.fixture(autouse=True)
def other_warnings_fail():
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        yield


def test_c_only_flags_the_instruction():
    b = Builder()
    method = native.Method(b.pte(to_real(b, b.neg(b.neg(b.input(Z))))))
    method.load()
    method.set_input(0, Z)
    method.run()
    assert method.handle.complex_cast == 2
    assert method.output(0).tolist() == REAL


@pytest.mark.parametrize("options", ENGINES)
def test_python_warns_once_for_each_loaded_program(options):
    b = Builder()
    pte = b.pte(to_real(b, b.input(Z)))
    for _ in range(2):
        program = pteron.load(pte, **options)
        with pytest.warns(ComplexWarning, match="instruction 0") as caught:
            assert program.run(Z)[0].tolist() == REAL
        assert [warning.filename for warning in caught] == [__file__]
        assert program.run(Z)[0].tolist() == REAL


def test_a_cast_of_a_constant_is_not_folded_into_silence():
    b = Builder()
    program = pteron.load(b.pte(b.add(b.input((2,)), to_real(b, b.constant(Z)))))
    with pytest.warns(ComplexWarning):
        assert program.run(np.zeros(2, np.float32))[0].tolist() == REAL


@pytest.mark.parametrize("options", ENGINES)
def test_a_cast_that_feeds_only_gradients_is_silent(options):
    b = Builder()
    weight = b.state((2,), name="weight")
    pte = b.pte(b.neg(weight), gradients={weight: b.neg(to_real(b, b.input(Z)))})
    assert pteron.load(pte, **options).run(Z)[1].tolist() == [-1, 3]


def test_a_harmless_cast_is_traced_once_and_not_on_each_step(monkeypatch):
    b, traced = Builder(), []
    weight = b.state((2,), name="weight")
    program = pteron.load(b.pte(b.neg(weight), gradients={weight: to_real(b, b.input(Z))}))
    monkeypatch.setattr("pteron.runner.program.loses_information", lambda *args: traced.append(args))
    program.run(Z)
    program.run(Z)
    assert len(traced) == 1


@pytest.mark.parametrize("options", ENGINES)
def test_a_cast_that_also_feeds_the_loss_warns(options):
    b = Builder()
    weight, real = b.state((2,), name="weight"), to_real(b, b.input(Z))
    program = pteron.load(b.pte(b.mul(weight, real), gradients={weight: b.neg(real)}), **options)
    with pytest.warns(ComplexWarning):
        program.run(Z)


@pytest.mark.parametrize("kernels", ["auto", "reference"])
def test_a_direct_cast_warns_but_copy_backward_does_not(kernels):
    with pytest.warns(ComplexWarning):
        assert pteron.ops.to_copy(Z, dtype=np.float32, kernels=kernels).tolist() == REAL
    gradient = pteron.ops.copy_backward(Z, np.zeros(2, np.float32), kernels=kernels)
    np.testing.assert_array_equal(gradient, np.float32(REAL), strict=True)


def test_copy_backward_sets_no_flag():
    b = Builder()
    method = native.Method(b.pte(b.copy_backward(b.input(Z), b.constant((2,)))))
    method.load()
    method.set_input(0, Z)
    method.run()
    assert (method.handle.complex_cast, method.output(0).tolist()) == (-1, REAL)
