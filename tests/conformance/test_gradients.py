import pytest

from pteron.conformance import gradients
from pteron.conformance.case import T, case
from pteron.conformance.trial import Mismatch, Trial
from pteron.conformance.variants import FLOAT32, trials
from pteron.manifest import RUNNABLE
from pteron.reference import REFERENCES


@pytest.mark.parametrize("op", [op for op in RUNNABLE if "_backward" in op])
def test_gradients_match_finite_differences(op):
    chosen = {id(trial.case): trial for trial in trials(op) if gradients.applies(trial)}
    assert chosen
    for trial in chosen.values():
        gradients.check(trial)


def test_a_gradient_that_is_slightly_off_is_caught(monkeypatch):
    op = "pteron::mul_backward.out"
    right = REFERENCES[op]
    monkeypatch.setitem(REFERENCES, op, lambda *inputs: (right(*inputs)[0], right(*inputs)[1] * 1.001))
    with pytest.raises(Mismatch, match="gradient of other"):
        gradients.check(Trial(case(op, T(2, 3), T(2, 3), T(3)), FLOAT32, seed=0))
