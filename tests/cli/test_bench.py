"""pteron bench: the work that it counts, and the slow paths that it names."""

import json

import numpy as np
import pytest

import pteron
from pteron import compiler, demo, formats
from pteron.compiler.slow_paths import slow_paths
from pteron.compiler.targets import TARGETS
from pteron.conformance import variants
from pteron.conformance.program import build
from pteron.conformance.trial import Trial
from pteron.ir.work import multiply_accumulates
from pteron.manifest import RUNNABLE
from pteron.runner.profile import profile
from support.programs import Builder, operators


def test_bench_profiles_each_operator_and_writes_a_trace(cli, tmp_path):
    args = "bench", demo.CLASSIFIER, "--no-optimize", "--seconds", 0, "--trace", tmp_path / "trace.json"
    assert {row["name"]: row["calls"] for row in cli(*args, "--json")["operators"]}["aten::convolution.out"] == 2
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert (events[0]["name"], events[0]["ph"]) == ("aten::convolution.out", "X")
    assert "aten::addmm.out" in cli(*args)
    assert "--trace times the C kernels" in cli(*args, "--kernels", "reference", status=1)


def test_bench_gives_the_share_of_the_peak_for_products_alone(cli):
    report = cli("bench", demo.CLASSIFIER, "--no-optimize", "--seconds", 0, "--json")
    heavy = {row["name"] for row in report["operators"] if row["share_of_peak"]}
    assert heavy == {"aten::convolution.out", "aten::addmm.out"}
    assert min(report["peak_macs_per_second"].values()) > 0
    assert "its constant weights are not packed" in cli("bench", demo.CLASSIFIER, "--no-optimize", "--seconds", 0)
    assert cli("bench", demo.CLASSIFIER, "--seconds", 0, "--json")["slow_paths"] == []


def convolve(b, x, weight, stride=1, groups=1, transposed=False):
    weight = b.constant(weight) if isinstance(weight, tuple | np.ndarray) else weight
    axes = len(x.shape) - 2
    padding = [size // 2 for size in weight.shape[2:]]
    return b.convolution(x, weight, None, [stride] * axes, padding, [1] * axes, transposed, [0] * axes, groups)


def work_of(program, inputs):
    loaded = pteron.load(program, optimize=False)
    events = profile(loaded._engine("forward"), loaded._model.methods["forward"], inputs, repeats=1)
    return sum(multiply_accumulates(event.call) for event in events if event.call)


@pytest.mark.parametrize("form", ["as exported", "avx512", "dsp", "int8"])
def test_every_form_of_a_network_has_the_same_work(form):
    b = Builder()
    x = b.relu(convolve(b, b.input((1, 16, 16, 16)), (32, 16, 3, 3)))
    x = b.relu(convolve(b, x, (64, 32, 1, 1)))
    x = b.relu(convolve(b, x, (64, 1, 3, 3), stride=2, groups=64))
    x = b.relu(convolve(b, x, (32, 32, 3, 3), groups=2))
    program = b.pte(b.mm(b.view(x, (1, 2048)), b.constant((2048, 10))))
    if form == "int8":
        program = pteron.optimize(
            pteron.quantize(program, b.sample_inputs()[0], activations="int8").program, target="dsp"
        )
    elif form != "as exported":
        program = pteron.optimize(program, target=form)
    expected = 256 * 32 * 16 * 9 + 256 * 64 * 32 + 64 * 64 * 9 + 64 * 32 * 32 * 9 + 2048 * 10
    assert work_of(program, b.sample_inputs()) == expected


def test_a_transposed_convolution_counts_each_input_once_for_each_tap():
    b = Builder()
    program = b.pte(convolve(b, b.input((1, 16, 8, 8)), (16, 32, 3, 3), stride=2, transposed=True))
    fused = compiler.optimize(formats.read(program), compiler.Options("avx512"), within_plan=False)
    assert "transposed_convolution" in operators(fused)
    for form in program, formats.write(fused):
        assert work_of(form, b.sample_inputs()) == 16 * 64 * 32 * 9


def test_no_operator_stops_the_report():
    for op in RUNNABLE:
        cases = [case for case in variants.cases_by_operator()[op] if not case.blame]
        for case in [case for case in cases if variants.elements(case) <= variants.SMALL][:2]:
            built = build(Trial(case, case.dtypes[0], 0, as_written=True))
            assert multiply_accumulates(built.call) >= 0
            assert set(slow_paths(built.method, TARGETS["avx2"])) <= set(range(len(built.method.nodes)))


def test_dynamic_shapes_count_as_they_ran():
    b = Builder()
    program = b.pte(b.mm(b.input((50, 8), dynamic=True), b.constant((8, 3))))
    assert work_of(program, [np.ones((7, 8), np.float32)]) == 7 * 8 * 3


def unfused_attention(b):
    scores = b.softmax(b.input((1, 64, 64)), -1, False)
    return b.add(b.bmm(scores, b.input((1, 64, 64))), scores)


def infinite_weight(b):
    weight = b.array((16, 8, 3, 3))
    weight[0, 0, 0, 0] = np.inf
    return convolve(b, b.input((1, 8, 16, 16)), weight)


SLOW = {
    "float64 is multiplied a row at a time": lambda b: b.mm(*(b.input((32, 32), np.float64) for _ in range(2))),
    "float64 has no vector kernels": lambda b: b.exp(b.input((64, 64), np.float64)),
    "weights are not constant": lambda b: convolve(b, b.input((1, 8, 16, 16)), b.input((16, 8, 3, 3))),
    "only 1-D and 2-D": lambda b: convolve(b, b.input((1, 4, 8, 8, 8)), (16, 4, 3, 3, 3)),
    "not finite": infinite_weight,
    "attention is not fused": unfused_attention,
    "another dim order": lambda b: convolve(b, b.input((1, 32, 16, 16)), (32, 32, 3, 3)),
}


def reasons(program, target="avx512"):
    return " ".join(slow_paths(formats.read(program).methods["forward"], TARGETS[target]).values())


@pytest.mark.parametrize("reason", SLOW)
def test_a_slow_path_is_named(reason):
    b = Builder()
    assert reason in reasons(pteron.load(b.pte(SLOW[reason](b)))._program)


def test_weights_for_another_target_are_a_slow_path():
    b = Builder()
    program = pteron.optimize(b.pte(b.mm(b.input((8, 64)), b.constant((64, 128)))), target="dsp")
    assert "optimize the original for avx512" in reasons(program)
    assert reasons(program, "dsp") == ""
