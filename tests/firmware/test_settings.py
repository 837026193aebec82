"""A firmware build has every option that its model needs, and no other."""

import numpy as np
import pytest

import pteron
from pteron import formats
from pteron.firmware.settings import settings_for
from support.programs import Builder


def options_on(program, but=("F32",)):
    settings = settings_for(formats.read(program), messages=False)
    return {name.removeprefix("PT_WITH_") for name, value in settings.items() if "WITH" in name and value} - {*but}


@pytest.mark.parametrize("smooth", [(), (0,), (1,)])
def test_an_activation_counts_in_either_layer_of_a_chain(smooth):
    b = Builder()
    x = b.input((1, 8, 30, 9))
    for layer, (weight, groups) in enumerate([((96, 8, 1, 1), 1), ((96, 1, 3, 3), 96)]):
        x = b.convolution(x, b.constant(weight), None, [layer + 1] * 2, [layer] * 2, [1, 1], False, [0, 0], groups)
        x = b.mul(x, b.sigmoid(x)) if layer in smooth else b.relu(x)
    program = pteron.optimize(b.pte(x), target="neon")
    assert options_on(program) == ({"FUSED_ACTIVATIONS"} if smooth else set())


@pytest.mark.parametrize(
    ("op", "dtype", "options"),
    [
        ("mm", np.float32, set()),
        ("mm", np.int32, {"INTEGER_GEMM"}),
        ("mul", np.int32, set()),
        ("mul", np.float16, {"HALF"}),
        ("mul", np.float64, {"F64"}),
        ("mul", np.complex64, {"COMPLEX"}),
        ("mul", np.complex128, {"COMPLEX", "F64"}),
    ],
)
def test_a_dtype_turns_on_its_arithmetic(op, dtype, options):
    b = Builder()
    x = b.input((2, 2), dtype)
    assert options_on(b.pte(getattr(b, op)(x, x))) == options


@pytest.mark.parametrize(("index", "rank"), [(np.zeros((1, 1, 1, 2), np.int64), 7), (np.ones((2, 2, 2, 2), bool), 5)])
def test_the_rank_covers_what_index_put_selects(index, rank):
    b = Builder()
    y = b.index_put(b.input((2, 2, 2, 2)), [b.input(index)], b.input(()))
    assert settings_for(formats.read(b.pte(y)), messages=False)["PT_MAX_RANK"] == rank


@pytest.mark.parametrize(
    ("dtype", "value", "options"), [(np.int8, 3, set()), (np.int8, 3.0, {"F32"}), (np.float32, 3, {"F32"})]
)
def test_integers_that_only_move_need_no_floats(dtype, value, options):
    b = Builder()
    x = b.input((2, 2), dtype)
    assert options_on(b.pte(b.constant_pad_nd(b.cat([x, x]), [1, 1], value)), but=()) == options
