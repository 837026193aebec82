"""Each operator gives TensorFlow Lite Micro's answer. `.ci/tflite` records those, and tries more shapes."""

from pathlib import Path

import numpy as np
import pytest

import pteron
from support.tflite_cases import CASES, assert_matches, model

ANSWERS = np.load(Path(__file__).with_name("answers.npz"))


@pytest.mark.parametrize("label", CASES)
def test_an_operator_gives_the_recorded_answer(label):
    file, calls = model(label, 0)
    for program in pteron.load(file), pteron.load(file, optimize=False, kernels="reference"):
        found = [output for inputs in calls for output in program.run(*inputs)]
        recorded = np.split(ANSWERS[label], np.cumsum([output.nbytes for output in found[:-1]]))
        for output, answer in zip(found, recorded, strict=True):
            assert_matches(label, output, answer.view(output.dtype).reshape(output.shape))
