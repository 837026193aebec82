"""The rules of the recurrent operators, on calls that keep every step or only the last."""

import numpy as np
import pytest

import pteron
from pteron import formats
from support.differences import Prediction, check_gradients, loss_and_gradients, squared_error
from support.programs import Builder, operators


@pytest.mark.parametrize(
    ("kind", "output", "options"),
    [
        ("lstm", 0, {"reverse": True, "cell_clip": 0.5}),
        ("lstm", 1, {"all_outputs": False}),
        ("gru", 0, {"all_outputs": False, "reverse": True}),
    ],
)
def test_the_gradients_match_finite_differences(kind, output, options):
    b, channels = Builder(), 3 * (4 if kind == "lstm" else 3)
    x, starts = b.input((5, 2, 4)), [b.constant((2, 3)) for _ in range(2 if kind == "lstm" else 1)]
    weights = [b.constant(shape) for shape in ((channels, 4), (channels, 3), (channels,), (channels,))]
    results = getattr(b, kind)(x, *starts, *weights, **options)
    y = results[output] if kind == "lstm" else results
    program = pteron.differentiate(b.pte(y), loss="squared_error")
    assert operators(formats.read(program)).count(f"{kind}_backward") == 1
    inputs, target = b.sample_inputs(), np.ones(y.shape, np.float32)
    loss, gradients = loss_and_gradients(program, *inputs, target)
    assert len(gradients) == 4
    check_gradients(Prediction(program, inputs), squared_error(target), loss, gradients)
