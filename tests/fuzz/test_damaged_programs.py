"""A damaged program gives a result or a `pteron.Error` on every engine, under a cap on memory and processor time."""

from random import Random

from fuzz.damage import damage_one, exercise
from fuzz.programs import whole_programs
from pteron.conformance.isolate import failures

COPIES = 500


def test_damaged_copies():
    samples = list(whole_programs())

    def check(number):
        program, inputs, data, _ = samples[number % len(samples)]
        if number < len(samples):
            assert exercise(program, data, "forward", inputs, reference=True) == 3
        exercise(*damage_one(program, data, Random(number)), "forward", inputs, reference=True)

    assert failures(check, range(COPIES)) == []
