"""A damaged program gives a result or a `pteron.Error` on every engine, under a cap on memory and processor time."""

from random import Random

import numpy as np
import pytest

import pteron
from fuzz.damage import damage_one, exercise
from fuzz.programs import whole_programs
from pteron.conformance.isolate import failures
from support import layers
from support.programs import Builder

COPIES = 500


def test_damaged_copies(monkeypatch):
    monkeypatch.setattr("pteron.reference.interpreter.MAX_REPEATS", 1000)  # test_limits.py has the true limit
    samples = list(whole_programs())

    def check(number):
        program, inputs, data, _ = samples[number % len(samples)]
        if number < len(samples):
            assert exercise(program, data, "forward", inputs, reference=True) == 3
        exercise(*damage_one(program, data, Random(number)), "forward", inputs, reference=True)

    assert failures(check, range(COPIES)) == []


def test_a_layer_whose_bias_does_not_fit_is_left_for_its_kernel_to_refuse():
    b = Builder()
    y = layers.batch_norm(b, layers.conv(b, b.input((1, 3, 4, 4)), 16))
    b.nodes[0]["bias"] = b.constant(np.ones(5, np.float32))
    with pytest.raises(pteron.Error, match="bias"):
        pteron.load(b.pte(y)).run(*b.sample_inputs())
