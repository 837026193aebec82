"""The suite itself: every kernel against its reference, as written and in one seeded round of random changes."""

import functools

import numpy as np
import pytest

from pteron.conformance import host, isolate, kernels, report
from pteron.conformance.program import build
from pteron.conformance.variants import cases_by_operator, trials
from pteron.manifest import RUNNABLE
from pteron.native import ffi, lib
from pteron.reference import REFERENCES

# These are defined for all inputs. The suite still checks that they refuse an output that is too small.
TOTAL = """
    sym_numel add.Scalar eq.Scalar ge.Scalar gt.Scalar le.Scalar lt.Scalar mul.Scalar neg.Scalar sub.Scalar
    sym_float.Scalar sym_ite.Scalar sym_max.Scalar sym_min.Scalar sym_not.Scalar
    alias_copy.out detach_copy.out lift_fresh_copy.out _d2h_copy.out _h2d_copy.out
    exp.out log.out sqrt.out reciprocal.out isinf.out isnan.out logical_not.out angle.out _conj_physical.out
    div.Scalar_out mul.Scalar_out eq.Scalar_out ne.Scalar_out nonzero.out any.all_out
"""


@pytest.mark.parametrize("op", RUNNABLE)
def test_the_kernel_agrees_with_the_reference(op):
    chosen = trials(op)
    found = isolate.failures(functools.partial(kernels.check, host.run), chosen)
    if found:
        pytest.fail("\n".join(report.lines(report.Result(op, len(chosen), found, 0), shown=3)), pytrace=False)


def test_every_operator_has_a_kernel_and_a_reference():
    table = lib.all_operators()
    assert {ffi.string(op.name).decode() for op in table.operators[0 : table.count]} == set(RUNNABLE)
    assert set(REFERENCES) == set(RUNNABLE)


def test_every_operator_has_a_case_in_each_of_its_dtypes():
    missing = {
        op: set(RUNNABLE[op].dtypes) - {dtype for case in cases if not case.blame for dtype in case.dtypes}
        for op, cases in cases_by_operator().items()
        if not cases or any(argument.type.startswith("Tensor") for argument in RUNNABLE[op].arguments)
    }
    assert {op: dtypes for op, dtypes in missing.items() if dtypes} == {}


def test_every_operator_that_can_refuse_has_a_rejection():
    without = {op for op, cases in cases_by_operator().items() if not any(case.blame for case in cases)}
    assert {op.partition("::")[2] for op in without} == set(TOTAL.split())


def test_trials_depend_only_on_the_seed():
    def drawn(seed):
        return [(str(trial), trial.seed) for trial in trials("aten::gather.out", seed)]

    assert drawn(3) == drawn(3) != drawn(4)


def test_an_operator_gets_every_kind_of_trial_from_its_cases():
    accepted = [trial for trial in trials("aten::add.out") if not trial.as_written and trial.results]
    shapes = [trial["self"].shape for trial in accepted]
    assert () in shapes and any(0 in shape for shape in shapes)
    assert any(trial["self"].shape != trial["other"].shape for trial in accepted)
    assert any(np.isnan(trial["self"].astype(complex)).any() for trial in accepted)
    assert {trial.overlay for trial in accepted} == {"", "self", "other"}
    programs = [build(trial) for trial in accepted]
    assert any(program.misfit for program in programs)
    assert any(len({step["self"].shape for step in program.steps}) > 2 for program in programs)
    assert any(program.call["self"].order != program.call["out"].order for program in programs)


def test_a_backward_operator_gets_every_mask():
    masks = {tuple(trial["output_mask"]) for trial in trials("aten::convolution_backward.out")}
    assert len(masks) == 8
