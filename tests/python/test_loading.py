"""What loading does not do: optimize a saved file again, import the compiler for it, or hold a weight twice."""

import gc
import subprocess
import sys
import tracemalloc

import numpy as np
import pytest

import pteron
from pteron import compiler, demo, files, formats
from pteron.compiler.plan import plan
from pteron.formats.reader import ProgramFile
from pteron.formats.twins import Twins
from pteron.ir.graph import Method, Model, tensors_in
from pteron.runner.optimizing import _joined
from support.programs import Builder, assert_same

MB = 1 << 20


def layers(weights, rows, name="forward", factor=None):
    b = Builder()
    y = b.input((rows, len(weights[0])))
    for weight in weights:
        y = b.mm(y, b.constant(weight))
        y = b.relu(y if factor is None else b.mul_scalar(y, factor))
    return Method(name, b.inputs, [y], b.nodes)


def written(*methods):
    return formats.write(plan(Model({method.name: method for method in methods})))


def test_a_saved_program_is_loaded_with_no_graph_and_still_shares_its_state(monkeypatch):
    b = Builder()
    total = b.state(np.zeros(3, np.float32), name="total")
    b.copy_inplace(total, b.add(total, b.input((3,))))
    add, b.nodes = Method("add", b.inputs, [], b.nodes), []
    saved = pteron.optimize(written(add, Method("negated", [], [b.neg(total)], b.nodes)))
    monkeypatch.setattr(ProgramFile, "methods", None)
    program = pteron.load(saved)
    program.run(np.float32([1, 2, 3]), method="add")
    assert program.run(method="negated")[0].tolist() == [-1, -2, -3]
    assert (program.inputs("add")[0].shape, program.quantization("add")) == ((3,), ([None], []))


def test_only_a_file_that_has_all_that_a_host_can_use_is_final():
    saved = pteron.optimize(demo.CLASSIFIER)
    assert formats.is_final(saved)
    assert not formats.is_final(formats.write(formats.read(saved)))
    for options in {"exact": True}, {"target": "helium"}:
        assert not formats.is_final(pteron.optimize(demo.CLASSIFIER, **options))
    assert not formats.is_final(pteron.optimize(demo.CLASSIFIER.with_name("digits_training.pte")))
    b = Builder()
    weight = b.constant((4, 4))
    weight.name, weight.external = "weight", True
    program, data = b.pte(b.mm(b.input((2, 4)), weight)), formats.write_data({"weight": weight})
    assert [formats.is_final(pteron.optimize(program, each)) for each in (None, data)] == [False, True]


def test_running_a_saved_program_imports_no_compiler(tmp_path):
    (tmp_path / "fast.pte").write_bytes(pteron.optimize(demo.CLASSIFIER))
    script = "import sys, pteron.cli; pteron.load('fast.pte'); pteron.cli._parser('generate'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).split()
    assert not {"pteron.compiler", "pteron.reference", "rich"} & set(modules)
    assert all(hasattr(pteron, name) for name in pteron.__all__)


@pytest.mark.parametrize("factor", [None, 0.5])
@pytest.mark.parametrize("target", ["avx2", "avx512"])
def test_methods_share_the_packed_copy_of_a_weight(target, factor):
    weights = [Builder().array((96, 96))]
    original = written(*(layers(weights, rows, f"rows_{rows}", factor) for rows in (1, 2, 7)))
    model = compiler.optimize(formats.read(original), compiler.Options(target))
    packed = [x.data for method in model.methods.values() for x in method.tensors() if x.nbytes >= weights[0].nbytes]
    assert len(packed) == 3
    assert len({data.ctypes.data for data in packed}) == 1
    program = pteron.load(formats.write(model), optimize=False)
    for name, method in model.methods.items():
        x = Builder().array(tensors_in(method.inputs)[0].shape)
        assert_same(program.run(x, method=name), [np.maximum(x @ weights[0] * np.float32(factor or 1), 0)])


@pytest.mark.parametrize("methods", [1, 4])
def test_weights_that_passes_scale_and_then_pack_are_not_all_held_twice(methods):
    b = Builder()
    weights = [b.array((256, 256)) for _ in range(16)]
    model = formats.read(written(*(layers(weights, 2 + at, f"method_{at}", 0.05) for at in range(methods))))
    tracemalloc.start()
    try:
        compiler.optimize(model)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 1.3 * sum(weight.nbytes for weight in weights)


def test_a_mapped_file_gives_the_same_results_and_the_collector_runs_again(tmp_path, monkeypatch):
    monkeypatch.setattr(files, "MAP_FROM", 0)
    b = Builder()
    x = b.input((2, 640))
    y = b.add(b.mm(x, b.constant((640, 640))), b.constant((2, 640)))
    (tmp_path / "model.pte").write_bytes(b.pte(y))
    assert_same(pteron.load(tmp_path / "model.pte").run(*b.sample_inputs()), [b.samples[y]])
    assert gc.isenabled()


def test_joining_frees_each_part_that_nothing_else_uses():
    kept = np.arange(MB, dtype=np.int16)
    parts = [b"start", np.arange(3 * MB // 4 + 1, dtype=np.float32).view(np.uint8), kept.view(np.uint8), b""]
    parts += [kept.view(np.uint8)[2:], np.ones((MB // 8, 3), np.float64).reshape(-1).view(np.uint8)]
    expected = b"".join(parts)
    assert _joined(parts) == expected
    assert parts == []
    np.testing.assert_array_equal(kept, np.arange(MB, dtype=np.int16))


def test_twins_differ_in_no_byte():
    twins, arrays = Twins(), [np.zeros(MB, np.uint8) for _ in range(5)]
    arrays[1][-1] = arrays[3][-1] = arrays[4][100] = 1
    assert [id(twins.first(each)) for each in arrays] == [id(arrays[at]) for at in (0, 1, 0, 1, 4)]


def test_methods_that_scale_one_weight_differently_get_their_own_results():
    weights, factors = [Builder().array((96, 96))], {"half": 0.5, "plain": None, "double": 2.0, "again": 0.5}
    program = pteron.load(written(*(layers(weights, 2, name, factor) for name, factor in factors.items())))
    x = Builder().array((2, 96))
    for name, factor in factors.items():
        assert_same(program.run(x, method=name), [np.maximum(x @ weights[0] * np.float32(factor or 1), 0)])
