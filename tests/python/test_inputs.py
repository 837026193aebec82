"""Inputs as people have them, and what they are told when one does not fit."""

import numpy as np
import pytest

import pteron
from support.programs import Builder

X = np.arange(6, dtype=np.float32).reshape(1, 2, 3)


class Foreign:
    """A tensor of another library."""

    __dlpack__, __dlpack_device__ = X.__dlpack__, X.__dlpack_device__


@pytest.fixture(params=["auto", "reference"])
def program(request):
    b = Builder()
    return pteron.load(b.pte(b.neg(b.input(X))), kernels=request.param)


@pytest.mark.parametrize(
    "given",
    [
        X.astype(">f4"),
        np.asfortranarray(X),
        X[..., ::-1].copy()[..., ::-1],
        np.repeat(X, 2, axis=2)[..., ::2],
        np.frombuffer(b"." + X.tobytes(), np.float32, offset=1).reshape(X.shape),
        X.tolist(),
        X.astype(int).tolist(),
        Foreign(),
    ],
    ids=["big-endian", "Fortran", "reversed", "strided", "unaligned", "list", "list of ints", "DLPack"],
)
def test_any_form_of_an_array_gives_the_same_result(program, given):
    np.testing.assert_array_equal(program.run(given)[0], -X, strict=True)


@pytest.mark.parametrize(
    ("inputs", "message"),
    [
        ((), "got 0 inputs, but takes 1"),
        ((X, X), "got 2 inputs, but takes 1"),
        ((X.astype(np.float64),), r"must be float32: convert it with \.astype\('float32'\)"),
        ((X[0],), r"add the batch dimension with \[None\]"),
        ((X[..., :2],), r"forward: input 0 is float32\[1, 2, 2\], but dimension 2 must be 3"),
        ((None,), "must be an array"),
        (("image.png",), "must be an array"),
        (([[[1, 2, 3], [4]]],), "cannot be read as an array"),
    ],
)
def test_a_wrong_input_names_the_fix_and_the_program_stays_usable(program, inputs, message):
    with pytest.raises(pteron.Error, match=message):
        program.run(*inputs)
    np.testing.assert_array_equal(program.run(X)[0], -X)


def test_an_unknown_method_lists_the_others(program):
    with pytest.raises(pteron.Error, match="no method 'encode', but has 'forward'"):
        program.run(X, method="encode")


def test_arrays_are_in_logical_order_whatever_the_dim_order():
    b, image = Builder(), np.arange(24, dtype=np.float32).reshape(1, 2, 3, 4)
    program = pteron.load(b.pte(b.neg(b.input(image, order=(0, 2, 3, 1)), order=(0, 2, 3, 1))))
    np.testing.assert_array_equal(program.run(image)[0], -image)


@pytest.mark.parametrize("kernels", ["auto", "reference"])
def test_a_seed_counts_in_its_low_64_bits(kernels):
    b = Builder()
    pte = b.pte(b.rand([4]))
    for draw in (
        lambda seed: pteron.load(pte, kernels=kernels, seed=seed).run()[0],
        lambda seed: pteron.ops.rand([4], kernels=kernels, seed=seed),
    ):
        np.testing.assert_array_equal(draw(-1), draw(2**64 - 1))
