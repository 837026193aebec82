"""`pteron optimize`, `pteron.optimize`, and what `pteron.load` does with a file."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest

import pteron
from pteron import files, formats, native
from pteron.cli import main
from pteron.compiler.targets import NAMES as TARGETS
from support.layers import conv
from support.programs import Builder, assert_same, check_optimized, operators
from support.random_graphs import RandomGraph
from support.sequences import unrolled

VERSION_1, VERSION_2 = (Path(__file__).with_name(f"version_{number}.pte") for number in (1, 2))


def network(b):
    """A little of each fused operator. `version_1.pte` is this, optimized for "neon" by the first release."""

    def weights(*shape):
        return b.constant(np.sin(np.arange(np.prod(shape)) ** 2).reshape(shape).astype(np.float32) / 2)

    x = b.input(np.cos(np.arange(72)).reshape(1, 2, 6, 6).astype(np.float32))
    x = b.relu(b.convolution(x, weights(4, 2, 3, 3), weights(4), [1, 1], [1, 1], [1, 1], False, [0, 0], 1))
    x = b.view_copy(b.max_pool2d_with_indices(x, [2, 2], [2, 2], [0, 0], [1, 1])[0], [1, 4, 9])
    x = b.bmm(b.softmax(b.bmm(x, b.permute_copy(x, [0, 2, 1])), -1, False), x)
    x = b.native_layer_norm(x, [9], weights(9), weights(9), 1e-5)[0]
    return b.gelu(b.addmm(weights(20), b.view(x, (4, 9)), weights(9, 20)))


@pytest.fixture(scope="module")
def sample():
    b = Builder()
    y = network(b)
    return b.pte(y), b.sample_inputs(), [b.samples[y]]


@pytest.mark.parametrize("target", TARGETS)
def test_a_file_for_any_target_runs_here(sample, target):
    program, inputs, expected = sample
    for kernels in "auto", "portable":
        saved = pteron.load(pteron.optimize(program, target=target), optimize=False, kernels=kernels)
        assert_same(saved.run(*inputs), expected)


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("kernels", ["auto", "portable", "reference"])
def test_a_version_1_file_still_runs(sample, optimize, kernels):
    _, inputs, expected = sample
    assert {"attention", "fused_convolution", "fused_linear"} <= set(operators(formats.read(VERSION_1.read_bytes())))
    assert_same(pteron.load(VERSION_1, optimize=optimize, kernels=kernels).run(*inputs), expected)


def banded_network(b):
    """`version_2.pte` is this, optimized for "dsp" with `ram=9000`: an image in bands, and then a recurrent layer."""
    x = b.relu(conv(b, b.input((1, 1, 32, 12)), 8, padding=1))
    x = b.relu(conv(b, b.relu(conv(b, x, 8, padding=1)), 2, stride=4))
    return unrolled(b, "lstm", b.view_copy(b.permute_copy(x, [0, 2, 3, 1]), [8, 1, 6]), 4)[0]


@pytest.mark.parametrize("optimize", [False, True])
@pytest.mark.parametrize("kernels", ["auto", "portable", "reference"])
def test_a_version_2_file_still_runs(optimize, kernels):
    b = Builder()
    y = banded_network(b)
    names = operators(formats.read(VERSION_2.read_bytes()))
    assert names.count("fused_convolution") > 3 and "lstm" in names
    assert_same(pteron.load(VERSION_2, optimize=optimize, kernels=kernels).run(*b.sample_inputs()), [b.samples[y]])


def test_a_file_with_one_of_our_operators_has_a_version_though_it_is_not_optimized():
    b = Builder()
    assert not formats.read(b.pte(b.neg(b.input((2,))))).optimized
    assert formats.read(b.pte(b.call("pteron::rms_norm.out", b.input((2,)), None, 0.1))).optimized


def test_a_newer_file_is_refused():
    mark = struct.pack("<HH", 1, 0x5054)
    newer = VERSION_1.read_bytes().replace(mark, struct.pack("<HH", formats.VERSION + 1, 0x5054), 1)
    for opener in pteron.load, pteron.optimize, native.Method:
        with pytest.raises(pteron.Error, match=f"format version {formats.VERSION + 1}, .* update Pteron"):
            opener(newer)


@pytest.mark.parametrize("seed", range(16))
def test_optimizing_twice_is_harmless_and_never_costs_memory(seed):
    graph = RandomGraph(seed + 1000, steps=15)
    original = graph.builder.pte(*graph.outputs)
    once = pteron.optimize(original)
    twice = pteron.optimize(once)
    sizes = [sum(formats.summary(each)["forward"].memory.values()) for each in (original, once, twice)]
    assert sizes == sorted(sizes, reverse=True)
    before, after = (pteron.load(each, optimize=False) for each in (original, twice))
    for inputs in graph.calls:
        assert_same(after.run(*inputs), before.run(*inputs), 1e-3)


def test_optimizing_again_does_not_make_a_layer_overwrite_the_state_that_it_reads():
    b = Builder()
    hidden = b.state((2, 200))
    new = b.tanh(b.mm(hidden, b.constant(b.array((200, 200)) / 16)))
    b.copy_inplace(hidden, new)
    y = b.neg(new)
    saved = pteron.optimize(b.pte(y), target="helium")
    assert operators(formats.read(saved)) == ["fused_linear", "tanh", "neg"]
    assert_same(pteron.load(saved).run(), [b.samples[y]])


def test_the_same_input_gives_the_same_file(sample):
    assert pteron.optimize(sample[0]) == pteron.optimize(sample[0])


def test_an_unknown_target_is_refused(sample):
    with pytest.raises(pteron.Error, match="'sse', but must be one of host, "):
        pteron.optimize(sample[0], target="sse")


def test_load_lays_weights_out_for_its_kernels(sample):
    def panels(model):
        return [node["panel"] for node in model.methods["forward"].nodes if "linear" in getattr(node, "op", "")]

    for kernels in native.library.micro_tables():
        saved = formats.read(pteron.optimize(sample[0], target=kernels))
        assert panels(pteron.load(sample[0], kernels=kernels)._model) == panels(saved)


def test_the_command_reports_the_memory(sample, tmp_path, capsys):
    source, result = tmp_path / "in.pte", tmp_path / "out.pte"
    source.write_bytes(sample[0])
    assert main(["optimize", str(source), "-o", str(result), "--target", "dsp", "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert result.read_bytes() == pteron.optimize(source, target="dsp")
    after, before = report["methods"]["forward"], report["original"]["methods"]["forward"]
    assert 0 < after["lower_bound_bytes"] <= after["planned_bytes"] <= before["planned_bytes"]
    assert after["scratch_bytes"] == native.Method(result.read_bytes()).need.scratch
    assert main(["optimize", str(source), "-o", str(source)]) == 0
    assert "lower bound" in capsys.readouterr().out


def test_a_failed_command_leaves_the_output_alone(sample, tmp_path):
    source, result = tmp_path / "in.pte", tmp_path / "out.pte"
    source.write_bytes(sample[0][:-100])
    result.write_bytes(b"kept")
    assert main(["optimize", str(source), "-o", str(result)]) == 1
    assert result.read_bytes() == b"kept"


def test_external_weights_move_in_only_if_they_are_given():
    b = Builder()
    weight = b.constant((3, 4))
    weight.name, weight.external = "weight", True
    y = b.mm(b.input((2, 4)), b.permute_copy(weight, [1, 0]))
    program, data = b.pte(y), formats.write_data({"weight": weight})
    assert_same(pteron.load(pteron.optimize(program, data)).run(*b.sample_inputs()), [b.samples[y]])
    assert_same(pteron.load(pteron.optimize(program), data).run(*b.sample_inputs()), [b.samples[y]])
    with pytest.raises(pteron.Error, match="weight"):
        pteron.load(pteron.optimize(program))


@pytest.mark.skipif(not files.MAPS_FILES, reason="Windows reads files")
@pytest.mark.parametrize("kernels", ["auto", "reference"])
def test_weights_that_no_pass_changes_stay_in_the_mapped_file(tmp_path, monkeypatch, kernels):
    b = Builder()
    y = b.mm(b.embedding(b.constant((1000, 64)), b.input((5,), np.int64)), b.constant((64, 32)))
    (path := tmp_path / "model.pte").write_bytes(b.pte(y))
    monkeypatch.setattr(files, "MAP_FROM", 0)
    program = pteron.load(path, kernels=kernels)
    assert len(program._program) < 20_000
    assert_same(program.run(*b.sample_inputs()), [b.samples[y]])
    for opener in native.Method, formats.read:
        with pytest.raises(pteron.Error, match="data"):
            opener(program._program)


def test_a_recurrent_layer_that_reads_the_rows_of_an_image_is_one_call():
    b = Builder()
    assert operators(check_optimized(b, banded_network(b))).count("lstm") == 1
